"""Mewo music catalogues (ENS Challenge Data): 248 tags for each track, from a tagger's scores."""
