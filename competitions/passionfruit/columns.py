"""The names in the passion fruit files."""

KEY, CLASS, CONFIDENCE = "Image_ID", "class", "confidence"
CLASSES = ("fruit_brownspot", "fruit_healthy", "fruit_woodiness")
BOX = ["xmin", "ymin", "width", "height"]
SUBMITTED_CORNERS = {"ymin": "y_min", "xmin": "x_min", "ymax": "y_max", "xmax": "x_max"}
"""The submission puts y before x, unlike Train.csv."""
HEADER = [KEY, CLASS, CONFIDENCE, *SUBMITTED_CORNERS]
