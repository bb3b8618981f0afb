"""From scores to answers: thresholds, class weights and cut points, and their cross-fitting."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.metrics.metric import Metric
from toolkit.subsets import at_most
from toolkit.sweeps import best_cuts, best_on_grid

GRID_POINTS = 40


@dataclass
class Decision:
    """Leaves a prediction as it is. Subclasses must also decide, plainly, before they are fitted."""

    trusts_chances: ClassVar[bool] = False
    """Whether it takes chances at their word, so that `calibration: auto` is worth trying before it."""

    def check_suits(self, data: Data, metric: Metric) -> None:
        """Refuse training data that this cannot decide for. A run asks before it trains any model."""

    def before_fitting(self, metric: Metric) -> "Decision":
        """This decision, knowing the metric but no labels."""
        return self

    def most_rows(self, task: Task) -> float:
        """How many rows `fit` has a use for."""
        return 0 if type(self).fit is Decision.fit else math.inf

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Any:
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return prediction


def for_metric(decision: Decision, metric: Metric) -> Decision:
    """A user's own decision need not subclass ours, and then has only `fit` and `decide`."""
    return decision.before_fitting(metric) if isinstance(decision, Decision) else decision


def rows_to_fit(decision: Decision, task: Task) -> float:
    return decision.most_rows(task) if isinstance(decision, Decision) else math.inf


def after(decision: Decision, metric: Metric) -> Metric:
    """The metric of a prediction once it is decided."""
    if type(decision) is Decision:
        return metric  # which blending can then recognise, and score on running sums
    score = partial(_decided_score, for_metric(decision, metric), metric)
    return Metric(metric.name, score, metric.greater_is_better, metric.kinds)


def _decided_score(decision: Decision, metric: Metric, data: Data, prediction: Prediction) -> float:
    return metric(data, decision.decide(data, prediction))


def cross_fit(
    decision: Decision, data: Data, folds: Folds, oof: Prediction | Sequence[Prediction], metric: Metric
) -> Prediction:
    """Each fold's answers, by a decision fitted on the folds that it may learn from. `oof` may differ by fold."""
    answers, line = [], np.full(len(data), -1)
    line[folds.validated], ids = np.arange(len(folds.validated)), data.ids[folds.validated]

    def part(positions: np.ndarray, prediction: Prediction) -> tuple[Data, Prediction]:
        rows = data.take(positions)
        in_order = prediction.index.equals(ids)  # which spares a look-up of every id
        return rows, prediction.iloc[line[positions]] if in_order else rows.align(prediction)

    for number, fold in enumerate(folds.repeats[0]):
        train, valid = folds.splits[fold]
        prediction = oof if isinstance(oof, pd.DataFrame) else oof[number]
        fitted, (held, own) = for_metric(copy.deepcopy(decision), metric), part(valid, prediction)
        if len(known := at_most(rows_to_fit(decision, data.task), train[line[train] >= 0])):
            fitted.fit(*part(known, prediction), metric)
        answers.append(fitted.decide(held.unlabelled(), own))
    return data.align(pd.concat(answers))


@dataclass
class CutPoints(Decision):
    """Cuts one score into ordered grades: a regression's value, or the expected position among the classes."""

    def check_suits(self, data: Data, metric: Metric) -> None:
        is_one_number = data.task.kind == "regression" and len(data.task.targets) == 1
        if not (data.task.classes or (is_one_number and not (data.y % 1).any())):
            raise InputError("Cut points need one target, of classes or of whole numbers.")

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.check_suits(data, metric)
        y = data.y.ravel()
        self.grades_ = np.arange(len(data.task.classes)) if data.task.classes else np.arange(y.min(), y.max() + 1)
        self.cuts_ = self.grades_[1:] - 0.5
        scores = self._scores(data, prediction)
        if metric.of_confusion:
            true = np.searchsorted(self.grades_, y)
            self.cuts_ = best_cuts(true, scores, self.cuts_, metric.of_confusion, data.w)
            return self

        def gain(position: int, cut: float) -> float:
            self.cuts_[position] = cut
            return metric.sign * metric(data, self.decide(data, prediction))

        for reach in (1.0, 0.1, 0.01):
            for position, start in enumerate(self.cuts_):
                shares = np.mean(scores <= start) + np.linspace(-reach, reach, GRID_POINTS)
                grid = np.quantile(scores, np.unique(shares.clip(0, 1)))
                self.cuts_[position] = best_on_grid(grid, start, partial(gain, position))
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        if not hasattr(self, "cuts_"):
            return prediction if data.task.classes else prediction.round()
        grade = np.searchsorted(np.sort(self.cuts_), self._scores(data, prediction))
        return data.align(np.eye(len(self.grades_))[grade] if data.task.classes else self.grades_[grade])

    @staticmethod
    def _scores(data: Data, prediction: Prediction) -> np.ndarray:
        values = data.align(prediction).to_numpy(np.float64)
        return values @ np.arange(values.shape[1]) if data.task.classes else values[:, 0]


@dataclass
class Threshold(CutPoints):
    """The probability above which a binary task's answer is the positive class."""

    def check_suits(self, data: Data, metric: Metric) -> None:
        if len(data.task.classes) != 2:
            raise InputError("A threshold needs two classes. Use class_weights, label_thresholds or cut_points.")


@dataclass
class ClassWeights(Decision):
    """Scales each class's probability before the largest is taken, for metrics such as macro F1."""

    def check_suits(self, data: Data, metric: Metric) -> None:
        if not data.task.classes:
            raise InputError("Class weights need a classification task.")

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.check_suits(data, metric)
        self.log_weights_ = np.zeros(len(data.task.classes))

        def gain(position: int, log_weight: float) -> float:
            self.log_weights_[position] = log_weight
            return metric.sign * metric(data, self.decide(data, prediction))

        for reach in (3.0, 1.0, 0.3):
            for position, start in enumerate(self.log_weights_):
                grid = start + np.linspace(-reach, reach, 12)
                self.log_weights_[position] = best_on_grid(grid, start, partial(gain, position))
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        scaled = data.align(prediction).to_numpy() * np.exp(getattr(self, "log_weights_", 0.0))
        return data.align(scaled / scaled.sum(axis=1, keepdims=True))


@dataclass
class AboveThresholds(Decision):
    """Gives a row the labels that are above their `thresholds_`, which subclasses fit, or else above a half."""

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return data.align((data.align(prediction).to_numpy() > getattr(self, "thresholds_", 0.5)).astype(np.int8))


DECISIONS = {
    "none": "toolkit.decisions:Decision",
    "threshold": "toolkit.decisions:Threshold",
    "class_weights": "toolkit.decisions:ClassWeights",
    "cut_points": "toolkit.decisions:CutPoints",
    "label_thresholds": "toolkit.label_thresholds:LabelThresholds",
    "round": "toolkit.steady:Round",
    "even_cuts": "toolkit.steady:EvenCuts",
    "steady_threshold": "toolkit.steady:SteadyThreshold",
    "profit": "toolkit.profit:MostProfit",
}
