"""Steps that rescale or project number columns. With no `columns`, they take them all."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.step import Step, matching, matching_numbers, numbers_of, with_columns
from toolkit.settings import locate

TAIL = 1e-7
MOST_DENSE_CELLS = 250_000_000


@dataclass
class QuantileScale(Step):
    """Maps each column to a normal or uniform one, as scikit-learn's QuantileTransformer does, in one pass."""

    columns: list[str] = field(default_factory=list)
    quantiles: PositiveInt = 100
    output: Literal["normal", "uniform"] = "normal"

    def fit(self, data: Data) -> Self:
        self.columns_ = matching_numbers(data.rows, self.columns)
        ordered = map(np.sort, numbers_of(data.rows, self.columns_).T)
        levels = np.linspace(0, 1, max(min(self.quantiles, len(data)), 2))
        self.curves_ = [self._curve(column[np.isfinite(column)], levels) for column in ordered]
        return self

    @staticmethod
    def _curve(ordered: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distinct quantiles and their levels. A value that spans several quantiles takes their mean level."""
        if not len(ordered):
            return np.zeros(1), np.full(1, 0.5)
        edges = np.interp(levels * (len(ordered) - 1), np.arange(len(ordered)), ordered)
        distinct, which = np.unique(edges, return_inverse=True)
        return distinct, np.bincount(which, levels) / np.bincount(which)

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        from scipy.special import ndtri

        x = np.array(numbers_of(rows, self.columns_).T, order="C")
        for column, curve in zip(x, self.curves_, strict=True):
            order = np.argsort(column)  # interpolation is several times faster on sorted values
            share = np.interp(column[order], *curve)
            column[order] = ndtri(share.clip(TAIL, 1 - TAIL)) if self.output == "normal" else share
        return with_columns(rows, x.T, self.columns_)


@dataclass
class PrincipalComponents(Step):
    """Adds principal components: this many, or below 1, enough for this share of the variance."""

    columns: list[str] = field(default_factory=list)
    components: PositiveFloat = 0.95
    keep: bool = True
    """Keep the columns themselves too."""

    def fit(self, data: Data) -> Self:
        self.columns_ = matching_numbers(data.rows, self.columns)
        self.mean_ = data.rows[self.columns_].mean().fillna(0).to_numpy(np.float32)
        centred = self._centred(data.rows)
        if len(centred) >= len(self.columns_):
            variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
            variances, axes = variances[::-1], axes[:, ::-1]
        else:
            _, sizes, transposed = np.linalg.svd(centred, full_matrices=False)
            variances, axes = sizes**2, transposed.T
        enough = np.searchsorted(np.cumsum(variances), self.components * variances.sum(), "right") + 1
        self.axes_ = axes[:, : int(self.components if self.components >= 1 else enough)].astype(np.float32)
        self.details_ = {"components": self.axes_.shape[1]}
        return self

    def _centred(self, rows: pd.DataFrame) -> np.ndarray:
        centred = numbers_of(rows, self.columns_) - self.mean_
        centred[~np.isfinite(centred)] = 0
        return centred

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = [f"component {n + 1} of {', '.join(self.columns) or 'all'}" for n in range(self.axes_.shape[1])]
        return with_columns(rows, self._centred(rows) @ self.axes_, names, [] if self.keep else self.columns_)


@dataclass
class Transform(Step):
    """Any scikit-learn transformer: an import path, a class or an instance. Its output replaces its columns."""

    transformer: Any
    columns: list[str] = field(default_factory=list)
    keep: bool = False
    seed: int = 0
    params: dict[str, Any] = field(default_factory=dict)

    def known_params(self) -> list[str]:
        return list(self._fresh({}).get_params())

    def _fresh(self, params: dict[str, Any]) -> Any:
        from sklearn.base import clone

        found = locate(self.transformer) if isinstance(self.transformer, str) else self.transformer
        transformer = found(**params) if isinstance(found, type) else clone(found).set_params(**params)
        unseeded = transformer.get_params().get("random_state", 0) is None
        return transformer.set_params(random_state=self.seed) if unseeded else transformer

    def fit(self, data: Data) -> Self:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Data) -> Data:
        from sklearn.utils import get_tags

        self.columns_ = matching(data.rows, self.columns) if self.columns else matching_numbers(data.rows, [])
        self.fitted_ = self._fresh(self.params)
        self.takes_text_ = not get_tags(self.fitted_).input_tags.two_d_array
        if {"cv", "smooth"} <= self.fitted_.get_params().keys() and (data.groups is not None or data.time is not None):
            raise InputError("scikit-learn's TargetEncoder splits with no regard to groups or time. Use target_encode.")
        y = None if data.truth is None or data.task.kind == "custom" else data.y.squeeze()
        return data.with_rows(self._joined(data.rows, self.fitted_.fit_transform(self._input(data.rows), y)))

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._joined(rows, self.fitted_.transform(self._input(rows)))

    def _input(self, rows: pd.DataFrame) -> Any:
        chosen = rows[self.columns_]
        return chosen.astype("str").fillna("").agg(" ".join, axis=1) if self.takes_text_ else chosen

    def _dense(self, output: Any) -> np.ndarray:
        if (cells := math.prod(output.shape)) > MOST_DENSE_CELLS:
            raise InputError(
                f"{type(self.fitted_).__name__} gives {output.shape[1]:,} sparse columns, which as a table would take "
                f"{cells * 4 / 1e9:,.1f} GB; the limit is {MOST_DENSE_CELLS * 4 / 1e9:g} GB. Have it make fewer "
                "(max_features, max_categories, n_features), or use topics, target_encode or a text model."
            )
        return output.astype(np.float32).toarray()

    def _joined(self, rows: pd.DataFrame, output: Any) -> pd.DataFrame:
        values = self._dense(output) if hasattr(output, "toarray") else np.asarray(output)
        named = hasattr(self.fitted_, "get_feature_names_out")
        own = self.fitted_.get_feature_names_out() if named else range(values.shape[1])
        source = f"{type(self.fitted_).__name__}({', '.join(self.columns)})"
        names = [name if name in self.columns_ and not self.keep else f"{source} {name}" for name in own]
        return with_columns(rows, values, names, [] if self.keep else self.columns_)
