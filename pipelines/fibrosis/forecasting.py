"""What the fibrosis models share: each forecasts a change since the first visit, and its spread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from competitions.fibrosis.columns import (
    AGE,
    CONFIDENCE,
    FVC,
    HABITS,
    PERCENT,
    SCORED,
    SEX,
    SEXES,
    SMOKING,
    WEEK,
    WEEKS,
)
from competitions.fibrosis.competition import every_week
from competitions.fibrosis.metric import LARGEST_ERROR, LEAST_CONFIDENCE
from toolkit.data import Data, Prediction
from toolkit.features.step import matching
from toolkit.means import arithmetic_mean
from toolkit.models.matrices import Dense

TYPICAL_FVC, TYPICAL_CHANGE, YEAR = 2700, 200, 52
SETTLING_WEEKS, MOST_DEVIATIONS = 4, 3
TRAITS = ("male", "smoker", "never_smoked", AGE, PERCENT, WEEK)


@dataclass(frozen=True)
class Lines:
    """Weeks at which patients are forecast, with what was measured then if that is known."""

    data: Data
    patient: np.ndarray
    """Positions among the data's rows."""
    week: np.ndarray
    measured: np.ndarray

    @classmethod
    def of_visits(cls, data: Data, scored_only: bool = True) -> Self:
        visits = data.labels[data.labels[SCORED]] if scored_only else data.labels
        return cls(data, data.ids.get_indexer(visits.index), visits[WEEK].to_numpy(), visits[FVC].to_numpy())

    @classmethod
    def of_every_week(cls, data: Data) -> Self:
        patient = np.arange(len(data)).repeat(len(WEEKS))
        return cls(data, patient, np.tile(WEEKS, len(data)), np.full(len(patient), np.nan))

    @property
    def first(self) -> np.ndarray:
        return self.data.rows[FVC].to_numpy()[self.patient]

    @property
    def change(self) -> np.ndarray:
        return self.measured - self.first

    @property
    def elapsed(self) -> np.ndarray:
        return self.week - self.data.rows[WEEK].to_numpy()[self.patient]

    @property
    def years(self) -> np.ndarray:
        return self.elapsed / YEAR

    @property
    def settled(self) -> np.ndarray:
        """0 at the first visit, and 1 a few weeks on: capacity drops early, and then declines slowly."""
        return np.tanh(self.elapsed / SETTLING_WEEKS)

    @property
    def unit(self) -> np.ndarray:
        """Millilitres in which changes are alike for all patients: larger lungs vary more, though not in proportion."""
        return TYPICAL_CHANGE * np.sqrt(self.first / TYPICAL_FVC)


class Forecaster:
    def fit(self, data: Data) -> Self:
        raise NotImplementedError

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        """The change since the first visit and its Confidence, in millilitres."""
        raise NotImplementedError

    def predict(self, data: Data) -> Prediction:
        lines = Lines.of_every_week(data)
        change, confidence = self.forecast(lines)
        columns = {FVC: (lines.first + change).clip(0), CONFIDENCE: confidence.clip(LEAST_CONFIDENCE)}
        return every_week(data).assign(**columns)


class Traits:
    """Standardised columns of the first visit and its scan. A gap is the mean, and outliers are drawn in."""

    def __init__(self, data: Data, columns: Sequence[str]) -> None:
        rows = with_flags(data.rows)
        self.encode = Dense(rows[matching(rows, columns)])

    def __call__(self, lines: Lines) -> np.ndarray:
        rows = with_flags(lines.data.rows).reindex(columns=self.encode.codes.names)
        return self.encode(rows).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS).astype(float)[lines.patient]


def with_flags(rows: pd.DataFrame) -> pd.DataFrame:
    """Sex and smoking as 0 or 1."""
    words = {"male": (SEX, SEXES[0]), "never_smoked": (SMOKING, HABITS[1]), "smoker": (SMOKING, HABITS[2])}
    flags = {name: (rows[column] == word).astype(float) for name, (column, word) in words.items()}
    return rows.drop(columns=[SEX, SMOKING]).assign(**flags)


def best_confidence(errors: np.ndarray, unit: np.ndarray | float = 1.0) -> float:
    """The multiple of `unit` that the metric likes best for these errors."""
    return float(np.sqrt(2) * np.mean(np.abs(errors).clip(max=LARGEST_ERROR) / unit))


def mean_forecast(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    return arithmetic_mean(predictions, weights).assign(**{WEEK: predictions[0][WEEK].to_numpy()})
