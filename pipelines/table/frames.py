"""A table competition from DataFrames, through the same run as a download."""

import time as clock
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from competitions.table.competition import Table
from pipelines.presets import read_yaml
from pipelines.running import run
from pipelines.summary import Summary
from toolkit.errors import InputError, listing
from toolkit.reading.cells import as_text
from toolkit.reading.layout import spelt_as
from toolkit.reading.sources import as_plain_type
from toolkit.reading.tables import read_table
from toolkit.settings import create
from toolkit.store import atomically


class Result(NamedTuple):
    submission: pd.DataFrame
    """The answers, with any column of ids, under the test frame's index."""
    summary: Summary


def fit_table(
    train: pd.DataFrame,
    test: pd.DataFrame,
    target: str | list[str],
    metric: str | Mapping[str, Any],
    *,
    budget: float | None = None,
    id: str | list[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    out: str | Path = "runs/table-frames",
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Result:
    """Predict `target` for the test rows. The frames are saved in `out`, where the run's other files go too."""
    started, folder = clock.monotonic(), Path(out).expanduser() / "frames"
    train_rows, test_rows = _flat("train", train), _flat("test", test)
    for name, rows in (("train", train_rows), ("test", test_rows)):
        with atomically(folder / f"{name}.parquet") as partial:
            parquet.write_table(pa.table({column: _cells(values) for column, values in rows.items()}), partial)
    index_names = [name for name in test_rows if name in test.index.names and name not in test.columns]
    key = id or (index_names if index_names and test.index.is_unique else None)
    given = {"metric": metric, **_roles(train_rows, target=target, id=key, group=group, time=time), **(settings or {})}
    summary = run("table", folder, out, budget=budget, preset=preset, settings=given, quiet=quiet, started=started)
    submission = _submission(summary, train_rows, test_rows).drop(columns=index_names, errors="ignore")
    return Result(submission.set_axis(test.index), summary)


def _roles(train: pd.DataFrame, **roles: Any) -> dict[str, Any]:
    """As settings, with the other columns that the frame declares to be categories."""
    given = {role: names for role, names in roles.items() if names is not None}
    if wrong := [role for role, names in given.items() if not isinstance(names, str | int | list | tuple)]:
        raise InputError(f"{wrong[0]} takes column names, not values. Add those to the frame, and name their column.")
    named = [name for names in given.values() for name in np.atleast_1d(names).astype(str)]
    categories = train.select_dtypes("category").columns.drop(named, errors="ignore")
    return {
        f"data.{name}": value for name, value in (given | {"columns": dict.fromkeys(categories, "category")}).items()
    }


def _flat(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """With text for column names, and an index that has a name as a column."""
    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise InputError(f"{name} must be a pandas DataFrame with rows and columns.")
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    if not frame.columns.is_unique:
        raise InputError(
            f"{name} repeats the columns {listing(frame.columns[frame.columns.duplicated()])}. Rename them."
        )
    return frame


def _cells(values: pd.Series) -> pa.Array:
    """A column of mixed types, intervals or periods is its text."""
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(values.astype("str"), from_pandas=True)
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    is_plain = not pa.types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType)
    return cells if is_plain else pa.array(values.astype("str"), from_pandas=True)


def _submission(summary: Summary, train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Ids and labels come back as the frames have them, and not as the file's text."""
    path = Path(summary.files[0])
    table = create(Table, read_yaml(path.with_name("recipe.yaml"))["data"])
    are_classes = (table.submit, table.kind) == ("labels", "classification")
    frame = read_table(path, text=table.targets if are_classes else ())
    if are_classes:
        labels = _column(train, table.targets[0]).dropna().drop_duplicates()
        spellings = as_text(as_plain_type("", pa.chunked_array([_cells(labels)]))).to_pylist()
        frame[table.targets[0]] = frame[table.targets[0]].map(dict(zip(spellings, labels, strict=True)))
    ids = {name: _column(test, name).array for name in table.keys}
    return frame.drop(columns=[] if ids else table.sample_id).assign(**ids)


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[spelt_as([name], list(frame.columns))[0]]
