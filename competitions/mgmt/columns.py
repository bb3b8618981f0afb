"""The organiser's names."""

from typing import Literal, get_args

KEY, TARGET, ID_DIGITS = "BraTS21ID", "MGMT_value", 5
SeriesName = Literal["FLAIR", "T1w", "T1wCE", "T2w"]
SERIES: tuple[SeriesName, ...] = get_args(SeriesName)
FAULTY = ("00109", "00123", "00709")
"""Training cases that the hosts say to leave out."""
