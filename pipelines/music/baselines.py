"""The tagger's own scores, and what the course report tried that the toolkit lacks."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from competitions.music.tree import CLASS, TREE
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import Decision
from toolkit.features.step import numbers_of
from toolkit.metrics.confusion import ratio
from toolkit.metrics.metric import Metric
from toolkit.models.nets import Net
from toolkit.models.wrappers import Wrapper


@dataclass
class OwnScores:
    """Each tag's score, as the tagger gave it."""

    def fit(self, data: Data) -> Self:
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(numbers_of(data.rows, list(data.task.targets)))


@dataclass
class ByClass(Wrapper):
    """One model for the genres, one for the instruments and one for the moods."""

    def fit(self, data: Data) -> Self:
        classes = data.tables[TREE].loc[list(data.task.targets), CLASS]
        self.models_ = {Task("multilabel", tuple(tags.index)): self.fresh() for _, tags in classes.groupby(classes)}
        for task, model in self.models_.items():
            model.fit(replace(data, task=task, truth=data.labels[list(task.targets)]))
        return self

    def predict(self, data: Data) -> Prediction:
        parts = [model.predict(replace(data, task=task)) for task, model in self.models_.items()]
        return pd.concat(parts, axis=1)[data.task.columns]


@dataclass
class TagNets(Net):
    """A net of `width` hidden neurons for each tag. They share nothing, and are trained as one."""

    width: PositiveInt = 3

    def network(self, inputs: int, start: Any) -> Any:
        from pipelines.music.layers import SeparateNets

        return SeparateNets(inputs, self.width, start)


@dataclass
class GridThresholds(Decision):
    """The report's search for each tag's best F1: in steps of 0.1, and then of 0.01 about the best of those."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        y, scores = data.y > 0, data.align(prediction).to_numpy()

        def f1(thresholds: np.ndarray) -> np.ndarray:
            guess = scores > thresholds
            return ratio(2 * (guess & y).sum(axis=0), guess.sum(axis=0) + y.sum(axis=0))

        self.thresholds_ = np.full(y.shape[1], 0.5)
        for step, reach in ((0.1, 4), (0.01, 9)):
            moves = step * np.array(sorted(range(-reach, reach + 1), key=abs))  # the nearest wins a tie
            self.thresholds_ += moves[np.argmax([f1(self.thresholds_ + move) for move in moves], axis=0)]
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return data.align((data.align(prediction) > getattr(self, "thresholds_", 0.5)).astype(np.int8))
