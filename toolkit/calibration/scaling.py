"""Calibrators that are linear in the logits.

Only matrix scaling may reverse their order. Out of fold, a useless model leans against each fold's own rate, and a
negative slope would turn that into a score.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.special import expit, log_expit, logit

from toolkit.calibration.calibrator import Calibrator, ColumnCalibrator, Map
from toolkit.calibration.logits import chances_of, logits_of, surprise

Terms = tuple[float, np.ndarray, np.ndarray]
MOST_STEPS, LEAST_GAIN = 100, 1e-6


def _newton(terms: Callable[[np.ndarray], Terms], point: np.ndarray) -> np.ndarray:
    """The least of a convex loss, given with its gradient and curvature.

    Every run comes here, and importing scipy's optimisers would take longer than all its fits.
    """
    (loss, gradient, curvature), size = terms(point), 1.0
    for _ in range(MOST_STEPS):
        step = size * np.linalg.lstsq(curvature, gradient)[0]
        if step @ gradient < LEAST_GAIN:
            break
        if (tried := terms(point - step))[0] < loss:
            point, (loss, gradient, curvature), size = point - step, tried, 1.0
        else:
            size /= 4
    return point


def _scaled(slope: np.ndarray, offset: np.ndarray, exclusive: bool, chances: np.ndarray) -> np.ndarray:
    return chances_of(_times(logits_of(chances, exclusive), slope) + offset, exclusive)


def _times(logits: np.ndarray, slope: np.ndarray) -> np.ndarray:
    return logits @ slope if slope.ndim == 2 else logits * slope


@dataclass
class Platt(ColumnCalibrator):
    """A slope and an offset for each column, fitted to Platt's softened targets."""

    name: ClassVar = "Platt scaling"

    def _curve(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> Map:
        x, positives, negatives = logits_of(chances), w @ y, w @ (1 - y)
        targets = np.where(y > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        inputs = np.stack([x, np.ones(len(x))])

        def terms(point: np.ndarray) -> Terms:
            mapped = expit(logits := point @ inputs)
            loss = w @ ((1 - targets) * logits - log_expit(logits))
            return loss, inputs @ (w * (mapped - targets)), (inputs * (w * mapped * (1 - mapped))) @ inputs.T

        flat = np.array([0.0, logit(np.average(targets, weights=w))])
        best = _newton(terms, min(np.array([1.0, 0.0]), flat, key=lambda start: terms(start)[0]))
        slope, offset = best if best[0] > 0 else flat
        return partial(_scaled, slope, offset, False)


@dataclass
class SharedPlatt(Platt):
    """One slope and offset for all labels, so that rare ones borrow from the rest."""

    name: ClassVar = "Platt scaling shared by all labels"

    def _learn(self, chances: np.ndarray, truth: np.ndarray, w: np.ndarray, exclusive: bool) -> Map:
        if exclusive:  # among classes, a shared offset cancels
            return Temperature()._learn(chances, truth, w, exclusive)
        return self._curve(chances.ravel(), truth.ravel(), np.repeat(w, chances.shape[1]))


@dataclass
class Temperature(Calibrator):
    """One slope and no offset, so the likeliest class stays so."""

    pull: float = 1.0
    """The precision of a prior about no change. Without it, rows that are all answered rightly lead to certainty."""

    name: ClassVar = "temperature scaling"

    def _learn(self, chances: np.ndarray, truth: np.ndarray, w: np.ndarray, exclusive: bool) -> Map:
        x = np.asfortranarray(logits_of(chances, exclusive))  # sums along short rows are slow in C order
        truth = np.asfortranarray(truth)

        def terms(slope: np.ndarray) -> Terms:
            mapped = chances_of(logits := x * slope, exclusive)
            means = (mapped * x).sum(axis=1, keepdims=True) if exclusive else mapped * x
            loss = (w @ surprise(logits, truth, exclusive)).sum() + self.pull * (slope[0] - 1) ** 2 / 2
            curvature = (w @ (mapped * x * (x - means))).sum() + self.pull
            return loss, (w @ ((mapped - truth) * x)).sum() + self.pull * (slope - 1), np.array([[curvature]])

        return partial(_scaled, _newton(terms, np.ones(1)).clip(0), np.zeros(1), exclusive)


@dataclass
class VectorScaling(Temperature):
    """A slope and an offset for each column, all fitted together."""

    name: ClassVar = "vector scaling"
    mixes_columns: ClassVar = False

    def _learn(self, chances: np.ndarray, truth: np.ndarray, w: np.ndarray, exclusive: bool) -> Map:
        from scipy.optimize import minimize

        x, columns = logits_of(chances, exclusive), chances.shape[1]
        unchanged = np.eye(columns) if self.mixes_columns else np.ones(columns)
        centred = x - (mean := x.mean(axis=0))  # or slopes and offsets would pull against each other

        def parts(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return point[:-columns].reshape(unchanged.shape), point[-columns:]

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            change, offset = parts(point)
            logits = x + _times(centred, change) + offset
            errors = (chances_of(logits, exclusive) - truth) * w[:, None]
            of_change = centred.T @ errors if self.mixes_columns else (centred * errors).sum(axis=0)
            loss = (w @ surprise(logits, truth, exclusive)).sum() + self.pull * point @ point / 2
            return loss, np.r_[of_change.ravel(), errors.sum(axis=0)] + self.pull * point

        bounds = None if self.mixes_columns else [(-1, None)] * columns + [(None, None)] * columns
        start, options = np.zeros(unchanged.size + columns), {"maxiter": MOST_STEPS}
        change, offset = parts(
            minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        )
        return partial(_scaled, unchanged + change, offset - _times(mean, change), exclusive)


@dataclass
class MatrixScaling(VectorScaling):
    """Each column's logit from those of all the columns. With many columns it needs many rows."""

    name: ClassVar = "matrix scaling"
    mixes_columns: ClassVar = True
