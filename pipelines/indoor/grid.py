"""The main model: radio, steps, walls and known waypoints in one posterior over each floor's cells."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat

from pipelines.indoor.fingerprints import Scans
from pipelines.indoor.floors import along_walls, among_neighbours, cells_at, with_known_waypoints
from pipelines.indoor.locating import Locator, Survey
from pipelines.indoor.radio import RadioMap
from pipelines.indoor.smoothing import smooth
from pipelines.indoor.tracks import Places, Track, geometric_median
from pipelines.indoor.walks import Walk

WINDOW = np.arange(64) + 0.5 + 1j * (np.arange(64)[:, None] + 0.5)
"""The centres of a window's cells, from its corner."""
RADIO_METRES, MOST_CELLS = 2, 30_000
INNER_FOLDS, ENOUGH_PATHS = 4, 24
SHARPNESSES, USUAL_SHARPNESS = np.geomspace(2, 60, 25), 10.0


class Cells:
    """The places that the radio map covers: the walkable ones, a few metres apart."""

    def __init__(self, densities: dict[int, np.ndarray]) -> None:
        from scipy import ndimage

        likely = {floor: density > 0.05 * density.max() for floor, density in densities.items()}
        side = max(RADIO_METRES, int(np.sqrt(sum(mask.sum() for mask in likely.values()) / MOST_CELLS)) + 1)
        self.side, self.nearest, tracks = side, {}, list[Track]()
        for floor, mask in likely.items():
            kept = ndimage.maximum_filter(mask, side, origin=-(side // 2))[::side, ::side]
            rows, columns = np.nonzero(kept)
            numbers = np.cumsum(kept).reshape(kept.shape) - 1 + sum(len(track.points) for track in tracks)
            closest = ndimage.distance_transform_edt(~kept, return_distances=False, return_indices=True)
            self.nearest[floor] = numbers[tuple(closest)].astype(np.int32)
            tracks.append(Track(floor, rows, side * (columns + 0.5 + 1j * (rows + 0.5))))
        self.places = Places.along(tracks)

    def at(self, floor: int, spots: np.ndarray) -> np.ndarray:
        return self.nearest[floor][cells_at(self.nearest[floor], spots / self.side)]

    def slide(self, evidence: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """A rigid path's total evidence, if its scans lie at these offsets from each cell."""
        floors, spots = self.places
        under = np.hstack([self.at(floor, spots[floors == floor] + offsets[:, None]) for floor in self.nearest])
        return np.take_along_axis(evidence, under, axis=1).sum(axis=0)


@dataclass
class Grid(Locator):
    reach: PositiveFloat = 30.0
    """Metres over which the radio map's corrections fade."""
    noise: PositiveFloat = 0.8
    """A scan's variance, beside that of the corrections."""
    trust: PositiveFloat = 2.5
    """Scales the weight that held-out paths give the radio, which is cautious beside that of walls and steps."""
    known_waypoints: bool = True

    space: ClassVar[dict[str, Any]] = {
        "oldest": {"low": 1.5, "high": 30.0, "log": True},
        "reach": {"low": 8.0, "high": 80.0, "log": True},
        "noise": {"low": 0.1, "high": 4.0, "log": True},
        "trust": {"low": 0.7, "high": 8.0, "log": True},
    }

    def learn(self, survey: Survey) -> None:
        walls = along_walls(survey.clearances, survey.tracks)
        densities = with_known_waypoints(walls, survey.tracks) if self.known_waypoints else walls
        self.priors_ = {floor: among_neighbours(density) for floor, density in densities.items()}
        self.cells_ = Cells(walls)
        self.radio_ = self._radio(survey, np.ones(len(survey.paths), bool))
        self.sharpness_ = self._sharpness(survey)

    def locate(self, walk: Walk, scans: Scans) -> Track:
        """The radio alone picks the floor and the windows. Each scan then speaks for the waypoint nearest in time."""
        walked = partial(self.reckoning_.walked, walk.steps)
        at_scans, at_asked = walked(scans.times), walked(walk.asked)
        evidence = self.trust * self.sharpness_ * _evidence(self.radio_, scans)
        best = self.cells_.slide(evidence, at_scans - at_scans.mean()).argmax()
        floor, start = int(self.cells_.places.floors[best]), self.cells_.places.points[best] - at_scans.mean()
        corners = np.round(start + at_asked - WINDOW.mean())
        radio = np.zeros((len(corners), *WINDOW.shape))
        for scan, waypoint in enumerate(np.abs(scans.times[:, None] - walk.asked).argmin(axis=1)):
            spots = corners[waypoint] + WINDOW + at_scans[scan] - at_asked[waypoint]
            radio[waypoint] += evidence[scan, self.cells_.at(floor, spots)]
        prior = np.pad(self.priors_[floor], 1)  # nothing lies beyond the map's edge
        chances = prior[cells_at(prior, corners[:, None, None] + WINDOW + 1 + 1j)] + 1e-4
        chances = chances * np.exp(radio - radio.max(axis=(1, 2), keepdims=True))
        posteriors = smooth(chances, corners, self.reckoning_.legs(walk.steps, walk.asked), self.reckoning_.bias)
        answers = [geometric_median(WINDOW[own > 1e-6], own[own > 1e-6]) for own in posteriors]
        return Track(floor, walk.asked, corners + np.array(answers))

    def _radio(self, survey: Survey, scans: np.ndarray) -> RadioMap:
        return RadioMap(survey.strengths[scans], survey.places.take(scans), self.cells_.places, self.reach, self.noise)

    def _sharpness(self, survey: Survey) -> float:
        """What turns a match into a log likelihood: the factor under which held-out paths are best found."""
        from scipy.special import logsumexp

        paths, scored = np.unique(survey.paths), 0
        losses = np.log(SHARPNESSES / USUAL_SHARPNESS) ** 2
        for fold in range(INNER_FOLDS if len(paths) >= INNER_FOLDS else 0):
            radio = self._radio(survey, ~np.isin(survey.paths, held := paths[fold::INNER_FOLDS]))
            for path in held:
                floor, _, spots = survey.fixes[path]
                middle = spots[len(spots) // 2]
                totals = self.cells_.slide(_evidence(radio, survey.scans[path]), spots - middle)
                totals -= totals[self.cells_.at(floor, middle)]
                losses += logsumexp(SHARPNESSES[:, None] * totals, axis=1).clip(max=3 * np.log(len(totals)))
            if (scored := scored + len(held)) >= ENOUGH_PATHS:
                break
        return float(SHARPNESSES[losses.argmin()])


def _evidence(radio: RadioMap, scans: Scans) -> np.ndarray:
    """The scans of a path err alike, so together they count for the root of their number."""
    return radio.match(scans.strengths) / len(scans.times) ** 0.5
