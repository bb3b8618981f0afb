"""A download's tables, each parsed once and held until its rows are made."""

from collections.abc import Collection

import pyarrow as pa

from competitions.table.files import path_of
from toolkit.reading.cells import is_text
from toolkit.reading.download import Download
from toolkit.reading.layout import spelt_as
from toolkit.reading.tables import read_columns, read_header


def header(download: Download, file: str | None, spellings: Collection[str] = ()) -> list[str]:
    if ("header", file) not in download.held:
        download.held["header", file] = read_header(path_of(download, file), spellings)
    return spelt_as(download.held["header", file], spellings)


def sheet(
    download: Download, file: str | None, spellings: Collection[str] = (), text: Collection[str] = ()
) -> pa.Table:
    """Those of the `text` columns that it has come as they were typed, even if that takes a second parse."""
    held, text = download.held.get(("sheet", file)), set(text)
    if held is not None:
        held = held.rename_columns(spelt_as(held.column_names, spellings))
        typed = {name for name, cells in zip(held.column_names, held.columns, strict=True) if is_text(cells)}
        if text.intersection(held.column_names) <= typed:
            return held
        text |= typed
        del held, download.held["sheet", file]
    spellings = [*spellings, *text]
    present = [name for name in header(download, file, spellings) if name in text]
    download.held["sheet", file] = read_columns(path_of(download, file), present, spellings=spellings)
    return download.held["sheet", file]


def sample_sheet(download: Download, file: str) -> pa.Table:
    if ("sample", file) not in download.held:
        download.held["sample", file] = read_columns(path_of(download, file), exact=True)
    return download.held["sample", file]


def filled_in(table: pa.Table) -> set[str]:
    """The columns that are not wholly empty."""
    return {
        name for name, cells in zip(table.column_names, table.columns, strict=True) if cells.null_count < len(cells)
    }


def release(download: Download, *files: str | None) -> None:
    for key in [key for key in download.held if key[0] in ("sheet", "summary") and key[1] in files]:
        del download.held[key]
