"""Shapes, and the ways to put them on a screen or on paper. Nothing here knows of mentions."""
