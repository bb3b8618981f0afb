"""Spotify Million Playlist Dataset Challenge (AIcrowd)."""
