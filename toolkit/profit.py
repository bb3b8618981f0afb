"""Profit against the share of rows that are acted on, and the decision that earns the most."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from toolkit.calibration.reliability import chances_in
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.errors import InputError
from toolkit.metrics.gains import Gains
from toolkit.metrics.metric import Metric
from toolkit.metrics.scores import sweep

LIMIT_NEEDS = "A spending limit needs two classes. Leave `limit` out."


def gains_of(metric: Metric) -> Gains | None:
    """The cost-benefit matrix, if this is the profit metric."""
    held = metric.score.args if isinstance(metric.score, partial) else ()
    return next((part for part in held if isinstance(part, Gains)), None)


def _required_gains(metric: Metric) -> Gains:
    if (gains := gains_of(metric)) is None:
        raise InputError(f"This needs the metric profit, not {metric.name}. Set `metric: {{use: profit, ...}}`.")
    return gains


def profit_curve(data: Data, prediction: Prediction | np.ndarray, metric: Metric) -> pd.DataFrame:
    """From acting on no row to acting on all: the `share` whose chance is above `threshold`, and `profit` per row."""
    if len(data.task.classes) != 2:
        raise InputError("A profit curve needs two classes.")
    (true_negative, false_positive), (false_negative, true_positive) = _required_gains(metric).matrix(data.task)
    chances, *counts = sweep(data.y, chances_in(data, prediction)[:, 1], data.w)
    rows, hits, alarms = (np.r_[0, count] for count in counts)
    missed, spared = hits[-1] - hits, alarms[-1] - alarms
    total = hits * true_positive + alarms * false_positive + missed * false_negative + spared * true_negative
    midway = np.minimum((chances[:-1] + chances[1:]) / 2, np.nextafter(chances[:-1], -np.inf))
    thresholds = np.r_[np.inf, midway, -np.inf]
    return pd.DataFrame({"threshold": thresholds, "share": rows / len(data), "profit": total / (hits + alarms)[-1]})


def most_profitable(curve: pd.DataFrame, share: float = 1.0) -> pd.Series:
    """The best line of a profit curve that acts on no more than this share of the rows."""
    return curve.loc[curve["profit"][curve["share"] <= share + 1e-12].idxmax()]


@dataclass
class MostProfit(Decision):
    """For two classes, the peak of the profit curve. For more, and until fitted, the highest expected gain."""

    limit: NonNegativeFloat | None = None
    """The most that may be spent on `rows` rows, when each positive answer takes `cost`."""
    cost: PositiveFloat = 1.0
    rows: PositiveInt | None = None

    trusts_chances: ClassVar = True

    def __post_init__(self) -> None:
        if (self.limit is None) != (self.rows is None):
            raise InputError("Give `limit` together with `rows`, the number of rows that it must pay for.")

    @property
    def share(self) -> float:
        """The most of the rows that the limit pays for."""
        return min(self.limit / self.cost / self.rows, 1.0) if self.limit is not None and self.rows else 1.0

    def check_suits(self, data: Data, metric: Metric) -> None:
        if self.limit is not None and len(data.task.classes) != 2:
            raise InputError(LIMIT_NEEDS)

    def before_fitting(self, metric: Metric) -> Self:
        ready = copy.copy(self)
        ready.gains_ = _required_gains(metric)
        return ready

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.gains_: Gains = _required_gains(metric)
        if len(data.task.classes) == 2:
            self.threshold_ = float(most_profitable(profit_curve(data, prediction, metric), self.share)["threshold"])
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        chances = chances_in(data, prediction)
        if hasattr(self, "threshold_"):
            answers = (chances[:, 1] > self.threshold_).astype(int)
        else:
            answers = (chances @ self.gains_.matrix(data.task) if hasattr(self, "gains_") else chances).argmax(axis=1)
        if self.limit is not None:
            answers = self._within_limit(answers, chances)
        return data.align(np.eye(chances.shape[1])[answers])

    def _within_limit(self, answers: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Other rows may pass the threshold more often than those that set it."""
        if chances.shape[1] != 2:
            raise InputError(LIMIT_NEEDS)
        chosen = np.flatnonzero(answers)
        answers[chosen[np.argsort(-chances[chosen, 1], kind="stable")[int(self.share * len(answers) + 1e-9) :]]] = 0
        return answers
