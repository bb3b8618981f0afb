"""Positions along a path, from Wi-Fi, steps and the floor map."""
