"""The names in the news download."""

KEY, TEXT, TARGET = "ID", "Text", "Label"
CORPUS = "articles"
"""The side table of every article's text, with no label."""
