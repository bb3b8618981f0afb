"""Adding a side table's columns to the rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.columns import as_type
from competitions.table.description import ColumnType, Join
from competitions.table.files import stem
from competitions.table.sheets import sheet
from toolkit.errors import InputError, listing
from toolkit.reading.cells import as_numbers, as_text, is_number, is_text
from toolkit.reading.dates import ORDERS
from toolkit.reading.download import Download
from toolkit.settings import at

Types = Mapping[str, ColumnType]


def joined(rows: pa.Table, download: Download, join: Join, is_test: bool, types: Types) -> pa.Table:
    side, positions = matched(rows, download, join, is_test, types)
    taken, lines = set(rows.column_names), pa.array(positions, mask=positions < 0)
    for name in side.column_names:
        if name and name not in (*join.keys.values(), *join.repeats):
            cells = side[name].take(lines)
            cells = cells.fill_null(0) if join.summarise and name == _count_name(join) else cells
            rows = rows.append_column(f"{stem(join.file)}_{name}" if name in taken else name, cells)
    return rows


def matched(rows: pa.Table, download: Download, join: Join, is_test: bool, types: Types) -> tuple[pa.Table, np.ndarray]:
    """The side table, with one line to a key, and each row's line in it or -1."""
    file, keys = (join.test_file if is_test else "") or join.file, list(join.keys.values())
    side = sheet(download, file, keys)
    with at(file):
        for table, names in ((rows, join.keys), (side, keys)):
            if missing := [name for name in names if name not in table.column_names]:
                raise InputError(f"there is no column {listing(missing)} to join it on. Mend data.joins.")
        if join.summarise:
            if (held := ("summary", file, *keys)) not in download.held:
                download.held[held] = _summary(side, join)
            side = download.held[held]
        pairs = [comparable(name, rows[name], side[key], types.get(name)) for name, key in join.keys.items()]
        return side, positions_in(pairs)


def comparable(
    name: str, left: pa.ChunkedArray, right: pa.ChunkedArray, kind: ColumnType | None
) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """A key's cells in two files, in one type, so that its spelling does not matter."""
    if kind and kind in ORDERS:
        return as_type(name, left, kind), as_type(name, right, kind)
    if left.type == right.type:
        return left, right
    numbers = [as_numbers(name, cells, ",", required=False) if is_text(cells) else cells for cells in (left, right)]
    return as_text(left if numbers[0] is None else numbers[0]), as_text(right if numbers[1] is None else numbers[1])


def positions_in(pairs: Sequence[tuple[pa.ChunkedArray, pa.ChunkedArray]]) -> np.ndarray:
    """Where each left row's keys are among the right ones, or -1. A gap matches nothing."""
    count = len(pairs[0][0])
    codes, known = np.zeros(count + len(pairs[0][1]), np.int64), np.ones(count + len(pairs[0][1]), bool)
    for left, right in pairs:
        levels = pc.unique(right).drop_null()
        own = np.concatenate([pc.index_in(cells, levels).fill_null(-1).to_numpy() for cells in (left, right)])
        known &= own >= 0
        codes = pd.factorize(codes * (len(levels) + 1) + own + 1)[0]
    lines = np.flatnonzero(known[count:])
    line_of = np.full(len(codes), -1)
    line_of[codes[count:][lines]] = lines
    if np.count_nonzero(line_of >= 0) < len(lines):
        raise InputError("several of its lines have the same key. Keep one of each, or set summarise in data.joins.")
    return line_of[codes[:count]]


def _count_name(join: Join) -> str:
    return f"{stem(join.file)}_count"


def _summary(side: pa.Table, join: Join) -> pa.Table:
    """For each key: how many lines it has, each number's mean, and of other columns the first value and how many."""
    keys = list(join.keys.values())
    measures = [
        (field.name, measure)
        for field in side.schema
        if field.name not in ("", *keys)
        for measure in (["mean"] if is_number(side[field.name]) else ["first", "count_distinct"])
    ]
    summary = side.group_by(keys, use_threads=False).aggregate([([], "count_all"), *measures])
    names = [f"{stem(join.file)}_{name}_{measure.removeprefix('count_')}" for name, measure in measures]
    return summary.rename_columns([*keys, _count_name(join), *names])
