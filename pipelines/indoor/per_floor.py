"""The course report's method: find the floor from Wi-Fi, and then regress the position with that floor's model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from competitions.indoor.columns import X, Y
from competitions.indoor.metric import points
from pipelines.indoor.fingerprints import Scans
from pipelines.indoor.locating import Locator, Survey
from pipelines.indoor.tracks import Track, commonest
from pipelines.indoor.walks import Walk
from toolkit.data import Data, Task
from toolkit.models.wrappers import Wrapper

POSITION = Task("regression", (X, Y))


@dataclass
class PerFloor(Wrapper, Locator):
    """Any table `model`, on a row for each scan: every transmitter's strength, and the magnetometer."""

    floors: Literal["knn", "kmeans"] = "knn"
    """With `kmeans`, there is a cluster for each floor, and it stands for the commonest floor within it."""
    seed: int = 0

    def learn(self, survey: Survey) -> None:
        self._learn_floors(survey.strengths.toarray(), survey.places.floors)
        self.columns_, self.middles_, self.models_ = {}, {}, {}
        for floor in np.unique(survey.places.floors):
            paths = np.unique(survey.paths[there := survey.places.floors == floor])
            self.columns_[floor] = np.unique(survey.strengths[there].indices)
            rows = np.vstack([self._rows(floor, survey.walks[path], survey.scans[path]) for path in paths])
            self.middles_[floor] = survey.places.points[there].mean()  # a net starts near zero
            spots = survey.places.points[there] - self.middles_[floor]
            truth = pd.DataFrame({X: spots.real, Y: spots.imag})
            self.models_[floor] = self.fresh()
            self.models_[floor].fit(Data.of(rows, truth, "regression", groups=survey.paths[there]))

    def locate(self, walk: Walk, scans: Scans) -> Track:
        floor = commonest(self.floor_of_[self.finder_.predict(scans.strengths.toarray())])
        rows = pd.DataFrame(self._rows(floor, walk, scans)).rename(columns=str)
        spots = points(self.models_[floor].predict(Data(rows, POSITION)))
        return Track(floor, scans.times, spots + self.middles_[floor])

    def _learn_floors(self, strengths: np.ndarray, floors: np.ndarray) -> None:
        from sklearn.cluster import KMeans
        from sklearn.neighbors import KNeighborsClassifier

        self.floor_of_, storeys = np.unique(floors, return_inverse=True)
        self.finder_: Any
        if self.floors == "knn":
            self.finder_ = KNeighborsClassifier(min(5, -(-len(floors) // 2))).fit(strengths, storeys)
            if len(floors) > 1:  # each scan is left out alone, so the rest of its own path can vouch for it
                self.details_ = {"floor accuracy by scan": self.finder_.score(None, storeys)}
        else:
            self.finder_ = KMeans(len(self.floor_of_), random_state=self.seed).fit(strengths)
            counts = np.zeros((len(self.floor_of_),) * 2)
            np.add.at(counts, (self.finder_.labels_, storeys), 1)
            self.floor_of_ = self.floor_of_[counts.argmax(axis=1)]

    def _rows(self, floor: int, walk: Walk, scans: Scans) -> np.ndarray:
        times, *axes = walk.field if walk.field.size else np.zeros((4, 1))
        field = [np.interp(scans.times, times, axis) for axis in axes]
        return np.column_stack([scans.strengths[:, self.columns_[floor]].toarray(), *field]).astype(np.float32)
