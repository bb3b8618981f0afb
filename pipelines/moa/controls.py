"""Control signatures have no mechanism."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from competitions.moa.columns import KIND, TREATED
from toolkit.data import Data, Prediction
from toolkit.models.wrappers import Wrapper


@dataclass
class TreatedOnly(Wrapper):
    """Learns from treated rows alone and answers 0 for controls, which still count in the score."""

    def fit(self, data: Data) -> Self:
        self.model_ = self.fresh()
        self.model_.fit(_treated(data))
        return self

    def predict(self, data: Data) -> Prediction:
        chances, treated = np.zeros((len(data), len(data.task.columns)), np.float32), _treated(data)
        if len(treated):
            chances[data.rows[KIND] == TREATED] = treated.align(self.model_.predict(treated))
        return data.align(chances)


def _treated(data: Data) -> Data:
    treated = data.take((data.rows[KIND] == TREATED).to_numpy())
    return treated.with_rows(treated.rows.drop(columns=KIND))
