"""What a retriever is, and those that only count: popular items, and the items of similar baskets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import Ranking, best, best_totals, ranked_frame

BATCH_CELLS = 2**23


def batches(count: int, width: int) -> Iterator[np.ndarray]:
    """Positions up to `count`, in runs short enough for a dense array of this width to stay small."""
    step = max(BATCH_CELLS // max(width, 1), 1)
    return (np.arange(start, min(start + step, count)) for start in range(0, count, step))


class Retriever:
    """Learns from baskets, and finds the items that would go well in others."""

    def fit(self, baskets: Baskets) -> Self:
        raise NotImplementedError

    def rankings(self, queries: Baskets, count: int) -> Iterator[Ranking]:
        """Up to `count` items for each query, among which may be its own."""
        raise NotImplementedError

    def retrieve(self, queries: Baskets, count: int) -> pd.DataFrame:
        """Up to `count` items that each query lacks, as ranked lists under the queries' positions."""
        found = self.rankings(queries, count + queries.sizes.max(initial=0))
        return ranked_frame(
            pd.RangeIndex(len(queries)), (own.without(queries[n], count) for n, own in enumerate(found))
        )


@dataclass
class Popular(Retriever):
    """The items that are in most baskets, whatever the query."""

    def fit(self, baskets: Baskets) -> Self:
        self.counts_ = np.bincount(baskets.matrix().indices, minlength=baskets.width)
        return self

    def top(self, count: int) -> Ranking:
        return best(self.counts_, min(count, int(np.count_nonzero(self.counts_))))

    def rankings(self, queries: Baskets, count: int) -> Iterator[Ranking]:
        return iter([self.top(count)] * len(queries))


class Rarity(Popular):
    """TF-IDF for baskets. An item that no training basket had counts for nothing."""

    def fit(self, baskets: Baskets) -> Self:
        return self.fit_parts([baskets])

    def fit_parts(self, parts: Iterable[Baskets]) -> Self:
        """For baskets that are too large to make all at once."""
        counts, total = np.zeros(1, int), 0
        for part in parts:
            counts, total = counts + Popular().fit(part).counts_, total + len(part)
        self.counts_, self.rarity_ = counts, (np.log1p(total / np.maximum(counts, 1)) * (counts > 0)).astype(np.float32)
        return self

    def weigh(self, baskets: Baskets) -> sparse.csr_array:
        """Rows of length 1, in which repeats count by their square root."""
        x = baskets.matrix()
        x.data = np.sqrt(x.data) * self.rarity_[x.indices]
        x.data /= np.repeat(np.maximum(np.sqrt(x.power(2).sum(axis=1)), 1e-12), np.diff(x.indptr))
        return x


@dataclass
class Neighbours(Retriever):
    """The baskets most like the query, by TF-IDF cosine, vote for their items."""

    neighbours: PositiveInt = 400
    power: PositiveFloat = 2.0
    """A vote counts for the similarity to this power."""

    def fit(self, baskets: Baskets) -> Self:
        self.baskets_, self.rarity_ = baskets, Rarity().fit(baskets)
        self.by_item_ = self.rarity_.weigh(baskets).T.tocsr()
        return self

    def similarities(self, queries: Baskets) -> np.ndarray:
        """(queries, training baskets), dense."""
        return (self.rarity_.weigh(queries) @ self.by_item_).toarray()

    def vote(self, nearest: Ranking, count: int) -> Ranking:
        """The items of these training baskets, which any similarity may have chosen."""
        voters = self.baskets_.take(nearest.items)
        return best_totals(voters.items, np.repeat(nearest.scores**self.power, voters.sizes), count)

    def rankings(self, queries: Baskets, count: int) -> Iterator[Ranking]:
        for rows in batches(len(queries), len(self.baskets_)):
            for similarity in self.similarities(queries.take(rows)):
                yield self.vote(best(similarity, self.neighbours), count)
