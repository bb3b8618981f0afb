"""From the files that a description names to rows."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.columns import TEXTS, as_type
from competitions.table.description import Description
from competitions.table.ids import index_of, is_unique, key_of
from competitions.table.joins import comparable, joined, positions_in
from competitions.table.sheets import sheet
from competitions.table.splits import group_numbers
from competitions.table.truth import task_of, truth_of
from toolkit.data import Data, Task
from toolkit.errors import InputError, listing
from toolkit.reading.cells import as_text
from toolkit.reading.download import Download
from toolkit.settings import at

TOTAL = r"(?i)(grand )?(totals?|sum):?"
LEAST_WEIGHT = 1e-9
"""Of the mean. It stands for 0, so that a fold or a class with only such rows still has an average."""
MANY_COLUMNS = 500
"""From here, numbers are held in 32 bits, as the models take them."""


def labelled(table: Description, download: Download, spellings: Collection[str], text: Collection[str]) -> pa.Table:
    """The training file, with the labels file's columns: matched on what the two share, or else in order."""
    train = sheet(download, table.train_file, spellings, text)
    with at(table.train_file):
        _refuse_a_total(train[0])
    if not table.labels_file:
        return train
    labels = sheet(download, table.labels_file, [*spellings, *train.column_names], text)
    shared = [name for name in labels.column_names if name in train.column_names]
    with at(table.labels_file):
        if keys := [name for name in shared if is_unique(labels[name])][:1] or shared:
            pairs = [comparable(name, train[name], labels[name], None) for name in keys]
            if not all(ours.equals(theirs) for ours, theirs in pairs):
                lines = positions_in(pairs)
                labels = labels.take(pa.array(lines, mask=lines < 0))
        elif len(labels) != len(train):
            raise InputError(
                f"it has {len(labels):,} rows for the {len(train):,} of {table.train_file}, and no id to match them by."
            )
    labels = labels.drop_columns(shared)
    return pa.table([*train.columns, *labels.columns], [*train.column_names, *labels.column_names])


def _refuse_a_total(first: pa.ChunkedArray) -> None:
    """A spreadsheet's last row would be learnt from as one more, and a huge one."""
    if re.fullmatch(TOTAL, str(last := first[-1].as_py())) and pc.index(first, last).as_py() == len(first) - 1:
        raise InputError(f"the last row is a total ({last!r}). Remove it.")


def training_rows(table: Description, download: Download) -> Data:
    key = table.keys if len(table.keys) == 1 else []
    text = [*_text_columns(table), *key, *(table.targets if table.kind == "classification" else [])]
    cells = _with_sides(table, download, labelled(table, download, table.names, text), is_test=False)
    with at(table.labels_file or table.train_file):
        truth = truth_of(table, cells)
        if not (known := truth.notna().all(axis=1).to_numpy()).any():
            raise InputError(f"no row has a value for {listing(table.targets)}. Check --target.")
    download.held["unlabelled", table.train_file] = int((~known).sum())
    with at(table.train_file):
        rows = _frame(table, cells, _training_ids(cells, key))
        groups = pd.Series(group_numbers(table, cells), rows.index, name=table.group) if table.held_group else None
        weights = pd.Series(_weights(table.weight, cells[table.weight], known), rows.index) if table.weight else None
    parts: dict[str, Any] = {"rows": rows, "groups": groups, "time": rows.get(table.time), "weights": weights}
    parts = {name: part if known.all() else part[known] for name, part in parts.items() if part is not None}
    truth = _tidied(table, truth[known]).set_axis(parts["rows"].index)
    return Data(task=task_of(table, truth), truth=truth, **parts)


def _training_ids(cells: pa.Table, key: list[str]) -> pd.Index:
    """Nothing is submitted under them, so the row's number does where there is no one column of ids."""
    if key and key[0] in cells.column_names and is_unique(cells[key[0]]):
        return index_of(as_text(cells[key[0]]), key[0])
    return pd.RangeIndex(len(cells), name="row")


def rows_to_predict(table: Description, download: Download, task: Task) -> Data:
    cells = sheet(download, table.test_file, table.names, [*_text_columns(table), *table.keys])
    cells = _with_sides(table, download, cells, is_test=True)
    with at(table.test_file):
        rows = _frame(table, cells, _test_ids(table, cells))
        return Data(rows, task, time=rows.get(table.time))


def _test_ids(table: Description, cells: pa.Table) -> pd.Index:
    if not table.keys:
        return pd.RangeIndex(len(cells), name="row")
    _require(cells, table.keys)
    if (ids := key_of(cells, table.keys, table.id_separator)).null_count:
        raise InputError(f"row {pc.index(pc.is_null(ids), True).as_py() + 1} has no {listing(table.keys)}. Fill it in.")
    return index_of(ids, table.id_separator.join(table.keys))


def _text_columns(table: Description) -> list[str]:
    return [name for name, kind in table.features.items() if kind in TEXTS]


def _with_sides(table: Description, download: Download, cells: pa.Table, is_test: bool) -> pa.Table:
    for join in table.joins or []:
        cells = joined(cells, download, join, is_test, table.columns)
    return cells


def _require(cells: pa.Table, names: Collection[str]) -> None:
    present = set(cells.column_names)
    if missing := [name for name in names if name not in present]:
        raise InputError(f"the header lacks {listing(missing)}. Add them, or leave them out with data.drop.")


def _frame(table: Description, cells: pa.Table, ids: pd.Index) -> pd.DataFrame:
    _require(cells, features := table.features)
    columns = {}
    for name, kind in features.items():
        column = as_type(name, cells[name], kind, table.gaps.get(name, ()))
        columns[name] = _narrowed(column) if len(features) >= MANY_COLUMNS and name != table.time else column
    return pa.table(columns).to_pandas().set_axis(ids)


def _narrowed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid):  # whole numbers beyond two billion
        return cells.cast({pa.float64(): pa.float32(), pa.int64(): pa.int32()}.get(cells.type, cells.type))
    return cells


def _tidied(table: Description, truth: pd.DataFrame) -> pd.DataFrame:
    """Gaps had made whole numbers fractions. Many labels in words are cheaper as categories."""
    if table.kind == "regression":
        return truth
    if pd.api.types.is_numeric_dtype(truth.iloc[:, 0]):
        return truth.astype(np.int8 if table.kind == "multilabel" else np.int64)
    return truth.astype("category")


def _weights(name: str, cells: pa.ChunkedArray, needed: np.ndarray) -> np.ndarray:
    weights = as_type(name, cells, "number").to_numpy()
    if (wrong := needed & ~(np.isfinite(weights) & (weights >= 0))).any():
        raise InputError(
            f"{name} must be a weight of 0 or more, but is not in row {wrong.argmax() + 1}. Mend that cell."
        )
    if not (usual := weights[needed].mean()):
        raise InputError(f"{name} is 0 in every row, so it cannot be a weight. Mend data.weight.")
    return np.maximum(weights, LEAST_WEIGHT * usual)
