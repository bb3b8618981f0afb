"""Models. Each is a dataclass of settings, and imports its library only when it is fitted."""
