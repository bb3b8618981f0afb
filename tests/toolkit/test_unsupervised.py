import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import ks_2samp, spearmanr
from sklearn import cluster, datasets, preprocessing

from toolkit import Data, InputError, Transform
from toolkit.features.catalogue import STEPS
from toolkit.settings import create, locate

CHOICES = [
    *((name, {}) for name in ("kernel_pca", "nmf", "kmeans", "gaussian_mixture", "density", "anomaly")),
    *(("manifold", {"method": method}) for method in ("isomap", "lle", "spectral", "tsne")),
    ("anomaly", {"method": "local_outlier_factor"}),
]
every_step = pytest.mark.parametrize(("name", "settings"), CHOICES, ids=lambda value: str(value))


def step(name, **settings):
    return create(locate(STEPS[name]), settings)


def added(one, x):
    return one.fit_transform(Data.of(x)).rows.to_numpy()[:, x.shape[1] :]


@every_step
def test_adds_the_same_numbers_whatever_rows_come_together(make_table, name, settings):
    train, test = make_table(rows=120), make_table(rows=40, seed=1).rows.assign(a=[np.inf, np.nan, -50, 1] * 10)
    featured = (one := step(name, rows=60, **settings)).fit_transform(train).rows
    rows = pickle.loads(pickle.dumps(one)).transform(test)
    assert list(rows) == list(featured) and list(rows)[:4] == list(test)
    new = rows.iloc[:, 4:].to_numpy()
    assert np.isfinite(new).all() and new.std(axis=0).max() > 0
    np.testing.assert_allclose(one.transform(test[10:13]).iloc[:, 4:], new[10:13], atol=5e-3)
    pd.testing.assert_frame_equal(step(name, rows=60, **settings).fit_transform(train.unlabelled()).rows, featured)


@every_step
def test_takes_few_rows_with_ties_and_a_constant(name, settings):
    x = np.c_[[0, 0, 0, 1, 1, 2], np.ones(6), np.full(6, np.nan)]
    assert np.isfinite(added(step(name, **settings), x)).all()


def test_kmeans_is_scikit_learns_on_standardised_columns():
    x = datasets.make_blobs(200, random_state=0)[0] * [1, 1000]
    expected = cluster.KMeans(3, random_state=0, n_init=2).fit_transform(preprocessing.scale(x))
    np.testing.assert_allclose(
        added(step("kmeans", clusters=3, n_init=2), x).min(axis=1), expected.min(axis=1), atol=0.03
    )


def test_each_method_finds_the_structure_that_it_is_for():
    x, ring = datasets.make_circles(300, factor=0.3, noise=0.03, random_state=0)
    assert np.abs(np.corrcoef(added(step("kernel_pca", components=3), x).T, ring)[-1, :-1]).max() > 0.95
    x, along = datasets.make_s_curve(400, random_state=0)
    assert abs(spearmanr(added(step("manifold", neighbours=8), x)[:, 0], along).statistic) > 0.95
    x, blob = datasets.make_blobs(200, centers=[[0, 0], [9, 9]], random_state=0)
    assert abs(np.corrcoef(added(step("gaussian_mixture", components=2), x)[:, 0], blob)[0, 1]) > 0.99
    amounts = np.random.default_rng(0).exponential(size=(200, 2))
    parts = added(step("nmf", components=2), amounts @ [[5, 1, 0, 0], [0, 0, 2, 300]])
    assert np.corrcoef(parts.T, amounts.T)[:2, 2:].max(axis=0).min() > 0.99


@pytest.mark.parametrize(("name", "settings"), [choice for choice in CHOICES if choice[0] in ("density", "anomaly")])
def test_training_rows_look_no_more_usual_than_new_ones(name, settings):
    train, new = np.random.default_rng(0).normal(size=(2, 400, 20))
    train[7] = 6
    scores = added(one := step(name, **settings), train)[:, 0]
    assert ks_2samp(scores, one.transform(Data.of(new).rows).iloc[:, -1]).statistic < 0.15
    assert np.argmax(-scores if name == "density" else scores) == 7


def test_small_densities_are_exact():
    x, new = np.random.default_rng(0).normal(size=(2, 300, 60))
    one = step("density").fit(Data.of(x))
    centres, rows = np.asarray(one.fitted_.tree_.data), Data.of(new).rows
    squares = np.square(one.encode_(rows)[:, None] - centres).sum(axis=2)
    gaps = one.transform(rows).iloc[:, -1] - logsumexp(-squares / (2 * one.fitted_.bandwidth_**2), axis=1)
    assert gaps.std() < 1e-3


def test_columns_are_chosen_replaced_and_never_overwritten(make_table):
    data = step("kmeans", clusters=2, columns=["a", "col*"], keep=False).fit_transform(make_table())
    assert list(data.rows) == ["b [m², net]", "名前", *(f"distance to cluster {n} of a, col*" for n in (1, 2))]
    assert step("kmeans", clusters=3).fit_transform(step("kmeans").fit_transform(data)).rows.shape[1] == 4 + 8 + 3


def test_slips_are_named(make_table):
    with pytest.raises(InputError, match="Did you mean 'gamma'"):
        step("kernel_pca", gama=1)
    with pytest.raises(InputError, match="needs a number column"):
        step("kmeans").fit(Data.of({"word": list("abcdefgh")}))


def test_sparse_output_past_the_limit_is_refused():
    hashing = Transform("sklearn.feature_extraction.text.HashingVectorizer", ["text"])
    with pytest.raises(InputError, match=r"1,048,576 sparse columns.*4\.2 GB"):
        hashing.fit_transform(Data.of({"text": ["some words"] * 1000}))
