"""What a calibrator is, and the decision that has one in front."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from toolkit.calibration.logits import shares
from toolkit.calibration.reliability import chances_in
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import Decision, for_metric, rows_to_fit
from toolkit.metrics.metric import Metric
from toolkit.subsets import at_most

Map: TypeAlias = Callable[[np.ndarray], np.ndarray]
MOST_ROWS, MOST_CELLS = 200_000, 5_000_000


@dataclass
class Calibrator(Decision):
    """A decision whose answers are better chances. Fit it on predictions of rows that the model did not learn from."""

    name: ClassVar[str]

    def most_rows(self, task: Task) -> float:
        return min(MOST_ROWS, MOST_CELLS // len(task.columns))

    def fit(self, data: Data, prediction: Prediction | np.ndarray, metric: Metric | None = None) -> Self:
        chances, w = chances_in(data, prediction), np.ones(len(data)) if data.w is None else data.w
        if len(rows := at_most(self.most_rows(data.task), np.flatnonzero(w > 0))):
            truth = data.perfect[rows].astype(np.float64)
            self.map_ = self._learn(chances[rows], truth, w[rows] / w[rows].mean(), bool(data.task.classes))
        return self

    def decide(self, data: Data, prediction: Prediction | np.ndarray) -> Prediction:
        return data.align(self.map_(chances_in(data, prediction)) if hasattr(self, "map_") else prediction)

    def _learn(self, chances: np.ndarray, truth: np.ndarray, w: np.ndarray, exclusive: bool) -> Map:
        raise NotImplementedError


@dataclass
class ColumnCalibrator(Calibrator):
    """A curve for the positive class, for each of more classes against the rest, or for each label."""

    def _learn(self, chances: np.ndarray, truth: np.ndarray, w: np.ndarray, exclusive: bool) -> Map:
        first = int(exclusive and chances.shape[1] == 2)
        columns = zip(*(np.ascontiguousarray(part.T[first:]) for part in (chances, truth)), strict=True)
        return _Curves([self._curve(own, y, w) for own, y in columns], exclusive)

    def _curve(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> Map:
        raise NotImplementedError


@dataclass
class _Curves:
    curves: list[Map]
    exclusive: bool

    def __call__(self, chances: np.ndarray) -> np.ndarray:
        if len(self.curves) < chances.shape[1]:
            return self.curves[0](chances[:, 1])
        mapped = np.column_stack([curve(own) for curve, own in zip(self.curves, chances.T, strict=True)])
        return shares(mapped) if self.exclusive else mapped


@dataclass
class Calibrated(Decision):
    """Calibrates, and then decides. The attributes of `decision`, such as its thresholds, show through."""

    calibrator: Calibrator
    decision: Decision = field(default_factory=Decision)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "decision":  # copying asks before there is one
            raise AttributeError(name)
        return getattr(self.decision, name)

    def before_fitting(self, metric: Metric) -> Self:
        return replace(self, decision=for_metric(self.decision, metric))

    def most_rows(self, task: Task) -> float:
        return max(self.calibrator.most_rows(task), rows_to_fit(self.decision, task))

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.calibrator.fit(data, prediction)
        if rows_to_fit(self.decision, data.task):
            self.decision.fit(data, self.calibrator.decide(data, prediction), metric)
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return self.decision.decide(data, self.calibrator.decide(data, prediction))
