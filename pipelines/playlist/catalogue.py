"""From a fold's rows to numbers: the tracks that it has, its whole playlists, and the queries to continue."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from competitions.playlist.columns import (
    ALBUM,
    ARTIST,
    ARTIST_NAME,
    HOLDOUTS,
    NAME,
    POSITION,
    SCENARIO,
    SEEDS,
    TITLE,
    TRACKS,
)
from competitions.playlist.scenarios import AT_RANDOM, TITLED, Cut
from toolkit.data import Data
from toolkit.features.ngrams import Ngrams, Vocabulary
from toolkit.features.words import Words
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import ITEM

EDITION = r"\s+(?:- |\(|\[).*"
"""As in "Heroes - 1999 Remaster"."""
EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]")
TITLE_WORD = 3
"""How many tracks' names a word in a title counts for."""
WORDS, SPELLINGS = Ngrams("word", least_rows=1, tfidf=False), Ngrams("char", (3, 4), least_rows=1, tfidf=False)
KINDS = ("track", "artist", "album", "song")


@dataclass(frozen=True)
class Facts:
    """What each of some tracks is, in a catalogue's numbers. What the catalogue lacks is -1."""

    numbers: dict[str, np.ndarray]
    """By kind. A song is all of an artist's tracks of one name."""
    widths: dict[str, int]
    words: sparse.csr_array
    """Of the track's and the artist's names."""


@dataclass(frozen=True)
class Playlists:
    """Whole playlists, or the seeds of some."""

    entries: Baskets
    """Positions in `facts`."""
    facts: Facts
    spellings: sparse.csr_array
    """Each title's character n-grams."""
    title_words: sparse.csr_array
    holdouts: np.ndarray
    at_random: np.ndarray

    def __len__(self) -> int:
        return len(self.entries)

    def take(self, rows: np.ndarray) -> Self:
        per_row = (getattr(self, name)[rows] for name in ("spellings", "title_words", "holdouts", "at_random"))
        return type(self)(self.entries.take(rows), self.facts, *per_row)

    def of(self, kind: str) -> Baskets:
        return self.entries.renumbered(self.facts.numbers[kind], self.facts.widths[kind])

    @property
    def words(self) -> Baskets:
        return Baskets.of_matrix(self.entries.matrix() @ self.facts.words + TITLE_WORD * self.title_words)

    @property
    def titles(self) -> Baskets:
        return Baskets.of_matrix(self.spellings)

    def seeds(self, cut: Cut) -> Self:
        """What a challenge set would show of them."""
        titled = sparse.diags_array(TITLED[cut.scenarios], dtype=np.float32, format="csr")
        titles = titled @ self.spellings, titled @ self.title_words
        return type(self)(self.entries.where(cut.shown), self.facts, *titles, cut.holdouts, AT_RANDOM[cut.scenarios])

    def fading(self, tracks: float) -> Self:
        """An entry counts for less by a factor of e with every so many tracks that follow it."""
        later = np.repeat(self.entries.sizes, self.entries.sizes) - self.entries.places - 1
        return replace(self, entries=replace(self.entries, amounts=np.exp(-later / tracks)))


class Catalogue:
    """Numbers for the tracks, artists, albums and words of the training rows, and of no others."""

    def learn(self, data: Data) -> Playlists:
        """Gives the training playlists, whole."""
        entries, tracks = _entries(data, [data.tables[SEEDS], data.labels])
        keys = {kind: values.factorize() for kind, values in _keys(tracks).items()}
        self.keys = {kind: distinct for kind, (_, distinct) in keys.items()}
        self.words, self.spellings = Vocabulary(WORDS), Vocabulary(SPELLINGS)
        facts = self._facts({kind: own for kind, (own, _) in keys.items()}, self.words.fit_transform(_words(tracks)))
        titles = _title_words((data.rows if data.auxiliary is None else data.auxiliary)[TITLE])
        return self._playlists(data, entries, facts, self.spellings.fit_transform(titles), titles)

    def queries(self, data: Data) -> Playlists:
        entries, tracks = _entries(data, [data.tables[SEEDS]])
        numbers = {kind: self.keys[kind].get_indexer(values) for kind, values in _keys(tracks).items()}
        facts, titles = self._facts(numbers, self.words.transform(_words(tracks))), _title_words(data.rows[TITLE])
        return self._playlists(data, entries, facts, self.spellings.transform(titles), titles)

    def _facts(self, numbers: dict[str, np.ndarray], words: sparse.csr_array) -> Facts:
        widths = {kind: max(len(keys), 1) for kind, keys in self.keys.items()}
        return Facts({kind: own.astype(np.int32) for kind, own in numbers.items()}, widths, words.sign())

    def _playlists(
        self, data: Data, entries: Baskets, facts: Facts, spellings: sparse.csr_array, titles: Words
    ) -> Playlists:
        holdouts, at_random = data.rows[HOLDOUTS].to_numpy(), AT_RANDOM[data.rows[SCENARIO].cat.codes]
        return Playlists(entries, facts, spellings, self.words.transform(titles), holdouts, at_random)


def _entries(data: Data, parts: list[pd.DataFrame]) -> tuple[Baskets, pd.DataFrame]:
    """These lines as the rows' playlists, and the tracks that they number."""
    rows = np.concatenate([data.ids.get_indexer(lines.index) for lines in parts])
    positions = np.concatenate([lines[POSITION] for lines in parts])
    order = np.argsort(rows << 32 | positions, kind="stable")[np.count_nonzero(rows < 0) :]
    items = np.concatenate([lines[ITEM].cat.codes for lines in parts])[order]
    is_used = np.bincount(items, minlength=len(data.tables[TRACKS])) > 0
    numbers, sizes = is_used.cumsum(dtype=np.int32) - 1, np.bincount(rows[order], minlength=len(data))
    return Baskets(numbers[items], sizes, int(is_used.sum())), data.tables[TRACKS][is_used]


def _keys(tracks: pd.DataFrame) -> dict[str, pd.Index]:
    artists = tracks[ARTIST].fillna(tracks.index.to_series())
    songs = artists + " " + tracks[NAME].str.lower().str.replace(EDITION, "", regex=True)
    return dict(zip(KINDS, map(pd.Index, (tracks.index, artists, tracks[ALBUM], songs)), strict=True))


def _words(tracks: pd.DataFrame) -> Words:
    return Words.of(tracks[NAME].fillna("") + " " + tracks[ARTIST_NAME].fillna(""))


def _title_words(titles: Iterable[str]) -> Words:
    """An emoji is read as its name."""
    return Words.of([EMOJI.sub(lambda found: f" {unicodedata.name(found[0], '')} ", title) for title in titles])
