"""Baselines, and the ways in which any regression model becomes a forecaster."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from competitions.fibrosis.columns import FVC
from pipelines.fibrosis.forecasting import Forecaster, Lines, best_confidence, with_flags
from toolkit.data import Data, Task
from toolkit.models.wrappers import Wrapper


@dataclass
class Constant(Forecaster):
    """One capacity for everyone."""

    def fit(self, data: Data) -> Self:
        measured = Lines.of_visits(data).measured
        self.capacity_ = np.median(measured)
        self.confidence_ = best_confidence(measured - self.capacity_)
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        return self.capacity_ - lines.first, np.full(len(lines.week), self.confidence_)


@dataclass
class MedianRate(Forecaster):
    """Everyone declines at the median rate: the score to beat."""

    def fit(self, data: Data) -> Self:
        lines = Lines.of_visits(data)
        self.rate_ = np.median(lines.change / np.maximum(lines.elapsed, 1))
        self.confidence_ = best_confidence(lines.change - self.rate_ * lines.elapsed)
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        return self.rate_ * lines.elapsed, np.full(len(lines.week), self.confidence_)


@dataclass
class Regressed(Wrapper, Forecaster):
    """Its Confidence is the median rate's, since a flexible model's errors on its own training rows are too small."""

    def fit(self, data: Data) -> Self:
        self.baseline_, self.model_ = MedianRate().fit(data), self.fresh()
        examples = self.examples(data)
        self.task_ = examples.task
        self.model_.fit(examples)
        return self

    def examples(self, data: Data) -> Data:
        raise NotImplementedError

    def change(self, lines: Lines) -> np.ndarray:
        raise NotImplementedError

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        return self.change(lines), self.baseline_.forecast(lines)[1]

    def _outputs(self, data: Data) -> np.ndarray:
        asked = replace(data, task=self.task_)
        return asked.align(self.model_.predict(asked)).to_numpy()


def regression(data: Data, targets: pd.DataFrame) -> Data:
    return replace(data, task=Task.of(targets, "regression"), truth=targets, strata=None)


def patients(data: Data) -> Data:
    return data.with_rows(with_flags(data.rows))


@dataclass
class DeclineRate(Regressed):
    """A model of each patient's millilitres a week: the slope from the first visit through the scored ones."""

    def examples(self, data: Data) -> Data:
        lines = Lines.of_visits(data)
        rise, run = (np.bincount(lines.patient, lines.elapsed * part) for part in (lines.change, lines.elapsed))
        rates = rise / np.maximum(run, 1)
        rates = rates.clip(*np.quantile(rates, [0.025, 0.975]))  # a few weeks of follow-up give wild slopes
        return regression(patients(data), pd.DataFrame({"rate": rates}, data.ids))

    def change(self, lines: Lines) -> np.ndarray:
        return self._outputs(patients(lines.data))[lines.patient, 0] * lines.elapsed


@dataclass
class PerVisit(Regressed):
    """A table model with a row for each later visit: the first visit's columns, and `elapsed` weeks."""

    target: Literal["change", "capacity"] = "change"

    def examples(self, data: Data) -> Data:
        lines = Lines.of_visits(data, scored_only=False)
        values = lines.change if self.target == "change" else lines.measured
        self.mean_, self.spread_ = values.mean(), values.std() or 1.0
        visits = replace(_visit_rows(lines), groups=pd.Series(lines.patient))
        return regression(visits, pd.DataFrame({FVC: (values - self.mean_) / self.spread_}))

    def change(self, lines: Lines) -> np.ndarray:
        values = self._outputs(_visit_rows(lines))[:, 0] * self.spread_ + self.mean_
        return values if self.target == "change" else values - lines.first


def _visit_rows(lines: Lines) -> Data:
    rows = with_flags(lines.data.rows).iloc[lines.patient].reset_index(drop=True)
    return Data(rows.assign(elapsed=lines.elapsed), lines.data.task)
