"""Weighted box fusion: how the boxes of folds, flips, models and readers become one set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toolkit.boxes.frames import LABEL, SCORE, box_frame, corners_of
from toolkit.boxes.groups import first_largest, group_numbers, members, stretches
from toolkit.boxes.overlap import paired_iou
from toolkit.data import Prediction

LEAST_PULL = 1e-12


def fuse(
    predictions: Sequence[Prediction], weights: Sequence[float] | None = None, overlap: float = 0.55
) -> Prediction:
    """Boxes of one picture and label, with an IoU above `overlap`, become their mean by score and weight.

    Its score is the weighted mean of each source's best score for it, where a source that missed it gives 0.
    """
    boxes = pd.concat(predictions)
    shares = np.ones(len(predictions)) if weights is None else np.asarray(weights, np.float64)
    sources = np.repeat(np.arange(len(predictions)), [len(prediction) for prediction in predictions])
    votes = boxes[SCORE].to_numpy(np.float64) * (shares / shares.sum())[sources]
    groups = group_numbers(boxes)
    order = np.lexsort((-votes, groups))
    votes, sources = votes[order], sources[order]
    cluster, means = _clusters(corners_of(boxes)[order], np.maximum(votes, LEAST_PULL), groups[order], overlap)
    best_votes = np.unique(cluster * len(predictions) + sources, return_index=True)[1]
    scores = np.bincount(cluster[best_votes], votes[best_votes], len(boxes)).clip(max=1)
    used = np.unique(cluster)
    return box_frame(boxes.index[order[used]], means[used], boxes[LABEL].iloc[order[used]], scores[used])


def _clusters(corners: np.ndarray, pulls: np.ndarray, groups: np.ndarray, overlap: float) -> tuple[np.ndarray, ...]:
    """Strongest first, each box joins the mean that it overlaps most, or founds one. All groups go in step.

    A group's clusters are numbered from the position of its first box. Gives each box's, and their means.
    """
    starts, lengths = stretches(groups)
    cluster, means, totals = np.zeros(len(groups), int), corners.copy(), np.zeros(len(groups))
    cluster[starts], totals[starts], founded = starts, pulls[starts], np.ones(len(starts), int)
    for rank in range(1, lengths.max(initial=0)):
        busy = lengths > rank
        starts, lengths, founded = starts[busy], lengths[busy], founded[busy]
        box = starts + rank
        owners, candidates = members(starts, founded)
        overlaps = paired_iou(means[candidates], corners[box][owners])
        best = first_largest(overlaps, founded)
        joins = overlaps[best] > overlap
        cluster[box] = joined = np.where(joins, candidates[best], starts + founded)
        founded += ~joins
        totals[joined] += pulls[box]
        moved = means[joined] + (corners[box] - means[joined]) * (pulls[box] / totals[joined])[:, None]
        means[joined] = np.where(joins[:, None], moved, corners[box])
    return cluster, means
