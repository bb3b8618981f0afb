"""Reading a table of labels whose task is not known beforehand."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from toolkit.data import Kind, Task
from toolkit.errors import InputError, listing
from toolkit.reading.tables import read_table, rows_for


def default_targets(path: Path, candidates: pd.Index, sample: pd.DataFrame | None) -> list[str]:
    """The columns that the sample asks for, or the only one that there is."""
    asked = set() if sample is None else set(sample.columns[1:].str.casefold())
    if targets := [name for name in candidates if name.casefold() in asked or len(candidates) == 1]:
        return targets
    if candidates.empty:
        raise InputError(f"{path.name} has no column for the label. Add one, or name another table in data.labels.")
    raise InputError(f"{path.name}: say which column holds the label with data.target. It has {listing(candidates)}.")


def read_labels(
    path: Path, key: str, targets: list[str], kind: Kind | None, text: Sequence[str], columns: Sequence[str]
) -> tuple[pd.DataFrame, Task]:
    """These columns by id, and their task. Classes stay as they were typed. A row may repeat, if it agrees."""
    if kind == "classification" and len(targets) > 1:
        raise InputError("Classes need one label column. For a column of 0 and 1 for each, use kind: multilabel.")
    kind = kind or (_kind_of(path, key, targets[0]) if len(targets) == 1 else None)
    as_text, as_numbers = (targets, []) if kind == "classification" else ([], targets)
    table = read_table(path, text=[key, *text, *as_text], numbers=as_numbers, spellings=columns)
    if missing := [name for name in columns if name not in table or name in (key, *targets)]:
        raise InputError(f"{path.name} has no feature column {listing(missing)}. Take it out of data.columns.")
    table = _by_id(path, table[list(dict.fromkeys([key, *targets, *text, *columns]))], key)
    truth = rows_for(table.index, table[targets], path)
    if kind == "multilabel" and not truth.isin([0, 1]).all(axis=None):
        raise InputError(f"{path.name}: {listing(targets)} must hold 0 or 1 for a multilabel task. Mend data.kind.")
    return table, Task.of(truth, kind)


def _kind_of(path: Path, key: str, target: str) -> Kind:
    table = read_table(path, text=[key], spellings=[target])
    if target not in table or table[target].isna().all():
        return "classification"  # reading it as such names the fault
    labels = table[[target]].dropna()
    kind = Task.of(labels).kind
    if kind == "regression" and (labels % 1 == 0).all(axis=None):
        raise InputError(
            f"{path.name}: the whole numbers in {target} could be classes or amounts. "
            "Set data.kind to classification or regression."
        )
    return kind


def _by_id(path: Path, table: pd.DataFrame, key: str) -> pd.DataFrame:
    if table[key].hasnans:
        raise InputError(f"{path.name}: row {table[key].isna().argmax() + 1} has no {key}. Fill it in, or remove it.")
    table = table.drop_duplicates().set_index(key)
    if len(torn := table.index[table.index.duplicated()].unique()):
        raise InputError(f"{path.name}: the rows of {key} {listing(torn)} disagree. Keep one row for each picture.")
    return table
