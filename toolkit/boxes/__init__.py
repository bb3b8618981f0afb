"""Boxes in pictures: their frames, overlap, suppression, fusion, scores and drawing."""
