"""A graph-attention net on molecules, for every kind of table task."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features import chemistry
from toolkit.features.smiles import descriptor_matrix, each_molecule, smiles_column
from toolkit.models.matrices import Dense
from toolkit.models.molecules import MoleculeModel
from toolkit.models.nets import LEAST_BATCHES, Share
from toolkit.models.training import Training

DESCRIPTORS = ("MolWt", "MolLogP", "TPSA", "NumRotatableBonds", "RingCount")


@dataclass
class GraphAttention(MoleculeModel, Training):
    """Its dense branch reads these RDKit `descriptors` (all, if none is named) and the table's other columns."""

    epochs: PositiveInt = 30
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 8e-3
    weight_decay: NonNegativeFloat = 0.1
    mixed_precision: bool = False
    width: PositiveInt = 64
    depth: PositiveInt = 3
    heads: PositiveInt = 4
    dropout: Share = 0.2
    descriptors: list[str] = field(default_factory=lambda: list(DESCRIPTORS))

    space: ClassVar = {
        "learning_rate": {"low": 1e-3, "high": 2e-2, "log": True},
        "weight_decay": {"low": 1e-3, "high": 1.0, "log": True},
        "dropout": {"low": 0.0, "high": 0.5},
        "depth": {"low": 2, "high": 5},
    }

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(f"width must be a multiple of heads, but they are {self.width} and {self.heads}.")

    def fit_parsed(self, data: Data) -> None:
        import torch

        from toolkit.neural import loop
        from toolkit.neural.graphs import GraphNet
        from toolkit.neural.objectives import Objective

        self.encode_, self.objective_ = Dense(self._numbers(data)), Objective(data)
        batch, y = self._batches(data), self.objective_.targets(data)
        w = torch.ones(len(data)) if data.w is None else torch.from_numpy(data.w / data.w.mean()).float()
        plan = replace(self, batch_size=min(self.batch_size, max(len(data) // LEAST_BATCHES, 2)))
        with loop.seeded(self.seed):
            sizes = len(self.encode_.names), self.width, self.depth, self.heads
            net = self.net_ = GraphNet(*sizes, self.dropout, self.objective_.start(y))
            y, w = y.to(loop.device()), w.to(loop.device())
            losses = loop.train(net, len(y), lambda at: self.objective_.loss(net(batch(at)), y[at], w[at]), plan)
        self.details_["training loss"] = losses

    def predict_parsed(self, data: Data) -> np.ndarray:
        from toolkit.neural import loop

        net, batch = self.net_, self._batches(data)
        return np.vstack(loop.infer(net, len(data), lambda at: self.objective_.prediction(net(batch(at))), 512))

    def _numbers(self, data: Data) -> pd.DataFrame:
        own = descriptor_matrix(self.smiles(data), "rdkit", self.descriptors).add_prefix("descriptor ")
        others = data.rows.drop(columns=smiles_column(data.rows, self.column) or [])
        return pd.concat([others, own.set_axis(data.ids)], axis=1)

    def _batches(self, data: Data) -> Any:
        """A function from positions to a batch."""
        from toolkit.neural import loop
        from toolkit.neural.graphs import batch_of

        graphs: list[Any] = each_molecule(chemistry.graph, self.smiles(data))
        numbers = self.encode_(self._numbers(data))
        return lambda positions: batch_of(graphs, numbers, positions, loop.device())
