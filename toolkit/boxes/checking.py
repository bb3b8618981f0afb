"""Refusing boxes that cannot be right, in labels and in submissions."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from toolkit.boxes.frames import LABEL, SCORE, corners_of
from toolkit.errors import InputError, listing


def check_boxes(boxes: pd.DataFrame, labels: Collection[str]) -> None:
    """Each box needs an id, one of these labels, corners in order, and any score to be from 0 to 1."""
    if boxes.index.hasnans:
        raise InputError(f"box {boxes.index.isna().argmax() + 1} has no image id. Fill it in, or remove the row.")
    corners = corners_of(boxes)
    rules = {
        f"a class that is not one of {listing(labels, 15)}": boxes[LABEL].isin(list(labels)).to_numpy(),
        "a coordinate that is missing or not a number": np.isfinite(corners).all(axis=1),
        "a far side that comes before its near one": (corners[:, 2:] >= corners[:, :2]).all(axis=1),
    }
    if SCORE in boxes:
        rules["a confidence that is not from 0 to 1"] = boxes[SCORE].between(0, 1).to_numpy()
    for fault, right in rules.items():
        if not right.all():
            raise InputError(f"a box of {listing(boxes.index[~right].unique())} has {fault}. Mend it.")
