"""Columns of any type as one matrix of numbers, with train's rows and then test's."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from pandas.api import types

ISO_DATE = r"\d{4}-\d\d-\d\d"
GAP = np.inf
"""Sorts last and equals itself, which NaN does not."""


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The columns that all the frames have and that hold plain values, one frame under the other."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    names = reduce(lambda some, others: some.intersection(others, sort=False), (own.columns for own in filled))
    by_type = names[np.argsort(pd.factorize(filled[0].dtypes[names])[0], kind="stable")]  # joins far faster
    rows = pd.concat([frame[by_type] for frame in filled], ignore_index=True)[names]
    return rows.drop(columns=[name for name in _not_numbers(rows) if not _is_plain(rows[name])])


def _not_numbers(rows: pd.DataFrame) -> list[str]:
    return _of_kinds(rows, "OSUVmM")


def _of_kinds(rows: pd.DataFrame, kinds: str) -> list[str]:
    return rows.columns[np.array([dtype.kind in kinds for dtype in rows.dtypes.to_numpy()], bool)].tolist()


def _is_plain(column: pd.Series) -> bool:
    return all(map(types.is_scalar, column.dropna().head(20)))


def categories(rows: pd.DataFrame) -> list[str]:
    return _of_kinds(rows, "OSUV")


def dates(rows: pd.DataFrame) -> list[str]:
    return _of_kinds(rows, "M")


def with_dates(rows: pd.DataFrame) -> pd.DataFrame:
    """Text that is all ISO dates becomes dates."""
    parsed: dict[str, pd.Series] = {}
    for name in categories(rows):
        if len(known := rows[name].dropna()) and known.head(20).astype(str).str.match(ISO_DATE).all():
            when = pd.to_datetime(rows[name].astype(str), format="ISO8601", errors="coerce", utc=True)
            parsed |= {name: when} if when.count() == len(known) else {}
    return rows.assign(**parsed)


def as_matrix(rows: pd.DataFrame) -> np.ndarray:
    """(columns, rows). Categories are numbered as they first appear, and dates are days."""
    others, kinds = _not_numbers(rows), set(categories(rows))
    plain, matrix = ~rows.columns.isin(others), np.empty(rows.shape[::-1])
    matrix[plain] = rows.loc[:, plain].to_numpy(np.float64, na_value=np.nan).T
    for name in others:
        matrix[rows.columns.get_loc(name)] = _codes(rows[name]) if name in kinds else _days(rows[name])
    matrix[~np.isfinite(matrix)] = GAP
    return matrix + 0.0  # -0.0 becomes 0.0


def _codes(column: pd.Series) -> np.ndarray:
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, GAP, codes)


def _days(column: pd.Series) -> np.ndarray:
    span = column.dt.tz_localize(None) - pd.Timestamp(0) if column.dtype.kind == "M" else column
    return (span / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)


def midranks(matrix: np.ndarray) -> np.ndarray:
    """Each value's place in its line of the matrix, from 0 to 1. Ties share the middle of their places."""
    order, count = np.argsort(matrix, axis=1), matrix.shape[1]
    ordered, first = np.take_along_axis(matrix, order, axis=1), np.ones(matrix.shape, bool)
    first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(first)
    ties = np.diff(starts, append=matrix.size)
    middles, ranks = ((starts % count + ties / 2) / count).astype(np.float32), np.empty(matrix.shape, np.float32)
    np.put_along_axis(ranks, order, middles.repeat(ties).reshape(matrix.shape), axis=1)
    return ranks


def standardised(matrix: np.ndarray) -> np.ndarray:
    """Each line has mean 0 and variance 1, with gaps at the mean. A constant one is all 0."""
    known = np.isfinite(matrix)
    mean = np.sum(matrix, axis=1, where=known, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    centred = np.where(known, matrix - mean, 0)
    spread = np.sqrt(np.mean(centred**2, axis=1, keepdims=True))
    return centred / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)
