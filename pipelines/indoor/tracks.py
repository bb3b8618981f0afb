"""Positions over time. A position is a complex number: metres east, and north."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from competitions.indoor.columns import FLOOR, TIME, X, Y
from competitions.indoor.metric import floors, points


class Track(NamedTuple):
    """A path's waypoints, or guesses at them. A path stays on one floor."""

    floor: int
    times: np.ndarray
    points: np.ndarray

    def at(self, times: np.ndarray) -> "Track":
        return Track(self.floor, times, np.interp(times, self.times, self.points))


class Places(NamedTuple):
    """Points in a building, each on its own floor."""

    floors: np.ndarray
    points: np.ndarray

    @classmethod
    def along(cls, tracks: Sequence[Track]) -> Self:
        on = np.repeat([track.floor for track in tracks], [len(track.points) for track in tracks])
        return cls(on, np.concatenate([track.points for track in tracks]))

    def take(self, chosen: np.ndarray | slice) -> "Places":
        return Places(self.floors[chosen], self.points[chosen])


def tracks_of(lines: pd.DataFrame) -> list[Track]:
    """One for each path of a truth or a prediction."""
    starts = np.flatnonzero(~lines.index.duplicated())
    parts = (np.split(column, starts[1:]) for column in (lines[TIME].to_numpy(), points(lines)))
    return [Track(*track) for track in zip(floors(lines)[starts].tolist(), *parts, strict=True)]


def lines_of(ids: pd.Index, tracks: Sequence[Track]) -> pd.DataFrame:
    places, times = Places.along(tracks), np.concatenate([track.times for track in tracks])
    columns = {TIME: times, FLOOR: places.floors, X: places.points.real, Y: places.points.imag}
    return pd.DataFrame(columns, ids.repeat([len(track.times) for track in tracks]), dtype=float)


def geometric_median(spots: np.ndarray, weights: np.ndarray, rounds: int = 30) -> complex:
    """The point with the least weighted distance to the others, which is what the metric asks for. By Weiszfeld."""
    centre = weights @ spots / weights.sum()
    for _ in range(rounds):
        pull = weights / np.maximum(np.abs(spots - centre), 0.02)
        centre = pull @ spots / pull.sum()
    return centre


def commonest(values: np.ndarray, weights: np.ndarray | None = None) -> int:
    return int(np.bincount(values - values.min(), weights).argmax() + values.min())
