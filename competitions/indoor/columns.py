"""The names that the competition and its pipeline share."""

KEY, PATH, SITE = "site_path_timestamp", "path", "site"
TIME, FLOOR, X, Y = "time", "floor", "x", "y"
LINE = [TIME, FLOOR, X, Y]
"""The columns of the truth and of a prediction. Times are seconds since the path's first record."""

TRACE = "trace"
ASKED, PLANS, FOLDER = "asked", "plans", "folder"
"""Side tables: the times at which each path must be placed, and the folder of each floor's map."""

LARGEST_METRES = 2000
