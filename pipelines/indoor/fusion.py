"""Least-squares fusion of any model's positions with the steps between them."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveFloat

from pipelines.indoor.locating import Locator
from pipelines.indoor.tracks import Track, lines_of
from pipelines.indoor.walks import Walk, walks_of
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.models.wrappers import Wrapper

ROUNDS = 5


@dataclass
class LeastSquares(Wrapper):
    doubt: PositiveFloat = 8.0
    """Metres by which one of the model's positions may be off."""

    space: ClassVar[dict[str, Any]] = {"doubt": {"low": 1.0, "high": 40.0, "log": True}}

    def __post_init__(self) -> None:
        if not isinstance(self.model, Locator):
            raise InputError("least_squares needs a `model:` such as neighbours, with no seeds or features of its own.")

    def fit(self, data: Data) -> Self:
        self.model_ = self.fresh().fit(data)
        return self

    def predict(self, data: Data) -> Prediction:
        return lines_of(data.ids, [self._fused(walk) for walk in walks_of(data)])

    def _fused(self, walk: Walk) -> Track:
        fixes = self.model_.track(walk)
        times = np.union1d(fixes.times, walk.asked)
        legs = self.model_.reckoning_.legs(walk.steps, times)
        at = np.searchsorted(times, fixes.times)
        spots = fuse(legs.shifts, (legs.along + legs.across) / 2, at, fixes.points, self.doubt)
        return Track(fixes.floor, times, spots).at(walk.asked)


def fuse(shifts: np.ndarray, variances: np.ndarray, at: np.ndarray, fixes: np.ndarray, doubt: float) -> np.ndarray:
    """The chain of points that best fits its shifts, and the fixes of the points `at`. Wild fixes lose weight."""
    from scipy.linalg import solve_banded

    stiffness, weights = np.r_[0, 1 / variances, 0], np.full(len(fixes), doubt**-2.0)
    tension = -np.diff(stiffness * np.r_[0, shifts, 0])
    for _ in range(ROUNDS):
        diagonal, pulls = stiffness[:-1] + stiffness[1:], tension.astype(complex)
        np.add.at(diagonal, at, weights)
        np.add.at(pulls, at, weights * fixes)
        spots = solve_banded((1, 1), np.array([-stiffness[:-1], diagonal, -stiffness[1:]], complex), pulls)
        weights = 1 / (doubt * np.maximum(np.abs(spots[at] - fixes), doubt))
    return spots
