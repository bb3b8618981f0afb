"""The presets of each competition, as YAML."""
