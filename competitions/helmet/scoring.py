"""The official scores: weighted accuracy (2021) and F1 on impacts (2020)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from competitions.helmet.columns import FRAME, IMPACT, SIDELINE
from toolkit.boxes.frames import LABEL, corners_of
from toolkit.boxes.groups import first_largest, members
from toolkit.boxes.overlap import iou, paired_iou
from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric

LEAST_IOU, IMPACT_WEIGHT, FRAME_SLACK = 0.35, 1000, 4


def by_video(truth: pd.DataFrame, found: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    lines = found.groupby(level=0).indices
    for video, own in truth.groupby(level=0, sort=False):
        yield own, found.iloc[lines.get(video, [])]


def best_boxes(truth: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    """For each true box of one video, the position of its frame's box of highest IoU, or -1 if that is too low."""
    order = np.argsort(found[FRAME].to_numpy(), kind="stable")
    first, last = (np.searchsorted(found[FRAME].to_numpy()[order], truth[FRAME], side) for side in ("left", "right"))
    best, answered = np.full(len(truth), -1), np.flatnonzero(last > first)
    if len(answered):
        owners, rivals = members(first[answered], counts := (last - first)[answered])
        overlaps = paired_iou(corners_of(truth)[answered[owners]], corners_of(found)[order[rivals]], inclusive=True)
        winners = first_largest(overlaps, counts)
        best[answered] = np.where(overlaps[winners] >= LEAST_IOU, order[rivals[winners]], -1)
    return best


def named_right(truth: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    """Whether each true box's best box is close enough, and has its label."""
    is_right = np.zeros(len(truth), bool)
    for own, guesses in by_video(truth.assign(line=np.arange(len(truth))), found):
        labels = np.array([*guesses[LABEL].to_numpy(object), None])[best_boxes(own, guesses)]
        is_right[own["line"]] = labels == own[LABEL].to_numpy(object)
    return is_right


def accuracy(truth: pd.DataFrame, found: pd.DataFrame, impact_weight: float = IMPACT_WEIGHT) -> float:
    if (players := truth[~truth[SIDELINE]]).empty:
        return np.nan
    return float(np.average(named_right(players, found), weights=np.where(players[IMPACT], impact_weight, 1)))


def impact_f1(impacts: pd.DataFrame, claimed: pd.DataFrame) -> float:
    """Both frames hold only impacts. They pair off one to one within four frames, with no pixel added to the IoU."""
    hits = 0
    for own, guesses in by_video(impacts, claimed):
        is_near = np.abs(own[FRAME].to_numpy()[:, None] - guesses[FRAME].to_numpy()) <= FRAME_SLACK
        can_match = is_near & (iou(corners_of(own), corners_of(guesses)) >= LEAST_IOU)
        hits += can_match[linear_sum_assignment(can_match, maximize=True)].sum()
    return 2 * hits / max(len(impacts) + len(claimed), 1)


def _weighted_accuracy(data: Data, prediction: Prediction) -> float:
    return accuracy(data.labels, prediction)


def _share_named(data: Data, prediction: Prediction) -> float:
    return accuracy(data.labels, prediction, impact_weight=1)


WEIGHTED_ACCURACY = Metric("weighted_accuracy", _weighted_accuracy, perfect=1.0)
SHARE_NAMED = Metric("share_named", _share_named, perfect=1.0)
