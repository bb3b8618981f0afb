"""Frames to float32 matrices, by a vocabulary and scales learnt from the training rows."""

import numpy as np
import pandas as pd

from toolkit.errors import InputError, listing

MOST_ONE_HOT_LEVELS = 64
MOST_DEVIATIONS = 10


def is_number(column: pd.Series | np.dtype) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def number_columns(rows: pd.DataFrame) -> list[str]:
    return [name for name, dtype in rows.dtypes.items() if is_number(dtype)]


def require_columns(rows: pd.DataFrame, names: list[str]) -> None:
    if missing := [name for name in names if name not in rows.columns]:
        raise InputError(f"The rows lack the columns {listing(missing)}, which training had.")


class Codes:
    """For trees: numbers as they are, then categories as codes. Gaps, infinities and unseen categories are NaN."""

    def __init__(self, rows: pd.DataFrame) -> None:
        dates = rows.select_dtypes(["datetime", "datetimetz"]).columns
        self.numbers = [*number_columns(rows), *dates]
        self.levels = {name: self._levels(rows[name]) for name in rows.columns.difference(self.numbers, sort=False)}
        self.names = [*self.numbers, *self.levels]
        self.categorical = list(range(len(self.numbers), len(self.names)))
        self._dates = list(dates)

    @staticmethod
    def _levels(column: pd.Series) -> pd.Index:
        """Commonest first, whatever order the rows or a categorical dtype have."""
        counts = column.value_counts()
        return pd.Index(sorted(counts.index[counts > 0], key=lambda level: (-counts[level], str(level))))

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        require_columns(rows, self.names)
        days = {
            name: (rows[name].dt.tz_localize(None) - pd.Timestamp(2000, 1, 1)) / pd.Timedelta(days=1)
            for name in self._dates
        }
        x = np.empty((len(rows), len(self.names)), np.float32)
        x[:, : len(self.numbers)] = rows[self.numbers].assign(**days).to_numpy(np.float32, na_value=np.nan)
        for position, (name, levels) in zip(self.categorical, self.levels.items(), strict=True):
            codes, seen = pd.factorize(rows[name])
            known = np.append(levels.get_indexer(seen), -1)[codes]
            x[:, position] = np.where(known < 0, np.nan, known)
        x[np.isinf(x)] = np.nan
        return x


class Dense:
    """For all other models: numbers standardised with gaps at the mean, a flag for gaps, and categories one-hot."""

    def __init__(self, rows: pd.DataFrame, standardise: bool = True) -> None:
        self.codes = Codes(rows)
        numbers = self.codes(rows)[:, : len(self.codes.numbers)]
        gaps = np.isnan(numbers)
        self.gappy, self.standardise = np.flatnonzero(gaps.any(axis=0)), standardise
        known = np.maximum(len(rows) - gaps.sum(axis=0), 1)
        numbers[gaps] = 0
        self.mean = (numbers.sum(axis=0, dtype=np.float64) / known).astype(np.float32)
        numbers -= self.mean
        numbers[gaps] = 0
        spread = np.sqrt(np.square(numbers).sum(axis=0, dtype=np.float64) / known)
        self.scale = np.where(spread > 0, spread, 1).astype(np.float32)
        shown = {name: levels[:MOST_ONE_HOT_LEVELS] for name, levels in self.codes.levels.items()}
        self.widths = [len(levels) for levels in shown.values()]
        self.names = [
            *self.codes.numbers,
            *(f"{self.codes.numbers[column]} is missing" for column in self.gappy),
            *(f"{name}={level}" for name, levels in shown.items() for level in levels),
        ]

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        numbers, codes = np.hsplit(self.codes(rows), [len(self.mean)])
        gaps = np.isnan(numbers)
        np.copyto(numbers, self.mean, where=gaps)
        if self.standardise:
            numbers -= self.mean
            numbers /= self.scale
            numbers.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=numbers)
        one_hot = [code[:, None] == np.arange(width) for code, width in zip(codes.T, self.widths, strict=True)]
        return np.hstack([numbers, gaps[:, self.gappy], *one_hot], dtype=np.float32)


def importances(names: list[str], values: np.ndarray) -> dict[str, float]:
    """Each column's share of the total, as a model's details hold it."""
    total = float(np.sum(values)) or 1.0
    return {name: float(value) / total for name, value in zip(names, values, strict=True)}
