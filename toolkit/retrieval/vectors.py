"""Retrievers that give each item a vector: by matrix factorisation, by Word2Vec, or from a table of your own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from toolkit.distances import unit_rows
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import Ranking, best
from toolkit.retrieval.retrievers import Popular, Rarity, Retriever, batches


class ItemVectors(Retriever):
    """A basket's vector is the sum of its items', and the best items have the largest product with it."""

    def hold(self, items: np.ndarray, vectors: np.ndarray, width: int) -> Self:
        """Take these vectors, in place of fitting. The other items have none, and are never retrieved."""
        self.items_, self.rows_ = items, np.full(width, -1, np.int32)
        self.rows_[items] = np.arange(len(items))
        self.vectors_ = np.vstack([vectors, np.zeros(vectors.shape[1])], dtype=np.float32)
        return self

    def vectors_of(self, items: np.ndarray) -> np.ndarray:
        """Zeros for an item that has none."""
        return self.vectors_[self.rows_[items]]

    def embed(self, baskets: Baskets) -> np.ndarray:
        """A vector of length 1 for each basket, or zeros if none of its items has one."""
        return unit_rows(baskets.renumbered(self.rows_, len(self.vectors_)).matrix() @ self.vectors_)

    def rankings(self, queries: Baskets, count: int) -> Iterator[Ranking]:
        return self.nearest(self.embed(queries), count)

    def nearest(self, vectors: np.ndarray, count: int) -> Iterator[Ranking]:
        """The best items for each vector, and none for zeros."""
        for rows in batches(len(vectors), len(self.vectors_)):
            for scores in vectors[rows] @ self.vectors_[:-1].T:
                yield best(scores if scores.any() else scores[:0], count, self.items_)


@dataclass
class Learnt(ItemVectors):
    size: PositiveInt = 96
    least_baskets: PositiveInt = 2
    most_items: PositiveInt = 100_000
    """Of the items in `least_baskets` or more, this many of the commonest get a vector."""
    seed: int = 0

    def _common(self, popular: Popular) -> np.ndarray:
        items, counts = popular.top(self.most_items)
        return items[counts >= self.least_baskets]


@dataclass
class Factorisation(Learnt):
    """A truncated SVD of the baskets' TF-IDF. A new basket is projected, so it needs no fitting."""

    most_baskets: PositiveInt = 30_000
    """It learns from a sample of this many."""

    def fit(self, baskets: Baskets) -> Self:
        from sklearn.utils.extmath import randomized_svd

        self.rarity_ = Rarity().fit(baskets)
        items, sample = self._common(self.rarity_), np.random.default_rng(self.seed).permutation(len(baskets))
        x = self._weighed(baskets.take(sample[: self.most_baskets])).matrix()[:, items]
        if not x.nnz:
            return self.hold(items, np.zeros((len(items), 1)), baskets.width)
        options = {"n_iter": 2, "power_iteration_normalizer": "none", "flip_sign": False, "random_state": self.seed}
        return self.hold(items, randomized_svd(x, self.size, **options)[2].T, baskets.width)

    def embed(self, baskets: Baskets) -> np.ndarray:
        return super().embed(self._weighed(baskets))

    def _weighed(self, baskets: Baskets) -> Baskets:
        return Baskets.of_matrix(self.rarity_.weigh(baskets))


@dataclass
class Item2Vec(Learnt):
    """Word2Vec with baskets as sentences. Items are compared by cosine."""

    size: PositiveInt = 64
    least_baskets: PositiveInt = 3
    most_items: PositiveInt = 50_000
    skip_gram: bool = False
    """Otherwise CBOW."""
    window: PositiveInt = 12
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat = 0.05
    most_entries: PositiveInt = 6_000_000
    """Training stops after about this many, over all the epochs."""

    def fit(self, baskets: Baskets) -> Self:
        from gensim.models import Word2Vec

        if not len(items := self._common(popular := Popular().fit(baskets))):
            return self.hold(items, np.zeros((0, self.size)), baskets.width)
        settings = {"sg": int(self.skip_gram), "window": self.window, "alpha": self.learning_rate, "seed": self.seed}
        # With more workers than one, the vectors differ from run to run.
        model = Word2Vec(vector_size=self.size, min_count=1, workers=1, **settings)
        model.build_vocab_from_freq(dict(zip(items.tolist(), popular.counts_[items].tolist(), strict=True)))
        rows = self._reading_order(baskets)
        model.train(_Sentences(baskets, rows), total_examples=len(rows), epochs=1)
        vectors = unit_rows(model.wv.vectors + model.syn1neg)  # as item and as context
        return self.hold(np.array(model.wv.index_to_key), unit_rows(vectors - vectors.mean(axis=0)), baskets.width)

    def _reading_order(self, baskets: Baskets) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        rows = np.concatenate([rng.permutation(len(baskets)) for _ in range(self.epochs)])
        return rows[: np.searchsorted(baskets.sizes[rows].cumsum(), self.most_entries) + 1]


@dataclass
class _Sentences:
    """gensim refuses a generator, and a list would hold every entry as a Python object."""

    baskets: Baskets
    rows: np.ndarray

    def __iter__(self) -> Iterator[list[int]]:
        return (self.baskets[row].tolist() for row in self.rows)
