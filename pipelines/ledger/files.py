"""Folds and predictions by id, in the CSV and Parquet files that teammates send and take."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.comparison import fold_numbers, same_folds
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.folds import TRAIN, UNUSED, VALID, Folds
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import check_values

FOLD = "fold"
ROUNDED = 0.02
"""How far from 1 the chances of a row's classes may sum, having been saved to a few decimals."""


def fold_column(folds: Folds) -> pd.Series:
    """The fold that first validates each row, or -1."""
    return pd.Series(fold_numbers(folds, folds.repeats[0]), folds.ids, name=FOLD)


def is_plain(folds: Folds) -> bool:
    """Whether a column says all: each fold trains on every row that it does not validate."""
    return same_folds(folds, Folds.from_column(fold_column(folds)))


def read_by_id(
    path: Path, data: Data, text: Collection[str] = (), numbers: Collection[str] = (), spellings: Collection[str] = ()
) -> pd.DataFrame:
    """A table under these rows' own ids, which may repeat. The other arguments are those of `read_table`."""
    key = str(data.ids.name or "id")
    frame = read_table(path, text=[key, *text], numbers=numbers, spellings=spellings)
    ids = pd.Index(frame.pop(key).astype("str"))
    if ids.hasnans:
        raise InputError(f"{path.name}: row {ids.isna().argmax() + 1} has no {key}. Fill it in, or remove the row.")
    positions = data.ids.astype("str").get_indexer(ids)
    if len(strangers := ids[positions < 0].unique()):
        raise InputError(f"{path.name}: the ids {listing(strangers)} are unknown here. Use the download's own.")
    return frame.set_axis(data.ids[positions])


def read_folds(path: Path, data: Data) -> Folds:
    """From a column `fold`, or from each row's role in `fold_0`, `fold_1` and so on."""
    frame = read_by_id(path, data, spellings=[FOLD])
    with at(path.name):
        _check_unique(frame.index)
        if FOLD in frame:
            return Folds.from_column(frame[FOLD]).on(data)
        roles = frame.filter(regex=rf"(?i)^{FOLD}[_ ]\d+$")
        if roles.empty or not roles.isin([UNUSED, TRAIN, VALID]).all(axis=None):
            raise InputError("there is no column `fold`. Add it, with the fold that validates each row.")
        pairs = ((np.flatnonzero(role == TRAIN), np.flatnonzero(role == VALID)) for role in roles.to_numpy().T)
        return Folds.from_pairs(roles.index, pairs).on(data)


def as_prediction(frame: pd.DataFrame, data: Data, like: Prediction) -> Prediction:
    """The frame in the shape of one of our own models' predictions for these rows, or an error that says why not."""
    if data.task.kind == "custom":
        return data.align(_with_columns_of(frame, like))
    _check_unique(frame.index)
    if len(missing := data.ids.difference(frame.index, sort=False)):
        raise InputError(f"there is no prediction for the ids {listing(missing)}. Add them.")
    values = _chosen(_without_truth(data.align(frame), data), data.task)
    _check_numbers(values)
    if data.task.kind != "regression":
        _check_chances(values.to_numpy(float), is_shared=len(data.task.classes) == values.shape[1])
    is_negative = len(data.task.classes) == 2 and list(values) == data.task.columns[:1]
    return data.align(1 - values.to_numpy(float) if is_negative else values.to_numpy(float))


def _check_unique(ids: pd.Index) -> None:
    if not ids.is_unique:
        raise InputError(f"the ids {listing(ids[ids.duplicated()].unique())} repeat. Keep one row each.")


def _with_columns_of(frame: pd.DataFrame, like: Prediction) -> Prediction:
    if absent := [name for name in like if name not in frame]:
        raise InputError(f"the columns {listing(absent)} are missing. `compkit export-oof` shows the layout.")
    try:
        return frame[list(like)].astype(like.dtypes.to_dict())
    except (ValueError, TypeError) as error:
        raise InputError(f"{error}. `compkit export-oof` shows what each column holds.") from None


def _without_truth(frame: pd.DataFrame, data: Data) -> pd.DataFrame:
    """People keep the truth beside their predictions, and it would win any blend."""
    if data.truth is None:
        return frame
    truths = [column for _, column in data.truth.items() if column.nunique() > 1]
    kept = [name for name in frame if not any(_same_values(frame[name], truth) for truth in truths)]
    if not kept:
        raise InputError("this holds the truth itself. Give the predictions for each fold's validation rows.")
    return frame[kept]


def _same_values(one: pd.Series, other: pd.Series) -> bool:
    try:
        return bool(np.allclose(one.to_numpy(float), other.to_numpy(float), rtol=1e-7, atol=0))
    except (ValueError, TypeError):
        return one.astype("str").equals(other.astype("str"))


def _chosen(frame: pd.DataFrame, task: Task) -> pd.DataFrame:
    if all(name in frame for name in task.columns):
        return frame[task.columns]
    if frame.shape[1] == 1 and (len(task.columns) == 1 or len(task.classes) == 2):
        return frame
    raise InputError(f"the columns must be {listing(task.columns)}, but are {listing(frame.columns)}. Rename them.")


def _check_numbers(values: pd.DataFrame) -> None:
    if len(words := values.select_dtypes(exclude=["number", "bool"]).columns):
        cells = values[words[0]]
        key = pd.to_numeric(cells, errors="coerce").isna().idxmax()
        raise InputError(f"{cells.name} is {cells[key]!r} for the id {key!r}. Give numbers: probabilities for classes.")
    check_values(values)


def _check_chances(values: np.ndarray, is_shared: bool) -> None:
    if values.min() < 0 or values.max() > 1 + 1e-6:
        raise InputError(f"the values run from {values.min():.3g} to {values.max():.3g}. Give probabilities.")
    if is_shared and np.abs(values.sum(axis=1) - 1).max() > ROUNDED:
        raise InputError("the classes' probabilities do not sum to 1 in every row. Divide each row by its sum.")
