"""What the ranker knows of each candidate for a query."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.playlist.library import Library
from pipelines.playlist.shelves import Surroundings
from toolkit.metrics.confusion import ratio
from toolkit.retrieval.lists import Ranking

Columns = dict[str, np.ndarray | float]
PRIOR = 3
"""Added to a track's count, so that one shared playlist is weak evidence."""
ARTIST_BALLOTS = ("blend", "sharp", "taste", "theme", "recent")


class Candidates:
    """A query's candidates, and where they and its seeds lie in the nearest playlists."""

    def __init__(self, library: Library, near: Surroundings, retrieved: Ranking) -> None:
        self.library, self.near, self.match, self.retrieved = library, near, near.match, retrieved
        self.tracks, self.artists = retrieved.items, library.artist_of[retrieved.items]
        self.counts, self.shown = library.counts[self.tracks], max(len(self.match.recency), 1)
        self.owners, self.ballots = near.entries.owners, self._ballots()
        self.entries, self.which = _found(near.entries.items, self.tracks, len(library.counts))
        self.seed_entries, self.which_seed = _found(near.entries.items, near.seeds, len(library.counts))
        self.seed_weights = 1 / (library.counts[near.seeds] + PRIOR)
        self.seed_counts = np.bincount(near.artists, minlength=len(library.artist_counts))
        starts = np.searchsorted(self.entries, near.entries.starts)
        ones, shape = np.ones(len(self.entries), np.float32), (len(self.tracks), len(near.entries))
        self.members = sparse.csc_array((ones, self.which, starts), shape)

    def features(self) -> pd.DataFrame:
        columns: Columns = dict(zip(self.library.fact_names, self.library.track_facts[self.tracks].T, strict=True))
        for more in (self._votes, self._pairs, self._closeness, self._likeness, self._kinship, self._query):
            columns |= more()
        columns["fame gap"] = columns["usual fame"] - columns["query fame"]
        for name in ("blend", "taste", "recent"):
            columns[f"{name} vote by artist"] = columns[f"{name} artist vote"] * columns["share of artist"]
        table = np.empty((len(columns), len(self.tracks)), np.float32)
        for row, values in zip(table, columns.values(), strict=True):
            row[:] = values
        return pd.DataFrame(table.T, columns=_header(*columns), copy=False)

    def _ballots(self) -> dict[str, np.ndarray]:
        """Several opinions of how much each neighbour counts."""
        alike = {name: values[self.near.nearest.items] for name, values in self.match.similarities.items()}
        blend = self.near.nearest.scores
        return {
            "blend": blend**2,
            "sharp": blend**4,
            "short": blend**2 / np.maximum(self.near.entries.sizes, 1),
            "title": alike["title"],
            "taste": alike["taste"] ** 2,
            "sharp taste": alike["taste"] ** 6,
            "theme": alike["theme"] ** 3,
            "recent": (alike["recent tracks"] + 0.3 * alike["recent artists"] + 0.1 * alike["recent taste"]) ** 2,
        }

    def _votes(self) -> Columns:
        """The share of the neighbours that have the track, or its artist."""
        weights = np.stack(list(self.ballots.values()), axis=1, dtype=np.float32)
        weights /= np.maximum(weights.sum(axis=0), 1e-30)
        votes = dict(zip(self.ballots, (self.members @ weights).T, strict=True))
        artists, own = np.unique(self.artists, return_inverse=True)
        entries, which = _found(self.near.entry_artists, artists, len(self.seed_counts))
        members = np.zeros((len(artists), len(weights)), np.float32)
        members[which, self.owners[entries]] = 1
        artist_votes = dict(zip(self.ballots, (members @ weights)[own].T, strict=True))
        return {
            **{f"{name} vote": values for name, values in votes.items()},
            **{f"{name} artist vote": artist_votes[name] for name in ARTIST_BALLOTS},
            **{f"{name} lift": votes[name] / self.counts for name in ("blend", "sharp")},
            "artist lift": artist_votes["blend"] / self.library.artist_counts[self.artists],
            "expected by artist": self.near.expected[self.artists] * self.library.shares[self.tracks],
            "fused rank": self.retrieved.scores,
            "top vote": votes["blend"].max(initial=0),
            "neighbours' fame": weights[:, 0] @ self.library.fame[self.near.nearest.items],
        }

    def _pairs(self) -> Columns:
        """Item to item: how many neighbours have both the track and each seed."""
        holders = np.zeros((len(self.near.entries), len(self.near.seeds)), np.float32)
        holders[self.owners[self.seed_entries], self.which_seed] = 1
        ways = np.c_[np.sqrt(self.seed_weights), np.ones(holders.shape[1]), self.seed_weights * self.near.seed_recency]
        together = self.members @ holders
        cosine, plain, recent = (together @ ways.astype(np.float32)).T
        return {
            "pair cosine": cosine / np.sqrt(self.counts) / self.shown,
            "pair squares": together**2 @ self.seed_weights.astype(np.float32) / (self.counts + PRIOR) / self.shown,
            "pair share": plain / (self.counts + PRIOR) / self.shown,
            "pair recent": recent,
        }

    def _closeness(self) -> Columns:
        """What stands beside the track in the neighbours' order: seeds, their artists, or artists like those."""
        near, seeds = self.near, self.seed_weights[self.which_seed]
        marks = np.zeros((4, len(self.owners) + 1))
        marks[:2, self.seed_entries + 1] = seeds, seeds * near.seed_recency[self.which_seed]
        marks[2, 1:] = self.seed_counts[near.entry_artists] / (self.library.artist_counts[near.entry_artists] + 5)
        marks[3, 1:] = np.square(np.maximum(self.match.affinities["word2vec"][near.entry_artists], 0))
        own, totals = marks.take(self.entries + 1, axis=1), marks.cumsum(axis=1)
        first, last = (near.entries.starts[self.owners[self.entries] + end] for end in (0, 1))

        def within(mark: int, back: int, ahead: int) -> np.ndarray:
            sums = totals[mark][np.minimum(self.entries + ahead + 1, last)] - own[mark]
            sums -= totals[mark][np.maximum(self.entries - back, first)]
            return np.bincount(self.which, sums, len(self.tracks)).round(8)  # a difference of sums is not quite 0

        return {
            "beside seeds": within(0, 2, 2) / self.shown**0.5,
            "near seeds": within(0, 10, 10) / self.shown**0.5,
            "after recent seeds": within(1, 15, 0),
            "near seed artists": within(2, 5, 5) / self.shown,
            "near like artists": within(3, 4, 4) / (self.counts + 0.5),
        }

    def _likeness(self) -> Columns:
        """By factors, Word2Vec and the words in names."""
        library, vectors = self.library, self.match.vectors
        factors, words = library.track_factors.vectors_of(self.tracks), library.track_words[self.tracks]
        product, artists = factors @ vectors["taste"], library.artist_vectors[self.artists]
        cosines = np.square(np.maximum(artists @ library.artist_vectors[self.near.artists].T, 0))
        return {
            "factors": product,
            "factor cosine": ratio(product, np.linalg.norm(factors, axis=1)),
            "recent factors": factors @ vectors["recent taste"],
            "artist factors": library.artist_tastes[self.artists] @ vectors["taste"],
            "word2vec": library.word2vec.vectors_of(self.tracks) @ vectors["word2vec"],
            "artist word2vec": self.match.affinities["word2vec"][self.artists],
            "recent artist word2vec": artists @ vectors["recent artists"],
            "artist word2vec by seed": np.einsum("ij,ij->i", cosines, cosines) / self.shown,
            **{name: words @ wanted for name, wanted in self.match.words.items()},
        }

    def _kinship(self) -> Columns:
        """Seeds of the same artist, album or song."""
        library, near, own = self.library, self.near, self.seed_counts[self.artists]
        spent = _sums(library.artist_of[near.seeds], library.shares[near.seeds], self.artists)
        seeds = {kind: self.match.seeds[kind] for kind in ("album", "song")}
        return {
            "same artist": own,
            "same artist share": own / self.shown,
            "expected by seeds": own / self.shown * library.shares[self.tracks],
            "same artist recently": _sums(near.artists, near.artist_recency, self.artists),
            "artist spent": spent,
            "same album recently": _sums(seeds["album"], self.match.recency, library.numbers["album"][self.tracks]),
            **{f"same {kind}": _sums(keys, None, library.numbers[kind][self.tracks]) for kind, keys in seeds.items()},
        }

    def _query(self) -> Columns:
        """The same for all the candidates. They say which of the other features to believe."""
        near, vectors, artists = self.near, self.match.vectors, self.near.artists
        return {
            "seeds": len(self.match.recency),
            "holdouts": self.match.holdouts,
            "at random": self.match.at_random,
            "known seeds": len(near.seeds) / self.shown,
            "query fame": np.log(self.library.counts[near.seeds]).mean() if len(near.seeds) else np.nan,
            "variety": len(np.unique(artists)) / max(len(artists), 1),
            "runs": np.mean(artists[1:] == artists[:-1]) if len(artists) > 1 else np.nan,
            "nearest": near.nearest.scores[0],
            **{f"{name} mass": self.ballots[name].sum() for name in ("title", "taste")},
            **{f"taste against {name}": vectors["taste"] @ vectors[name] for name in ("theme", "recent taste")},
        }


@cache
def _header(*names: str) -> pd.Index:
    """Making one takes longer than most of the features do."""
    return pd.Index(names, object)


def _found(entries: np.ndarray, wanted: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the entries that are wanted, and which of the wanted each is."""
    slots = np.zeros(width, np.uint16)
    slots[wanted] = np.arange(1, len(wanted) + 1)
    positions = np.flatnonzero((own := slots.take(entries)) > 0)
    return positions, own[positions].astype(np.intp) - 1


def _sums(keys: np.ndarray, amounts: np.ndarray | None, asked: np.ndarray) -> np.ndarray:
    """The total of the amounts under each key that is asked for. The key -1 has none."""
    lines = np.flatnonzero(np.isin(asked, keys, kind="table") & (asked >= 0))
    totals = np.zeros(len(asked))
    totals[lines] = (asked[lines, None] == keys) @ (np.ones(len(keys)) if amounts is None else amounts)
    return totals
