"""The trace format: tab-separated records of a time, a type and values, in any order and not always on a line each."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

MARK, TIME_DIGITS = b"\tTYPE_", 13
TAB, LINE_FEED, RETURN = b"\t\n\r"
RECORD = re.compile(rb"(\d{1,13})\tTYPE_")
WAYPOINT = re.compile(rb"\tTYPE_WAYPOINT\t[^\r\n]*")
LONGEST_SECONDS = 3 * 3600
"""A record that is further than this from the first has a garbled time."""


class Records:
    """Finds every record of a trace at once. Only the fields that are asked for are ever converted."""

    def __init__(self, text: bytes, start: int) -> None:
        self.start = start
        self.bytes = np.frombuffer(b"".join([b"\n", text, b"\n" * 128]), np.uint8)  # no look ahead or back falls off
        controls = np.flatnonzero(self.bytes <= RETURN)
        found = self.bytes[controls]
        self.cuts = controls[(found == TAB) | (found == LINE_FEED) | (found == RETURN)]
        marks = np.flatnonzero(self._begin_with(self.cuts[:-64], MARK))
        before = self.bytes[self.cuts[marks] - 1]
        self.marks = marks[(before >= ord("0")) & (before <= ord("9"))]
        """For each record, which of the cuts follows its time."""
        self.tabs = self.cuts[self.marks]
        self.starts = np.maximum(self.tabs - TIME_DIGITS, self.cuts[self.marks - 1] + 1)
        self.ends = np.r_[self.starts[1:], len(self.bytes)]

    def of(self, kind: str, every: int = 1) -> "Fields":
        """The records of exactly this type, such as `WIFI`, or one in so many of them."""
        return Fields(self, np.flatnonzero(self._begin_with(self.tabs + len(MARK), f"{kind}\t".encode()))[::every])

    def _begin_with(self, places: np.ndarray, word: bytes) -> np.ndarray:
        words = np.ndarray(len(self.bytes) - len(word), f"S{len(word)}", self.bytes, strides=1)
        found = self.bytes[places + len(word) - 2] == word[-2]
        found[found] = words[places[found]] == word
        return found

    def between(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """These stretches of the text, which must be in order. An empty one is null."""
        offsets = pa.py_buffer(np.column_stack([starts, ends]).ravel())
        pieces = pa.Array.from_buffers(
            pa.large_binary(), max(2 * len(starts) - 1, 0), [None, offsets, pa.py_buffer(self.bytes)]
        )
        return pieces.take(pa.array(2 * np.arange(len(starts)), mask=ends <= starts))


class Fields:
    """The values of some records, counted from 0. One that is missing or garbled is NaN."""

    def __init__(self, records: Records, chosen: np.ndarray) -> None:
        self.records, self.chosen, self.marks = records, chosen, records.marks[chosen]

    def text(self, field: int) -> pa.Array:
        records = self.records
        before = records.cuts[self.marks + field + 1]
        ends = np.minimum(records.cuts[self.marks + field + 2], records.ends[self.chosen])
        return records.between(np.where(records.bytes[before] == TAB, np.minimum(before + 1, ends), ends), ends)

    def numbers(self, *fields: int) -> np.ndarray:
        """A row for each record: its time in seconds since the start, then these fields."""
        records = self.records
        times = _as_numbers(records.between(records.starts[self.chosen], records.tabs[self.chosen]))
        seconds = (times - records.start) / 1000
        seconds[np.abs(seconds) > LONGEST_SECONDS] = np.nan
        return np.column_stack([seconds, *(_as_numbers(self.text(field)) for field in fields)])

    def series(self, *fields: int) -> np.ndarray:
        """The `numbers` of the records that are whole, in order of time, and one for each time."""
        rows = self.numbers(*fields)
        rows = rows[np.isfinite(rows).all(axis=1)]
        return rows[np.unique(rows[:, 0], return_index=True)[1]]


def _as_numbers(cells: pa.Array) -> np.ndarray:
    try:
        return compute.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        text = cells.to_pandas().str.decode("latin-1").str.rstrip("#")  # a record may run into a comment
        return pd.to_numeric(text, errors="coerce").to_numpy(float)


def start_of(path: Path) -> int:
    """The time of the first record. All times count from it, so that training traces have no more clock than test's."""
    with path.open("rb") as lines:
        return next((int(found[1]) for line in lines if (found := RECORD.search(line))), 0)


def read_records(path: Path) -> Records:
    return Records(path.read_bytes(), start_of(path))


def read_waypoints(path: Path) -> np.ndarray:
    """Rows of time, x and y. Only their own lines are parsed."""
    text = path.read_bytes()
    lines = (text[max(found.start() - TIME_DIGITS, 0) : found.end()] for found in WAYPOINT.finditer(text))
    return Records(b"\n".join(lines), start_of(path)).of("WAYPOINT").series(0, 1)
