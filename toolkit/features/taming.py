"""Numbers made fit for models that measure distances or add things up."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.features.step import Step, matching_numbers, numbers_of, with_columns
from toolkit.models.matrices import require_columns
from toolkit.subsets import thinned

KNOTS, ROWS_LOOKED_AT, MOST_CELLS = 33, 50_000, 10_000_000
BOUND = 3.0
EXACT_UP_TO, ROWS_COMPARED = 2**24, 2000
"""Models take 32-bit numbers, which round larger whole ones."""


def blurred_columns(data: Data) -> list[str]:
    """Those of large numbers so close together, as ids and clock times can be, that 32 bits would merge most."""
    numbers = thinned(data, ROWS_COMPARED).rows.select_dtypes("number")
    large = numbers.loc[:, (numbers.max() > EXACT_UP_TO) | (numbers.min() < -EXACT_UP_TO)]
    with np.errstate(over="ignore"):
        return [name for name, cells in large.items() if 2 * cells.astype(np.float32).nunique() <= cells.nunique()]


@dataclass
class Centre(Step):
    """Counts large numbers from their median, where that keeps them apart in 32 bits."""

    def fit(self, data: Data) -> Self:
        self.medians_ = data.rows[blurred_columns(data)].median()
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        require_columns(rows, names := list(self.medians_.index))
        return pd.concat([rows.drop(columns=names), rows[names] - self.medians_], axis=1)


@dataclass
class Tame(Step):
    """Puts each number halfway between its standard score and its normal score, and a flag at 0 and 1.

    Skew and outliers then cannot rule, while the gaps between values survive. Nothing passes 3.
    """

    columns: list[str] = field(default_factory=list)

    def fit(self, data: Data) -> Self:
        self.columns_ = matching_numbers(data.rows, self.columns)
        most = min(ROWS_LOOKED_AT, MOST_CELLS // max(len(self.columns_), 1))
        ordered = np.sort(numbers_of(thinned(data, most).rows, self.columns_).T.astype(np.float64), axis=1)
        self.curves_ = [_curve(column[np.isfinite(column)]) for column in ordered]
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        x = np.array(numbers_of(rows, self.columns_).T, order="C")
        for column, curve in zip(x, self.curves_, strict=True):
            column[:] = np.interp(column, *curve)
        return with_columns(rows, x.T, self.columns_)


def _curve(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values, and what they become."""
    from scipy.special import ndtr, ndtri

    if not len(ordered) or ordered[0] == ordered[-1]:
        return np.zeros(2), np.zeros(2)
    values = np.unique(ordered[np.rint(ndtr(np.linspace(-4, 4, KNOTS)) * (len(ordered) - 1)).astype(int)])
    if len(values) == 2:
        return values, np.array([0.0, 1.0])
    middle = (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))
    standard = BOUND * np.arcsinh((values - ordered.mean()) / ordered.std() / BOUND)
    return values, BOUND * np.tanh((ndtri(middle) + standard) / 2 / BOUND)
