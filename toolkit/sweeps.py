"""The best places to cut a score, from running counts rather than by scoring each candidate afresh."""

from collections.abc import Callable

import numpy as np

from toolkit.metrics import confusion

Goal = Callable[[np.ndarray], np.ndarray]
MOST_CANDIDATES, SHARED_CANDIDATES, MOST_PASSES = 2000, 200, 10


def _weight_below(scores: np.ndarray, w: np.ndarray | None, limits: np.ndarray) -> np.ndarray:
    """The weight of the scores below each limit."""
    if w is None:
        return np.searchsorted(np.sort(scores), limits)
    order = np.argsort(scores)
    return np.r_[0, np.cumsum(w[order])][np.searchsorted(scores[order], limits)]


def _counts_below(
    true: np.ndarray, scores: np.ndarray, w: np.ndarray | None, limits: np.ndarray, classes: int
) -> np.ndarray:
    """(limits, classes)"""
    masks = (true == label for label in range(classes))
    return np.column_stack([_weight_below(scores[mask], None if w is None else w[mask], limits) for mask in masks])


def best_threshold(y: np.ndarray, scores: np.ndarray, goal: Goal = confusion.f1, w: np.ndarray | None = None) -> float:
    """The exact best value for `scores > threshold`, midway between the two scores that it parts.

    Only a positive's score can be the lowest one accepted: a negative there would do better rejected.
    """
    y, scores = np.asarray(y), np.asarray(scores)
    limits = np.append(np.unique(scores[y > 0]), scores.dtype.type(np.inf))
    rejected = _counts_below(y, scores, w, limits, 2).astype(float)
    lowest = limits[np.argmax(goal(np.stack([rejected, rejected[-1] - rejected], axis=-1)))]
    highest_rejected = np.max(scores, where=scores < lowest, initial=-np.inf)
    if np.isinf(lowest) or np.isinf(highest_rejected):
        return float(highest_rejected if np.isinf(lowest) else np.nextafter(lowest, -np.inf, dtype=scores.dtype))
    return (float(lowest) + float(highest_rejected)) / 2


def best_shared_threshold(y: np.ndarray, scores: np.ndarray, worth: np.ndarray, w: np.ndarray | None = None) -> float:
    """One threshold for all labels, which lie along the first axis, for the best mean of their F1s by `worth`."""
    if not y.any():
        return float(scores.max())
    limits = np.append(np.quantile(scores[y], np.linspace(0, 1, SHARED_CANDIDATES), method="lower"), np.inf)
    rejected = np.array([_counts_below(true, own, w, limits, 2) for true, own in zip(y, scores, strict=True)], float)
    f1 = confusion.f1(np.stack([rejected, rejected[:, -1:] - rejected], axis=-1))
    return float(np.nextafter(scores.dtype.type(limits[np.argmax(worth @ f1)]), -np.inf))


def best_cuts(
    true: np.ndarray, scores: np.ndarray, cuts: np.ndarray, goal: Goal, w: np.ndarray | None = None
) -> np.ndarray:
    """Moves each cut in turn to its best place between its neighbours, until none moves."""
    if len(cuts) == 1:
        return np.array([best_threshold(true, scores, goal, w)])
    distinct = np.unique(scores)
    between = (distinct[1:] + distinct[:-1]) / 2
    limits = np.unique(np.r_[-np.inf, cuts, between[:: len(between) // MOST_CANDIDATES + 1], np.inf])
    below = _counts_below(true, scores, w, limits, len(cuts) + 1).astype(float)
    edges = np.r_[0, np.searchsorted(limits, cuts), len(limits) - 1]
    for _ in range(MOST_PASSES):
        before = edges.copy()
        for cut in range(1, len(edges) - 1):
            places = np.r_[edges[cut], edges[cut - 1] : edges[cut + 1] + 1]  # staying put wins a tie
            tried = np.tile(edges, (len(places), 1))
            tried[:, cut] = places
            edges[cut] = places[np.argmax(goal(np.diff(below[tried], axis=1).swapaxes(1, 2)))]
        if (edges == before).all():
            break
    return limits[edges[1:-1]]


def best_on_grid(grid: np.ndarray, start: float, gain: Callable[[float], float]) -> float:
    """For a score that running counts cannot give. Of equally good points, the nearest to the start."""
    points = np.r_[start, grid[np.argsort(np.abs(grid - start), kind="stable")]]
    return float(points[np.argmax([gain(point) for point in points])])
