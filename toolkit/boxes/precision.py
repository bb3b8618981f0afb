"""Mean average precision, as PASCAL VOC and COCO define it. Labels with no true box take no part."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from toolkit.boxes.frames import LABEL, SCORE, corners_of
from toolkit.boxes.groups import first_largest, group_numbers, members, stretches
from toolkit.boxes.overlap import paired_iou
from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric

COCO_OVERLAPS, COCO_RECALLS, COCO_MOST_BOXES = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101), 100


class Pairs(NamedTuple):
    """Each predicted box against each true one of its picture and label, in the order of the predicted."""

    found: np.ndarray
    true: np.ndarray
    overlap: np.ndarray

    def where(self, kept: np.ndarray) -> "Pairs":
        return Pairs(self.found[kept], self.true[kept], self.overlap[kept])


def voc_map(overlap: float = 0.5, *, strict: bool = False, inclusive: bool = False) -> Metric:
    """VOC 2010 mAP. With `strict`, an IoU of exactly `overlap` is a miss; `inclusive` is as for `iou`."""
    by_label = partial(voc_precisions, overlap=overlap, strict=strict, inclusive=inclusive)
    return Metric(f"voc_map@{overlap:g}", partial(_mean_over_labels, by_label), kinds=("custom",), perfect=1.0)


def coco_map(overlap: float | None = None) -> Metric:
    """COCO mAP, at one IoU or averaged over 0.5 to 0.95."""
    name = "coco_map" if overlap is None else f"coco_map@{overlap:g}"
    return Metric(
        name, partial(_mean_over_labels, partial(coco_precisions, overlap=overlap)), kinds=("custom",), perfect=1.0
    )


def _mean_over_labels(by_label: Callable[..., pd.Series], data: Data, prediction: Prediction) -> float:
    return by_label(data.labels, prediction).mean()


def voc_precisions(
    truth: pd.DataFrame, found: Prediction, overlap: float = 0.5, strict: bool = False, inclusive: bool = False
) -> pd.Series:
    """Each label's AP: the whole area under the envelope of its precision."""
    ranked, hits = voc_hits(truth, found, overlap, strict, inclusive)
    return _by_label(truth, ranked, hits, lambda own, count: _envelope(own)[own].sum() / count)


def voc_hits(
    truth: pd.DataFrame, found: Prediction, overlap: float = 0.5, strict: bool = False, inclusive: bool = False
) -> tuple[Prediction, np.ndarray]:
    """The boxes from the surest down, and which hit: the true box that they overlap most is near enough, and free."""
    found = _ranked(found)
    pairs = _pairs(truth, found, inclusive)
    pairs = pairs.where(pairs.overlap > overlap if strict else pairs.overlap >= overlap)
    best = pairs.where(first_largest(pairs.overlap, stretches(pairs.found)[1]))
    hits = np.zeros(len(found), bool)
    hits[best.found[np.unique(best.true, return_index=True)[1]]] = True
    return found, hits


def coco_precisions(truth: pd.DataFrame, found: Prediction, overlap: float | None = None) -> pd.Series:
    """Each label's AP at 101 recalls. A box hits the free true box that it overlaps most, if that is near enough."""
    found = _ranked(found)
    groups = group_numbers(found)
    ranks = pd.Series(groups).groupby(groups).cumcount().to_numpy()
    found, ranks = found[ranks < COCO_MOST_BOXES], ranks[ranks < COCO_MOST_BOXES]
    pairs = _pairs(truth, found)
    levels = COCO_OVERLAPS if overlap is None else [overlap]
    hits = np.column_stack([_free_hits(pairs.where(pairs.overlap >= level), ranks, len(truth)) for level in levels])
    return _by_label(truth, found, hits, lambda own, count: np.mean([_at_recalls(level, count) for level in own.T]))


def _ranked(found: Prediction) -> Prediction:
    return found.iloc[np.argsort(-found[SCORE].to_numpy(), kind="stable")]


def _pairs(truth: pd.DataFrame, found: Prediction, inclusive: bool = False) -> Pairs:
    groups = group_numbers(pd.concat([truth[[LABEL]], found[[LABEL]]]))
    order = np.argsort(groups[: len(truth)], kind="stable")
    starts, ends = (np.searchsorted(groups[order], groups[len(truth) :], side) for side in ("left", "right"))
    owners, places = members(starts, ends - starts)
    true = order[places]
    return Pairs(owners, true, paired_iou(corners_of(found)[owners], corners_of(truth)[true], inclusive))


def _free_hits(pairs: Pairs, ranks: np.ndarray, true_count: int) -> np.ndarray:
    """Boxes of equal rank are in different groups, so they can all claim at once."""
    hits, taken = np.zeros(len(ranks), bool), np.zeros(true_count, bool)
    pair_ranks = ranks[pairs.found]
    for rank in np.unique(pair_ranks):
        free = pairs.where((pair_ranks == rank) & ~taken[pairs.true])
        best = free.where(first_largest(free.overlap, stretches(free.found)[1]))
        hits[best.found], taken[best.true] = True, True
    return hits


def _by_label(truth: pd.DataFrame, found: Prediction, hits: np.ndarray, precision: Callable) -> pd.Series:
    counts = truth[LABEL].value_counts().sort_index()
    labels = counts.index.get_indexer(found[LABEL])
    values = [precision(hits[labels == number], count) for number, count in enumerate(counts)]
    return pd.Series(values, counts.index, np.float64)


def _envelope(hits: np.ndarray) -> np.ndarray:
    """At each rank, the best precision there or further down."""
    return np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]


def _at_recalls(hits: np.ndarray, count: int) -> float:
    return np.append(_envelope(hits), 0)[np.searchsorted(hits.cumsum() / count, COCO_RECALLS)].mean()
