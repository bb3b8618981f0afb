"""From a regression's scores for classes or labels to probabilities."""

import numpy as np

from toolkit.calibration.logits import shares
from toolkit.data import Task

MOST_CELLS = 300_000
LEAST_CHANCE = 1e-4


class RegressionChances:
    """One logistic curve for all labels, so that rare ones borrow from the rest. Scores are less the `rates`."""

    def __init__(self, task: Task, rates: np.ndarray) -> None:
        self.task, self.rates, self.fitted = task, rates, None

    def fit(self, scores: np.ndarray, truth: np.ndarray, seed: int = 0) -> None:
        """On scores of rows that the regression did not learn from. A regression task needs no curve."""
        y = truth.ravel()
        if self.task.kind == "regression" or not len(y) or y.min() == y.max():
            return
        from sklearn.linear_model import LogisticRegression

        share = min(MOST_CELLS / len(y), 1)
        kept = (y > 0) | (np.random.default_rng(seed).random(len(y)) < share)
        weights = np.where(y[kept] > 0, 1, 1 / share)
        self.fitted = LogisticRegression(solver="newton-cholesky").fit(self._inputs(scores)[kept], y[kept], weights)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self.task.kind == "regression":
            return scores + self.rates
        if self.fitted is None:
            chances = (scores + self.rates).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        else:
            chances = self.fitted.predict_proba(self._inputs(scores))[:, 1].reshape(scores.shape)
        return shares(chances) if self.task.classes else chances

    def _inputs(self, scores: np.ndarray) -> np.ndarray:
        """Each cell's base rate as a logit, and its score as it is and in units of its label's spread."""
        rate = self.rates.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        relative = scores / np.sqrt(rate * (1 - rate))
        prior = np.broadcast_to(np.log(rate / (1 - rate)), scores.shape)
        return np.stack([prior, 4 * scores, relative, np.arcsinh(relative)], axis=-1).reshape(-1, 4)
