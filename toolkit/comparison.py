"""Whether one set of out-of-fold predictions beats another, or only seems to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.metrics.catalogue import get_metric
from toolkit.metrics.metric import Metric
from toolkit.uncertainty import blocks, jackknife_variance, scores_without

OVERLAP = 2
"""Each row helps to train the models that predict the others, so every pair of rows can count twice in a variance."""
ROUNDING = 1e-7
"""Scores that differ by a smaller share than this differ by float32's last bits."""


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]
    metric: str
    scores: tuple[float, float]
    """On the rows that both validate."""
    interval: tuple[float, float]
    """Of `difference`."""
    p_value: float
    better: str | None
    """The name of the better one, or None where the difference may be noise."""
    level: float = 0.95
    notes: tuple[str, ...] = ()

    @property
    def difference(self) -> float:
        """The second score less the first."""
        return self.scores[1] - self.scores[0]

    @property
    def verdict(self) -> str:
        (first, second), (low, high) = self.names, self.interval
        if low == high == 0:
            return f"{first} and {second} score the same."
        evidence = (
            f"{second} minus {first} is {self.difference:+.3g} in {self.metric} ({self.level:.0%} interval "
            f"{low:+.3g} to {high:+.3g}, p {'< 0.001' if self.p_value < 0.001 else f'= {self.p_value:.2g}'})."
        )
        if self.better is not None:
            return f"{evidence}\n{self.better} is better, by more than noise."
        return (
            f"{evidence}\nThis may be noise: it takes a difference of {(high - low) / 2:.2g} to tell these two apart."
        )


class Spread(NamedTuple):
    variance: float
    freedom: int

    def reach(self, level: float) -> float:
        return float(stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.variance))

    def p_value(self, difference: float) -> float:
        if not self.variance:
            return float(difference == 0)
        return float(2 * stdtr(self.freedom, -abs(difference) / np.sqrt(self.variance)))


def compare(
    data: Data,
    first: Prediction,
    second: Prediction,
    metric: str | Metric,
    folds: Folds,
    second_folds: Folds | None = None,
    *,
    names: tuple[str, str] = ("first", "second"),
    level: float = 0.95,
) -> Comparison:
    """A paired test, which a difference passes only if it stands out both from row to row and from fold to fold.

    Rows alone miss that each fold's model had luck of its own, and the few folds may agree by chance.
    """
    metric, both = get_metric(metric), (folds, folds if second_folds is None else second_folds)
    shared = np.intersect1d(both[0].validated, both[1].validated, assume_unique=True)
    if not len(shared) or (block := blocks(rows := data.take(shared))).max() < 1:
        raise InputError("The two share too few validated rows to be compared. Run them on the same folds.")
    pair = [rows.align(data.align(prediction)) for prediction in (first, second)]
    scores = metric(rows, pair[0]), metric(rows, pair[1])

    def spread(parts: np.ndarray) -> Spread:
        without = scores_without(parts, rows, pair, metric)
        return Spread(jackknife_variance(without[1] - without[0]), int(parts.max()))

    by_row, by_fold = spread(block), [spread(parts) for parts in _partitions(both, shared)]
    spreads = [Spread(by_row.variance * OVERLAP, by_row.freedom), *_crossed(by_fold, by_row)]
    if not np.isfinite([*scores, *(one.variance for one in spreads)]).all():
        raise InputError(f"{metric.name} is undefined on these rows, so the two cannot be compared by it.")
    if abs(difference := scores[1] - scores[0]) <= ROUNDING * abs(scores[0]):
        scores, difference = (scores[0], scores[0]), 0.0
    reach, p_value = max(one.reach(level) for one in spreads), max(one.p_value(difference) for one in spreads)
    better = names[metric.sign * difference > 0] if p_value < 1 - level else None
    notes = _caveats(both, len(shared), bool(by_fold))
    span = difference - reach, difference + reach
    return Comparison(names, metric.name, scores, span, p_value, better, level, notes)


def same_folds(one: Folds, other: Folds) -> bool:
    """Whether folds of the same rows split them alike, however they are numbered."""
    ours, theirs = (
        {tuple(side.astype(np.int64).tobytes() for side in split) for split in folds} for folds in (one, other)
    )
    return ours == theirs


def fold_numbers(folds: Folds, repeat: list[int]) -> np.ndarray:
    """Which of these folds validates each row, or -1."""
    numbers = np.full(len(folds.ids), -1)
    for fold in repeat:
        numbers[folds.splits[fold].valid] = fold
    return numbers


def _partitions(both: tuple[Folds, Folds], shared: np.ndarray) -> list[np.ndarray]:
    """Each distinct way in which a repeat of either's folds parts the shared rows."""
    found = {}
    for folds in both:
        for repeat in folds.repeats:
            if (fold := fold_numbers(folds, repeat)[shared]).min() >= 0 and (parts := pd.factorize(fold)[0]).max():
                found[parts.tobytes()] = parts
    return list(found.values())


def _crossed(by_fold: list[Spread], by_row: Spread) -> list[Spread]:
    """Each partition shows its own models' luck and, once again, the rows' (multi-way clustering)."""
    variance = sum(one.variance for one in by_fold) - (len(by_fold) - 1) * by_row.variance
    return [Spread(max(variance, 0.0), sum(one.freedom for one in by_fold))] if by_fold else []


def _caveats(both: tuple[Folds, Folds], shared: int, has_folds: bool) -> tuple[str, ...]:
    caveats = {
        "They are on different folds, which adds noise. On the same folds, a smaller gain could be told.": (
            not same_folds(*both)
        ),
        f"The scores are on the {shared:,} rows that both validate.": any(len(f.validated) > shared for f in both),
        "One split cannot show the luck of training, so a model's seed alone may pass this test.": not has_folds,
    }
    return tuple(caveat for caveat, applies in caveats.items() if applies)
