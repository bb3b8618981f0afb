"""Scores of ranked lists, for each query."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.retrieval.lists import ITEM, numbered, ranks_of


@dataclass(frozen=True)
class Hits:
    """Where ranked lists found what was wanted. Every score is a series by query."""

    wanted: pd.Series
    """How many distinct items each query wants."""
    rows: np.ndarray
    ranks: np.ndarray
    """For each hit, its query's position and its rank from 0."""

    @classmethod
    def of(cls, truth: pd.DataFrame, ranked: pd.DataFrame) -> Self:
        """Both are indexed by query, and have an `item` column. The queries are the truth's.

        An item that a list repeats is a hit the first time only.
        """
        rows, queries = truth.index.factorize()
        (true, listed), names = numbered(truth[ITEM], ranked[ITEM])
        pairs, own_rows = pd.unique(rows * len(names) + true), queries.get_indexer(ranked.index)
        guesses = pd.Index(own_rows * len(names) + listed)
        lines = np.flatnonzero(guesses.isin(pairs))
        lines = lines[~guesses[lines].duplicated()]
        wanted = pd.Series(np.bincount(pairs // max(len(names), 1), minlength=len(queries)), queries)
        return cls(wanted, own_rows[lines], ranks_of(ranked)[lines])

    def ndcg(self, depth: int) -> pd.Series:
        """A hit at rank r, from 1, earns 1 / log2(r + 1). The sum is a share of a perfect list's."""
        perfect = np.cumsum(gains(np.arange(depth)))[np.minimum(self.wanted, depth) - 1]
        return self._sum(gains(self.ranks) * (self.ranks < depth)) / perfect

    def r_precision(self) -> pd.Series:
        """The share of hits among as many leading items as are wanted."""
        return self._sum(self.ranks < self.wanted.to_numpy()[self.rows]) / self.wanted

    def recall(self, depth: int) -> pd.Series:
        return self._sum(self.ranks < depth) / self.wanted

    def first(self) -> pd.Series:
        """The rank of the first hit, from 1. It is infinite without one, so that 1 / first is the reciprocal rank."""
        first = np.full(len(self.wanted), np.inf)
        np.minimum.at(first, self.rows, self.ranks + 1.0)
        return pd.Series(first, self.wanted.index)

    def clicks(self, depth: int, page: int = 10) -> pd.Series:
        """How many pages are turned before the first hit. With none, one more than there are pages."""
        first = self.first()
        return np.floor((first - 1) / page).where(first <= depth, depth // page + 1)

    def _sum(self, amounts: np.ndarray) -> pd.Series:
        return pd.Series(np.bincount(self.rows, amounts, len(self.wanted)), self.wanted.index)


def gains(ranks: np.ndarray) -> np.ndarray:
    """What a hit earns at each of these ranks, from 0."""
    return 1 / np.log2(ranks + 2)
