"""Nearest neighbours on fingerprints."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pipelines.indoor.fingerprints import Scans, unit_rows
from pipelines.indoor.locating import Locator, Survey
from pipelines.indoor.tracks import Track, commonest
from pipelines.indoor.walks import Walk


@dataclass
class Neighbours(Locator):
    """The scans vote on the path's floor. Each is then placed among the training scans there with the best cosine."""

    count: PositiveInt = 7
    power: PositiveFloat = 1.0
    """Above 1, strong signals count for more."""

    space: ClassVar[dict[str, Any]] = {
        "count": {"low": 1, "high": 40, "log": True},
        "power": {"low": 0.5, "high": 3.0},
        "oldest": {"low": 1.5, "high": 30.0, "log": True},
    }

    def learn(self, survey: Survey) -> None:
        self.known_, self.places_ = unit_rows(survey.strengths.power(self.power)).T.tocsr(), survey.places

    def locate(self, walk: Walk, scans: Scans) -> Track:
        cosines = (unit_rows(scans.strengths.power(self.power)) @ self.known_).toarray()
        floor = commonest(self.places_.floors[cosines.argmax(axis=1)], cosines.max(axis=1))
        cosines, spots = cosines[:, (there := self.places_.floors == floor)], self.places_.points[there]
        best = np.argsort(-cosines, axis=1, kind="stable")[:, : self.count]
        weights = 1 / (1.001 - np.take_along_axis(cosines, best, axis=1))
        return Track(floor, scans.times, np.average(spots[best], axis=1, weights=weights))
