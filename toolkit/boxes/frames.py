"""A box frame has a line for each box, under its picture's id. True boxes have no score."""

from typing import Any

import numpy as np
import pandas as pd

from toolkit.data import Task

CORNERS = ["x_min", "y_min", "x_max", "y_max"]
"""In the picture's own pixels, from its top left corner. A box that covers the first pixel is 0, 0, 1, 1."""
LABEL, SCORE = "label", "score"
DETECTION = Task("custom", (*CORNERS, LABEL))


def box_frame(ids: Any, corners: Any, labels: Any = "object", scores: Any = None) -> pd.DataFrame:
    """Boxes from an id and four corners each. One label or score may stand for all."""
    frame = pd.DataFrame(np.asarray(corners, np.float64).reshape(-1, 4), pd.Index(ids), CORNERS)
    frame[LABEL] = pd.array(np.broadcast_to(np.asarray(labels), len(frame)), "str")
    if scores is not None:
        frame[SCORE] = np.broadcast_to(np.asarray(scores, np.float64), len(frame))
    return frame


def corners_of(boxes: pd.DataFrame) -> np.ndarray:
    return np.column_stack([boxes[name].to_numpy(np.float64) for name in CORNERS])


def from_sizes(boxes: Any) -> np.ndarray:
    """Corners from left, top, width and height."""
    values = np.asarray(boxes, np.float64)
    return np.concatenate([values[..., :2], values[..., :2] + values[..., 2:]], axis=-1)


def to_sizes(corners: np.ndarray) -> np.ndarray:
    """Left, top, width and height from corners."""
    return np.concatenate([corners[..., :2], corners[..., 2:] - corners[..., :2]], axis=-1)


def with_corners(boxes: pd.DataFrame, corners: np.ndarray) -> pd.DataFrame:
    return boxes.assign(**dict(zip(CORNERS, corners.T, strict=True)))


def strongest(boxes: pd.DataFrame, most: int) -> pd.DataFrame:
    """Each picture's best few boxes, in their present order."""
    return boxes[boxes[SCORE].groupby(level=0, sort=False).rank("first", ascending=False).to_numpy() <= most]
