"""Scores on arrays. `y` and `p` have the same shape, with a column per class, label or target; `w` weighs rows."""

from collections.abc import Callable

import numpy as np

from toolkit.metrics.confusion import ratio

Weights = np.ndarray | None
CLIP = 1e-15


def _mean(values: np.ndarray, w: Weights) -> float:
    per_row = values if values.ndim == 1 else values.mean(axis=1)
    return float(np.average(per_row.astype(np.float64), weights=w))


def column_log_loss(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    # The chance of the true outcome is clipped, not p: in float32, 1 - 1e-15 is 1.
    chance = np.abs((1 - y) - p)
    return -_mean(np.log(np.clip(chance, CLIP, 1, out=chance), out=chance), w)


def class_log_loss(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    chance = ratio((y * p).sum(axis=1), p.sum(axis=1))
    return -_mean(np.log(np.clip(chance, CLIP, 1)), w)


def brier(y: np.ndarray, p: np.ndarray, w: Weights = None, exclusive: bool = False) -> float:
    """As scikit-learn has it: summed over three or more classes, and otherwise a mean over the columns."""
    return mse(y, p, w) * (y.shape[1] if exclusive and y.shape[1] > 2 else 1)


def sweep(y: np.ndarray, p: np.ndarray, w: Weights = None) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, from the top, and at or above it: the rows, the positives' weight and the negatives'."""
    order = np.argsort(-p)
    ends = np.flatnonzero(np.diff(ordered := p[order], append=-np.inf))
    if w is None:
        hits = np.cumsum(y[order], dtype=np.float64)[ends]
        return ordered[ends], ends + 1, hits, ends + 1 - hits
    return ordered[ends], ends + 1, np.cumsum((y * w)[order])[ends], np.cumsum(((1 - y) * w)[order])[ends]


def _over_columns(area: Callable[[np.ndarray, np.ndarray], float], y: np.ndarray, p: np.ndarray, w: Weights) -> float:
    """The mean over the columns that have both outcomes."""
    columns = zip(y.reshape(len(y), -1).T, p.reshape(len(p), -1).T, strict=True)
    sweeps = (sweep(true, score, w)[2:] for true, score in columns)
    areas = [area(hits, alarms) for hits, alarms in sweeps if hits[-1] and alarms[-1]]
    return float(np.mean(areas)) if areas else np.nan


def auc(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    def area(hits: np.ndarray, alarms: np.ndarray) -> float:
        return float(np.trapezoid(np.r_[0, hits], np.r_[0, alarms]) / (hits[-1] * alarms[-1]))

    return _over_columns(area, y, p, w)


def average_precision(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    def area(hits: np.ndarray, alarms: np.ndarray) -> float:
        return float(np.diff(hits, prepend=0) @ ratio(hits, hits + alarms) / hits[-1])

    return _over_columns(area, y, p, w)


def map_at_k(y: np.ndarray, p: np.ndarray, w: Weights = None, k: int = 3) -> float:
    hits = np.take_along_axis(y, np.argsort(-p, axis=1, kind="stable")[:, :k], axis=1)
    precisions = hits * hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return _mean(ratio(precisions.sum(axis=1), np.minimum(y.sum(axis=1), k)), w)


def hamming(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _mean((p > 0.5) != y, w)


def subset_accuracy(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _mean(((p > 0.5) == y).all(axis=1), w)


def zero_one(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return 1 - subset_accuracy(y, p, w)


def multilabel_f1(y: np.ndarray, p: np.ndarray, w: Weights = None, average: str = "micro") -> float:
    true, guess = y > 0.5, p > 0.5
    if average == "samples":
        return _mean(ratio(2 * (true & guess).sum(axis=1), true.sum(axis=1) + guess.sum(axis=1)), w)
    hits, support, guessed = (cells.sum(axis=0) if w is None else w @ cells for cells in (true & guess, true, guess))
    if average == "micro":
        return float(ratio(2 * hits.sum(), support.sum() + guessed.sum()))
    by_label = ratio(2 * hits, support + guessed)
    return float(by_label.mean() if average == "macro" else ratio(by_label @ support, support.sum()))


def mse(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _mean((y - p) ** 2, w)


def rmse(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    """With several targets, the mean of each one's."""
    return float(np.mean(np.sqrt(np.average((y - p) ** 2, axis=0, weights=w))))


def rmsle(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return rmse(np.log1p(y), np.log1p(np.maximum(p, 0)), w)


def mae(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _mean(np.abs(y - p), w)


def r2(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    errors = np.average((y - p) ** 2, axis=0, weights=w)
    spreads = np.average((y - np.average(y, axis=0, weights=w)) ** 2, axis=0, weights=w)
    return float(np.mean(np.where(spreads > 0, 1 - ratio(errors, spreads), errors == 0)))


def pinball(y: np.ndarray, p: np.ndarray, w: Weights = None, quantile: float = 0.5) -> float:
    return _mean(np.maximum(quantile * (y - p), (quantile - 1) * (y - p)), w)
