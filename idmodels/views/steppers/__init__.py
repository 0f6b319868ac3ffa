"""Recorded traces as frames to step through."""
