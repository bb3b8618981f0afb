"""Steps that turn a column of SMILES into numbers. A string that does not parse gets gaps, and is counted."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.features.chemistry import Fingerprint, Library
from toolkit.features.smiles import Counts, count_unparsed, descriptor_matrix, parses, smiles_column, smiles_of
from toolkit.features.step import Step, with_columns
from toolkit.models.similarity import Weights, default_weights
from toolkit.models.tanimoto import fit_ridge


@dataclass
class MoleculeStep(Step):
    column: str = "smiles"
    keep: bool = False
    """Keep the SMILES too, for a later molecule step or model."""

    def _training_smiles(self, data: Data) -> list[str]:
        smiles = smiles_of(data.rows, self.column)
        self.details_ = count_unparsed(smiles, self.column)
        return smiles

    def _joined(self, rows: pd.DataFrame, values: np.ndarray, names: list[str]) -> pd.DataFrame:
        values = np.where(parses(smiles_of(rows, self.column))[:, None], values, np.nan)
        source = smiles_column(rows, self.column)
        return with_columns(rows, values, names, [] if self.keep or source is None else [source])


@dataclass
class Fingerprints(MoleculeStep):
    """Counts of the `size` fragments that most training molecules have. Unlike folded bits, these never collide."""

    kind: Fingerprint = "morgan"
    size: PositiveInt = 1024

    def fit(self, data: Data) -> Self:
        self.counts_ = Counts(self.kind)
        self.counts_.fit(self._training_smiles(data))
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        counts, _ = self.counts_.transform(smiles_of(rows, self.column))
        names = [f"{self.column} {self.kind} {fragment}" for fragment in self.counts_.ids[: self.size]]
        return self._joined(rows, counts[:, : self.size].toarray(), names)


@dataclass
class Descriptors(MoleculeStep):
    """A library's 2D descriptors, less those that are the same for every training molecule."""

    library: Library = "rdkit"
    names: list[str] = field(default_factory=list)
    """Only these."""

    def fit(self, data: Data) -> Self:
        found = descriptor_matrix(self._training_smiles(data), self.library, self.names)
        self.varied_ = list(found.columns[found.max() > found.min()])
        self.details_["descriptors"] = found.shape[1]
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        found = descriptor_matrix(smiles_of(rows, self.column), self.library, self.names)
        return self._joined(rows, found[self.varied_].to_numpy(), [f"{self.column} {name}" for name in self.varied_])


@dataclass
class TanimotoScores(MoleculeStep):
    """What a Tanimoto kernel model makes of each molecule, for a later model to refine. Out-of-fold in training."""

    similarity: Weights = field(default_factory=default_weights)
    alpha: PositiveFloat = 1.2

    def fit(self, data: Data) -> Self:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Data) -> Data:
        parsed = parses(self._training_smiles(data))
        self.ridge_, held_out = fit_ridge(data.take(parsed), self.column, self.similarity, self.alpha)
        self.names_ = [f"{self.column} score for {name}" for name in data.task.columns]
        scores = np.zeros((len(data), len(self.names_)), np.float32)
        scores[parsed] = held_out
        return data.with_rows(self._joined(data.rows, scores, self.names_))

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._joined(rows, self.ridge_.scores(smiles_of(rows, self.column)), self.names_)
