"""The tagger's own scores, and what the course report tried that the toolkit lacks."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from pydantic import PositiveInt

from competitions.music.tree import CLASS, TREE
from toolkit.data import Data, Prediction, Task
from toolkit.features.step import numbers_of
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
