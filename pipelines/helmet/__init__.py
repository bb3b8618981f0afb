"""Helmets: detect, track, register the field to the picture, name, and find the collisions."""
