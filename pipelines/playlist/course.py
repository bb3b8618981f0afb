"""The course report's models: Word2Vec, neighbours by audio features, and a hybrid."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from competitions.playlist.columns import AUDIO, LISTED, POSITION, SCORED, SEEDS
from competitions.playlist.scoring import hits_of
from pipelines.playlist.catalogue import Playlists
from pipelines.playlist.models import Continuer, Retrieved
from toolkit.data import Data
from toolkit.distances import unit_rows
from toolkit.fits import predict
from toolkit.models.base import Model
from toolkit.models.matrices import MOST_ONE_HOT_LEVELS, Dense, is_number
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import Ranking, best
from toolkit.retrieval.retrievers import Rarity
from toolkit.retrieval.vectors import Item2Vec, ItemVectors


class ByVectors(Continuer):
    """The tracks nearest to the seeds by cosine. With no seed, there are only the popular ones."""

    vectors_: ItemVectors

    def rank(self, queries: Playlists) -> Iterator[Ranking]:
        return self.vectors_.rankings(queries.of("track"), LISTED + queries.entries.sizes.max(initial=0))


@dataclass
class Word2Vec(ByVectors):
    size: PositiveInt = 256
    epochs: PositiveInt = 20
    seed: int = 0

    def learn(self, playlists: Playlists, data: Data) -> None:
        self.vectors_ = Item2Vec(self.size, epochs=self.epochs, seed=self.seed).fit(playlists.entries)


@dataclass
class Content(ByVectors):
    """By the audio features and genres that the user supplies."""

    def learn(self, playlists: Playlists, data: Data) -> None:
        self.vectors_ = _by_audio(data.tables[AUDIO], self.catalogue_.keys["track"])


@dataclass
class Hybrid(Retrieved):
    """Titles, artists and tracks give the candidates, and their content orders them.

    The content is the audio features or, without those, the words of the track's and the artist's names.
    """

    candidates: PositiveInt = 1000

    def learn(self, playlists: Playlists, data: Data) -> None:
        super().learn(playlists, data)
        if AUDIO in data.tables:
            vectors = _by_audio(data.tables[AUDIO], self.catalogue_.keys["track"])
            self.content_ = vectors.vectors_of(np.arange(playlists.entries.width))
        else:
            words = Baskets.of_matrix(playlists.facts.words)
            self.content_ = Rarity().fit(words).weigh(words)

    def rank(self, queries: Playlists) -> Iterator[Ranking]:
        for near in self.shelves_.surroundings(queries):
            tracks = near.candidates(self.candidates).items
            yield best(self.content_[tracks] @ self.content_[near.seeds].sum(axis=0), LISTED, tracks)


def _by_audio(table: pd.DataFrame, tracks: pd.Index) -> ItemVectors:
    """Text with a value of its own for most tracks, such as a link, says nothing of the sound."""
    few = max(len(table) // 2, MOST_ONE_HOT_LEVELS)
    table = table[[name for name, column in table.items() if is_number(column) or column.nunique() <= few]]
    numbers = tracks.get_indexer(table.index)
    vectors = Dense(table)(table[numbers >= 0])
    return ItemVectors().hold(numbers[numbers >= 0], unit_rows(vectors), len(tracks))


def hit_rate(model: Model, data: Data, share: float) -> float:
    """The share of a playlist's other tracks that a model lists, when it is shown this share from the start."""
    seeds = data.align(data.tables[SEEDS])
    lines = data.align(pd.concat([seeds, data.labels]).sort_values(POSITION, kind="stable"))
    by_playlist = lines[POSITION].groupby(level=0)
    shown = (by_playlist.cumcount() < share * by_playlist.transform("size")).to_numpy()
    hidden = lines[~shown].assign(**{SCORED: True})
    cut = replace(data, truth=hidden, tables={**data.tables, SEEDS: lines[shown]})
    return float(hits_of(cut, predict(model, cut)).recall(LISTED).mean())
