import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from toolkit import Data, Folds, InputError, make_folds


def data_of(y, **per_row):
    return Data.of(np.arange(len(y)), y, **per_row)


def spread(y, folds):
    return np.std([y[valid].sum(axis=0) for _, valid in folds], axis=0).mean()


@given(st.integers(0, 999), st.integers(2, 7), st.sampled_from(["classes", "numbers", "labels"]), st.booleans())
def test_folds_partition_the_rows_and_keep_groups_whole(seed, count, kind, grouped):
    rng = np.random.default_rng(seed)
    y = {"classes": rng.integers(4, size=80), "numbers": rng.random(80), "labels": rng.random((80, 5)) < 0.2}[kind]
    groups = rng.integers(12, size=80) if grouped else None
    folds = make_folds(data_of(y, groups=groups), count, seed=seed)
    assert len(folds) == count
    assert sorted(np.concatenate([valid for _, valid in folds])) == list(range(80))
    for train, valid in folds:
        assert len(valid) == 80 - len(train) > 0
        assert not grouped or not set(groups[train]) & set(groups[valid])


def test_classes_are_shared_evenly_even_with_two_rows():
    y = np.repeat([0, 1, 2], [70, 28, 2])
    counts = np.array([np.bincount(y[valid], minlength=3) for _, valid in make_folds(data_of(y), 5)])
    assert np.ptp(counts, axis=0).max() <= 1


def test_a_number_is_stratified_in_bins():
    y = np.random.default_rng(0).normal(size=1000)
    assert spread(y, make_folds(data_of(y))) < spread(y, make_folds(data_of(y), stratify=False)) / 2


def test_labels_are_as_well_balanced_as_by_the_reference():
    y = np.random.default_rng(0).random((2000, 40)) < np.geomspace(0.002, 0.1, 40)
    assert spread(y, make_folds(data_of(y))) <= 1.1 * spread(y, MultilabelStratifiedKFold(5).split(y, y))


def test_a_thousand_groups_give_five_repeatable_stratified_folds():
    rng = np.random.default_rng(0)
    groups = rng.integers(1000, size=5000)
    y = rng.choice(3, 1000, p=[0.8, 0.15, 0.05])[groups]
    folds = make_folds(data_of(y, groups=groups))
    assert folds.fingerprint == make_folds(data_of(y, groups=groups)).fingerprint
    assert spread(np.eye(3)[y], folds) <= spread(np.eye(3)[y], StratifiedGroupKFold(5).split(y, y, groups)) + 1


def test_repeats_differ():
    folds = make_folds(data_of(np.arange(40) % 2), 4, repeats=2)
    assert folds.repeats == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert set(folds.splits[0].valid) != set(folds.splits[4].valid)


def test_forward_folds_leave_a_gap_and_never_validate_the_start():
    time = np.random.default_rng(0).permutation(np.repeat(np.arange(12), 3))
    folds = make_folds(Data.of(time, time * 1.5, time=time, gap=1), 3)
    assert [(time[train].max(), sorted(set(time[valid]))) for train, valid in folds] == [
        (1, [3, 4, 5]),
        (4, [6, 7, 8]),
        (7, [9, 10, 11]),
    ]
    assert time[folds.validated].min() == 3


def test_one_group_allows_no_split():
    assert len(make_folds(data_of([0, 1, 0], groups=[7, 7, 7]))) == 0


def test_saved_folds_follow_their_ids(make_table, tmp_path):
    data = make_table()
    (folds := make_folds(data)).save(tmp_path / "folds.parquet")
    assert Folds.load(tmp_path / "folds.parquet").fingerprint == folds.fingerprint
    backwards = data.take(np.arange(len(data))[::-1])
    moved = Folds.load(tmp_path / "folds.parquet").on(backwards)
    assert set(backwards.ids[moved.splits[2].valid]) == set(data.ids[folds.splits[2].valid])


def test_own_folds_must_be_honest():
    folds = Folds.from_column(pd.Series([0, 1, 0, 1, -1]))
    assert [valid.tolist() for _, valid in folds] == [[0, 2], [1, 3]]
    with pytest.raises(InputError, match="group on both sides"):
        folds.on(data_of([0, 1, 0, 1, 0], groups=[1, 1, 2, 2, 3]))
    with pytest.raises(InputError, match="forward folds"):
        folds.on(data_of([0, 1, 0, 1, 0], time=range(5)))
    with pytest.raises(InputError, match="do not cover the ids '5'"):
        folds.on(data_of([0, 1] * 3))


def test_folds_serve_scikit_learn():
    x = np.arange(30.0)[:, None]
    assert cross_val_score(Ridge(), x, 2 * x, cv=make_folds(Data.of(x, 2 * x))).min() > 0.99
