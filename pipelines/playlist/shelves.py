"""Retrieval by counting: the playlists that share tracks, artists or a title with a query, and what they suggest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipelines.playlist.catalogue import Playlists
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.fusion import fuse_rankings
from toolkit.retrieval.lists import Ranking, best, best_totals
from toolkit.retrieval.retrievers import Neighbours, batches

BLEND = {"tracks": 1.0, "artists": 0.3, "title": 0.05, "taste": 0.1, "theme": 0.01}
"""The similarities that choose a query's neighbours. A library adds the last two."""
SOURCES = {"neighbours": 1.0, "artists": 1.0, "factors": 0.4, "titles": 0.15, "word2vec": 0.1, "popular": 0.05}
"""The weights under which the lists of candidates are fused."""
RECENT = 4.0
"""How many tracks back a seed's say in what comes next has faded."""
MOST_ARTISTS, REPERTOIRE, NAMESAKES = 300, 150, 30
Comparison = dict[str, dict[str, Any]]
"""By field of `Match` and by name, something with a row for each query."""


@dataclass(frozen=True)
class Match:
    """One query, and how it stands to the shelved playlists."""

    seeds: dict[str, np.ndarray]
    """By kind, a number for each seed."""
    recency: np.ndarray
    holdouts: int
    at_random: bool
    similarities: dict[str, np.ndarray]
    """To each playlist."""
    affinities: dict[str, np.ndarray] = field(default_factory=dict)
    """To each artist."""
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    words: dict[str, np.ndarray] = field(default_factory=dict)
    retrieved: dict[str, Ranking] = field(default_factory=dict)

    def known(self, kind: str, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The seeds that some playlist has, and their recency."""
        kept = (self.seeds[kind] >= 0) & (counts[self.seeds[kind]] > 0)
        return self.seeds[kind][kept], self.recency[kept]


class Shelves:
    def __init__(self, playlists: Playlists, neighbours: int) -> None:
        self.views = {name: Neighbours().fit(baskets) for name, baskets in views_of(playlists).items()}
        self.neighbours, self.playlists = neighbours, self.views["tracks"].baskets_
        self.counts, self.artist_counts = (self.views[name].rarity_.counts_ for name in ("tracks", "artists"))
        self.artist_of = playlists.facts.numbers["artist"]
        self.artist_entries = np.bincount(self.artist_of, self.counts, len(self.artist_counts))
        self.shares = self.counts / np.maximum(self.artist_entries, 1)[self.artist_of]
        """Each track's, of its artist's entries."""
        self.popular = self.views["tracks"].rarity_.top(len(self.counts)).items
        by_artist = self.popular[np.argsort(self.artist_of[self.popular], kind="stable")]
        sizes = np.bincount(self.artist_of[by_artist], minlength=len(self.artist_counts))
        repertoires = Baskets(by_artist, sizes, len(self.counts))
        self.repertoires = repertoires.where(repertoires.places < REPERTOIRE)

    def compare(self, queries: Playlists) -> Comparison:
        found = {name: self.views[name].similarities(baskets) for name, baskets in views_of(queries).items()}
        found["title"] **= 2
        return {"similarities": found}

    def surroundings(self, queries: Playlists) -> Iterator["Surroundings"]:
        for rows in batches(len(queries), max(len(self.playlists), len(self.artist_counts))):
            some = queries.take(rows)
            comparison, entries = self.compare(some), some.fading(RECENT).entries
            assert entries.amounts is not None
            for row in range(len(some)):
                seeds = {kind: numbers[entries[row]] for kind, numbers in some.facts.numbers.items()}
                own = {part: {name: rows[row] for name, rows in named.items()} for part, named in comparison.items()}
                recency = entries.amounts[entries.span(row)]
                yield Surroundings(self, Match(seeds, recency, some.holdouts[row], some.at_random[row], **own))


def views_of(playlists: Playlists) -> dict[str, Baskets]:
    return {"tracks": playlists.of("track"), "artists": playlists.of("artist"), "title": playlists.titles}


class Surroundings:
    """One query's nearest playlists, and the artists that they and its seeds lead one to expect."""

    def __init__(self, shelves: Shelves, match: Match) -> None:
        self.shelves, self.match = shelves, match
        self.seeds, self.seed_recency = match.known("track", shelves.counts)
        self.artists, self.artist_recency = match.known("artist", shelves.artist_counts)
        blend = sum(BLEND[name] * similarity for name, similarity in match.similarities.items() if name in BLEND)
        self.nearest = best(np.asarray(blend), shelves.neighbours)
        self.entries = shelves.playlists.take(self.nearest.items)
        self.entry_artists = shelves.artist_of.take(self.entries.items).astype(np.intp)  # which indexes fastest
        self.votes = np.repeat(self.nearest.scores.astype(float) ** 2, self.entries.sizes)
        own = 0.3 / (len(match.recency) + 3) + (0 if match.at_random else 0.03) * self.artist_recency
        self.expected = np.bincount(
            np.concatenate([self.entry_artists, self.artists]),
            np.concatenate([self.votes / (self.votes.sum() or 1), own]),
            len(shelves.artist_counts),
        )

    def candidates(self, count: int) -> Ranking:
        """Tracks other than the seeds, from all the sources."""
        depth = count + len(self.seeds)
        lists = {
            "neighbours": best_totals(self.entries.items, self.votes, depth).items,
            "artists": self._by_artist(depth),
            "titles": self._by_title(depth // 4),
            "popular": self.shelves.popular[:depth],
            **{name: ranking.items for name, ranking in self.match.retrieved.items()},
        }
        return fuse_rankings(list(lists.values()), [SOURCES[name] for name in lists], depth).without(self.seeds, count)

    def _by_artist(self, count: int) -> np.ndarray:
        likely = np.flatnonzero(self.expected > 0)
        artists, chances = best(self.expected[likely], MOST_ARTISTS, likely)
        tracks = self.shelves.repertoires.take(artists)
        return best(np.repeat(chances, tracks.sizes) * self.shelves.shares[tracks.items], count, tracks.items).items

    def _by_title(self, count: int) -> np.ndarray:
        alike = np.flatnonzero((similarity := self.match.similarities["title"]) > 0)
        return self.shelves.views["tracks"].vote(best(similarity[alike], NAMESAKES, alike), count).items
