"""Feature steps, fitted inside the fold."""
