"""Summaries of numbers, within groups of rows or along each row."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.keys import Keys
from toolkit.features.step import Step, matching, matching_numbers, numbers_of, with_columns

GroupStatistic = Literal["mean", "std", "min", "max", "median", "difference"]
RowStatistic = Literal["mean", "std", "min", "max", "median", "skew", "kurtosis"]


@dataclass
class GroupStatistics(Step):
    """Adds statistics of `columns` over the training rows with the same `by`. `difference` is from the mean."""

    by: list[str]
    columns: list[str]
    statistics: list[GroupStatistic] = field(default_factory=lambda: ["mean"])

    def fit(self, data: Data) -> Self:
        self.keys_ = Keys(data.rows, matching(data.rows, self.by))
        self.columns_ = matching_numbers(data.rows, self.columns)
        groups = pd.DataFrame(numbers_of(data.rows, self.columns_)).groupby(self.keys_(data.rows))
        self.tables_ = {
            name: groups.agg("mean" if name == "difference" else name).reindex(range(self.keys_.size)).to_numpy()
            for name in self.statistics
        }
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        numbers = self.keys_(rows)
        blocks = [
            numbers_of(rows, self.columns_) - table[numbers] if name == "difference" else table[numbers]
            for name, table in self.tables_.items()
        ]
        names = [f"{name} {column} by {self.keys_.name}" for name in self.tables_ for column in self.columns_]
        return with_columns(rows, np.hstack(blocks), names)


@dataclass
class RowStatistics(Step):
    """Adds statistics of each row's values in `columns`."""

    columns: list[str] = field(default_factory=list)
    statistics: list[RowStatistic] = field(default_factory=lambda: ["mean", "std", "skew", "kurtosis"])

    def fit(self, data: Data) -> Self:
        self.columns_ = matching_numbers(data.rows, self.columns)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        x = numbers_of(rows, self.columns_)
        known = ~np.isnan(x)
        count = np.maximum(known.sum(axis=1), 1)
        mean = np.where(known, x, 0).sum(axis=1) / count
        centred = np.where(known, x - mean[:, None].astype(np.float32), 0)
        squares = np.square(centred)
        variance = squares.sum(axis=1) / count
        spread = np.sqrt(np.where(variance > 0, variance, 1))
        formulas = {
            "mean": lambda: mean,
            "std": lambda: np.sqrt(variance),
            "min": lambda: np.fmin.reduce(x, axis=1),
            "max": lambda: np.fmax.reduce(x, axis=1),
            "median": lambda: pd.DataFrame(x).median(axis=1).to_numpy(),
            "skew": lambda: np.einsum("ij,ij->i", squares, centred) / count / spread**3,
            "kurtosis": lambda: np.einsum("ij,ij->i", squares, squares) / count / spread**4 - 3,
        }
        names = [f"row {name} of {', '.join(self.columns) or 'all'}" for name in self.statistics]
        return with_columns(rows, np.column_stack([formulas[name]() for name in self.statistics]), names)


@dataclass
class Formulas(Step):
    """Adds columns worked out from others, such as `volume: area * height`. Odd names go in backticks."""

    columns: dict[str, str]

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        try:
            values = [np.asarray(rows.eval(formula), np.float32) for formula in self.columns.values()]
        except (NameError, SyntaxError, TypeError, ValueError) as error:
            raise InputError(f"Cannot work out the formulas {self.columns}: {error}.") from None
        return with_columns(rows, np.column_stack(values), list(self.columns))
