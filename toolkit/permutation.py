"""Permutation tests: how often would labels that have nothing to do with the rows score this well?"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.metrics.metric import Metric

CROSS_VALIDATED_SPREAD = np.sqrt(2)


@dataclass(frozen=True)
class Chance:
    """A score, beside the scores of shuffled labels."""

    score: float
    shuffled: np.ndarray
    greater_is_better: bool = True

    @property
    def p_value(self) -> float:
        """One-sided. The real labels count as one of the shuffles, so it is never 0."""
        as_good = self.shuffled >= self.score if self.greater_is_better else self.shuffled <= self.score
        return float((1 + as_good.sum()) / (1 + len(self.shuffled)))

    @property
    def usual(self) -> tuple[float, float]:
        """Where 95% of the shuffled scores lie."""
        low, high = np.quantile(self.shuffled, [0.025, 0.975])
        return float(low), float(high)

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval that agrees with the test: the score, give or take what luck alone adds."""
        low, high = np.array(self.usual) - self.shuffled.mean()
        return float(self.score - high), float(self.score - low)


def refitting_test(
    data: Data, score: Callable[[Data], float], metric: Metric, rounds: int = 99, seed: int = 0
) -> Chance:
    """The exact test. `score` runs the whole procedure, cross-validation included, on each shuffle of the labels."""
    rng = np.random.default_rng(seed)
    shuffled = np.array([score(with_labels_shuffled(data, rng)) for _ in range(rounds)])
    return Chance(score(data), shuffled, metric.greater_is_better)


def permutation_test(
    data: Data, prediction: Prediction, metric: Metric, rounds: int = 999, seed: int = 0, *, out_of_fold: bool = True
) -> Chance:
    """The quick test: the labels are shuffled under a fixed prediction.

    That is exact for held-out rows. Out of fold, two rows that are alike by luck each help to predict the other,
    and luck counts twice: refitting doubles the variance of the shuffled scores, so here it is doubled for them.
    """
    fixed = refitting_test(data, lambda labelled: metric(labelled, prediction), metric, rounds, seed)
    centre, spread = fixed.shuffled.mean(), CROSS_VALIDATED_SPREAD if out_of_fold else 1
    return replace(fixed, shuffled=fixed.shuffled + (spread - 1) * (fixed.shuffled - centre))


def with_labels_shuffled(data: Data, rng: np.random.Generator) -> Data:
    """Rows swap their labels. A group swaps whole, with a group of its own size."""
    if data.task.kind == "custom" or data.time is not None:
        raise InputError("A permutation test needs one line of truth for each row, and rows with no order in time.")
    source = rng.permutation(len(data)) if data.groups is None else _groups_swapped(data.units, rng)
    labels = {name: part for name in ("truth", "auxiliary", "strata") if (part := getattr(data, name)) is not None}
    return replace(data, **{name: part.iloc[source].set_axis(data.ids) for name, part in labels.items()})


def _groups_swapped(group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size, source = np.bincount(group)[group], np.empty(len(group), int)
    source[np.lexsort((group, size))] = np.lexsort((rng.permutation(group.max() + 1)[group], size))
    return source
