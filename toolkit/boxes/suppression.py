"""Non-maximum suppression, for all pictures at once."""

import numpy as np
import pandas as pd

from toolkit.boxes.frames import SCORE, corners_of, with_corners
from toolkit.boxes.groups import group_numbers, stretches
from toolkit.boxes.overlap import paired_iou

VOTING_OVERLAP = 0.6


def suppress(boxes: pd.DataFrame, overlap: float = 0.5, by_label: bool = True) -> pd.DataFrame:
    """Drop each box whose IoU with a stronger kept one is above `overlap`. The others keep their order."""
    leader = leaders(corners_of(boxes), boxes[SCORE].to_numpy(), group_numbers(boxes, by_label), overlap)
    return boxes[leader == np.arange(len(boxes))]


def merge_repeats(boxes: pd.DataFrame, overlap: float = 0.5) -> pd.DataFrame:
    """As `suppress`, but a kept box moves to the mean, by squared score, of the dropped ones that nearly match it."""
    corners, scores = corners_of(boxes), boxes[SCORE].to_numpy()
    leader = leaders(corners, scores, group_numbers(boxes), overlap)
    kept = leader == np.arange(len(boxes))
    votes = (scores**2 + 1e-12) * (kept | (paired_iou(corners, corners[leader]) > VOTING_OVERLAP))
    total, *sums = (np.bincount(leader, votes * values, len(boxes))[kept] for values in (1, *corners.T))
    return with_corners(boxes[kept], np.column_stack(sums) / total[:, None])


def leaders(corners: np.ndarray, scores: np.ndarray, groups: np.ndarray, overlap: float) -> np.ndarray:
    """For each box, the position of the box of its group that suppresses it, or its own if it is kept."""
    leader, waiting = np.arange(len(scores)), np.lexsort((-scores, groups))
    while len(waiting):
        starts, lengths = stretches(groups[waiting])
        strongest = np.repeat(waiting[starts], lengths)
        settled = paired_iou(corners[waiting], corners[strongest]) > overlap
        settled[starts] = True
        leader[waiting[settled]] = strongest[settled]
        waiting = waiting[~settled]
    return leader
