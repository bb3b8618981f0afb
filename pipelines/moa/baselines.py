"""Two answers that the course report scored for comparison."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.models.wrappers import Wrapper


@dataclass
class Zeros:
    def fit(self, data: Data) -> Self:
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(np.zeros((len(data), len(data.task.columns))))


@dataclass
class Rounded(Wrapper):
    """Another model's probabilities, rounded to 0 or 1."""

    def fit(self, data: Data) -> Self:
        self.model_ = self.fresh()
        self.model_.fit(data)
        return self

    def predict(self, data: Data) -> Prediction:
        return self.model_.predict(data).round()
