"""Checks for the ways in which a CV score deceives, each answered in words."""
