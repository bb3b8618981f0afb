"""Many labels from a model that knows one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from toolkit.calibration.logits import shares
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.models.wrappers import Wrapper


def _classification(data: Data, classes: int, y: np.ndarray | None = None) -> Data:
    truth = None if y is None else pd.DataFrame({"label": y.astype(int)}, data.ids)
    return replace(data, task=Task("classification", ("label",), tuple(range(classes))), truth=truth, auxiliary=None)


def label_sets(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a 0/1 matrix, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(y > 0, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return y[first], which


@dataclass
class OneVsRest(Wrapper):
    """A binary model for each label or class."""

    def fit(self, data: Data) -> Self:
        self.models_ = [self.fresh() for _ in data.task.columns]
        for model, y in zip(self.models_, data.perfect.T, strict=True):
            model.fit(_classification(data, 2, y))
        return self

    def predict(self, data: Data) -> Prediction:
        binary = _classification(data, 2)
        chances = np.column_stack([binary.align(model.predict(binary)).iloc[:, 1] for model in self.models_])
        if data.task.classes:
            chances = shares(chances + 1e-12)
        return data.align(chances)


@dataclass
class Chain(Wrapper):
    """A binary model for each label, commonest first, that also sees the labels before it."""

    def fit(self, data: Data) -> Self:
        _require_labels(data, "A chain")
        self.order_ = np.argsort(-data.y.sum(axis=0), kind="stable")
        self.models_ = [self.fresh() for _ in self.order_]
        for link, model in enumerate(self.models_):
            model.fit(_classification(self._seeing(data, data.y, link), 2, data.y[:, self.order_[link]]))
        return self

    def predict(self, data: Data) -> Prediction:
        chances = np.zeros((len(data), len(self.order_)), np.float32)
        for link, model in enumerate(self.models_):
            binary = _classification(self._seeing(data, chances, link), 2)
            chances[:, self.order_[link]] = binary.align(model.predict(binary)).iloc[:, 1]
        return data.align(chances)

    def _seeing(self, data: Data, labels: np.ndarray, link: int) -> Data:
        earlier = self.order_[:link]
        names = [f"label {data.task.targets[label]}" for label in earlier]
        return data.with_rows(pd.concat([data.rows, pd.DataFrame(labels[:, earlier], data.ids, names)], axis=1))


@dataclass
class Powerset(Wrapper):
    """Each combination of labels as one class. A label's chance is the sum over the combinations that hold it."""

    hard: bool = False
    """Answer with the likeliest combination alone."""

    def fit(self, data: Data) -> Self:
        _require_labels(data, "A label powerset")
        self.sets_, which = label_sets(data.y)
        self.model_ = self.fresh()
        self.model_.fit(_classification(data, len(self.sets_), which))
        return self

    def predict(self, data: Data) -> Prediction:
        classes = _classification(data, len(self.sets_))
        chances = classes.align(self.model_.predict(classes)).to_numpy()
        return data.align(self.sets_[chances.argmax(axis=1)] if self.hard else (chances @ self.sets_).clip(0, 1))


def _require_labels(data: Data, what: str) -> None:
    if data.task.kind != "multilabel":
        raise InputError(f"{what} is for multilabel tasks, but this is {data.task.kind}. Use its inner model alone.")
