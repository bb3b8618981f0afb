"""Nets for every kind of table task."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.models.matrices import Dense
from toolkit.models.training import Training

Share = Annotated[float, Field(ge=0, lt=1)]
LEAST_BATCHES = 8


@dataclass
class Net(Training):
    width: PositiveInt = 256
    depth: PositiveInt = 2
    dropout: Share = 0.1
    input_dropout: Share = 0.0
    label_smoothing: Share = 0.0
    auxiliary_weight: NonNegativeFloat = 0.5
    """How much an auxiliary label counts beside a scored one, where the data has them."""

    space: ClassVar[dict[str, Any]] = {
        "learning_rate": {"low": 5e-4, "high": 2e-2, "log": True},
        "weight_decay": {"low": 1e-3, "high": 2.0, "log": True},
        "dropout": {"low": 0.0, "high": 0.5},
        "input_dropout": {"low": 0.0, "high": 0.3},
    }

    def body(self, inputs: int) -> Any:
        raise NotImplementedError

    def network(self, inputs: int, start: Any) -> Any:
        """The body under an output layer whose biases begin at `start`."""
        from toolkit.neural.tables import TableNet

        return TableNet(self.body(inputs), inputs, self.input_dropout, start)

    def fit(self, data: Data) -> Self:
        import torch

        from toolkit.neural import loop
        from toolkit.neural.objectives import Objective

        self.encode_ = Dense(data.rows)
        self.objective_ = Objective(data, self.label_smoothing, self.auxiliary_weight)
        x, y = torch.from_numpy(self.encode_(data.rows)), self.objective_.targets(data)
        w = torch.ones(len(data)) if data.w is None else torch.from_numpy(data.w / data.w.mean()).float()
        # Small data would otherwise get too few steps to learn anything.
        plan = replace(self, batch_size=min(self.batch_size, max(len(data) // LEAST_BATCHES, 2)))
        with loop.seeded(self.seed):
            net = self.net_ = self.network(x.shape[1], self.objective_.start(y))
            x, y, w = (tensor.to(loop.device()) for tensor in (x, y, w))
            losses = loop.train(net, len(x), lambda rows: self.objective_.loss(net(x[rows]), y[rows], w[rows]), plan)
        self.details_ = {"training loss": losses}
        return self

    def predict(self, data: Data) -> Prediction:
        import torch

        from toolkit.neural import loop

        x = torch.from_numpy(self.encode_(data.rows)).to(loop.device())
        batches = loop.infer(self.net_, len(x), lambda rows: self.objective_.prediction(self.net_(x[rows])), 1024)
        return data.align(np.vstack(batches))


@dataclass
class DenseNet(Net):
    """A multilayer perceptron with batch norm."""

    def body(self, inputs: int) -> Any:
        from toolkit.neural import tables

        return tables.dense(inputs, self.width, self.depth, self.dropout)


@dataclass
class ResidualNet(Net):
    def body(self, inputs: int) -> Any:
        from toolkit.neural import tables

        return tables.residual(inputs, self.width, self.depth, self.dropout)


@dataclass
class ConvolutionalNet(Net):
    """A 1D CNN over a learnt layout of the columns, with `width / 4` channels."""

    length: PositiveInt = 8

    def body(self, inputs: int) -> Any:
        from toolkit.neural import tables

        return tables.Convolutional(inputs, self.width, self.depth, self.dropout, self.length)


@dataclass
class TabM(Net):
    """A batch ensemble of `members` nets, on numbers embedded as `waves` periodic features each."""

    members: PositiveInt = 8
    waves: NonNegativeInt = 4

    def body(self, inputs: int) -> Any:
        from toolkit.neural import tables

        numbers = len(self.encode_.mean)
        return tables.batch_ensemble(inputs, numbers, self.waves, self.width, self.depth, self.dropout, self.members)
