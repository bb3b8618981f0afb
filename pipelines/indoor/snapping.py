"""Snapping. It comes after the blend, since a mean of snapped answers is snapped no longer."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd

from competitions.indoor.columns import FLOOR, SITE, X, Y
from competitions.indoor.metric import at_waypoints, floors, points
from pipelines.indoor.floors import PIXELS, cells_at, clearances_of, nearest, nearest_of_others
from pipelines.indoor.locating import by_site
from pipelines.indoor.tracks import tracks_of
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.metrics.metric import Metric

RADII = 0.0, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0
PER_METRE = 2


@dataclass
class Snap(Decision):
    """An answer goes to a known waypoint if one is near, or else out of a shop into the nearest corridor.

    How near, for each of the two, is whatever serves the out-of-fold answers best, which may be never.
    """

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.waypoints_, self.corridors_, trials = {}, {}, []
        for site, part in by_site(data):
            pairs = list(
                zip(tracks_of(part.labels), tracks_of(at_waypoints(part, part.align(prediction))), strict=True)
            )
            for floor, clearance in clearances_of(part).items():
                true, guessed = zip(*((a.points, b.points) for a, b in pairs if a.floor == floor), strict=True)
                self.waypoints_[site, floor] = np.unique(np.concatenate(true))
                self.corridors_[site, floor] = clearance[1 :: PIXELS // PER_METRE, 1 :: PIXELS // PER_METRE] > 1
                walkable = self._walkable((site, floor), guesses := np.concatenate(guessed))
                trials.append([np.concatenate(true), guesses, nearest_of_others(true, guessed), walkable])
        truth, spots, known, walkable = np.hstack(trials)
        self.radii_ = min(
            product(RADII, RADII), key=lambda radii: np.abs(_snapped(spots, known, walkable, *radii) - truth).sum()
        )
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        if not hasattr(self, "radii_"):
            return prediction
        spots = points(prediction)
        where = pd.DataFrame({SITE: data.rows[SITE][prediction.index].to_numpy(), FLOOR: floors(prediction)})
        for key, lines in where.groupby([SITE, FLOOR]).indices.items():
            if key in self.waypoints_:
                own = spots[lines]
                spots[lines] = _snapped(own, nearest(self.waypoints_[key], own), self._walkable(key, own), *self.radii_)
        return prediction.assign(**{X: spots.real, Y: spots.imag})

    def _walkable(self, key: tuple[str, int], spots: np.ndarray) -> np.ndarray:
        from scipy.ndimage import binary_erosion

        corridors = self.corridors_[key]
        rows, columns = np.nonzero(corridors & ~binary_erosion(corridors))
        blocked, moved = ~corridors[cells_at(corridors, spots * PER_METRE)], spots.copy()
        moved[blocked] = nearest((columns + 0.5 + 1j * (rows + 0.5)) / PER_METRE, spots[blocked])
        return moved


def _snapped(spots: np.ndarray, known: np.ndarray, walkable: np.ndarray, near: float, far: float) -> np.ndarray:
    return np.where(np.abs(known - spots) < near, known, np.where(np.abs(walkable - spots) < far, walkable, spots))
