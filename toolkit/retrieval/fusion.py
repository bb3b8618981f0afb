"""Reciprocal rank fusion: one ranking from several, whose scores need not be on one scale."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from toolkit.errors import InputError
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import ITEM, Ranking, best_totals, numbered, ranked_frame

DAMPING = 60


def fuse_rankings(
    rankings: Sequence[np.ndarray], weights: Sequence[float], count: int, damping: float = DAMPING
) -> Ranking:
    """One query's lists of item numbers. From each, an item earns weight / (damping + rank), with ranks from 1."""
    earnings = [
        weight / (damping + np.arange(1, len(items) + 1)) for items, weight in zip(rankings, weights, strict=True)
    ]
    return best_totals(np.concatenate(rankings), np.concatenate(earnings), count)


def fuse_ranks(
    predictions: Sequence[pd.DataFrame],
    weights: Sequence[float] | None = None,
    count: int | None = None,
    damping: float = DAMPING,
) -> pd.DataFrame:
    """The same for frames of ranked lists. Each query keeps `count` items, or as many as its longest list has."""
    weights = [1.0] * len(predictions) if weights is None else weights
    if not predictions or len(weights) != len(predictions) or min(weights) < 0:
        raise InputError("Fusing needs at least one frame of ranked lists, and a weight of 0 or more for each.")
    if len(predictions) == 1 and count is None:
        return predictions[0]
    queries = predictions[0].index.append([frame.index for frame in predictions[1:]]).unique()
    numbers, names = numbered(*(frame[ITEM] for frame in predictions))
    sources = [_by_query(frame, items, queries, len(names)) for frame, items in zip(predictions, numbers, strict=True)]
    lists = ([source[row] for source in sources] for row in range(len(queries)))
    fused = (fuse_rankings(own, weights, count or max(map(len, own)), damping) for own in lists)
    return ranked_frame(queries, fused, names)


def _by_query(frame: pd.DataFrame, items: np.ndarray, queries: pd.Index, width: int) -> Baskets:
    rows = queries.get_indexer(frame.index)
    return Baskets(items[np.argsort(rows, kind="stable")], np.bincount(rows, minlength=len(queries)), width)
