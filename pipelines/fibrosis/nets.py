"""The winners' quantile net, and the course report's LeNet with an output for each week."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from competitions.fibrosis.columns import FVC, WEEK, WEEKS
from pipelines.fibrosis.forecasting import TRAITS, Forecaster, Lines, Traits
from pipelines.fibrosis.linear import QUANTILES, from_quantiles
from pipelines.fibrosis.rates import Regressed, regression
from toolkit.data import Data
from toolkit.models.base import layers
from toolkit.models.training import Training
from toolkit.models.vision import PictureModel
from toolkit.runs import Run

OUTPUT_WEEKS = WEEKS[-138:]


@dataclass
class QuantileNet(Training, Forecaster):
    """A small dense net on the pinball loss at 0.2, 0.5 and 0.8."""

    epochs: PositiveInt = 15
    batch_size: PositiveInt = 64
    weight_decay: NonNegativeFloat = 1.0
    width: PositiveInt = 32
    columns: list[str] = field(default_factory=lambda: list(TRAITS))

    def fit(self, data: Data) -> Self:
        import torch
        from torch import nn

        from toolkit.neural import loop

        self.traits_, lines = Traits(data, self.columns), Lines.of_visits(data)
        changes = lines.change / lines.unit
        self.start_ = np.quantile(changes, QUANTILES)
        x = self._inputs(lines)
        y, levels = (x.new_tensor(values) for values in (changes[:, None] - self.start_, QUANTILES))

        def pinball(rows: torch.Tensor) -> torch.Tensor:
            error = y[rows] - self.net_(x[rows]).float()
            return torch.maximum(levels * error, (levels - 1) * error).mean()

        with loop.seeded(self.seed):
            head = nn.Linear(self.width, len(QUANTILES), bias=False)
            nn.init.zeros_(head.weight)  # so that it starts as the best constant
            self.net_ = nn.Sequential(nn.Linear(x.shape[1], self.width), nn.SiLU(), head)
            self.details_ = {"training loss": loop.train(self.net_, len(x), pinball, self)}
        return self

    def forecast(self, lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        from toolkit.neural import loop

        x = self._inputs(lines)
        batches = loop.infer(self.net_, len(x), lambda rows: self.net_(x[rows]).cpu().numpy(), 1 << 14)
        return from_quantiles((np.vstack(batches) + self.start_) * lines.settled[:, None], lines)

    def _inputs(self, lines: Lines) -> Any:
        import torch

        from toolkit.neural import loop

        columns = np.column_stack([4 * (lines.years - 0.75), self.traits_(lines)])
        return torch.tensor(columns, dtype=torch.float32, device=loop.device())


@dataclass
class LeNet(PictureModel):
    """LeNet-5 with a stack's slices as its input channels. Missing targets are left out of its squared error."""

    size: PositiveInt = 64
    slices: PositiveInt = 12
    grey: bool = True
    hidden: PositiveInt = 84
    weight_decay: NonNegativeFloat = 0.0
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["cosine", "constant"] = "constant"

    def body(self) -> tuple[Any, int]:
        from pipelines.fibrosis.lenet import WIDTH, LeNetBody

        return LeNetBody(len(self.media_) * self.slices * (1 if self.grey else 3)), WIDTH

    def objective(self, data: Data) -> Any:
        from pipelines.fibrosis.lenet import MaskedSquares

        return MaskedSquares(data)


@dataclass
class Weekly(Regressed):
    """A model with an output for each of 138 weeks, where a week with no visit is masked or, wrongly, a zero."""

    unmeasured: Literal["masked", "zeros"] = "masked"

    def examples(self, data: Data) -> Data:
        targets = weekly_table(data)
        return regression(data, targets.fillna(0.0) if self.unmeasured == "zeros" else targets)

    def change(self, lines: Lines) -> np.ndarray:
        return self._outputs(lines.data)[lines.patient, (lines.week - OUTPUT_WEEKS[0]).clip(0)] - lines.first


def weekly_table(data: Data) -> pd.DataFrame:
    """Each patient's capacity by week, with gaps."""
    visits = pd.concat([data.rows[[WEEK, FVC]], data.labels[[WEEK, FVC]]])
    table = visits.pivot_table(FVC, visits.index, WEEK).reindex(data.ids, columns=OUTPUT_WEEKS)
    return table.rename(columns=str)


def weekly_errors(data: Data, runs: Mapping[str, Run]) -> dict[str, float]:
    """Mean absolute errors of the weekly models: with zeros for the weeks with no visit, and on measured weeks."""
    table = weekly_table(data).to_numpy()
    errors = {"all zeros: MAE with zeros": np.nan_to_num(table).mean()}
    for name, run in runs.items():
        if any(isinstance(layer, Weekly) for layer in layers(run.model)):
            guess = data.align(run.oof)[FVC].to_numpy().reshape(len(data), -1)[:, -len(OUTPUT_WEEKS) :]
            errors[f"{name}: MAE with zeros"] = np.abs(np.nan_to_num(table) - guess).mean()
            errors[f"{name}: MAE on measured weeks"] = np.nanmean(np.abs(table - guess))
    return errors
