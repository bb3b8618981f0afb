"""What a feature step is."""

import copy
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError, unknown
from toolkit.models.matrices import is_number, number_columns, require_columns


class Step:
    """Learns from training rows in `fit`, and then changes any rows in `transform`."""

    def fit(self, data: Data) -> Any:
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows

    def fit_transform(self, data: Data) -> Data:
        """The training data as the model should see it. Steps that use labels or resample rows override this."""
        self.fit(data)
        return data.with_rows(self.transform(data.rows))


def fit_steps(steps: Sequence[Step], data: Data) -> tuple[list[Step], Data]:
    fitted = copy.deepcopy(list(steps))
    for step in fitted:
        data = step.fit_transform(data)
    return fitted, data


def transform_rows(steps: Sequence[Step], rows: pd.DataFrame) -> pd.DataFrame:
    for step in steps:
        rows = step.transform(rows)
    return rows


class Composed(Step):
    """A step that looks at the training rows, and then is the steps that suit them."""

    def choose(self, data: Data) -> list[Step]:
        raise NotImplementedError

    def fit(self, data: Data) -> Any:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Data) -> Data:
        self.steps_, data = fit_steps(self.choose(data), data)
        return data

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return transform_rows(self.steps_, rows)


def matching(rows: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    """The columns that these names, or patterns such as `g-*`, stand for."""
    names: list[str] = []
    for pattern in patterns:
        found = [pattern] if pattern in rows.columns else [name for name in rows if fnmatchcase(name, pattern)]
        if not found:
            raise unknown("column", pattern, rows.columns)
        names += found
    return list(dict.fromkeys(names))


def matching_numbers(rows: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    """As `matching`, for steps that need numbers. No patterns means every number column."""
    names, dtypes = matching(rows, patterns) if patterns else number_columns(rows), rows.dtypes
    if text := [name for name in names if not is_number(dtypes[name])]:
        raise InputError(f"The column {text[0]!r} is not numeric. Encode it first, or leave it out of this step.")
    return names


def numbers_of(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    require_columns(rows, names)
    return rows[names].to_numpy(np.float32, na_value=np.nan)


def with_columns(rows: pd.DataFrame, values: np.ndarray, names: list[str], without: Sequence[str] = ()) -> pd.DataFrame:
    """The rows with these columns added, in place of any of the same name."""
    kept = rows.drop(columns=[*without, *names], errors="ignore")
    return pd.concat([kept, pd.DataFrame(values.astype(np.float32, copy=False), rows.index, names, copy=False)], axis=1)
