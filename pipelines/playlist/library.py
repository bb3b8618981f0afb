"""Shelves with learnt vectors too, which find what is alike without sharing a track, and with facts of each track."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from pipelines.playlist.catalogue import Playlists
from pipelines.playlist.shelves import RECENT, Comparison, Shelves, views_of
from toolkit.distances import unit_rows
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.retrievers import Rarity, batches
from toolkit.retrieval.vectors import Factorisation, Item2Vec, ItemVectors

VIEWS = {"tracks": 0.7, "artists": 1.0, "words": 0.5, "title": 0.3}
"""Their shares in the factorisation. Tracks come first and artists second."""
BY_FACTORS, BY_WORD2VEC = 600, 200
COLUMNS_OF_A_PLAYLIST = 1000
"""With all its words, a playlist fills up to about this many, so they are factorised some thousands at a time."""


class Library(Shelves):
    """A playlist's taste is its factors. A title's theme is the taste of the playlists that have such a title."""

    def __init__(self, playlists: Playlists, neighbours: int, factors: Factorisation, word2vec: Item2Vec) -> None:
        super().__init__(playlists, neighbours)
        parts = list(batches(len(playlists), COLUMNS_OF_A_PLAYLIST))
        self.numbers = playlists.facts.numbers
        self.words = Rarity().fit_parts(playlists.take(rows).words for rows in parts)
        self.track_words = self.words.weigh(Baskets.of_matrix(playlists.facts.words))
        sample = np.sort(np.random.default_rng(factors.seed).permutation(len(playlists))[: factors.most_baskets])
        self.factors = replace(factors).fit(self._side_by_side(playlists.take(sample)))
        self.tastes = np.vstack([self._tastes_of(playlists.take(rows)) for rows in parts])
        self.word2vec = replace(word2vec).fit(self.playlists)
        self.artist2vec = replace(word2vec).fit(self.views["artists"].baskets_)
        width, artists = len(self.counts), np.arange(len(self.artist_counts))
        tracks = self.factors.items_[self.factors.items_ < width]
        self.track_factors = ItemVectors().hold(tracks, self.factors.vectors_of(tracks), width)
        self.artist_tastes = unit_rows(self.factors.vectors_of(width + artists))
        self.artist_vectors = self.artist2vec.vectors_of(artists)
        fame = np.bincount(self.playlists.owners, np.log(self.counts[self.playlists.items]), len(self.playlists))
        self.fame = fame / np.maximum(self.playlists.sizes, 1)
        """Each playlist's mean log count of a track."""
        facts = self._track_facts()
        self.fact_names, self.track_facts = list(facts), np.stack(list(facts.values()), axis=1, dtype=np.float32)

    def compare(self, queries: Playlists) -> Comparison:
        recent, similarities = queries.fading(RECENT), super().compare(queries)["similarities"]
        words = {"words": queries.words, "title words": Baskets.of_matrix(queries.title_words)}
        tastes = {
            "taste": self._tastes_of(queries),
            "recent taste": self._tastes_of(recent),
            "theme": unit_rows(similarities["title"] ** 2 @ self.tastes),
        }
        similarities |= {name: np.maximum(vectors @ self.tastes.T, 0) ** 2 for name, vectors in tastes.items()}
        similarities["recent tracks"] = self.views["tracks"].similarities(recent.of("track"))
        similarities["recent artists"] = self.views["artists"].similarities(recent.of("artist"))
        by_word2vec = self.word2vec.embed(queries.of("track"))
        return {
            "similarities": similarities,
            "affinities": {"word2vec": self.artist2vec.embed(queries.of("artist")) @ self.artist_vectors.T},
            "vectors": {
                **tastes,
                "word2vec": by_word2vec,
                "recent artists": self.artist2vec.embed(recent.of("artist")),
            },
            "words": {name: self.words.weigh(baskets).toarray() for name, baskets in words.items()},
            "retrieved": {
                "factors": list(self.track_factors.nearest(tastes["taste"], BY_FACTORS)),
                "word2vec": list(self.word2vec.nearest(by_word2vec, BY_WORD2VEC)),
            },
        }

    def _tastes_of(self, playlists: Playlists) -> np.ndarray:
        return self.factors.embed(self._side_by_side(playlists))

    def _side_by_side(self, playlists: Playlists) -> Baskets:
        parts = {name: self.views[name].rarity_.weigh(baskets) for name, baskets in views_of(playlists).items()}
        parts["words"] = self.words.weigh(playlists.words)
        return Baskets.of_matrix(sparse.hstack([share * parts[name] for name, share in VIEWS.items()], "csr"))

    def _track_facts(self) -> dict[str, np.ndarray]:
        """Counts are shares of the playlists, so that they mean the same in a larger library."""
        entries, artist_counts = self.playlists, np.maximum(self.artist_counts, 1)[self.artist_of]
        lengths = np.repeat(entries.sizes, entries.sizes)
        by_entry = {"length": np.log(lengths), "place": entries.places / lengths, "fame": self.fame[entries.owners]}
        means = {
            f"usual {name}": np.bincount(entries.items, values, len(self.counts)) / np.maximum(self.counts, 1)
            for name, values in by_entry.items()
        }
        pooled = {
            f"{kind} popularity": np.bincount(own + 1, self.counts)[own + 1] * (own >= 0) / len(entries)
            for kind, own in self.numbers.items()
        }
        return {
            **means,
            **pooled,
            "artist repeats": self.artist_entries[self.artist_of] / artist_counts,
            "share of artist": self.counts / artist_counts,
        }
