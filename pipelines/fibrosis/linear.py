"""Linear forecasts. With under 200 patients and little signal, these are hard to beat."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from pydantic import NonNegativeFloat

from competitions.fibrosis.metric import LARGEST_ERROR
from pipelines.fibrosis.forecasting import TRAITS, Forecaster, Lines, Traits, best_confidence
from toolkit.data import Data
from toolkit.models.matrices import importances

TIME_TERMS = 2
ROUNDING = 0.1
"""Absolute errors are rounded off within this many units, which steadies the fit and gives it a gradient."""
QUANTILES = np.array([0.2, 0.5, 0.8])
CONFIDENCE_PER_RANGE = np.sqrt(2) / (2 * np.log(2.5))
"""For Laplace errors, the best Confidence over the distance from the 0.2 to the 0.8 quantile."""

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


@dataclass
class Linear(Forecaster):
    """The change is an early drop and a steady decline, and each trait adds to the two."""

    columns: list[str] = field(default_factory=lambda: list(TRAITS))
    """Traits, or patterns such as `ct_*`."""

    def design(self, lines: Lines) -> np.ndarray:
        time = np.column_stack([lines.settled, lines.years])
        return np.hstack([time, self.traits_(lines) * time.mean(axis=1, keepdims=True)])

    def _start(self, data: Data, scored_only: bool = True) -> tuple[Lines, np.ndarray, np.ndarray]:
        self.traits_, lines = Traits(data, self.columns), Lines.of_visits(data, scored_only)
        return lines, self.design(lines), lines.change / lines.unit

    def _note(self, weights: np.ndarray) -> None:
        self.details_ = {"importances": importances(self.traits_.encode.names, np.abs(weights[TIME_TERMS:]))}


def lasso(loss: Loss, penalties: np.ndarray) -> np.ndarray:
    """Minimises a loss plus `penalties @ |weights|`, with each weight split into a positive and a negative part."""
    from scipy.optimize import minimize

    def penalised(parts: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(np.subtract(*np.split(parts, 2)))
        return value + np.tile(penalties, 2) @ parts, np.r_[penalties + gradient, penalties - gradient]

    start = np.zeros(2 * len(penalties))
    found = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start))
    return np.subtract(*np.split(found.x, 2))


def _penalties(x: np.ndarray, penalty: float, patients: int) -> np.ndarray:
    """Time is free. A trait must stand out from its noise, which falls with the root of the number of patients."""
    return np.where(np.arange(x.shape[1]) < TIME_TERMS, 0, penalty / np.sqrt(patients))


@dataclass
class Laplace(Linear):
    """The change and its Confidence, fitted together to the competition's own metric on the scored visits."""

    penalty: NonNegativeFloat = 0.75

    space: ClassVar = {"penalty": {"low": 0.1, "high": 3.0, "log": True}}

    def fit(self, data: Data) -> Self:
        lines, x, y = self._start(data)
        z, cap = self._spread_design(lines), LARGEST_ERROR / lines.unit

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            error, log_spread = y - x @ weights[: x.shape[1]], z @ weights[x.shape[1] :]
            size, steepness = np.hypot(error, ROUNDING), np.sqrt(2) * np.exp(-log_spread)
            cost = steepness * np.minimum(size, cap)
            gradient = np.r_[-x.T @ (steepness * error / size * (size < cap)), z.T @ (1 - cost)]
            return np.mean(cost + log_spread), gradient / len(y)

        weights = lasso(loss, np.r_[_penalties(x, self.penalty, len(data)), np.zeros(z.shape[1])])
        self.change_, self.spread_ = np.split(weights, [x.shape[1]])
        self._note(self.change_)
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        spread = np.exp(self._spread_design(lines) @ self.spread_)
        return self.design(lines) @ self.change_ * lines.unit, spread * lines.unit

    @staticmethod
    def _spread_design(lines: Lines) -> np.ndarray:
        return np.column_stack([np.ones(len(lines.week)), np.abs(lines.years).clip(max=1.5)])


@dataclass
class Quantiles(Linear):
    """Quantile regression at 0.2, 0.5 and 0.8. The outer two give the Confidence."""

    penalty: NonNegativeFloat = 0.45

    space: ClassVar = {"penalty": {"low": 0.03, "high": 1.0, "log": True}}

    def fit(self, data: Data) -> Self:
        _, x, y = self._start(data)

        def fitted(quantile: float) -> np.ndarray:
            def pinball(weights: np.ndarray) -> tuple[float, np.ndarray]:
                size = np.hypot(error := y - x @ weights, ROUNDING)
                return np.mean(size / 2 + (quantile - 0.5) * error), -x.T @ (error / size / 2 + quantile - 0.5) / len(y)

            return lasso(pinball, _penalties(x, self.penalty, len(data)))

        self.weights_ = np.column_stack([fitted(quantile) for quantile in QUANTILES])
        self._note(self.weights_[:, 1])
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        return from_quantiles(self.design(lines) @ self.weights_, lines)


def from_quantiles(quantiles: np.ndarray, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
    low, middle, high = np.sort(quantiles, axis=1).T * lines.unit
    return middle, CONFIDENCE_PER_RANGE * (high - low)


@dataclass
class MixedEffects(Linear):
    """A random offset and slope for each patient, by maximum likelihood on every visit.

    The offset is mostly the first reading's own noise. A new patient gets the fixed effects, and a spread that grows.
    """

    ridge: NonNegativeFloat = 80.0

    space: ClassVar = {"ridge": {"low": 1.0, "high": 1000.0, "log": True}}

    def fit(self, data: Data) -> Self:
        lines, x, y = self._start(data, scored_only=False)
        ridge = self.ridge * (np.arange(x.shape[1]) >= TIME_TERMS)
        self.fixed_, self.random_, self.noise_ = mixed_model(x, self._random_design(lines), y, lines.patient, ridge)
        scored = Lines.of_visits(data)
        self.scale_ = 1.0
        change, deviation = self.forecast(scored)
        self.scale_ = best_confidence(scored.change - change, deviation)
        self._note(self.fixed_)
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        z = self._random_design(lines)
        deviation = np.sqrt(np.sum(z @ self.random_ * z, axis=1) + self.noise_)
        return self.design(lines) @ self.fixed_ * lines.unit, self.scale_ * deviation * lines.unit

    @staticmethod
    def _random_design(lines: Lines) -> np.ndarray:
        return np.column_stack([np.ones(len(lines.week)), lines.years])


def mixed_model(
    x: np.ndarray, z: np.ndarray, y: np.ndarray, group: np.ndarray, ridge: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Fixed effects, the covariance of the random ones, and the noise variance. Only the covariance is searched for."""
    from scipy.optimize import minimize

    both, effects = np.column_stack([x, y]), z.shape[1]
    zz, zx = np.zeros((group.max() + 1, effects, effects)), np.zeros((group.max() + 1, effects, both.shape[1]))
    np.add.at(zz, group, z[:, :, None] * z[:, None])
    np.add.at(zx, group, z[:, :, None] * both[:, None])
    lower, gram = np.tril_indices(effects), both.T @ both + np.diag(np.r_[ridge, 0] + 1e-9)

    def profile(entries: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        root = np.zeros((effects, effects))
        root[lower] = entries
        inner, shared = np.eye(effects) + root.T @ zz @ root, root.T @ zx
        whitened = gram - np.tensordot(shared, np.linalg.solve(inner, shared), ((0, 1), (0, 1)))
        fixed = np.linalg.solve(whitened[:-1, :-1], whitened[:-1, -1])
        noise = max(whitened[-1, -1] - whitened[-1, :-1] @ fixed, 1e-9) / len(y)
        return np.log(noise) + np.linalg.slogdet(inner)[1].sum() / len(y), fixed, noise * root @ root.T, noise

    return profile(minimize(lambda entries: profile(entries)[0], np.eye(effects)[lower], method="L-BFGS-B").x)[1:]
