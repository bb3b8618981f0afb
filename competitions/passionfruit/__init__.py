"""Makerere passion fruit (Zindi): box each fruit in a photo and name its disease."""
