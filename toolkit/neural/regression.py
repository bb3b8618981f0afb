"""Other losses than the squared error, for a net that predicts numbers."""

import numpy as np
from torch import Tensor

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.neural.objectives import Objective


class Absolute(Objective):
    """Predicts the median, and so suits a metric of absolute errors."""

    def start(self, targets: Tensor) -> Tensor:
        return targets.median(dim=0).values

    def loss(self, outputs: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
        losses = (outputs.float() - targets[:, None]).abs().sum(-1)
        return (losses if weights is None else losses * weights[:, None]).mean()


class Bounded(Objective):
    """Cross-entropy on the target's place within its training range, which predictions then cannot leave."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.kind, self.mean, self.spread = "multilabel", data.y.min(axis=0), np.ptp(data.y, axis=0) + 1e-12


def objective_for(data: Data, loss: str, smoothing: float) -> Objective:
    if loss == "auto":
        return Objective(data, smoothing)
    if data.task.kind != "regression":
        raise InputError(f"The loss {loss!r} is for regression, but this task is {data.task.kind}. Leave it out.")
    return Absolute(data) if loss == "l1" else Bounded(data)
