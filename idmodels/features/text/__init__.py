"""Features of the mentions in a text, and cues for their attributes."""
