"""Time as whole steps, and the seasons that those steps have."""

import numpy as np
import pandas as pd

from toolkit.errors import InputError
from toolkit.features.dates import days_of
from toolkit.models.matrices import is_number

YEAR = 365.2425
MONTH = YEAR / 12
UNITS = np.array([1 / 86400, 1 / 1440, 1 / 96, 1 / 24, 1, 7, MONTH, YEAR / 4, YEAR])
LEAST_ECHO, MOST_PERIOD = 0.3, 400


class Clock:
    """A step is the usual gap between times, or a coarser one where that would make more than `most` steps."""

    def __init__(self, times: pd.Series, most: int) -> None:
        if not (is_number(times) or times.dtype.kind == "M"):
            raise InputError(f"The time {times.name!r} must hold dates or numbers.")
        self.is_date, distinct = times.dtype.kind == "M", np.unique(_numbers(times.drop_duplicates().dropna()))
        usual = float(np.median(np.diff(distinct))) if len(distinct) > 1 else 1.0
        self.start, least = distinct[0], (distinct[-1] - distinct[0]) / most
        self.unit = max(usual, least)
        if self.is_date and abs(usual / MONTH / max(months := round(usual / MONTH), 1) - 1) < 0.04:
            self.unit = months * MONTH  # months differ in length
        elif self.is_date and least > usual:
            self.unit = UNITS[min(np.searchsorted(UNITS, least), len(UNITS) - 1)]
        self.steps = round((distinct[-1] - self.start) / self.unit) + 1

    def __call__(self, times: pd.Series) -> np.ndarray:
        """A time that is missing counts as the next step."""
        return np.nan_to_num(np.rint((_numbers(times) - self.start) / self.unit), nan=self.steps).astype(np.int64)

    def seasons(self, totals: np.ndarray) -> list[int]:
        """In steps, shortest first: the calendar's or, for plain numbers, the strongest echo in each step's total."""
        if not self.is_date:
            return _echo(np.diff(totals))
        days = (1, 7, 364) if self.unit <= 7 else (YEAR,)  # 364 keeps the day of the week
        return [period for length in days if 1 < (period := round(length / self.unit)) <= self.steps]


def _numbers(times: pd.Series) -> np.ndarray:
    return days_of(times) if times.dtype.kind == "M" else times.to_numpy(np.float64, na_value=np.nan)


def _echo(changes: np.ndarray) -> list[int]:
    periods = range(2, min(len(changes) // 2, MOST_PERIOD) + 1)
    echoes = np.array([changes[period:] @ changes[:-period] for period in periods]) / (changes @ changes or 1)
    return [periods[echoes.argmax()]] if len(echoes) and echoes.max() > LEAST_ECHO else []
