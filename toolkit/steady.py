"""Decisions with at most one number to fit. On few rows they beat a search, which fits the noise."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from toolkit.calibration.scaling import Platt
from toolkit.data import Data, Prediction
from toolkit.decisions import CutPoints, Decision, Threshold
from toolkit.errors import InputError
from toolkit.metrics import confusion
from toolkit.metrics.metric import Metric
from toolkit.sweeps import best_threshold

ROUNDS, LEAST_KAPPA = 3, 0.05


@dataclass
class Round(Decision):
    """For the absolute error of whole numbers, whose best answer is a median and so is whole too."""

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return prediction.round()


@dataclass
class EvenCuts(CutPoints):
    """For quadratic kappa, whose best answer is the expected grade, moved out from the mean by 1 / kappa."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        super().fit(data, prediction, metric)
        scores, true = self._scores(data, prediction), data.y.ravel()
        spreads = np.cov(scores, true, aweights=data.w) if len(true) > 1 else np.zeros((2, 2))
        slope = spreads[0, 1] / spreads[0, 0] if spreads[0, 0] else 0.0
        if slope > 0:  # the line that turns a score into an expected grade
            middle, mean, kappa = np.average(scores, weights=data.w), np.average(true, weights=data.w), 1.0
            for _ in range(ROUNDS):
                self.cuts_ = middle + kappa * (self.grades_[1:] - 0.5 - mean) / slope
                answers = np.searchsorted(self.cuts_, scores)
                counts = confusion.confusion_matrix(
                    np.searchsorted(self.grades_, true), answers, len(self.grades_), data.w
                )
                kappa = max(float(confusion.kappa(counts)), LEAST_KAPPA)
        return self


@dataclass
class SteadyThreshold(Threshold):
    """The threshold that is best if each row is positive by its chance, once a logistic curve has calibrated those."""

    def check_suits(self, data: Data, metric: Metric) -> None:
        if len(data.task.classes) != 2 or not metric.of_confusion:
            raise InputError("steady_threshold needs two classes, and a metric such as f1 or mcc. Use threshold.")

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        self.check_suits(data, metric)
        chances = Platt().fit(data, prediction).decide(data, prediction).to_numpy(np.float64)
        scores = np.repeat(self._scores(data, prediction), 2)
        shares = chances * (1 if data.w is None else data.w[:, None])
        self.grades_, goal = np.arange(2), metric.of_confusion
        assert goal
        self.cuts_ = np.array([best_threshold(np.tile([0, 1], len(data)), scores, goal, shares.ravel())])
        return self
