"""Ranked lists. One query's is two arrays. Many queries' are a frame indexed by query, with the best items first."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

ITEM, SCORE = "item", "score"


class Ranking(NamedTuple):
    """Item numbers, best first."""

    items: np.ndarray
    scores: np.ndarray

    def without(self, unwanted: np.ndarray, count: int) -> "Ranking":
        """The first `count` that are not unwanted."""
        kept = np.flatnonzero(~np.isin(self.items, unwanted, kind="table"))[:count]
        return Ranking(self.items[kept], self.scores[kept])

    def followed_by(self, items: np.ndarray) -> "Ranking":
        """Then those of the items that it lacks, with no score."""
        new = items[~np.isin(items, self.items, kind="table")]
        return Ranking(np.concatenate([self.items, new]), np.concatenate([self.scores, np.full(len(new), np.nan)]))


def best(scores: np.ndarray, count: int, items: np.ndarray | None = None) -> Ranking:
    """The highest scores, with their items or else their positions. Of equals, the earlier comes first."""
    least = np.partition(scores, -count)[-count] if 0 < count < len(scores) else -np.inf
    above, level = np.flatnonzero(scores > least), np.flatnonzero(scores == least)
    chosen = np.concatenate([above[np.argsort(-scores[above], kind="stable")], level[:count]])[:count]
    return Ranking(chosen if items is None else items[chosen], scores[chosen])


def best_totals(items: np.ndarray, amounts: np.ndarray, count: int) -> Ranking:
    """The items whose amounts add up to most, if to more than 0. The work grows with the entries alone."""
    items = items.astype(np.intp, copy=False)
    an_entry = np.empty(items.max(initial=0) + 1, np.intp)
    an_entry[items] = np.arange(len(items))
    totals = np.bincount(an_entry[items], amounts)
    entries = np.flatnonzero(totals > 0)
    return best(totals[entries], count, items[entries])


def ranked_frame(queries: pd.Index, rankings: Iterable[Ranking], names: pd.Index | None = None) -> pd.DataFrame:
    """A ranking for each query, as lines of `item` and `score`. With `names`, items are spelt, as categories."""
    parts = [(items.astype(np.int32), scores.astype(np.float32)) for items, scores in rankings]
    items, scores = map(np.concatenate, zip((np.empty(0, np.int32), np.empty(0, np.float32)), *parts, strict=True))
    if names is not None:
        codes, used = pd.factorize(items)
        items = pd.Categorical.from_codes(codes, names[used])
    return pd.DataFrame({ITEM: items, SCORE: scores}, queries.repeat([len(part) for part, _ in parts]))


def ranks_of(ranked: pd.DataFrame) -> np.ndarray:
    """Each line's place among its query's, from 0."""
    return ranked.groupby(level=0, sort=False).cumcount().to_numpy()


def numbered(*columns: pd.Series) -> tuple[list[np.ndarray], pd.Index]:
    """Several columns of items under one numbering, and the item that each number stands for."""
    codes, distinct = zip(*map(pd.factorize, columns), strict=True)
    plain = [own.categories[own.codes] if isinstance(own, pd.CategoricalIndex) else own for own in distinct]
    common, names = plain[0].append(plain[1:]).factorize()
    pieces = np.split(common, np.cumsum([len(own) for own in plain])[:-1])
    return [piece[own] for piece, own in zip(pieces, codes, strict=True)], names
