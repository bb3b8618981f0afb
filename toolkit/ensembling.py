"""Blend weights by greedy selection with replacement, and their cross-fitting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.folds import Folds
from toolkit.least_squares import LeastSquares
from toolkit.means import Combine, arithmetic_mean
from toolkit.metrics.metric import Metric

Method = Literal["greedy", "least_squares", "equal", "best"]
Weights = dict[str, float]
MOST_ROUNDS, PATIENCE = 30, 3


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
    return Selector([data], predictions, metric, combine).select([0], MOST_ROUNDS)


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
    select: Callable[[Sequence[int]], Weights]
    if method == "least_squares":
        places = [np.searchsorted(folds.validated, split.valid) for split in splits]
        select = LeastSquares(validated, places, aligned, metric).select
    else:
        parts, rounds = [data.take(split.valid) for split in splits], {"best": 1, "equal": 0}.get(method, MOST_ROUNDS)
        select = partial(Selector(parts, aligned, metric, combine).select, rounds=rounds)
    learnable = [[n for n, other in enumerate(splits) if np.isin(other.valid, own.train).any()] for own in splits]
    final, *by_fold = map(select, [range(len(splits)), *learnable])
    return Blend(final, weighted(aligned, final, combine), [weighted(aligned, own, combine) for own in by_fold])


class Selector:
    """Scores each mixture once on every part, so that selections on different parts share nearly all their work."""

    def __init__(
        self, parts: list[Data], predictions: Mapping[str, Prediction | np.ndarray], metric: Metric, combine: Combine
    ) -> None:
        self.parts, self.metric, self.combine, self.names = parts, metric, combine, list(predictions)
        self.pieces = [[part.align(prediction) for part in parts] for prediction in predictions.values()]
        self.sizes = np.array([len(part) if part.w is None else part.w.sum() for part in parts])
        self.known: dict[tuple[int, ...], np.ndarray] = {}

    def select(self, parts: Sequence[int], rounds: int) -> Weights:
        """Equal weights where there is nothing to learn from."""
        best: tuple[int, ...] = tuple(range(len(self.names)))
        if len(best) > 1 and parts and rounds:
            best = self._search(list(parts), rounds)
        return {self.names[model]: best.count(model) / len(best) for model in sorted(set(best))}

    def _search(self, parts: list[int], rounds: int) -> tuple[int, ...]:
        chosen: tuple[int, ...] = ()
        best, best_gain, running = chosen, -np.inf, self.pieces[0]
        while len(chosen) < min(rounds, len(best) + PATIENCE):
            gains = [self._gain(chosen, running, model, parts) for model in range(len(self.names))]
            model = int(np.argmax(gains))
            running, chosen = self._added(chosen, running, model), tuple(sorted((*chosen, model)))
            if not best or gains[model] > best_gain + 1e-9 * abs(best_gain):
                best, best_gain = chosen, gains[model]
        return best

    def _added(self, chosen: tuple[int, ...], running: list[Prediction], model: int) -> list[Prediction]:
        if not chosen:
            return self.pieces[model]
        return [self.combine(pair, [len(chosen), 1]) for pair in zip(running, self.pieces[model], strict=True)]

    def _gain(self, chosen: tuple[int, ...], running: list[Prediction], model: int, parts: list[int]) -> float:
        if (mixture := tuple(sorted((*chosen, model)))) not in self.known:
            mixed = zip(self.parts, self._added(chosen, running, model), strict=True)
            self.known[mixture] = np.array([self.metric(part, prediction) for part, prediction in mixed])
        # A part with one class has no AUC, for any mixture, and so counts for nothing.
        return self.metric.sign * float(np.nansum(self.known[mixture][parts] * self.sizes[parts]))
