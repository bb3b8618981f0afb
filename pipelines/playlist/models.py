"""The models: popular tracks, fused candidates, and a ranker over those."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from competitions.playlist import scenarios
from competitions.playlist.columns import LISTED, SCENARIO
from pipelines.playlist.catalogue import Catalogue, Playlists
from pipelines.playlist.features import Candidates
from pipelines.playlist.library import Library
from pipelines.playlist.shelves import Shelves
from toolkit.data import Data, Prediction
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import Ranking, best, ranked_frame
from toolkit.retrieval.ranker import Lesson, Ranker
from toolkit.retrieval.retrievers import Popular
from toolkit.retrieval.vectors import Factorisation, Item2Vec

MOST_CUTS = 3


@dataclass
class Continuer:
    """Fills a subclass's ranking up to 500 with popular tracks, less the seeds. Alone, it is the constant."""

    def learn(self, playlists: Playlists, data: Data) -> None:
        pass

    def rank(self, queries: Playlists) -> Iterator[Ranking]:
        return iter([best(np.empty(0), 0)] * len(queries))

    def fit(self, data: Data) -> Self:
        self.catalogue_ = Catalogue()
        playlists = self.catalogue_.learn(data)
        self.popular_ = Popular().fit(playlists.entries).top(playlists.entries.width).items
        self.learn(playlists, data)
        return self

    def predict(self, data: Data) -> Prediction:
        queries = self.catalogue_.queries(data)
        seeds = queries.of("track")
        lists = (
            ranking.followed_by(self.popular_[: LISTED + seeds.sizes[row]]).without(seeds[row], LISTED)
            for row, ranking in enumerate(self.rank(queries))
        )
        return ranked_frame(data.ids, lists, self.catalogue_.keys["track"])


@dataclass
class Retrieved(Continuer):
    """The fused candidates from neighbours, artists and titles, as they come."""

    neighbours: PositiveInt = 250

    def learn(self, playlists: Playlists, data: Data) -> None:
        self.shelves_ = Shelves(playlists, self.neighbours)

    def rank(self, queries: Playlists) -> Iterator[Ranking]:
        return (near.candidates(LISTED) for near in self.shelves_.surroundings(queries))


@dataclass
class Ranked(Continuer):
    """A ranker over the candidates of a whole library.

    It learns from queries that are cut from the training playlists. Each is put to a library that was built without it.
    """

    neighbours: PositiveInt = 250
    candidates: Annotated[int, Field(gt=0, le=20_000)] = 900
    queries: PositiveInt = 4000
    held_share: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    """About this share of the playlists is left out of a library. With few playlists, several are built in turn."""
    factors: Factorisation = field(default_factory=Factorisation)
    word2vec: Item2Vec = field(default_factory=Item2Vec)
    ranker: Ranker = field(default_factory=Ranker)
    seed: int = 0

    space: ClassVar = {f"ranker.{name}": entry for name, entry in Ranker.space.items()}

    def learn(self, playlists: Playlists, data: Data) -> None:
        self.ranker_ = self._seeded(self.ranker).fit(self._lessons(playlists, data))
        self.library_, self.details_ = self._library(playlists), {"importances": self.ranker_.importances}

    def rank(self, queries: Playlists) -> Iterator[Ranking]:
        return self.ranker_.rank(self._described(self.library_, queries), LISTED)

    def _library(self, playlists: Playlists) -> Library:
        return Library(playlists, self.neighbours, self._seeded(self.factors), self._seeded(self.word2vec))

    def _seeded(self, part: Any) -> Any:
        return replace(part, seed=part.seed + self.seed)

    def _described(self, library: Library, queries: Playlists) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
        """Each query's candidates, and their features."""
        for near in library.surroundings(queries):
            retrieved = near.candidates(self.candidates)
            yield retrieved.items, Candidates(library, near, retrieved).features()

    def _lessons(self, playlists: Playlists, data: Data) -> Iterator[Lesson]:
        rng, own = np.random.default_rng(self.seed), data.rows[SCENARIO].cat.codes.to_numpy()
        mix = scenarios.mix_of(scenarios.SEED_COUNTS[own] + playlists.holdouts, own, data.w)
        cuts, counts = self._cuts_of(playlists.entries, mix, rng), np.bincount(playlists.entries.items)
        asked = rng.permutation(np.flatnonzero(cuts))
        for held in np.array_split(asked, max(round(len(asked) / len(playlists) / self.held_share), 1)):
            library = self._library(playlists.take(np.setdiff1d(np.arange(len(playlists)), held)))
            whole = playlists.take(rows := np.repeat(held, cuts[held]))
            cut = scenarios.cut(whole.entries, counts, mix, rng)
            kept = np.flatnonzero(~pd.MultiIndex.from_arrays([rows, cut.scenarios]).duplicated() & (cut.holdouts > 0))
            hidden, described = whole.entries.where(cut.scored), self._described(library, whole.seeds(cut).take(kept))
            for row, (tracks, table) in zip(kept, described, strict=True):
                yield Lesson(table, np.isin(tracks, hidden[row]), cut.holdouts[row])

    def _cuts_of(self, playlists: Baskets, mix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How many queries to cut from each playlist, so that their lengths are as in the mix."""
        bands = scenarios.bands_of(playlists.sizes)
        need = mix.sum(axis=1)[bands] / np.bincount(bands)[bands]
        return np.minimum(self.queries * need / need.sum() + rng.random(len(need)), MOST_CUTS).astype(int)
