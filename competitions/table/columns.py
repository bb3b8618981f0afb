"""A column's type, decided once from all its cells in every file, and its cells as that type."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.description import ColumnType
from toolkit.errors import InputError
from toolkit.reading.cells import as_numbers, as_text, is_number, is_text, non_numbers
from toolkit.reading.dates import ORDERS, Order, as_dates, non_dates

GLANCE, MOST_LEVELS = 200, 100
MOST_STRAYS, FEWEST_VALUES_BESIDE_STRAYS = 3, 20
"""A few words among many numbers or dates mean gaps, as T does in a column of rainfall."""
CATEGORY_ROWS, CATEGORY_SHARE = 50_000, 0.1
COMPACT_DATES = (19000101, 20991231)
TEXTS = ("text", "category")


def type_of(name: str, parts: Sequence[pa.ChunkedArray]) -> tuple[ColumnType, list[str]]:
    """With the words that stand for a gap in it."""
    filled = [part for part in parts if part.null_count < len(part)]
    if all(map(is_number, filled)):
        is_whole = all(pa.types.is_integer(part.type) and not part.null_count for part in parts)
        return "date" if _are_compact_dates(filled) else "integer" if is_whole else "number", []
    if all(pa.types.is_timestamp(part.type) for part in filled):
        return "date", []
    each = [as_text(pc.unique(part)) for part in filled]
    distinct = _merged(each)
    # Each file has its own way with commas, and so is asked apart.
    strays = _strays(distinct, lambda count: _merged([non_numbers(cells[:count]) for cells in each]))
    if strays is not None and not _are_levels(distinct, strays):
        return type_of(name, [_as_numbers(name, _without(part, strays)) for part in parts])[0], strays
    # Beside dates in one file, plain numbers in the other are a spreadsheet's work, which reading them will name.
    worded = [cells for cells, part in zip(each, filled, strict=True) if not is_number(part)]
    if dated := _date_type(name, distinct if len(worded) == len(each) else _merged(worded)):
        return dated
    rows = sum(map(len, parts))
    return "category" if rows >= CATEGORY_ROWS and len(distinct) <= CATEGORY_SHARE * rows else "text", []


def _merged(parts: Sequence[pa.Array]) -> pa.Array:
    return pc.unique(pa.concat_arrays(parts)).drop_null()


def _are_levels(distinct: pa.Array, strays: list[str]) -> bool:
    """Among a few dozen values, `>20` or `10+` is one more, and no gap."""
    return len(distinct) <= MOST_LEVELS and any(re.fullmatch(r"[<>]=? ?[\d.]+|[\d.]+ ?\+", stray) for stray in strays)


def _are_compact_dates(parts: Sequence[pa.ChunkedArray]) -> bool:
    """Whole numbers such as 20240131."""
    low, high = COMPACT_DATES
    if not parts or not all(pa.types.is_integer(part.type) for part in parts):
        return False
    are_within = all(low <= pc.min(part).as_py() and pc.max(part).as_py() <= high for part in parts)
    return are_within and not any(len(non_dates(pc.unique(part), "date")) for part in parts)


def _strays(distinct: pa.Array, among_first: Callable[[int], pa.Array]) -> list[str] | None:
    """The few cells that are not of some type. None if there are more, and so the column is not of it."""
    most = MOST_STRAYS if len(distinct) > FEWEST_VALUES_BESIDE_STRAYS else 0
    for count in (GLANCE, len(distinct) + 1):
        if len(strays := among_first(count)) > most:
            return None
    return sorted(strays.to_pylist())


def _stray_dates(distinct: pa.Array, order: Order) -> list[str] | None:
    return _strays(distinct, lambda count: non_dates(distinct[:count], order))


def _date_type(name: str, distinct: pa.Array) -> tuple[ColumnType, list[str]] | None:
    if pc.sum(pc.match_substring_regex(distinct[:GLANCE], r"\d\d")).as_py() < min(len(distinct), GLANCE) / 4:
        return None
    if (strays := _stray_dates(distinct, "date")) == []:
        return "date", []
    day_first, month_first = _stray_dates(distinct, "day first"), _stray_dates(distinct, "month first")
    if day_first == month_first == strays:
        return None if strays is None else ("date", strays)
    if day_first == [] != month_first or month_first is None:
        return None if day_first is None else ("day first", day_first)
    if month_first == [] != day_first or day_first is None:
        return "month first", month_first
    if len(distinct) > 12 and (monthly := [order for order in ORDERS[1:] if _are_first_days(distinct, order)]):
        return monthly[0], []
    unclear = next(cell for cell in non_dates(distinct, "date").to_pylist() if cell not in day_first)
    raise InputError(
        f"{name} has dates such as {unclear!r}, and its cells do not settle whether the day or the month comes first. "
        f"Add --set 'data.columns={{{name}: day first}}', or month first, or text."
    )


def _are_first_days(distinct: pa.Array, order: Order) -> bool:
    """Over a year of monthly dates, which the other order would read as a few days of each January."""
    return not len(non_dates(distinct, order)) and pc.max(pc.day(as_dates("", distinct, order))).as_py() == 1


def as_type(name: str, cells: pa.ChunkedArray, kind: ColumnType, gaps: Collection[str] = ()) -> pa.ChunkedArray:
    if kind in TEXTS:
        return as_text(cells).dictionary_encode() if kind == "category" else as_text(cells)
    if kind in ORDERS:
        return as_dates(name, _without(cells, gaps), cast(Order, kind))
    numbers = _as_numbers(name, _without(cells, gaps))
    is_whole = kind == "integer" and pa.types.is_integer(numbers.type) and not numbers.null_count
    return numbers.cast(pa.int64() if is_whole else pa.float64(), safe=False)


def _as_numbers(name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return as_numbers(name, cells, ",", required=True)


def _without(cells: pa.ChunkedArray, gaps: Collection[str]) -> pa.ChunkedArray:
    if not gaps or not is_text(cells):
        return cells
    return pc.if_else(pc.is_in(cells, pa.array(list(gaps), cells.type)), None, cells)
