"""What a table's columns hold, going by their cells alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.features.words import wordy_columns
from toolkit.models.matrices import number_columns
from toolkit.subsets import drawn_from

ROWS_LOOKED_AT, MOST_CELLS = 20_000, 2_000_000
LEAST_TEXTS, LEAST_REPEATS = 100, 3
MOST_DISTINCT = 0.6
"""The share of whole numbers that may differ. Ids of many levels repeat little among the rows looked at."""


@dataclass(frozen=True)
class Kinds:
    dates: list[str]
    texts: list[str]
    """Free text: wordy, and too varied to be a category."""
    categories: list[str]
    """All other columns that are not numbers."""
    numbers: list[str]
    discrete: list[str]
    """The numbers whose values repeat, and so may be categories too."""
    levels: dict[str, int]
    """How many values the texts, categories and discrete numbers have among the rows looked at."""
    rows: int
    """How many rows were looked at."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        most = int(np.clip(MOST_CELLS // max(rows.shape[1], 1), 500, ROWS_LOOKED_AT))
        if len(rows) > most:
            rows = rows.iloc[drawn_from(len(rows), most)]
        dates, numbers = date_columns(rows), number_columns(rows)
        strings = list(rows.columns.difference([*dates, *numbers], sort=False))
        levels = {name: rows[name].nunique() for name in strings}
        varied = [name for name in wordy_columns(rows[strings]) if levels[name] >= min(LEAST_TEXTS, len(rows) / 2)]
        texts = [name for name in varied if _has_words(rows[name])]
        counts = zip(numbers, *_distinct_and_most(rows[numbers]), strict=True)
        discrete = {name: int(distinct) for name, distinct, most in counts if 1 < distinct <= most}
        categories = [name for name in strings if name not in texts]
        return cls(dates, texts, categories, numbers, list(discrete), levels | discrete, len(rows))


def date_columns(rows: pd.DataFrame) -> list[str]:
    return [name for name, dtype in rows.dtypes.items() if dtype.kind == "M"]


def _has_words(cells: pd.Series) -> bool:
    """Marks and emoji alone make no n-grams."""
    return any(letter.isalnum() for cell in cells.dropna().head(LEAST_TEXTS) for letter in str(cell))


def _distinct_and_most(numbers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """How many values each column has, and how many it may have if it is discrete."""
    ordered = np.sort(numbers.to_numpy(np.float64, na_value=np.nan).T, axis=1)
    known, has_fractions = (~np.isnan(ordered)).sum(axis=1), (ordered > np.floor(ordered)).any(axis=1)
    most = np.where(has_fractions, known / LEAST_REPEATS, MOST_DISTINCT * known)
    return 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1), most
