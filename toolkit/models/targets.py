"""Learning a number on another scale."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.models.wrappers import Wrapper

Scale = Literal["log1p", "sqrt"]
SCALES = {"log1p": (np.log1p, np.expm1), "sqrt": (np.sqrt, np.square)}
REACH = 0.25
"""How far past the largest training target a prediction may go, as a share of their range on the new scale."""


@dataclass
class Rescaled(Wrapper):
    """Fits the model and its features to a transformed target, and transforms its predictions back."""

    scale: Scale = "log1p"

    def fit(self, data: Data) -> Self:
        if data.task.kind != "regression" or data.y.min() < 0:
            raise InputError(
                f"target_scale: {self.scale} needs a number to predict that is never negative. Leave it out."
            )
        truth = SCALES[self.scale][0](data.labels.astype(np.float64))
        self.ceiling_ = (truth.max() + REACH * (truth.max() - truth.min())).to_numpy()
        self.model_ = self.fresh()
        self.model_.fit(replace(data, truth=truth))
        return self

    def predict(self, data: Data) -> Prediction:
        scaled = data.align(self.model_.predict(data)).to_numpy(np.float64)
        return data.align(SCALES[self.scale][1](scaled.clip(0, self.ceiling_)))
