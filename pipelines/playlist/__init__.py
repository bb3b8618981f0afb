"""Playlist continuation: retrieve candidates, then rank them."""
