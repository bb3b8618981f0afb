"""A threshold for each label of a multilabel task."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import NonNegativeFloat

from toolkit.data import Data, Prediction
from toolkit.decisions import AboveThresholds
from toolkit.errors import InputError
from toolkit.metrics import confusion
from toolkit.metrics.metric import Metric
from toolkit.sweeps import best_shared_threshold, best_threshold

COUNT_ERRORS = ("hamming", "subset_accuracy", "zero_one", "accuracy")


@dataclass
class LabelThresholds(AboveThresholds):
    """A threshold for each label's F1 (or its errors, for Hamming loss), drawn towards one that all labels share."""

    shrink: NonNegativeFloat = 20.0
    """How many positives the shared threshold counts for. With `.inf`, every label uses it."""

    space: ClassVar = {"shrink": {"low": 0.3, "high": 1000.0, "log": True}}

    def check_suits(self, data: Data, metric: Metric) -> None:
        if data.task.kind != "multilabel":
            raise InputError("Label thresholds need a multilabel task. For two classes, use threshold.")

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.check_suits(data, metric)
        goal = confusion.accuracy if metric.name in COUNT_ERRORS else confusion.f1
        y, scores = np.ascontiguousarray(data.y.T > 0), np.ascontiguousarray(data.align(prediction).to_numpy().T)
        positives = y.sum(axis=1)
        if metric.name in ("f1_weighted", "f1_macro"):
            worth = positives if metric.name == "f1_weighted" else np.ones(len(y))
            self.shared_ = best_shared_threshold(y, scores, worth, data.w)
        else:
            pooled_weights = None if data.w is None else np.tile(data.w, len(y))
            self.shared_ = best_threshold(y.ravel(), scores.ravel(), goal, pooled_weights)
        if np.isinf(self.shrink):
            self.thresholds_ = np.full(len(y), self.shared_)
            return self
        own = np.array([best_threshold(*label, goal, data.w) for label in zip(y, scores, strict=True)])
        self.thresholds_ = self.shared_ + confusion.ratio(positives, positives + self.shrink) * (own - self.shared_)
        return self
