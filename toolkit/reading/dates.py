"""From a column's cells to dates, in any common spelling. The whole column decides which number is the day."""

from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from toolkit.errors import InputError
from toolkit.reading.cells import Cells, cast_or_none, without_gaps

Order = Literal["date", "day first", "month first"]
"""A plain `date` starts with its year or names its month."""
ORDERS: tuple[Order, ...] = ("date", "day first", "month first")
STAMP = pa.timestamp("us")
LAST_SHORT_YEAR = 40

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}"
RESPELLINGS = {
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +": "",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:t(\d\d)(\d\d)(\d\d)z?)$": r"\1-\2-\3 \4:\5:\6",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)$": r"\1-\2-\3",
    rf"^(\d\d?)({MONTH})(\d)": r"\1-\2-\3",
    r"^((?:19|20)\d\d[-/]\d\d)$": r"\1-01",
    rf"^({MONTH})[- ](\d{{4}})$": r"\2-\1-01",
    r"^(\d\d)/((?:19|20)\d\d)$": r"\2-\1-01",
}
BETWEEN = r"(?:st|nd|rd|th)?[-/., ]+"
PARTS = (
    rf"^(?P<first>\d{{4}}|\d\d?|{MONTH}){BETWEEN}(?P<second>\d\d?|{MONTH}){BETWEEN}(?P<third>\d{{4}}|\d\d?)"
    r"(?:[t :,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:[-+]\d\d:?(?:\d\d)?)?)?$"
)


def as_dates(name: str, cells: pa.ChunkedArray, order: Order) -> pa.ChunkedArray:
    """Times are the clock's, as typed: a zone is left off."""
    if pa.types.is_timestamp(cells.type):
        return cells.cast(STAMP, safe=False)
    if (dates := cast_or_none(cells, STAMP)) is not None:
        return dates
    distinct = pc.unique(cells)
    dates, wrong = _parsed(distinct, order)
    if len(wrong):
        row = pc.index(cells, wrong[0]).as_py() + 1
        raise InputError(
            f"{name} must hold dates ({order}), but row {row} has {str(wrong[0].as_py())[:40]!r}. Mend that cell."
        )
    return dates.take(pc.index_in(cells, distinct))


def non_dates(distinct: pa.Array, order: Order) -> pa.Array:
    return _parsed(distinct, order)[1]


def _parsed(distinct: pa.Array, order: Order) -> tuple[pa.Array, pa.Array]:
    """Each cell's date, and the cells that are neither dates nor gaps."""
    if (dates := cast_or_none(distinct, STAMP)) is not None:
        return dates, distinct[:0]
    dates = _from_parts(text := without_gaps(distinct.cast(pa.large_string())), order)
    return dates, distinct.filter(pc.and_(pc.is_null(dates), pc.is_valid(text)))


def _from_parts(text: Cells, order: Order) -> pa.Array:
    for pattern, replacement in RESPELLINGS.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    first, second, third, hour, minute, seconds, half = pc.extract_regex(text, PARTS).flatten()
    year_first = _holds(first, r"^\d{4}")
    month_first = _holds(first, "^[a-z]") | (order == "month first") & ~_holds(second, "^[a-z]")
    is_clear = year_first | _holds(first, "^[a-z]") | _holds(second, "^[a-z]") | (order != "date")
    a, b, c = _numbers(first), _numbers(second), _numbers(third)
    year = np.where(year_first, a, np.where(c > 99, c, c + np.where(c > LAST_SHORT_YEAR, 1900, 2000)))
    month, day = np.where(month_first & ~year_first, a, b), np.where(year_first, c, np.where(month_first, b, a))
    hours = np.where(_holds(half, "m"), _numbers(hour) % 12 + 12 * _holds(half, "p"), _numbers(hour))
    valid = is_clear & (year_first | _holds(third, r"\d\d")) & (month <= 12) & (day <= 31) & (hours <= 24)
    days = pd.to_datetime(
        np.where(valid, year * 10000 + month * 100 + day, 0).astype(int).astype(str), format="%Y%m%d", errors="coerce"
    )
    clock = np.rint(np.nan_to_num(hours * 3600 + _numbers(minute) * 60 + _numbers(seconds)) * 1e6)
    return pa.array(days.as_unit("us") + clock.astype("timedelta64[us]"), STAMP)


def _holds(part: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(part, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _numbers(part: pa.Array) -> np.ndarray:
    """A month's name is its number, and an absent part is 0."""
    named = pc.add(pc.index_in(pc.utf8_slice_codeunits(part, 0, 3), pa.array(MONTHS)), 1).cast(pa.float64())
    digits = pc.if_else(pc.match_substring_regex(part, r"^\d"), part, "0").cast(pa.float64())
    return pc.coalesce(named, digits).to_numpy(zero_copy_only=False)
