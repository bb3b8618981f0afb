"""A picture's boxes as the submission spells them: `class confidence x_min y_min x_max y_max`, again and again."""

import numpy as np
import pandas as pd

from competitions.xray.columns import CLASSES, NORMAL, NORMAL_BOX
from toolkit.boxes.frames import LABEL, SCORE, box_frame, corners_of
from toolkit.errors import InputError, listing

WORDS = 6


def write_strings(boxes: pd.DataFrame) -> pd.Series:
    """Corners become whole pixels, at least one apart."""
    corners = np.rint(corners_of(boxes)).astype(int)
    corners[:, 2:] = np.maximum(corners[:, 2:], corners[:, :2] + 1)
    corners[boxes[LABEL] == NORMAL] = NORMAL_BOX
    lines = zip(pd.Index(CLASSES).get_indexer(boxes[LABEL]).tolist(), boxes[SCORE], corners.tolist(), strict=True)
    groups = [f"{number} {round(score, 8):.8g} {a} {b} {c} {d}" for number, score, (a, b, c, d) in lines]
    return pd.Series(groups, boxes.index, object).groupby(level=0, sort=False).agg(" ".join)


def read_strings(strings: pd.Series) -> pd.DataFrame:
    """Labels stay as they were typed. Other words that are not numbers become gaps."""
    words = [text.split() for text in strings]
    counts = np.array([len(own) for own in words])
    if len(wrong := strings.index[(counts % WORDS > 0) | (counts == 0)]):
        raise InputError(f"the strings of {listing(wrong)} are not groups of six. For no finding, write 14 1 0 0 1 1.")
    groups = pd.DataFrame(np.array([word for own in words for word in own], object).reshape(-1, WORDS))
    numbers = groups.iloc[:, 1:].apply(pd.to_numeric, errors="coerce").to_numpy(np.float64)
    return box_frame(strings.index.repeat(counts // WORDS), numbers[:, 1:], groups[0], numbers[:, 0])
