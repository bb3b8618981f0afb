"""Kernel ridge regression for any number of labels, on one shared factorisation."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.folds import make_folds
from toolkit.models.calibration import RegressionChances
from toolkit.models.matrices import Dense

CALIBRATION_PARTS = 5


@dataclass
class Kernel:
    """A Gaussian kernel on at most `centres` training rows (Nyström), so the cost is linear in the rows.

    For classes and labels, scores become probabilities by one curve, fitted on an inner holdout.
    """

    centres: PositiveInt = 2000
    gamma: PositiveFloat = 0.5
    """Relative to the mean squared distance between rows."""
    alpha: PositiveFloat = 1.0
    seed: int = 0

    space: ClassVar = {
        "gamma": {"low": 0.03, "high": 10.0, "log": True},
        "alpha": {"low": 0.003, "high": 30.0, "log": True},
    }

    def fit(self, data: Data) -> Self:
        self.encode_ = Dense(data.rows)
        x = self.encode_(data.rows)
        self.centres_ = x[np.random.default_rng(self.seed).permutation(len(x))[: self.centres]]
        self.gamma_ = self.gamma / (2 * float(x.var(axis=0).sum()) or 1.0)
        kernel, penalty = self._kernel(x), self.alpha * self._kernel(self.centres_).astype(np.float64)
        self.offset_ = kernel.mean(axis=0)
        kernel -= self.offset_
        self.mean_ = data.mean_truth
        root = np.ones((len(x), 1), np.float32) if data.w is None else np.sqrt(data.w / data.w.mean())[:, None]
        a = np.multiply(kernel, root, out=kernel, casting="same_kind")  # in place: it is the largest array by far
        b = ((data.perfect - self.mean_) * root).astype(np.float32)
        gram, moments = a.T @ a + penalty, a.T @ b
        self.coefficients_ = _solve(gram, moments)
        self.curve_ = RegressionChances(data.task, self.mean_)
        if data.task.kind != "regression":
            for _, held in make_folds(data, CALIBRATION_PARTS, holdout=True, seed=self.seed):
                # Taking the held rows' share out of the sums is far cheaper than fitting again without them.
                without = _solve(gram - a[held].T @ a[held], moments - a[held].T @ b[held])
                self.curve_.fit((self._kernel(x[held]) - self.offset_) @ without, data.perfect[held], self.seed)
        return self

    def predict(self, data: Data) -> Prediction:
        scores = (self._kernel(self.encode_(data.rows)) - self.offset_) @ self.coefficients_
        return data.align(self.curve_(scores))

    def _kernel(self, x: np.ndarray) -> np.ndarray:
        exponent = x @ (2 * self.gamma_ * self.centres_.T)
        exponent -= self.gamma_ * np.square(x).sum(axis=1, keepdims=True)
        exponent -= self.gamma_ * np.square(self.centres_).sum(axis=1)
        return np.exp(exponent, out=exponent)


def _solve(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    from scipy.linalg import cho_factor, cho_solve

    # The sums were taken in float32, and their rounding errors must not make the matrix indefinite.
    jitter = 1e-6 * np.trace(gram) / np.sqrt(len(gram)) + 1e-9
    return cho_solve(cho_factor(gram + jitter * np.eye(len(gram)), overwrite_a=True), moments).astype(np.float32)
