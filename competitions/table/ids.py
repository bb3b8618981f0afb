"""What names a row: one column, several joined into one, or its place in the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.description import Description
from competitions.table.files import D
from competitions.table.sheets import filled_in, sample_sheet, sheet
from toolkit.errors import InputError, listing
from toolkit.reading.cells import as_text, is_text
from toolkit.reading.download import Download
from toolkit.reading.layout import spelt_as

SEPARATORS = ("_", " X ", " x ", "_X_", "-", "|", " ", "/", ":", ".", "#")
PROBES, MOST_PARTS, MOST_CANDIDATES = 50, 4, 60
ID_NAME = re.compile(r"(?i:^$|^index$|^key$|(^|[\W_])(uu?)?id$|^id[\W_])|[a-z]I[Dd]$")
MANY_ROWS = 100_000
"""From here, ids that are whole numbers are kept as numbers, which are far cheaper than text."""


def key_of(table: pa.Table, names: Sequence[str], separator: str) -> pa.ChunkedArray:
    parts = [as_text(table[name]) for name in names]
    return pc.binary_join_element_wise(*parts, pa.scalar(separator, pa.large_string())) if parts[1:] else parts[0]


def is_unique(cells: pa.ChunkedArray) -> bool:
    return not cells.null_count and len(pc.unique(cells)) == len(cells)


def whole_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The cells as integers, if that loses nothing of their spelling."""
    is_plain = pc.all(pc.match_substring_regex(cells, r"^(0|-?[1-9]\d{0,17})$")).as_py()
    return cells.cast(pa.int64()) if is_plain else None


def index_of(cells: pa.ChunkedArray, name: str) -> pd.Index:
    numbers = whole_numbers(cells) if len(cells) >= MANY_ROWS else None
    return pd.Index((cells if numbers is None else numbers).to_pandas(), name=name or "id")


def carries_information(cells: pa.ChunkedArray) -> bool:
    """Whether ids such as 0013_02 have a part that rows share. A serial number or a hash has none."""
    if not is_text(cells):
        return False
    parts = pc.split_pattern_regex(cells[:MANY_ROWS].drop_null(), r"[\W_]+")
    if len(counts := pc.unique(pc.list_value_length(parts))) != 1 or not 1 < counts[0].as_py() <= MOST_PARTS:
        return False
    return any(1 < len(pc.unique(pc.list_element(parts, n))) <= 0.9 * len(parts) for n in range(counts[0].as_py()))


def with_id(table: D, download: Download, test: pa.Table, train_names: list[str]) -> D:
    """Settles `id`, `id_separator` and `sample_id`."""
    if missing := [name for name in table.keys if name not in test.column_names]:
        raise InputError(
            f"{table.test_file} has no column {listing(missing)}; it has {listing(test.column_names, 10)}. Mend --id."
        )
    if not table.sample_file:
        named = (name for name in test.column_names[:MOST_CANDIDATES] if ID_NAME.search(name) and is_unique(test[name]))
        key = table.id if table.id is not None else list(named)[:1]
        return replace(table, id=key, sample_id=[name or "id" for name in key] or ["id"])
    sample = sample_sheet(download, table.sample_file)
    if table.sample_id is None:
        table = replace(table, sample_id=_sample_ids(table, sample.column_names, test, train_names))
    if table.id is None:
        return _matched(table, download, sample, test)
    if len(table.keys) > len(table.sample_id or []) > 0:
        typed, wanted = sheet(download, table.test_file, test.column_names, table.keys), _wanted(table, sample)
        fitting = (
            one for one in (table.id_separator, *SEPARATORS, "") if _same(key_of(typed, table.keys, one), wanted)
        )
        return replace(table, id_separator=next(fitting, table.id_separator))
    return table


def _sample_ids(table: Description, names: list[str], test: pa.Table, train_names: list[str]) -> list[str]:
    """Those that the test file fills, or else the first, unless that is a target."""
    spelt = dict(zip(names, spelt_as(names, [*test.column_names, *train_names]), strict=True))
    filled = filled_in(test) - set(table.targets)
    shared = [name for name in names if spelt[name] in filled]
    varied = [name for name in shared if len(pc.unique(test[spelt[name]])) > 1]
    if names[1:] and names[-1] in shared and (shared == names or names[-1] not in varied):
        shared = [name for name in varied if name != names[-1]]  # the test file has placeholders for the targets
    if shared:
        places = {name: place for place, name in enumerate(table.keys)}
        return sorted(shared, key=lambda name: places.get(spelt[name], len(names)))
    is_answer = len(names) == 1 or (spelt[names[0]] in train_names and not ID_NAME.search(names[0]))
    return [] if is_answer else names[:1]


def _wanted(table: Description, sample: pa.Table) -> pa.ChunkedArray:
    return as_text(sample[(table.sample_id or [])[0]])


def _same(ids: pa.ChunkedArray, wanted: pa.ChunkedArray) -> bool:
    return ids.equals(wanted) or (is_unique(ids) and pc.all(pc.is_in(wanted, ids.combine_chunks())).as_py())


def _matched(table: D, download: Download, sample: pa.Table, test: pa.Table) -> D:
    if not table.sample_id:
        return replace(table, id=[])
    named = spelt_as(table.sample_id, test.column_names)
    if set(named) <= set(test.column_names):
        typed = sheet(download, table.test_file, test.column_names, named)
        for count in range(1, len(named) + 1):
            if is_unique(key_of(typed, named[:count], table.id_separator)):
                return replace(table, id=named[:count])
        in_order = key_of(typed, named, "_").equals(key_of(sample, table.sample_id, "_"))
        return replace(table, id=[] if in_order else named)
    wanted = _wanted(table, sample)
    names = test.column_names[:MOST_CANDIDATES]
    found = _spellings(wanted, test.select([name for name in names if not pa.types.is_floating(test[name].type)]))
    if not found and whole_numbers(wanted) is None:  # read as numbers, parts such as 007 have lost their spelling
        found = _spellings(wanted, sheet(download, table.test_file, test.column_names, names).select(names))
    if len(found) == 1:
        return replace(table, id=found[0][0], id_separator=found[0][1])
    if not found and _counts_rows(wanted) and len(wanted) == len(test):
        return replace(table, id=[])
    raise InputError(
        f"Cannot tell which columns of {table.test_file} make the sample's ids, such as {wanted[0].as_py()!r}. "
        "Name them with --id, or give --set data.id=[] if both files list the rows in one order."
    )


def _counts_rows(ids: pa.ChunkedArray) -> bool:
    numbers = whole_numbers(pc.replace_substring_regex(ids, r"^\D*0*(\d+)$", r"\1"))
    return numbers is not None and bool((np.diff(numbers.to_numpy()) == 1).all())


def _spellings(wanted: pa.ChunkedArray, test: pa.Table) -> list[tuple[list[str], str]]:
    """The columns and separators that give these ids: in this order if any do, or else in any."""
    values = {name: as_text(pc.unique(test[name])).drop_null() for name in test.column_names}
    probes = wanted.take(np.linspace(0, len(wanted) - 1, PROBES).astype(int)).fill_null("").to_pylist()
    fitting = [([name], SEPARATORS[0]) for name, cells in values.items() if len(cells) == len(test)]
    for separator in (separator for separator in SEPARATORS if separator in probes[0]):
        pieces = [probe.split(separator) for probe in probes]
        fitting += [(names, separator) for names in _parts(pieces, separator, values, []) if len(names) > 1]
    keys = [key_of(test, *spelling) for spelling in fitting]
    in_order = [spelling for spelling, key in zip(fitting, keys, strict=True) if key.equals(wanted)]
    return in_order[:1] or [spelling for spelling, key in zip(fitting, keys, strict=True) if _same(key, wanted)]


def _parts(
    pieces: list[list[str]], separator: str, values: dict[str, pa.Array], chosen: list[str]
) -> Iterator[list[str]]:
    """Each sequence of columns whose values spell what is left of the ids."""
    if not any(pieces):
        yield chosen
        return
    for name, cells in values.items() if len(chosen) < MOST_PARTS else ():
        if name not in chosen and len(cells):
            width = cells[0].as_py().count(separator) + 1
            starts = pa.array([separator.join(probe[:width]) for probe in pieces], cells.type)
            if pc.all(pc.is_in(starts, cells)).as_py():
                yield from _parts([probe[width:] for probe in pieces], separator, values, [*chosen, name])
