"""Between our folds and predictions, and the columns that teammates send and take."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from toolkit.comparison import fold_numbers, same_folds
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.folds import Folds
from toolkit.reading.by_id import FOLD, check_numbers, check_unique
from toolkit.submissions import check_values

ROUNDED = 0.02
"""How far from 1 the chances of a row's classes may sum, having been saved to a few decimals."""


def fold_column(folds: Folds) -> pd.Series:
    """The fold that first validates each row, or -1."""
    return pd.Series(fold_numbers(folds, folds.repeats[0]), folds.ids, name=FOLD)


def is_plain(folds: Folds) -> bool:
    """Whether a column says all: each fold trains on every row that it does not validate."""
    return same_folds(folds, Folds.from_column(fold_column(folds)))


def as_prediction(frame: pd.DataFrame, data: Data, like: Prediction) -> Prediction:
    """The frame in the shape of one of our own models' predictions for these rows, or an error that says why not."""
    if data.task.kind == "custom":
        return data.align(_with_columns_of(frame, like))
    check_unique(frame.index)
    if len(missing := data.ids.difference(frame.index, sort=False)):
        raise InputError(f"there is no prediction for the ids {listing(missing)}. Add them.")
    values = _chosen(_without_truth(data.align(frame), data), data.task)
    check_numbers(values)
    check_values(values)
    if data.task.kind != "regression":
        _check_chances(values.to_numpy(float), is_shared=len(data.task.classes) == values.shape[1])
    is_negative = len(data.task.classes) == 2 and list(values) == data.task.columns[:1]
    return data.align(1 - values.to_numpy(float) if is_negative else values.to_numpy(float))


def _with_columns_of(frame: pd.DataFrame, like: Prediction) -> Prediction:
    if absent := [name for name in like if name not in frame]:
        raise InputError(f"the columns {listing(absent)} are missing. `compkit export-oof` shows the layout.")
    return frame[list(like)].assign(**{name: _typed_as(frame[name], like[name]) for name in like})


def _typed_as(cells: pd.Series, ours: pd.Series) -> Any:
    """With no value lost, as one would be to our own categories, or to whole numbers."""
    if not pd.api.types.is_numeric_dtype(ours):
        return cells.astype("category" if isinstance(ours.dtype, pd.CategoricalDtype) else ours.dtype).array
    with suppress(ValueError, TypeError):
        if (typed := cells.astype(ours.dtype)).dtype.kind == "f" or (typed == cells).all():
            return typed.array
    raise InputError(f"{cells.name} must hold {ours.dtype} values. `compkit export-oof` shows the layout.")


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


def _check_chances(values: np.ndarray, is_shared: bool) -> None:
    if values.min() < 0 or values.max() > 1 + 1e-6:
        raise InputError(f"the values run from {values.min():.3g} to {values.max():.3g}. Give probabilities.")
    if is_shared and np.abs(values.sum(axis=1) - 1).max() > ROUNDED:
        raise InputError("the classes' probabilities do not sum to 1 in every row. Divide each row by its sum.")
