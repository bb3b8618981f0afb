"""Your own feature step, model and metric. The config beside this file names them; change them as you like."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from toolkit.data import Data, Prediction
from toolkit.features.step import Step
from toolkit.models.matrices import Codes


@dataclass
class MyFeatures(Step):
    """`fit` sees one fold's training rows, so nothing that it learns can leak. Fields are settings in the config."""

    quantile: float = 0.9

    def fit(self, data: Data) -> Self:
        self.high_ = data.rows.select_dtypes("number").quantile(self.quantile)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        high = (rows[self.high_.index] > self.high_).sum(axis=1)
        return rows.assign(high_values=high, missing_values=rows.isna().sum(axis=1))


@dataclass
class MyModel:
    """A prediction has a column for each class or target. `data.perfect` is the truth in that shape."""

    trees: int = 50
    seed: int = 0

    def fit(self, data: Data) -> Self:
        self.codes_ = Codes(data.rows)
        self.forest_ = ExtraTreesRegressor(self.trees, min_samples_leaf=5, max_features=0.3, random_state=self.seed)
        self.forest_.fit(self.codes_(data.rows), data.perfect.squeeze(), sample_weight=data.w)
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(self.forest_.predict(self.codes_(data.rows)))


def my_metric(data: Data, prediction: Prediction) -> float:
    """The mean squared error, which for classes is the Brier score. `data.rows` holds the rows that are scored."""
    errors = np.square(data.perfect - prediction.to_numpy()).mean(axis=1)
    return float(np.average(errors, weights=data.w))
