"""Assigning rows to folds so that every fold has its share of each label."""

import numpy as np
import pandas as pd
from scipy import sparse

from toolkit.data import Data

TARGET_BINS = 20


def assign_folds(data: Data, count: int, stratify: bool, rng: np.random.Generator) -> np.ndarray:
    """A fold number for each row. Groups stay whole."""
    strata = _strata(data) if stratify else np.zeros(len(data), int)
    if data.groups is None and strata.ndim == 1:
        return _deal(strata, count, rng)
    rows = np.arange(len(data))
    units = data.units
    labels = sparse.csr_array((np.ones(len(data)), (rows, strata)) if strata.ndim == 1 else strata)
    members = sparse.csr_array((np.ones(len(data)), (units, rows)))
    return _balance(members @ labels, np.bincount(units), count, rng)[units]


def _strata(data: Data) -> np.ndarray:
    """A class per row, or a count per row and label."""
    if isinstance(data.strata, pd.DataFrame):
        return data.strata.to_numpy(np.float32)
    if data.strata is not None:
        continuous = pd.api.types.is_float_dtype(data.strata)
        return _bins(data.strata.to_numpy()) if continuous else pd.factorize(data.strata, use_na_sentinel=False)[0]
    if data.truth is None or data.task.kind == "custom":
        return np.zeros(len(data), int)
    return _bins(data.y[:, 0]) if data.task.kind == "regression" else data.y


def _bins(values: np.ndarray) -> np.ndarray:
    count = int(np.clip(len(values) // 20, 2, TARGET_BINS))
    return np.searchsorted(np.nanquantile(values, np.linspace(0, 1, count + 1)[1:-1]), values)


def _deal(classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle, sort by class and deal like cards, which copes with classes smaller than the number of folds."""
    shuffled = rng.permutation(len(classes))
    fold = np.empty(len(classes), int)
    fold[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % count
    return fold


def _balance(labels: sparse.csr_array, sizes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Iterative stratification: rarest label first, each unit goes to the fold with the least of that label."""
    columns = sparse.csc_array(sparse.hstack([labels, sparse.csr_array(sizes[:, None])]))
    fold, fold_sizes = np.full(len(sizes), -1), [0] * count
    for label in [*np.argsort(labels.sum(axis=0), kind="stable"), labels.shape[1]]:
        span = slice(columns.indptr[label], columns.indptr[label + 1])
        units, amounts = columns.indices[span], columns.data[span]
        placed = fold[units] >= 0
        held = np.bincount(fold[units[placed]], amounts[placed], count).tolist()
        waiting = rng.permutation(np.flatnonzero(~placed))
        waiting = waiting[np.argsort(-amounts[waiting], kind="stable")]
        for unit, amount in zip(units[waiting].tolist(), amounts[waiting].tolist(), strict=True):
            _, _, emptiest = min(zip(held, fold_sizes, range(count), strict=True))
            fold[unit] = emptiest
            held[emptiest] += amount
            fold_sizes[emptiest] += int(sizes[unit])
    return fold
