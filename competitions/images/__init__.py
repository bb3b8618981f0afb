"""Your own image competition: a folder of pictures and a CSV of labels."""
