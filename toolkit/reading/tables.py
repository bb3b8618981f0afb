"""The one table reader."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from toolkit.errors import InputError, listing
from toolkit.reading.cells import as_numbers, as_text, is_text, shows_decimal_commas, without_thousands_points
from toolkit.reading.layout import Layout, find_layout, spelt_as
from toolkit.reading.sources import (
    PARQUET_MARK,
    as_plain_type,
    content_of,
    parquet_file,
    parquet_names,
    start_of,
    whole_lines,
)
from toolkit.settings import at

BLOCK_BYTES, BLOCK_BYTES_A_COLUMN = 1 << 23, 1 << 13
PLAIN_TYPES = (pa.float64(), pa.int64(), pa.string(), pa.large_string(), pa.null(), pa.date32())
NO_TIMESTAMPS = ["%% %% %%"]
"""A format that no cell has, so that times stay as they were typed."""


def read_table(
    path: Path,
    *,
    key: str | int | None = None,
    text: Collection[str] = (),
    numbers: Collection[str] = (),
    exact: bool = False,
    spellings: Collection[str] = (),
) -> pd.DataFrame:
    """Read Parquet or delimited text, which may be gzipped or zipped, whatever its separator, titles or empty rows.

    `key`, `text` and `numbers` are required columns, found in any letter case; `spellings` are optional ones.
    The key, which may also be a position, is unique text and becomes the index. Other columns are numbers if all
    their cells are, or else text. With `exact`, every cell is text, just as it was typed.
    """
    unnamed = isinstance(key, int)
    if isinstance(key, int):
        key = read_header(path, [*text, *numbers, *spellings])[key]
    table = read_columns(path, [*([] if key is None else [key]), *text], numbers, exact, spellings)
    if unnamed and not key:
        table, key = table.rename_columns({"": "id"}), "id"
    frame = table.select([name for name in table.column_names if name]).to_pandas()
    with at(path.name):
        return _indexed(frame, key) if key else frame


def read_header(path: Path, spellings: Collection[str] = ()) -> list[str]:
    with at(path.name):
        return _layout(path, list(spellings)).names


def read_columns(
    path: Path,
    text: Collection[str] = (),
    numbers: Collection[str] = (),
    exact: bool = False,
    spellings: Collection[str] = (),
) -> pa.Table:
    """What `read_table` reads, still in Arrow. A first column with no name, such as a saved index, is kept."""
    with at(path.name):
        layout = _layout(path, [*text, *numbers, *spellings])
        _check_header(layout, [*text, *numbers])
        required = set(numbers)
        known_text = set(layout.names) if exact else set(text) - required
        table = _parse(content_of(path), layout, known_text) if layout.separator else _from_parquet(path, layout)
        has_decimal_commas = layout.separator not in ("", ",") and any(map(shows_decimal_commas, table.columns))
        columns = {}
        for name, cells in zip(table.column_names, table.columns, strict=True):
            cells = without_thousands_points(cells) if has_decimal_commas and name not in known_text else cells
            parsed = None if name in known_text else as_numbers(name, cells, layout.separator or ",", name in required)
            columns[name] = parsed if parsed is not None else _as_typed(cells) if exact else as_text(cells)
        if not len(table):
            raise InputError("there is a header, but no rows. Download it again.")
        return pa.table(columns)


def _layout(path: Path, expected: Sequence[str]) -> Layout:
    """Parquet's has no separator."""
    if not (start := start_of(path)).startswith(PARQUET_MARK):
        return find_layout(whole_lines(start), expected)
    with parquet_file(path) as file:
        return Layout("", spelt_as(parquet_names(file), expected), 0)


def _from_parquet(path: Path, layout: Layout) -> pa.Table:
    with parquet_file(path) as file:
        columns = zip(layout.names, file.read().columns, strict=True)
        return pa.table({name: as_plain_type(name, cells) for name, cells in columns})


def _as_typed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells if is_text(cells) and not cells.null_count else as_text(cells).fill_null("")


def _check_header(layout: Layout, required: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(layout.names).items() if name and count > 1]:
        raise InputError(f"the header repeats {listing(repeated)}. Give each column its own name.")
    present, wanted = set(layout.names), set(required)
    if missing := [name for name in required if name not in present]:
        others = [name for name in layout.names if name and name not in wanted]
        instead = f" (it has {listing(others)} instead)" if others else ""
        raise InputError(f"the header lacks {listing(missing)}{instead}. Rename or add the missing columns.")


def _parse(content: pa.Buffer, layout: Layout, text: set[str]) -> pa.Table:
    names = [name if name or not position else f"\0{position}" for position, name in enumerate(layout.names)]
    block = max(BLOCK_BYTES, BLOCK_BYTES_A_COLUMN * len(names))
    ragged: list[str] = []

    def on_ragged(row: csv.InvalidRow) -> str:
        if row.text.strip(f"{layout.separator} \t\x1a"):
            ragged.append(f"a row has {row.actual_columns} cells, not {row.expected_columns}: {row.text[:60]!r}")
        return "skip"

    def parse(as_strings: Collection[str]) -> pa.Table:
        types = {name: pa.large_string() for name in names if name in as_strings}
        return csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, skip_rows=layout.lines, block_size=block),
            csv.ParseOptions(delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_ragged),
            csv.ConvertOptions(
                column_types=types, null_values=[""], true_values=[], false_values=[], timestamp_parsers=NO_TIMESTAMPS
            ),
        )

    try:
        # Beside another separator, a point may part thousands, and so those files' numbers are read with care.
        table = parse(text if layout.separator == "," else set(names))
        if guessed := [field.name for field in table.schema if field.type not in PLAIN_TYPES]:
            table = parse(
                {*text, *guessed}
            )  # clock times stay as they were typed, and bytes that are not UTF-8 show up
    except pa.ArrowInvalid as error:
        raise InputError(f"{str(error).splitlines()[0][:120]}. Save it as CSV UTF-8.") from None
    if ragged:
        raise InputError(f"{ragged[0]}. Mend or remove that row.")
    columns = [cells.cast(pa.large_string()) if cells.type == pa.date32() else cells for cells in table.columns]
    return _without_blanks(pa.table(columns, names))


def _without_blanks(table: pa.Table) -> pa.Table:
    """Drops empty rows, and later columns with no name, such as a separator at the end of each line leaves."""
    blank = np.ones(len(table), bool)
    for cells in table.columns:
        if not blank.any():
            break
        blank &= pc.is_null(as_text(cells) if is_text(cells) else cells).to_numpy()
    table = table.select([name for name in table.column_names if not name.startswith("\0")])
    return table.filter(~blank) if blank.any() else table


def _indexed(frame: pd.DataFrame, key: str) -> pd.DataFrame:
    frame = frame.set_index(key)
    if frame.index.hasnans:
        raise InputError(f"row {frame.index.isna().argmax() + 1} has no {key}. Fill it in, or remove the row.")
    if not frame.index.is_unique:
        raise InputError(f"{key} repeats {listing(frame.index[frame.index.duplicated()].unique())}. Keep one row each.")
    return frame


def rows_for(ids: pd.Index, frame: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The rows of a keyed table for these ids, in their order, with no cell left empty."""
    if frame.index.equals(ids):
        chosen = frame
    elif len(missing := ids.difference(frame.index, sort=False)):
        raise InputError(f"{path.name} has no row for {ids.name} {listing(missing)}. Use files from one download.")
    else:
        chosen = frame.loc[ids]
    if (gaps := chosen.isna().to_numpy()).any():
        row, column = np.argwhere(gaps)[0]
        raise InputError(f"{path.name} has no {frame.columns[column]} for {ids.name} {ids[row]!r}. Fill it in.")
    return chosen
