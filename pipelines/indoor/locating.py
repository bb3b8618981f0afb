"""What every indoor model is: something that learns from one site's survey, and then places walks in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from scipy import sparse

from competitions.indoor.columns import SITE
from pipelines.indoor.fingerprints import Fingerprints, Scans
from pipelines.indoor.floors import clearances_of
from pipelines.indoor.reckoning import Reckoning
from pipelines.indoor.tracks import Places, Track, commonest, geometric_median, lines_of, tracks_of
from pipelines.indoor.walks import Walk, walks_of
from toolkit.data import Data, Prediction
from toolkit.models.base import details_of
from toolkit.models.wrappers import Wrapper


class Survey:
    """A site's training paths, and the place of each of their scans."""

    def __init__(self, data: Data, oldest: float) -> None:
        self.data, self.walks, self.tracks = data, walks_of(data), tracks_of(data.labels)
        self.fingerprints = Fingerprints([walk.readings for walk in self.walks], oldest)
        self.reckoning = Reckoning([walk.steps for walk in self.walks], self.tracks)
        self.scans = [self.fingerprints(walk.readings) for walk in self.walks]
        paths = zip(self.walks, self.tracks, self.scans, strict=True)
        self.fixes = [self.reckoning.between(walk.steps, track, scans.times) for walk, track, scans in paths]
        self.strengths = sparse.vstack([scans.strengths for scans in self.scans], format="csr")
        self.places = Places.along(self.fixes)
        self.paths = np.repeat(np.arange(len(data)), [len(scans.times) for scans in self.scans])

    @cached_property
    def clearances(self) -> dict[int, np.ndarray]:
        return clearances_of(self.data)


@dataclass
class Constant:
    """The commonest floor, and the middle of the waypoints."""

    def fit(self, data: Data) -> Self:
        places = Places.along(tracks_of(data.labels))
        self.floor_ = commonest(places.floors)
        self.middle_ = geometric_median(places.points, np.ones(len(places.points)))
        return self

    def guess(self, walk: Walk) -> Track:
        return Track(self.floor_, walk.asked, np.full(len(walk.asked), self.middle_))

    def predict(self, data: Data) -> Prediction:
        return lines_of(data.ids, [self.guess(walk) for walk in walks_of(data)])


@dataclass(kw_only=True)
class Locator:
    """A walk that heard no known transmitter gets the constant."""

    oldest: PositiveFloat = 2.5
    """A reading is stale if it is more seconds than this behind the newest of its scan."""

    def learn(self, survey: Survey) -> None:
        raise NotImplementedError

    def locate(self, walk: Walk, scans: Scans) -> Track:
        """Positions at any times. Those at the asked times are read off between them."""
        raise NotImplementedError

    def fit(self, data: Data) -> Self:
        survey = Survey(data, self.oldest)
        self.constant_, self.fingerprints_, self.reckoning_ = (
            Constant().fit(data),
            survey.fingerprints,
            survey.reckoning,
        )
        if len(survey.paths):
            self.learn(survey)
        return self

    def track(self, walk: Walk) -> Track:
        scans = self.fingerprints_(walk.readings)
        return self.locate(walk, scans) if len(scans.times) else self.constant_.guess(walk)

    def predict(self, data: Data) -> Prediction:
        return lines_of(data.ids, [self.track(walk).at(walk.asked) for walk in walks_of(data)])


@dataclass
class BySite(Wrapper):
    """A model of its own for each site, so that only one site's traces are in memory at a time."""

    def fit(self, data: Data) -> Self:
        self.sites_ = {site: self.fresh().fit(part) for site, part in by_site(data)}
        self.elsewhere_ = Constant().fit(data)
        found = pd.DataFrame([details_of(model) for model in self.sites_.values()])
        self.details_ = found.mean(numeric_only=True).to_dict()
        return self

    def predict(self, data: Data) -> Prediction:
        return pd.concat([self.sites_.get(site, self.elsewhere_).predict(part) for site, part in by_site(data)])


def by_site(data: Data) -> Iterator[tuple[str, Data]]:
    return ((site, data.take(positions)) for site, positions in data.rows.groupby(SITE).indices.items())
