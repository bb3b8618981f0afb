"""Steps that find structure without labels, on scikit-learn. Each learns from a bounded sample of the rows."""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.step import Step, matching, matching_numbers, with_columns
from toolkit.models.matrices import Dense
from toolkit.settings import locate
from toolkit.subsets import spans

BATCH_ROWS, LEAST_ROWS = 10_000, 6


@dataclass
class Unsupervised(Step):
    """Adds columns. Its inputs, by default all number columns, are standardised, with gaps filled and flagged."""

    columns: list[str] = field(default_factory=list)
    keep: bool = True
    rows: PositiveInt = 20_000
    """The most that it learns from."""
    seed: int = 0
    params: dict[str, Any] = field(default_factory=dict)
    """Any of the estimator's own settings."""

    title: ClassVar[str]
    standardises: ClassVar[bool] = True

    def known_params(self) -> list[str]:
        return list(locate(f"sklearn.{self._plan(LEAST_ROWS, 1)[0]}")().get_params())

    def fit(self, data: Data) -> Self:
        self.columns_ = matching(data.rows, self.columns) if self.columns else matching_numbers(data.rows, [])
        if not self.columns_ or len(chosen := self._chosen(len(data))) < LEAST_ROWS // 2:
            raise InputError(f"The {self.title} step needs a number column and {LEAST_ROWS} rows. Leave it out.")
        self.encode_ = Dense(sample := data.rows.iloc[chosen][self.columns_], self.standardises)
        self.fitted_ = self._fitted(self._inputs(sample))
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._joined(rows, self._values(self.fitted_, rows))

    def _chosen(self, count: int) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(count)[: self.rows]

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        return self.encode_(rows).astype(np.float64)

    def _fitted(self, x: np.ndarray) -> Any:
        from sklearn.exceptions import ConvergenceWarning

        path, settings = self._plan(*x.shape)
        estimator = locate(f"sklearn.{path}")()
        seed = {"random_state": self.seed} if "random_state" in estimator.get_params() else {}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.set_params(**settings | seed | self.params).fit(x)

    def _values(self, fitted: Any, rows: pd.DataFrame) -> np.ndarray:
        """In batches, since a kernel has a number for every row and every row of the sample."""
        batches = (rows.iloc[at] for at in spans(len(rows), BATCH_ROWS))
        return np.vstack([self._output(fitted, self._inputs(batch)).reshape(len(batch), -1) for batch in batches])

    def _joined(self, rows: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
        numbers = [f" {number + 1}" for number in range(values.shape[1])] if values.shape[1] > 1 else [""]
        names = [f"{self.title}{number} of {', '.join(self.columns) or 'all'}" for number in numbers]
        while rows.columns.isin(names).any():  # the same step with other settings came before
            names = [f"{name}'" for name in names]
        return with_columns(rows, values, names, [] if self.keep else self.columns_)

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        """The estimator's path within scikit-learn, and its settings for a sample of this shape."""
        raise NotImplementedError

    def _output(self, fitted: Any, x: np.ndarray) -> np.ndarray:
        return fitted.transform(x)


@dataclass
class KernelPca(Unsupervised):
    rows: PositiveInt = 2000
    components: PositiveInt = 8

    title: ClassVar = "kernel component"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        settings = {"n_components": self.components, "kernel": "rbf", "gamma": 0.5 / columns}
        return "decomposition.KernelPCA", settings | {"eigen_solver": "randomized"}


@dataclass
class Nmf(Unsupervised):
    """Parts that add up to each row. A column is scaled to end at 1, and first moved up if it has negative values."""

    components: PositiveInt = 8

    title: ClassVar = "part"
    standardises: ClassVar = False

    def fit(self, data: Data) -> Self:
        self.range_: tuple[np.ndarray, np.ndarray] | None = None
        return super().fit(data)

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        x = super()._inputs(rows)
        if self.range_ is None:  # the sample comes first
            self.range_ = x.min(axis=0, initial=0), x.max(axis=0)
        low, high = self.range_
        return (x - low).clip(0) / np.where(high > low, high - low, 1)

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        return "decomposition.NMF", {"n_components": min(self.components, rows, columns)}


@dataclass
class Manifold(Unsupervised):
    """Coordinates in an embedding. With `spectral` and `tsne`, every row is placed among its nearest in the sample."""

    rows: PositiveInt = 1500
    method: Literal["isomap", "lle", "spectral", "tsne"] = "isomap"
    components: PositiveInt = 2
    neighbours: PositiveInt = 15

    title: ClassVar = "coordinate"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        size, near = {"n_components": min(self.components, columns, rows - 2)}, min(self.neighbours, rows - 1)
        if self.method == "tsne":
            return "manifold.TSNE", size | {"perplexity": near, "max_iter": 500}
        names = {"isomap": "Isomap", "lle": "LocallyLinearEmbedding", "spectral": "SpectralEmbedding"}
        solver = {} if self.method == "spectral" else {"eigen_solver": "dense"}  # ARPACK is unseeded, or fails on ties
        return f"manifold.{names[self.method]}", size | solver | {"n_neighbors": near}

    def _fitted(self, x: np.ndarray) -> Any:
        from sklearn.neighbors import KNeighborsRegressor

        with warnings.catch_warnings(action="ignore"):  # of a graph in several pieces, as any clustered table has
            fitted = super()._fitted(x)
        if hasattr(fitted, "transform"):
            return fitted
        return KNeighborsRegressor(min(self.neighbours, len(x))).fit(x, fitted.embedding_)

    def _output(self, fitted: Any, x: np.ndarray) -> np.ndarray:
        return fitted.transform(x) if hasattr(fitted, "transform") else fitted.predict(x)


@dataclass
class KMeans(Unsupervised):
    """The distance to each cluster's centre."""

    clusters: PositiveInt = 8

    title: ClassVar = "distance to cluster"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        return "cluster.KMeans", {"n_clusters": min(self.clusters, rows)}


@dataclass
class GaussianMixture(Unsupervised):
    """The chance of belonging to each of the mixture's components."""

    components: PositiveInt = 8

    title: ClassVar = "membership"

    def _plan(self, rows: int, columns: int) -> tuple[str, dict[str, Any]]:
        shape = "full" if columns <= 20 and rows >= 10 * columns * self.components else "diag"
        settings = {"n_components": min(self.components, rows), "covariance_type": shape}
        return "mixture.GaussianMixture", settings | {"reg_covar": 1e-3}  # or one would shrink onto a flag's value

    def _output(self, fitted: Any, x: np.ndarray) -> np.ndarray:
        return fitted.predict_proba(x)
