"""Forecasting many series with one model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.features.history import EXPECTED, LEVEL, SEASONAL, SIZE
from toolkit.features.step import with_columns
from toolkit.models.wrappers import Wrapper
from toolkit.subsets import thinned

LEAST_ROWS = 10, 50
"""For a model of its own, in a short series and in any other."""


@dataclass
class Forecast(Wrapper):
    """Behind the `history` step, learns how far each row is from what was expected, relative to its series' size.

    Rows that have a last season to go by get a model of their own, since what corrects the others would spoil them.
    """

    power: NonNegativeFloat = 2.0
    """A row weighs its series' size to this power: 2 suits squared errors, and 1 absolute ones."""
    most_rows: PositiveInt = 1_000_000

    def fit(self, data: Data) -> Self:
        if EXPECTED not in data.rows or data.task.kind != "regression":
            raise InputError("forecast needs a number to predict, and `history` among its features.")
        self.models_ = {}
        for seasonal in (0, 1):
            part = thinned(data.take(data.rows[SEASONAL].to_numpy() == seasonal), self.most_rows)
            if len(part) >= np.clip(len(data) // 4, *LEAST_ROWS):
                self.model_ = self.models_[seasonal] = self.fresh()
                self.model_.fit(self._relative(part))
        self.floor_ = 0.0 if data.y.min() >= 0 else -np.inf
        return self

    def predict(self, data: Data) -> Prediction:
        forecast = data.rows[EXPECTED].to_numpy(np.float64, copy=True)
        for seasonal, model in self.models_.items():
            if (chosen := data.rows[SEASONAL].to_numpy() == seasonal).any():
                part = data.take(chosen)
                forecast[chosen] += model.predict(self._relative(part)).to_numpy()[:, 0] * part.rows[SIZE].to_numpy()
        return data.align(np.maximum(forecast, self.floor_))

    def _relative(self, data: Data) -> Data:
        rows, levels = data.rows, [name for name in data.rows if name.startswith(LEVEL)]
        expected, size = rows[[EXPECTED]].to_numpy(), rows[[SIZE]].to_numpy()
        relative = np.column_stack([rows[levels].to_numpy() - expected, expected]) / size
        data = data.with_rows(with_columns(rows, relative, [*levels, EXPECTED], without=[SEASONAL]))
        if data.truth is None:
            return data
        weights = size[:, 0].astype(np.float64) ** self.power * (1 if data.w is None else data.w)
        return replace(
            data, truth=(data.truth - expected) / size, weights=pd.Series(weights / weights.mean(), data.ids)
        )
