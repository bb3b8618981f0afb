"""From a model's raw scores to probabilities."""

from collections.abc import Callable

import numpy as np

from toolkit.calibration.logits import chances_of, surprise
from toolkit.data import Data
from toolkit.folds import Split, make_folds

PARTS, SLOPE_PULL, OFFSET_PULL = 5, 2.0, 0.1


class MarginChances:
    """One slope for all classes, or one slope and offset for all labels, so the order of the scores is kept.

    It is fitted on an inner holdout. `held_out` scores a split's validation rows by a model of its training rows.
    """

    def __init__(self, data: Data, held_out: Callable[[Split], np.ndarray], seed: int, slope: float) -> None:
        from scipy.optimize import minimize

        self.kind, self.shape = data.task.kind, np.array([np.log(slope), 0.0])
        for split in make_folds(data, PARTS, holdout=True, seed=seed) if self.kind != "regression" else ():
            arguments = held_out(split).astype(np.float64), data.perfect[split.valid], self.shape[0]
            self.shape = minimize(self._loss, self.shape, arguments, method="Nelder-Mead").x

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self.kind == "regression":
            return scores
        return chances_of(_logits(self.shape, scores), self.kind == "classification")

    def _loss(self, shape: np.ndarray, scores: np.ndarray, truth: np.ndarray, start: float) -> float:
        cells = surprise(_logits(shape, scores), truth, self.kind == "classification")
        # A small holdout may be answered without a fault, and the slope would then have no limit.
        return cells.sum() + SLOPE_PULL * (shape[0] - start) ** 2 + OFFSET_PULL * shape[1] ** 2


def _logits(shape: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.exp(shape[0]) * scores + shape[1]
