"""Scores, on arrays or on rows."""
