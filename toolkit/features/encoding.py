"""Categories to numbers. In `columns`, a nested list is a cross of its columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from toolkit.data import Data
from toolkit.features.keys import Keys, hashed
from toolkit.features.step import Step, matching, with_columns
from toolkit.folds import make_folds

Columns = list[str | list[str]]


def _keys(rows: pd.DataFrame, columns: Columns) -> list[Keys]:
    crosses = [
        cross
        for entry in columns
        for cross in (
            [[name] for name in matching(rows, [entry])] if isinstance(entry, str) else [matching(rows, entry)]
        )
    ]
    return [Keys(rows, cross) for cross in crosses]


@dataclass
class TargetEncode(Step):
    """Adds each category's mean target, smoothed. Training rows get means that come from other inner folds."""

    columns: Columns
    smoothing: PositiveFloat = 10.0
    """How many rows the prior counts for."""
    hierarchy: bool = False
    """The columns run from coarse to fine, and each one's prior is the estimate of the one before."""
    inner_folds: int = 5
    seed: int = 0

    def fit(self, data: Data) -> Self:
        self.keys_ = _keys(data.rows, self.columns)
        first = 1 if len(data.task.classes) == 2 else 0
        self.names_ = [f"mean {target} by {keys.name}" for keys in self.keys_ for target in data.task.columns[first:]]
        self.first_ = first
        self.tables_ = self._tables(self._numbered(data.rows), self._weighted(data))
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_columns(rows, self._means(self.tables_, self._numbered(rows)), self.names_)

    def fit_transform(self, data: Data) -> Data:
        self.fit(data)
        numbered, weighted = self._numbered(data.rows), self._weighted(data)
        means = np.full(
            (len(data), len(self.names_)), np.nan, np.float32
        )  # forward folds never validate the first rows
        for train, valid in make_folds(data, self.inner_folds, seed=self.seed):
            means[valid] = self._means(self._tables(numbered[:, train], weighted[train]), numbered[:, valid])
        return data.with_rows(with_columns(data.rows, means, self.names_))

    def _numbered(self, rows: pd.DataFrame) -> np.ndarray:
        return np.array([keys(rows) for keys in self.keys_])

    def _weighted(self, data: Data) -> np.ndarray:
        """Each row's weight, then its weighted targets."""
        w = np.ones(len(data)) if data.w is None else data.w / data.w.mean()
        return np.column_stack([w, data.perfect[:, self.first_ :] * w[:, None]])

    def _tables(self, numbered: np.ndarray, weighted: np.ndarray) -> list[np.ndarray]:
        return [keys.sums(numbers, weighted) for keys, numbers in zip(self.keys_, numbered, strict=True)]

    def _means(self, tables: list[np.ndarray], numbered: np.ndarray) -> np.ndarray:
        totals = tables[0].sum(axis=0)
        prior, means = totals[1:] / totals[0], []
        for table, numbers in zip(tables, numbered, strict=True):
            sums = table[numbers]
            means.append((sums[:, 1:] + self.smoothing * prior) / (sums[:, :1] + self.smoothing))
            prior = means[-1] if self.hierarchy else prior
        return np.hstack(means)


@dataclass
class CountEncode(Step):
    """Adds how many other training rows share each row's category."""

    columns: Columns
    hierarchy: bool = False
    """The columns run from coarse to fine, and a category with no other rows takes the mean count under its parent."""

    def fit(self, data: Data) -> Self:
        self.keys_ = _keys(data.rows, self.columns)
        numbered = [keys(data.rows) for keys in self.keys_]
        self.counts_ = [np.bincount(n, minlength=keys.size) for keys, n in zip(self.keys_, numbered, strict=True)]
        # Each row adds 1 / its category's count, so the sum under a parent is its number of children.
        self.children_ = [
            np.bincount(parents, 1 / counts[numbers], keys.size)
            for keys, parents, counts, numbers in zip(
                self.keys_, numbered, self.counts_[1:], numbered[1:], strict=False
            )
        ]
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._counted(rows, own=0)

    def fit_transform(self, data: Data) -> Data:
        # A training row must not count itself, or its counts would run one higher than a test row's.
        return data.with_rows(self.fit(data)._counted(data.rows, own=1))

    def _counted(self, rows: pd.DataFrame, own: int) -> pd.DataFrame:
        numbered = [keys(rows) for keys in self.keys_]
        columns = [counts[numbers] - own for counts, numbers in zip(self.counts_, numbered, strict=True)]
        for level, children in enumerate(self.children_ if self.hierarchy else []):
            typical = columns[level] / np.maximum(children[numbered[level]], 1)
            columns[level + 1] = np.where(columns[level + 1] > 0, columns[level + 1], typical)
        return with_columns(rows, np.column_stack(columns), [f"count by {keys.name}" for keys in self.keys_])


@dataclass
class Cross(Step):
    """Adds a category column for each cross. A single name turns that column, of integers say, into a category."""

    columns: Columns

    def fit(self, data: Data) -> Self:
        self.crosses_ = {keys.name: keys.columns for keys in _keys(data.rows, self.columns)}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        crossed = {name: pd.Categorical(hashed(rows, columns)) for name, columns in self.crosses_.items()}
        return pd.concat([rows.drop(columns=list(crossed), errors="ignore"), pd.DataFrame(crossed, rows.index)], axis=1)
