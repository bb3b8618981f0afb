"""Kernel ridge regression for any number of labels, on one shared factorisation."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.folds import make_folds
from toolkit.models.matrices import Dense

CALIBRATION_PARTS = 5
MOST_CALIBRATION_CELLS = 300_000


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
        self.mean_ = np.average(data.perfect, axis=0, weights=data.w)
        root = np.ones((len(x), 1), np.float32) if data.w is None else np.sqrt(data.w / data.w.mean())[:, None]
        a, b = (kernel * root).astype(np.float32), ((data.perfect - self.mean_) * root).astype(np.float32)
        gram, moments = a.T @ a + penalty, a.T @ b
        self.coefficients_ = _solve(gram, moments)
        self.curve_ = None
        if data.task.kind != "regression":
            for _, held in make_folds(data, CALIBRATION_PARTS, holdout=True, seed=self.seed):
                # Taking the held rows' share out of the sums is far cheaper than fitting again without them.
                without = _solve(gram - a[held].T @ a[held], moments - a[held].T @ b[held])
                self._calibrate(kernel[held] @ without, data.perfect[held])
        return self

    def predict(self, data: Data) -> Prediction:
        scores = (self._kernel(self.encode_(data.rows)) - self.offset_) @ self.coefficients_
        if data.task.kind == "regression":
            return data.align(scores + self.mean_)
        if self.curve_ is None:
            chances = (scores + self.mean_).clip(1e-4, 1 - 1e-4)
        else:
            chances = self.curve_.predict_proba(self._curve_inputs(scores))[:, 1].reshape(scores.shape)
        return data.align(chances / chances.sum(axis=1, keepdims=True) if data.task.classes else chances)

    def _kernel(self, x: np.ndarray) -> np.ndarray:
        exponent = x @ (2 * self.gamma_ * self.centres_.T)
        exponent -= self.gamma_ * np.square(x).sum(axis=1, keepdims=True)
        exponent -= self.gamma_ * np.square(self.centres_).sum(axis=1)
        return np.exp(exponent, out=exponent)

    def _curve_inputs(self, scores: np.ndarray) -> np.ndarray:
        """Each cell's base rate as a logit, and its score as it is and in units of its label's spread."""
        rate = self.mean_.clip(1e-4, 1 - 1e-4)
        relative = scores / np.sqrt(rate * (1 - rate))
        prior = np.broadcast_to(np.log(rate / (1 - rate)), scores.shape)
        return np.stack([prior, 4 * scores, relative, np.arcsinh(relative)], axis=-1).reshape(-1, 4)

    def _calibrate(self, scores: np.ndarray, truth: np.ndarray) -> None:
        from sklearn.linear_model import LogisticRegression

        inputs, y = self._curve_inputs(scores), truth.ravel()
        share = min(MOST_CALIBRATION_CELLS / len(y), 1)
        kept = (y > 0) | (np.random.default_rng(self.seed).random(len(y)) < share)
        if y.min() < y.max():
            weights = np.where(y[kept] > 0, 1, 1 / share)
            self.curve_ = LogisticRegression(solver="newton-cholesky").fit(inputs[kept], y[kept], weights)


def _solve(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    from scipy.linalg import cho_factor, cho_solve

    # The sums were taken in float32, and their rounding errors must not make the matrix indefinite.
    jitter = 1e-6 * np.trace(gram) / np.sqrt(len(gram)) + 1e-9
    return cho_solve(cho_factor(gram + jitter * np.eye(len(gram)), overwrite_a=True), moments).astype(np.float32)
