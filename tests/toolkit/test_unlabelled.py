import itertools
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.datasets import make_moons
from sklearn.semi_supervised import LabelPropagation

import toolkit as tk
from toolkit import Data, InputError, get_metric
from toolkit.labelling import uncertainty, worth_labelling
from toolkit.models.propagation import Harmonic, MinimumCut
from toolkit.models.pseudo import PseudoLabels
from toolkit.propagation import harmonic, minimum_cut
from toolkit.unlabelled import with_test_rows

KINDS = ["binary", "multiclass", "multilabel", "regression", "multioutput"]


def beside(data, other):
    return replace(data, tables={"test": other.rows})


def learns(model, train, test):
    prediction = pickle.loads(pickle.dumps(model.fit(train))).predict(test.unlabelled())
    if train.task.kind == "regression":
        return get_metric("r2")(test, prediction) > 0.45
    return get_metric("auc")(test, prediction) > 0.8 and prediction.stack().between(0, 1).all()


@dataclass
class Echo:
    """Answers with its first columns, and remembers its training rows."""

    def fit(self, data):
        self.data_ = data

    def predict(self, data):
        return data.align(data.rows.to_numpy()[:, : len(data.task.columns)])


def taught(y, chances, per_row=None, **settings):
    data = Data.of(np.zeros((len(y), chances.shape[1])), y, **per_row or {})
    return PseudoLabels(Echo(), **settings).fit(beside(data, Data.of(chances))).model_.data_


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "inner",
    [
        tk.LightGBM(rounds=30, learning_rate=0.2, patience=10),
        tk.DenseNet(epochs=4, width=32, learning_rate=0.02),
        "knn",
    ],
    ids=["lightgbm", "dense", "knn"],
)
def test_pseudo_labels_suit_every_model_and_task(make_table, inner, kind):
    train = replace(make_table(kind), auxiliary=make_table("multilabel").labels)
    assert learns(PseudoLabels(inner), beside(train, make_table(rows=100, seed=2)), make_table(kind, seed=1))


@pytest.mark.parametrize("y", [list("abc"), np.eye(3, dtype=int)], ids=["classes", "labels"])
def test_the_copies_share_out_the_chances(y):
    chances = np.random.default_rng(0).dirichlet([1, 2, 5], 2000)
    seen = taught(y, chances, copies=5, weight=0.3).take(np.arange(3, 10_003))
    shares, said = (values.reshape(-1, 5, 3).mean(axis=1) for values in (seen.perfect, seen.rows.to_numpy()))
    assert np.abs(shares - said).max() < 1 / 5
    np.testing.assert_allclose(shares.mean(axis=0), chances.mean(axis=0), atol=0.006)
    np.testing.assert_allclose(seen.weights.groupby(seen.groups).sum(), np.full(2000, 0.3))


def test_the_surest_rows_are_kept_and_sharpened():
    chances = np.array([[0.5, 0.5], [0.2, 0.8], [0.6, 0.4], [0.75, 0.25]])
    seen = taught([False, True], chances, share=0.5, temperature=0.5, copies=170)
    assert pd.Series(seen.y).groupby(seen.rows["1"]).mean()[[0.25, 0.8]].tolist() == pytest.approx([1 / 10, 16 / 17])
    assert len(seen) == 2 + 2 * 170
    assert len(taught([0.5, 1.5], np.zeros((50, 1)), rows=7)) == 2 + 7


def test_inner_forward_folds_validate_real_rows_only():
    per_row = {"time": pd.date_range("2020", periods=12), "groups": list("abcdefghijkl")}
    folds = tk.make_folds(taught([0, 1] * 6, np.full((20, 2), 0.5), per_row), 3)
    assert len(folds) == 3 and folds.validated.max() < 12


def test_a_folds_labels_do_not_reach_it_through_pseudo_labels(make_table):
    data, model = make_table(), tk.Featured(PseudoLabels("logistic"), [tk.TargetEncode(["colour"])])
    valid = (folds := tk.make_folds(data, 2)).splits[0].valid
    spoilt = data.labels.copy()
    spoilt.iloc[valid] = "yes"
    runs = [tk.cross_validate(model, one, folds, data.rows, workers=0) for one in (data, replace(data, truth=spoilt))]
    assert runs[0].fits[0].valid.equals(runs[1].fits[0].valid)
    assert not runs[0].oof.equals(runs[1].oof)


@pytest.mark.parametrize("refit", [False, True])
def test_only_models_that_read_the_test_rows_are_keyed_by_them(make_table, tmp_path, refit):
    def folders(model, seed):
        test = make_table(rows=30, seed=seed).rows
        return tk.cross_validate(model, make_table(), test=test, cache=tmp_path, workers=0, refit=refit).folders

    assert folders(Harmonic(), 1) == folders(Harmonic(), 1) != folders(Harmonic(), 2)
    assert folders(Harmonic(unlabelled=None), 1) == folders(Harmonic(unlabelled=None), 2)


def test_a_side_table_passes_through_the_feature_steps():
    data = replace(
        Data.of({"x": [1.0, 2]}, [0.5, 1.5]), tables={"more": pd.DataFrame({"other": 0, "x": [3.0, 4]}, [9, 9])}
    )
    model = tk.Featured(PseudoLabels(Echo(), "more"), [tk.Formulas({"twice": "2 * x"})]).fit(data)
    assert model.model_.model_.data_.rows.to_dict("list") == {"x": [1, 2, 3, 4], "twice": [2, 4, 6, 8]}


def test_media_come_with_the_test_rows():
    data, test = (
        replace(Data.of(np.arange(4.0), np.arange(4.0)), media=pd.DataFrame({"file": list(f)}))
        for f in ("abcd", "wxyz")
    )
    fitted = PseudoLabels(Echo()).fit(with_test_rows(lambda: (data, test))[0])
    assert "".join(fitted.model_.data_.media["file"]) == "abcdwxyz"


def test_what_is_missing_is_named(make_table):
    data = make_table("regression")
    for model, rows, message in [
        (PseudoLabels("ridge"), data, "there are none"),
        (Harmonic("tset"), data, "Did you mean 'test'"),
        (Harmonic(), beside(data, data.with_rows(data.rows[["a"]])), "lack the columns"),
        (PseudoLabels("ridge", share=0.5), beside(data, data), "need chances"),
        (MinimumCut(), beside(data, data), "two classes"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(rows)


def random_graph(seed, nodes, density):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((nodes, nodes)) * (rng.random((nodes, nodes)) < density), 1)
    return upper + upper.T


@given(st.integers(0, 999))
def test_harmonic_values_are_scikit_learns(seed):
    graph, y = random_graph(seed, 25, 0.6), np.r_[0, 1, 2, 1, 0, np.full(20, -1)]
    theirs = LabelPropagation(lambda *_: graph.copy(), tol=1e-9, max_iter=10_000).fit(np.zeros((25, 1)), y)
    ours = harmonic(sparse.csr_array(graph), np.eye(3)[y[:5]], np.full(3, 1 / 3))
    np.testing.assert_allclose(ours, theirs.label_distributions_[5:], atol=1e-4)


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0]))
def test_the_cut_is_the_lightest_of_all(seed, usual):
    graph, positive = random_graph(seed, 11, 0.3), np.array([1, 0, 1, 0])

    def weight(sides):
        return graph[np.not_equal.outer(*[np.r_[positive, sides]] * 2)].sum()

    lightest = min(map(weight, itertools.product([0, 1], repeat=7)))
    assert weight(minimum_cut(sparse.csr_array(graph), positive > 0, usual)) == pytest.approx(lightest, abs=1e-4)


def test_nodes_out_of_reach_keep_the_usual_value():
    pairs = sparse.csr_array(([1.0] * 4, ([0, 2, 3, 4], [2, 0, 4, 3])), (6, 6))
    assert minimum_cut(pairs, np.array([True, False]), 0.3).tolist() == [1, 0.3, 0.3, 0.3]
    assert harmonic(pairs, np.array([[1], [0]]), np.array([0.3]))[:, 0] == pytest.approx([1, 0.3, 0.3, 0.3], abs=1e-5)


@pytest.mark.parametrize("graph_model", [Harmonic, MinimumCut])
def test_four_labels_are_enough_for_two_moons(graph_model):
    pool, new = (Data.of(*make_moons(400, noise=0.05, random_state=seed)) for seed in (0, 1))
    few = pool.take(np.r_[np.flatnonzero(pool.y == 0)[:2], np.flatnonzero(pool.y == 1)[:2]])
    accuracy = get_metric("accuracy")
    assert accuracy(new, graph_model(None, neighbours=1).fit(few).predict(new)) < 0.9
    model = graph_model().fit(beside(few, pool))
    prediction = model.predict(new.unlabelled())
    assert accuracy(new, prediction) > 0.98
    pd.testing.assert_frame_equal(model.predict(new.take(np.arange(3))), prediction[:3])


@pytest.mark.parametrize(("graph_model", "kind"), [(MinimumCut, "binary"), *((Harmonic, kind) for kind in KINDS)])
def test_graph_models_learn_tables_with_gaps_ties_and_weights(make_table, graph_model, kind):
    train = make_table(kind, weights=np.arange(300) % 5)
    assert learns(graph_model(rows=200), beside(train, train), make_table(kind, seed=1))


def test_uncertainty_on_worked_values():
    data, chances = Data.of(np.zeros(3), list("abc")), np.array([[0.5, 0.5, 0], [0.45, 0.3, 0.25], [0, 0, 1]])
    assert uncertainty(data, chances) == pytest.approx([1, 0.85, 0])
    assert uncertainty(data, chances, "confidence") == pytest.approx([0.75, 0.825, 0])
    assert uncertainty(data, chances, "entropy") == pytest.approx(stats.entropy(chances, base=3, axis=1))
    assert worth_labelling(data, chances, 2, "entropy").index.tolist() == [1, 0]
    assert uncertainty(Data.of([0], [[0, 1]]), np.array([[0.5, 0.9]])) == pytest.approx([0.6])


def test_numbers_are_ranked_by_disagreement():
    data = Data.of(pd.DataFrame(index=list("abc")), [0.5, 1.5, 2.5])
    first, second = data.align(np.array([1.0, 5, 9])), data.align(np.array([1.1, 7, 8]))
    assert worth_labelling(data, [first, second[::-1]]).index.tolist() == list("bca")
    with pytest.raises(InputError, match="several predictions"):
        worth_labelling(data, first)


def test_labelling_the_top_rows_in_small_batches_beats_labelling_any():
    x = np.random.default_rng(0).normal(size=(2000, 5))
    data, known, accuracy = Data.of(x, (x.sum(axis=1) > 0).astype(int)), np.arange(20), get_metric("accuracy")

    def chances(rows):
        return tk.Estimator("logistic").fit(data.take(rows)).predict(data)

    for _ in range(20):
        known = np.r_[known, worth_labelling(data.take(~data.ids.isin(known)), chances(known), 3).index]
    assert accuracy(data, chances(known)) > accuracy(data, chances(np.arange(80))) + 0.02
