"""LeNet's torch parts, which only a worker imports."""

import numpy as np
from torch import Tensor, nn

from toolkit.data import Data
from toolkit.neural.objectives import Objective
from toolkit.neural.pictures import Normalise

WIDTH = 120


class LeNetBody(nn.Sequential):
    def __init__(self, channels: int) -> None:
        first = nn.Conv2d(channels, 6, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2)
        second = nn.Conv2d(6, 16, 5, padding=2), nn.ReLU(), nn.AdaptiveAvgPool2d(8)
        super().__init__(Normalise(), *first, *second, nn.Flatten(), nn.Linear(16 * 8 * 8, WIDTH), nn.ReLU())

    def forward(self, x: Tensor, present: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x.flatten(1, 3)).float()


class MaskedSquares(Objective):
    """All weeks share one scale, since most have too few visits for one of their own."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self.mean, self.spread = np.nanmean(data.y), np.nanstd(data.y) or 1.0

    def start(self, targets: Tensor) -> Tensor:
        return targets.new_zeros(self.columns)

    def loss(self, outputs: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
        measured = targets.isfinite()
        return (outputs[:, 0].float()[measured] - targets[measured]).square().mean()
