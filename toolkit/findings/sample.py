"""The rows that the checks and the pictures of the data look at: few enough that any table takes a moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.findings import columns
from toolkit.subsets import drawn_from

MOST_ROWS, LEAST_ROWS, MOST_CELLS = 20_000, 300, 1_000_000
"""For each side."""
FREE_TEXT_LETTERS, FREE_TEXT_VARIETY = 30, 0.8
MOST_CLASSES = 200
DAY, LENGTH = ": day of the month", ": length"


@dataclass(frozen=True, eq=False)
class Sample:
    """Train and test rows, each side shuffled."""

    train: Data
    test: Data
    """With no rows, where there is no test set."""
    drawn: np.ndarray
    """The positions in `train` of the sample's training rows."""
    rows: pd.DataFrame
    """Those rows, and then the sample's test rows."""

    @classmethod
    def of(cls, train: Data, test: Data | None = None) -> Self:
        test = Data(train.rows[:0], train.task) if test is None else test
        most = int(np.clip(MOST_CELLS // max(train.rows.shape[1], 1), LEAST_ROWS, MOST_ROWS))
        drawn = [drawn_from(len(side), most, seed) for seed, side in enumerate((train, test))]
        rows = columns.joined([train.rows.iloc[drawn[0]], test.rows.iloc[drawn[1]]])
        return cls(train, test, drawn[0], columns.with_dates(rows))

    @property
    def size(self) -> int:
        """Of the training side."""
        return len(self.drawn)

    @cached_property
    def names(self) -> list[str]:
        return self.rows.columns.tolist()

    @cached_property
    def values(self) -> np.ndarray:
        """(columns, rows)"""
        return columns.as_matrix(self.rows)

    @cached_property
    def ranks(self) -> np.ndarray:
        return columns.midranks(self.values)

    @cached_property
    def is_category(self) -> np.ndarray:
        return self.rows.columns.isin(columns.categories(self.rows))

    @cached_property
    def is_date(self) -> np.ndarray:
        return self.rows.columns.isin(columns.dates(self.rows))

    @cached_property
    def is_whole(self) -> np.ndarray:
        return (self.values == np.floor(self.values)).all(axis=1)

    @cached_property
    def repetition(self) -> np.ndarray:
        """For each column, the chance that two training rows have the same value."""
        ordered = np.sort(self.values[:, : self.size], axis=1)
        places = np.arange(self.size, dtype=np.int32)
        starts = np.where(ordered[:, 1:] != ordered[:, :-1], places[1:], 0)
        earlier = places[1:] - np.maximum.accumulate(starts, axis=1)
        return earlier.sum(axis=1) / max(self.size * (self.size - 1) / 2, 1)

    @cached_property
    def free_text(self) -> list[str]:
        texts = {name: self.rows[name].dropna().head(1000) for name in self.rows.columns[self.is_category]}
        varied = {name: text for name, text in texts.items() if text.nunique() > FREE_TEXT_VARIETY * len(text)}
        return [name for name, text in varied.items() if text.astype(str).str.len().mean() >= FREE_TEXT_LETTERS]

    @cached_property
    def derived(self) -> pd.DataFrame:
        """What may differ between the sides in dates and texts, when the values themselves show nothing."""
        days = {name + DAY: self.rows[name].dt.day for name in self.rows.columns[self.is_date]}
        lengths = {name + LENGTH: self.rows[name].astype(str).str.len() for name in self.free_text}
        return pd.DataFrame(days | lengths, self.rows.index)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The share of missing values in `train` and `test`, for the columns that have any, most first."""
        sides = zip(("train", "test"), np.hsplit(~np.isfinite(self.values), [self.size]), strict=True)
        shares = pd.DataFrame({side: missing.mean(axis=1) for side, missing in sides if missing.size}, self.names)
        most = shares.max(axis=1).sort_values(ascending=False, kind="stable")
        return shares.loc[most.index[most > 0]]

    @cached_property
    def target(self) -> np.ndarray:
        return target_of(self.train, self.drawn)

    @cached_property
    def groups(self) -> np.ndarray | None:
        """The declared group of each training row."""
        groups = self.train.groups
        return None if groups is None else pd.factorize(groups.iloc[self.drawn], use_na_sentinel=False)[0]


def target_of(data: Data, positions: np.ndarray) -> np.ndarray:
    """(lines, rows): these rows' classes, labels or ranks, centred. A custom task has no lines."""
    if data.truth is None or data.task.kind == "custom":
        return np.empty((0, len(positions)), np.float32)
    y = data.y[positions].T
    if data.task.classes:
        y = y == np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES, None]
    lines = columns.midranks(y) if data.task.kind == "regression" else y.astype(np.float32)
    return lines - lines.mean(axis=1, keepdims=True)
