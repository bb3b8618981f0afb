"""Blend weights by greedy selection with replacement, and their cross-fitting."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.folds import Folds
from toolkit.least_squares import LeastSquares
from toolkit.means import Combine, arithmetic_mean
from toolkit.metrics.metric import Metric
from toolkit.mixtures import Mixtures, mixtures_of

Method = Literal["greedy", "least_squares", "equal", "best"]
Weights = dict[str, float]
Members = tuple[int, ...]
"""Models by position, each as often as it was chosen."""
MOST_ROUNDS, PATIENCE = 30, 3
LEAST_ROUNDS = 10
"""So that a model which deserves a tenth of the weight gets its chance."""


@dataclass(frozen=True)
class Blend:
    weights: Weights
    oof: Prediction
    """By the final weights, which saw every fold: for fitting a final decision, never for scoring."""
    by_fold: list[Prediction]
    """For each fold, all the validated rows, by weights that never saw that fold."""


def weighted(predictions: Mapping[str, Prediction], weights: Weights, combine: Combine = arithmetic_mean) -> Prediction:
    return combine([predictions[name] for name in weights], list(weights.values()))


def greedy_weights(
    data: Data, predictions: Mapping[str, Prediction | np.ndarray], metric: Metric, combine: Combine = arithmetic_mean
) -> Weights:
    """The weights that score best on these very rows. For a score that can be believed, use `blend`."""
    aligned = {name: data.align(prediction) for name, prediction in predictions.items()}
    return Selector(data, [np.arange(len(data))], aligned, metric, combine).select([0], MOST_ROUNDS)


def blend(
    data: Data,
    folds: Folds,
    oofs: Mapping[str, Prediction | np.ndarray],
    metric: Metric,
    combine: Combine = arithmetic_mean,
    method: Method = "greedy",
) -> Blend:
    """Weigh out-of-fold predictions: on all folds for the test set, and for each fold on those it may learn from."""
    validated, splits = data.take(folds.validated), [folds.splits[fold] for fold in folds.repeats[0]]
    aligned = {name: validated.align(data.align(oof)) for name, oof in oofs.items()}
    places = [np.searchsorted(folds.validated, split.valid) for split in splits]
    select: Callable[[Sequence[int]], Weights]
    if method == "least_squares":
        select = LeastSquares(validated, places, aligned, metric).select
    else:
        rounds = {"best": 1, "equal": 0}.get(method, MOST_ROUNDS)
        select = partial(Selector(validated, places, aligned, metric, combine).select, rounds=rounds)
    learnable = [[n for n, other in enumerate(splits) if np.isin(other.valid, own.train).any()] for own in splits]
    final, *by_fold = map(select, [range(len(splits)), *learnable])
    return Blend(final, weighted(aligned, final, combine), [weighted(aligned, own, combine) for own in by_fold])


class Selector:
    """Scores each mixture once on every part, so that selections on different parts share their work.

    `places` are each part's positions among the rows.
    """

    def __init__(
        self,
        data: Data,
        places: list[np.ndarray],
        predictions: Mapping[str, Prediction],
        metric: Metric,
        combine: Combine,
    ) -> None:
        self.names, self.sign, w = list(predictions), metric.sign, data.w
        self.sizes = np.array([len(place) if w is None else w[place].sum() for place in places])
        self.build = partial(mixtures_of, data, places, list(predictions.values()), metric, combine)
        self.known: dict[Members, np.ndarray] = {}

    @cached_property
    def mixtures(self) -> Mixtures:
        return self.build()

    def select(self, parts: Sequence[int], rounds: int) -> Weights:
        """Equal weights where there is nothing to learn from."""
        best: Members = tuple(range(len(self.names)))
        if len(best) > 1 and parts and rounds:
            best = self._search(list(parts), rounds)
        return {self.names[model]: best.count(model) / len(best) for model in sorted(set(best))}

    def _search(self, parts: list[int], rounds: int) -> Members:
        """The best mixture on the way, which ends once `PATIENCE` rounds have found none better."""
        chosen: Members = ()
        best, best_gain, running = chosen, -np.inf, None
        while len(chosen) < min(rounds, max(len(best) + PATIENCE, LEAST_ROUNDS)):
            gains = self._gains(chosen, running, parts)
            model = int(np.argmax(gains))
            running, chosen = self.mixtures.added(running, len(chosen), model), (*chosen, model)
            if not best or gains[model] > best_gain + 1e-9 * abs(best_gain):
                best, best_gain = chosen, float(gains[model])
        return best

    def _gains(self, chosen: Members, running: Any, parts: list[int]) -> np.ndarray:
        """With each model added."""
        keys = [_lowest_terms((*chosen, model)) for model in range(len(self.names))]
        if new := [model for model, key in enumerate(keys) if key not in self.known]:
            scores = self.mixtures.scores(running, len(chosen), new)
            self.known.update(zip((keys[model] for model in new), scores, strict=True))
        totals = np.array([self.known[key] for key in keys])[:, parts] * self.sizes[parts]
        # A part with one class has no AUC, for any mixture, and so counts for nothing. A mixture with gaps loses.
        spoilt = (np.isnan(totals) & ~np.isnan(totals).all(axis=0)).any(axis=1)
        return np.where(spoilt, -np.inf, self.sign * np.nansum(totals, axis=1))


def _lowest_terms(members: Members) -> Members:
    """Equal shares get one score, so that rounding never makes a mixture seem better than itself."""
    return tuple(sorted(members)[:: math.gcd(*Counter(members).values())])
