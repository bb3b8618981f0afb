"""The scores, on each part of the rows, of a running mixture of predictions with one more model added."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

import numpy as np
from scipy import sparse

from toolkit.data import Data, Prediction
from toolkit.means import Combine, arithmetic_mean
from toolkit.metrics.catalogue import row_mean_of
from toolkit.metrics.confusion import ratio
from toolkit.metrics.metric import Metric
from toolkit.metrics.scores import RowMean, class_log_loss, surprise

BLOCK_CELLS = 2**16
"""So few that a block stays in the processor's cache through every step of a score."""
NARROW = 32
"""With fewer columns than this, NumPy sums a row far faster if each column lies together."""


class Mixtures(Protocol):
    """`running` holds the `count` models chosen so far, in a form of the class's own, or is None."""

    def added(self, running: Any, count: int, model: int) -> Any: ...

    def scores(self, running: Any, count: int, models: Sequence[int]) -> np.ndarray:
        """(models, parts)"""


def mixtures_of(
    data: Data, places: list[np.ndarray], predictions: list[Prediction], metric: Metric, combine: Combine
) -> Mixtures:
    """`places` are each part's positions among the rows."""
    metric.check(data.task)
    if combine is arithmetic_mean and (score := row_mean_of(metric, data.task)):
        shape, columns = (len(data), len(data.task.columns)), predictions[0].columns
        if all(
            one.shape == shape and one.index.equals(data.ids) and one.columns.equals(columns) for one in predictions
        ):
            return RunningSums(data, places, predictions, score)
    return RunningFrames(data, places, predictions, metric, combine)


class RunningFrames:
    """For any task, mean and metric."""

    def __init__(
        self, data: Data, places: list[np.ndarray], predictions: list[Prediction], metric: Metric, combine: Combine
    ) -> None:
        self.parts, self.metric, self.combine = [data.take(place) for place in places], metric, combine
        self.pieces = [[part.align(prediction) for part in self.parts] for prediction in predictions]

    def added(self, running: list[Prediction] | None, count: int, model: int) -> list[Prediction]:
        if running is None:
            return self.pieces[model]
        return [self.combine(pair, [count, 1]) for pair in zip(running, self.pieces[model], strict=True)]

    def scores(self, running: list[Prediction] | None, count: int, models: Sequence[int]) -> np.ndarray:
        return np.array([list(map(self.metric, self.parts, self.added(running, count, model))) for model in models])


class RunningSums:
    """For the arithmetic mean and a score that is a mean over rows. It reads the predictions where they lie."""

    def __init__(self, data: Data, places: list[np.ndarray], predictions: list[Prediction], score: RowMean) -> None:
        self.values, self.score = [prediction.to_numpy() for prediction in predictions], score
        y, w, shares = data.perfect, data.w, _shares(places, data)
        if score == class_log_loss and all(
            map(_sum_to_one, self.values)
        ):  # then the true class's chance is all it sees
            self.values = [chances[np.arange(len(y)), data.y] for chances in self.values]
            self.score, y = RowMean(lambda _, chance: surprise(chance)), y[:, :1]
        self.order: Literal["C", "F"] = "F" if y.shape[1] < NARROW or self.values[0].flags.f_contiguous else "C"
        self.truths = [(y[place], None if w is None else w[place]) for place in places if score.finish]
        step = max(BLOCK_CELLS // y.shape[1], 1)
        spans = (slice(start, start + step) for start in range(0, len(y), step))
        self.blocks = [(rows, np.asarray(y[rows], order=self.order), shares[:, rows].tocsr()) for rows in spans]

    def added(self, running: np.ndarray | None, count: int, model: int) -> np.ndarray:
        return self.values[model] if running is None else running + self.values[model] * 1.0

    def scores(self, running: np.ndarray | None, count: int, models: Sequence[int]) -> np.ndarray:
        means: Any = sum(self._block(running, 1 / (count + 1), models, *block) for block in self.blocks)
        if self.score.finish is None:
            return means
        return np.column_stack([self.score.finish(means[:, part], *truth) for part, truth in enumerate(self.truths)])

    def _block(
        self, running: np.ndarray | None, share: float, models: Sequence[int], rows: slice, y: np.ndarray, shares: Any
    ) -> np.ndarray:
        """What these rows add to each mixture's mean terms on each part."""
        rest, sums = 0.0 if running is None else np.multiply(running[rows], share, order=self.order), []
        for model in models:
            mixed = np.multiply(self.values[model][rows], share, order=self.order)
            mixed += rest
            sums.append(shares @ self.score.terms(y, mixed))
        return np.array(sums)


def _sum_to_one(chances: np.ndarray) -> bool:
    return bool(np.abs(np.einsum("ij->i", chances) - 1).max() < 1e-6)


def _shares(places: list[np.ndarray], data: Data) -> sparse.csc_array:
    """(parts, rows): each row's share in each part's mean."""
    w = np.ones(len(data)) if data.w is None else data.w
    parts = np.repeat(np.arange(len(places)), [len(place) for place in places])
    shares = np.concatenate([ratio(w[place], w[place].sum()) for place in places])
    return sparse.csc_array((shares, (parts, np.concatenate(places))), (len(places), len(data)))
