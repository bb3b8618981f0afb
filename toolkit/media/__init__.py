"""Images, scans and video."""
