"""Thresholds for weighted F1, in which each tag counts apart."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from toolkit.data import Data, Prediction
from toolkit.decisions import AboveThresholds
from toolkit.metrics.confusion import ratio
from toolkit.metrics.metric import Metric

GRID = np.arange(1, 100) / 100


@dataclass
class HalfF1(AboveThresholds):
    """For calibrated chances, a tag's best threshold is half its best F1.

    F1 is flat near its peak, so the peak's height is known far better than its place. That matters for rare tags.
    """

    observed: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How far F1 is reckoned on the true tags. The rest is on the chances themselves, which are less noisy."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        y, chances = np.ascontiguousarray(data.y.T), np.ascontiguousarray(data.align(prediction).to_numpy().T)
        self.thresholds_ = np.array([self._peak(*tag) / 2 for tag in zip(y, chances, strict=True)])
        return self

    def _peak(self, y: np.ndarray, chances: np.ndarray) -> float:
        hits = np.cumsum((self.observed * y + (1 - self.observed) * chances)[np.argsort(-chances)], dtype=np.float64)
        return float(np.max(2 * hits / (np.arange(1, len(hits) + 1) + hits[-1])))


def f1_on_grid(data: Data, prediction: Prediction) -> np.ndarray:
    """(tags, thresholds): each tag's F1 at each hundredth."""
    scores, table = np.ascontiguousarray(data.align(prediction).to_numpy().T), []
    for is_true, own in zip(np.ascontiguousarray(data.y.T > 0), scores, strict=True):
        hits, guessed = (len(some) - np.searchsorted(np.sort(some), GRID, "right") for some in (own[is_true], own))
        table.append(ratio(2 * hits, guessed + is_true.sum()))
    return np.array(table)


@dataclass
class GridThresholds(AboveThresholds):
    """The report's search for each tag's best F1: in steps of 0.1, and then of 0.01 about the best of those."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        table = f1_on_grid(data, prediction)
        best = np.full(len(table), np.searchsorted(GRID, 0.5))
        for step, reach in ((10, 4), (1, 9)):
            moves = step * np.array(sorted(range(-reach, reach + 1), key=abs))  # the nearest wins a tie
            best += moves[np.take_along_axis(table, best[:, None] + moves, axis=1).argmax(axis=1)]
        self.thresholds_ = GRID[best]
        return self
