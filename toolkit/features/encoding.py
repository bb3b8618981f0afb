"""Categories to numbers. In `columns`, a nested list is a cross of its columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from toolkit.data import Data
from toolkit.features.keys import Hashes, Keys
from toolkit.features.step import Step, matching, with_columns
from toolkit.folds import make_folds

Columns = list[str | list[str]]


def _crosses(rows: pd.DataFrame, columns: Columns) -> list[list[str]]:
    return [
        cross
        for entry in columns
        for cross in (
            [[name] for name in matching(rows, [entry])] if isinstance(entry, str) else [matching(rows, entry)]
        )
    ]


def _keys(rows: pd.DataFrame, columns: Columns) -> list[Keys]:
    hashes = Hashes(rows)
    return [Keys(hashes, cross) for cross in _crosses(rows, columns)]


def _numbered(all_keys: list[Keys], rows: pd.DataFrame) -> list[np.ndarray]:
    hashes = Hashes(rows)
    return [keys(hashes) for keys in all_keys]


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
        self._learn(data)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        found = (table[numbers] for table, numbers in zip(self.tables_, _numbered(self.keys_, rows), strict=True))
        return with_columns(rows, self._means(found, self.tables_[0].sum(axis=0)), self.names_)

    def fit_transform(self, data: Data) -> Data:
        numbered, weighted = self._learn(data)
        # Forward folds never validate the first rows.
        means = np.full((len(data), len(self.names_)), np.nan, np.float32)
        for train, valid in make_folds(data, self.inner_folds, seed=self.seed):
            known = np.asfortranarray(weighted[train])
            pairs = zip(self.keys_, numbered, strict=True)
            found = (keys.sums(numbers[train], known)[numbers[valid]] for keys, numbers in pairs)
            means[valid] = self._means(found, known.sum(axis=0))
        return data.with_rows(with_columns(data.rows, means, self.names_))

    def _learn(self, data: Data) -> tuple[list[np.ndarray], np.ndarray]:
        """Gives each row's number under each key, and its weight followed by its weighted targets."""
        self.keys_, first = _keys(data.rows, self.columns), 1 if len(data.task.classes) == 2 else 0
        self.names_ = [f"mean {target} by {keys.name}" for keys in self.keys_ for target in data.task.columns[first:]]
        w = np.ones(len(data)) if data.w is None else data.w / data.w.mean()
        numbered, weighted = (
            _numbered(self.keys_, data.rows),
            np.column_stack([w, data.perfect[:, first:] * w[:, None]]),
        )
        self.tables_ = [keys.sums(numbers, weighted) for keys, numbers in zip(self.keys_, numbered, strict=True)]
        return numbered, weighted

    def _means(self, found: Iterable[np.ndarray], totals: np.ndarray) -> np.ndarray:
        prior, means = totals[1:] / totals[0], []
        for sums in found:
            mean = (sums[:, 1:] + self.smoothing * prior) / (sums[:, :1] + self.smoothing)
            means.append(mean.astype(np.float32))
            prior = mean if self.hierarchy else prior
        return np.hstack(means)


@dataclass
class CountEncode(Step):
    """Adds how many other training rows share each row's category."""

    columns: Columns
    hierarchy: bool = False
    """The columns run from coarse to fine, and a category with no other rows takes the mean count under its parent."""

    def fit(self, data: Data) -> Self:
        self.keys_ = _keys(data.rows, self.columns)
        numbered = _numbered(self.keys_, data.rows)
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
        numbered = _numbered(self.keys_, rows)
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
        self.crosses_ = {" & ".join(cross): cross for cross in _crosses(data.rows, self.columns)}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        hashes = Hashes(rows)
        crossed = {name: pd.Categorical(hashes.crossed(columns)) for name, columns in self.crosses_.items()}
        return pd.concat([rows.drop(columns=list(crossed), errors="ignore"), pd.DataFrame(crossed, rows.index)], axis=1)
