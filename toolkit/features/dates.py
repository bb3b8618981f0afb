"""Dates as numbers: their parts, their cycles and their trend."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.kinds import date_columns
from toolkit.features.step import Step, matching, with_columns
from toolkit.models.matrices import require_columns

DAY, EPOCH = pd.Timedelta(days=1), pd.Timestamp(2000, 1, 1)
PARTS = {"minute": 1 / 24, "hour": 1, "day_of_week": 7, "day": 31, "month": 365, "day_of_year": 365, "year": np.inf}
"""Each with the days after which it comes round."""
CYCLES = {"day": 1.0, "week": 7.0, "year": 365.2425}
MOST_GAPS = 6


def days_of(moments: pd.Series) -> np.ndarray:
    """Days since 2000 on the local clock, with NaN for a gap."""
    return ((moments.dt.tz_localize(None) - EPOCH) / DAY).to_numpy(np.float64, na_value=np.nan)


@dataclass
class DateParts(Step):
    """Replaces dates by the parts that vary, a sine and cosine for each cycle, and the days between columns.

    With forward folds, a part is used only once it has come round twice: until then it only names the date.
    """

    columns: list[str] = field(default_factory=list)
    trend: bool = True
    """Add the days since 2000."""

    def fit(self, data: Data) -> Self:
        dates = date_columns(data.rows)
        self.columns_ = matching(data.rows, self.columns) if self.columns else dates
        if others := [name for name in self.columns_ if name not in dates]:
            raise InputError(f"The column {others[0]!r} does not hold dates. Parse it first, or leave it out.")
        self.parts_ = {name: self._telling(data.rows[name], data.time is not None) for name in self.columns_}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        require_columns(rows, self.columns_)
        made: dict[str, np.ndarray] = {}
        for name, parts in self.parts_.items():
            codes, moments = pd.factorize(rows[name], use_na_sentinel=False)
            made |= {f"{name} {part}": values.to_numpy()[codes] for part, values in _parts(moments)[parts].items()}
        for earlier, later in zip(self.columns_, self.columns_[1 : MOST_GAPS + 1], strict=False):
            made[f"days from {earlier} to {later}"] = days_of(rows[later]) - days_of(rows[earlier])
        values = np.column_stack([np.empty((len(rows), 0), np.float32), *made.values()])
        return with_columns(rows, values, list(made), without=self.columns_) if self.columns_ else rows

    def _telling(self, column: pd.Series, forward: bool) -> list[str]:
        moments = column.dropna().unique()
        longest = (moments.max() - moments.min()) / DAY / 2 if forward and len(moments) else np.inf
        lengths = PARTS | {f"{name} {wave}": days for name, days in CYCLES.items() for wave in ("sine", "cosine")}
        varying = [part for part, values in _parts(moments).items() if values.max() - values.min() > 1e-4]
        return [part for part in varying if (self.trend if part == "trend" else lengths[part] <= longest)]


def _parts(moments: pd.Index) -> pd.DataFrame:
    column = pd.Series(moments)
    days = days_of(column)
    parts = {part: getattr(column.dt, part) for part in PARTS} | {"trend": days}
    for name, length in CYCLES.items():
        parts[f"{name} sine"], parts[f"{name} cosine"] = (wave(2 * np.pi * days / length) for wave in (np.sin, np.cos))
    return pd.DataFrame(parts).astype(np.float32)
