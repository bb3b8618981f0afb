"""What the models of molecules share: a SMILES that does not parse is not learnt from, and gets the prior."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.features.smiles import count_unparsed, parses, smiles_of
from toolkit.models.base import Constant
from toolkit.models.wrappers import Wrapper


@dataclass
class MoleculeModel:
    column: str = field(default="smiles", kw_only=True)

    def fit_parsed(self, data: Data) -> None:
        raise NotImplementedError

    def predict_parsed(self, data: Data) -> np.ndarray:
        raise NotImplementedError

    def smiles(self, data: Data) -> list[str]:
        return smiles_of(data.rows, self.column)

    def fit(self, data: Data) -> Self:
        self.details_: dict[str, Any] = count_unparsed(self.smiles(data), self.column)
        self.prior_ = Constant().fit(data).mean_
        self.fit_parsed(data.take(parses(self.smiles(data))))
        return self

    def predict(self, data: Data) -> Prediction:
        values, parsed = np.tile(self.prior_, (len(data), 1)), parses(self.smiles(data))
        if parsed.any():
            values[parsed] = self.predict_parsed(data.take(parsed))
        return data.align(values)


@dataclass
class ParsedOnly(MoleculeModel, Wrapper):
    """The same for any other model."""

    def fit_parsed(self, data: Data) -> None:
        self.model_ = self.fresh()
        self.model_.fit(data)

    def predict_parsed(self, data: Data) -> np.ndarray:
        return data.align(self.model_.predict(data)).to_numpy()
