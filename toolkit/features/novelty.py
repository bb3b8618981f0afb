"""Steps that score how usual a row is."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from toolkit.data import Data
from toolkit.features.unsupervised import Unsupervised


@dataclass
class Novelty(Unsupervised):
    """A row of the sample would find itself there and look more usual than a test row, so a second sample scores it."""

    def fit_transform(self, data: Data) -> Data:
        values, chosen = self._values(self.fit(data).fitted_, data.rows), self._chosen(len(data))
        others = np.random.default_rng(self.seed).permutation(len(data))[len(chosen) : 2 * len(chosen)]
        values[chosen] = self._values(self._fitted(self._inputs(data.rows.iloc[others])), data.rows.iloc[chosen])
        return data.with_rows(self._joined(data.rows, values))

    def _chosen(self, count: int) -> np.ndarray:
        return super()._chosen(count)[: count // 2]


@dataclass
class Density(Novelty):
    """The logarithm of a Gaussian kernel density."""

    rows: PositiveInt = 1000

    title: ClassVar = "log density"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        # One leaf is a plain sum. A tree's bounds lose small densities to rounding, and spare nothing on so few rows.
        return "neighbors.KernelDensity", {"bandwidth": "scott", "leaf_size": rows, "breadth_first": False}

    def _output(self, fitted: Any, x: np.ndarray) -> np.ndarray:
        return fitted.score_samples(x)


@dataclass
class Anomaly(Novelty):
    """Higher for stranger rows."""

    rows: PositiveInt = 5000
    method: Literal["isolation_forest", "local_outlier_factor"] = "isolation_forest"

    title: ClassVar = "anomaly"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        if self.method == "isolation_forest":
            return "ensemble.IsolationForest", {}
        return "neighbors.LocalOutlierFactor", {"novelty": True, "n_neighbors": min(20, rows - 1)}

    def _output(self, fitted: Any, x: np.ndarray) -> np.ndarray:
        return -fitted.score_samples(x)
