"""Scores on arrays. `y` and `p` have the same shape, with a column per class, label or target; `w` weighs rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from toolkit.metrics.confusion import ratio

Weights = np.ndarray | None
CLIP = 1e-15


def _mean(values: np.ndarray, w: Weights) -> float:
    return float(np.average(_across(values).astype(np.float64), weights=w))


def _across(values: np.ndarray) -> np.ndarray:
    return values if values.ndim == 1 else values[:, 0] if values.shape[1] == 1 else values.mean(axis=1)


@dataclass(frozen=True)
class RowMean:
    """A score that follows from a mean over the rows, so that it can be gathered a block of rows at a time."""

    terms: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From `y` and `p` to a value for each row or, for `finish`, a line of them."""
    finish: Callable[[np.ndarray, np.ndarray, Weights], np.ndarray] | None = None
    """From the terms' means, `y` and `w` to the score. Leading axes are kept."""

    def __call__(self, y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
        means = np.average(self.terms(y, p).astype(np.float64, copy=False), axis=0, weights=w)
        return float(self.finish(np.atleast_1d(means), y, w) if self.finish else means)


def _column_surprise(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    # The chance of the true outcome is clipped, not p: in float32, 1 - 1e-15 is 1.
    chance = (1 - y) - p
    np.abs(chance, out=chance).clip(CLIP, 1, out=chance)
    # One logarithm for a row's product, rather than one for each cell, unless the product underflows.
    product = chance.prod(axis=1)
    logs, lost = np.log(product.clip(CLIP**2)), product < CLIP**2
    if lost.any():
        logs[lost] = np.log(chance[lost]).sum(axis=1)
    return logs / -chance.shape[1]


def surprise(chance: np.ndarray) -> np.ndarray:
    return -np.log(chance.clip(CLIP, 1))


def _class_surprise(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return surprise(ratio(np.einsum("ij,ij->i", y, p), np.einsum("ij->i", p)))


def _squares(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return (y - p) ** 2


def _mean_square(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return _across(_squares(y, p))


def _class_square(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    """As scikit-learn's Brier score has it: summed over three or more classes, and a mean over two."""
    return _mean_square(y, p) * (y.shape[1] if y.shape[1] > 2 else 1)


def _log_squares(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return _squares(np.log1p(y), np.log1p(np.maximum(p, 0)))


def _distance(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return _across(np.abs(y - p))


def _tilted_distance(quantile: float, y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return _across(np.maximum(quantile * (y - p), (quantile - 1) * (y - p)))


def _mean_root(errors: np.ndarray, y: np.ndarray, w: Weights) -> np.ndarray:
    """With several targets, the mean of each one's."""
    return np.sqrt(errors).mean(axis=-1)


def _explained(errors: np.ndarray, y: np.ndarray, w: Weights) -> np.ndarray:
    spreads = np.average((y - np.average(y, axis=0, weights=w)) ** 2, axis=0, weights=w)
    return np.where(spreads > 0, 1 - ratio(errors, spreads), errors == 0).mean(axis=-1)


column_log_loss, class_log_loss = RowMean(_column_surprise), RowMean(_class_surprise)
mse, class_brier, mae = RowMean(_mean_square), RowMean(_class_square), RowMean(_distance)
rmse, rmsle, r2 = RowMean(_squares, _mean_root), RowMean(_log_squares, _mean_root), RowMean(_squares, _explained)


def pinball(quantile: float) -> RowMean:
    return RowMean(partial(_tilted_distance, quantile))


def sweep(y: np.ndarray, p: np.ndarray, w: Weights = None) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score, from the top, and at or above it: the rows, the positives' weight and the negatives'."""
    order = np.argsort(-p)
    ends = np.flatnonzero(np.diff(ordered := p[order], append=-np.inf))
    if w is None:
        hits = np.cumsum(y[order], dtype=np.float64)[ends]
        return ordered[ends], ends + 1, hits, ends + 1 - hits
    return ordered[ends], ends + 1, np.cumsum((y * w)[order])[ends], np.cumsum(((1 - y) * w)[order])[ends]


def _over_columns(area: Callable[..., float], y: np.ndarray, p: np.ndarray, w: Weights) -> float:
    """The mean over the columns that have both outcomes."""
    columns, counted = zip(y.reshape(len(y), -1).T, p.reshape(len(p), -1).T, strict=True), True if w is None else w != 0
    areas = [area(true, own, w) for true, own in columns if true.any(where=counted) and not true.all(where=counted)]
    return float(np.mean(areas)) if areas else np.nan


def _roc_area(y: np.ndarray, p: np.ndarray, w: Weights) -> float:
    if w is None:  # counting pairs needs only sorted values, which come far faster than their order
        positives, negatives = np.sort(p[y > 0]), np.sort(p[y == 0])
        below = np.searchsorted(negatives, positives).sum() + np.searchsorted(negatives, positives, "right").sum()
        return float(below / (2 * len(positives) * len(negatives)))
    _, _, hits, alarms = sweep(y, p, w)
    return float(np.trapezoid(np.r_[0, hits], np.r_[0, alarms]) / (hits[-1] * alarms[-1]))


def _precision_area(y: np.ndarray, p: np.ndarray, w: Weights) -> float:
    _, _, hits, alarms = sweep(y, p, w)
    return float(np.diff(hits, prepend=0) @ ratio(hits, hits + alarms) / hits[-1])


def auc(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _over_columns(_roc_area, y, p, w)


def average_precision(y: np.ndarray, p: np.ndarray, w: Weights = None) -> float:
    return _over_columns(_precision_area, y, p, w)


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
