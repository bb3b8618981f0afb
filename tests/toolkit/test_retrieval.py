import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score
from sklearn.metrics.pairwise import cosine_similarity

from toolkit import InputError
from toolkit.retrieval import retrievers
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.fusion import fuse_ranks
from toolkit.retrieval.lists import best, best_totals
from toolkit.retrieval.metrics import Hits
from toolkit.retrieval.ranker import Lesson, Ranker
from toolkit.retrieval.retrievers import Neighbours, Popular
from toolkit.retrieval.vectors import Factorisation, Item2Vec

LISTS = st.lists(st.lists(st.integers(0, 5), max_size=5), min_size=1, max_size=5)


def lines(**lists):
    return pd.DataFrame({"item": [i for own in lists.values() for i in own]}, [q for q in lists for _ in lists[q]])


def unpacked(baskets):
    return [baskets[row].tolist() for row in range(len(baskets))]


@given(LISTS)
def test_baskets_behave_as_lists(lists):
    baskets, rows = Baskets.of(lists, 6), np.array([len(lists) - 1, 0, 0])
    assert unpacked(baskets.take(rows)) == [lists[row] for row in rows]
    halved = baskets.renumbered(np.array([-1, 0, 1, 1, 2, 2]), 3)
    assert unpacked(halved) == [[item // 2 for item in own if item] for own in lists]
    assert baskets.matrix().toarray().tolist() == [[own.count(item) for item in range(6)] for own in lists]
    assert unpacked(baskets) == lists


def test_an_item_beyond_the_width_is_refused():
    with pytest.raises(InputError, match="from 0 to 2, but one is 3"):
        Baskets.of([[0, 3]], 3)


@given(st.lists(st.integers(-2, 2), max_size=12), st.integers(0, 14))
def test_the_best_are_those_of_a_stable_sort(scores, count):
    expected = sorted(range(len(scores)), key=lambda n: -scores[n])[:count]
    assert best(np.array(scores, float), count).items.tolist() == expected


def test_totals():
    items, totals = best_totals(np.array([9, 2, 9, 4, 7]), np.array([1, 3, 2.5, 0, 1]), 5)
    assert (items.tolist(), totals.tolist()) == ([9, 2, 7], [3.5, 3, 1])


def test_metrics_by_worked_values():
    truth = lines(found="abcc", late="z", missed="a", absent="a")
    hits = Hits.of(truth, lines(stranger="ab", found="xaayb", late=[*map(str, range(10)), "z"], missed="xy"))
    assert hits.r_precision().tolist() == [1 / 3, 0, 0, 0]
    assert hits.recall(5).tolist() == [2 / 3, 0, 0, 0]
    assert hits.first().tolist() == [2, 11, np.inf, np.inf]
    assert hits.clicks(500).tolist() == [0, 1, 51, 51]
    assert hits.clicks(10).tolist() == [0, 2, 2, 2]


@pytest.mark.parametrize("depth", [3, 30])
def test_ndcg_is_scikit_learns(depth):
    rng = np.random.default_rng(0)
    wanted, scores = rng.random((8, 30)) < 0.3, rng.random((8, 30))
    truth = pd.DataFrame({"item": wanted.nonzero()[1]}, wanted.nonzero()[0])
    ranked = pd.DataFrame({"item": np.argsort(-scores).ravel()}, np.arange(8).repeat(30))
    assert Hits.of(truth, ranked).ndcg(depth).mean() == pytest.approx(ndcg_score(wanted, scores, k=depth))


def test_fusion_by_worked_values_whatever_the_categories():
    first, second = lines(p="abc", q="x").astype("category"), lines(r="y", p="cd").astype("category")
    fused = fuse_ranks([first, second], [1, 2], damping=0)
    assert list(zip(fused.index, fused["item"], strict=True)) == list(zip("pppqr", "cadxy", strict=True))
    np.testing.assert_allclose(fused["score"], [1 / 3 + 2, 1, 1, 1, 2], rtol=1e-6)
    with pytest.raises(InputError, match="a weight"):
        fuse_ranks([first, second], [1])


def test_neighbours_are_a_vote_by_cosine(monkeypatch):
    monkeypatch.setattr(retrievers, "BATCH_CELLS", 50)
    x = np.random.default_rng(0).random((25, 12)) < 0.4
    known, asked = x[:20], x[20:]
    rarity = np.log1p(20 / known.sum(axis=0))
    expected = cosine_similarity(asked * rarity, known * rarity) ** 2 @ known
    found = Neighbours().fit(Baskets.of_matrix(known)).retrieve(Baskets.of_matrix(asked), 12)
    assert len(found) == (~asked).sum()
    np.testing.assert_allclose(found["score"], expected[found.index, found["item"]], rtol=1e-5)


@pytest.mark.parametrize("retriever", [Neighbours(), Factorisation(size=4), Item2Vec(size=8, epochs=60)], ids=type)
def test_retrievers_find_a_querys_own_kind_and_repeat(retriever):
    rng = np.random.default_rng(0)
    baskets = Baskets.of([25 * (n % 4) + rng.permutation(25)[:10] for n in range(300)], 101)
    queries = Baskets.of([[0, 1, 2], [], [100], [80, 81]], 101)
    found = pickle.loads(pickle.dumps(retriever.fit(baskets))).retrieve(queries, 10)
    assert found.index.tolist() == [0] * 10 + [3] * 10
    assert (found["item"] // 25 == found.index).all()
    assert not found["item"].isin([0, 1, 2, 80, 81]).any()
    pd.testing.assert_frame_equal(retriever.fit(baskets).retrieve(queries, 10), found)


@pytest.mark.parametrize("retriever", [Factorisation(), Item2Vec()], ids=type)
def test_baskets_that_share_nothing_give_no_vectors(retriever):
    baskets = Baskets.of([[0], [1]], 2)
    assert retriever.fit(baskets).retrieve(baskets, 5).empty


def test_popular_counts_baskets_and_leaves_out_the_unseen():
    found = Popular().fit(Baskets.of([[0, 0, 0, 1], [1, 2], [1, 2]], 5)).retrieve(Baskets.of([[1]], 5), 9)
    assert found["item"].tolist() == [2, 0]


def lesson(rng):
    features = pd.DataFrame({"signal": rng.random(300), "noise": rng.random(300), "gap": np.nan})
    return Lesson(features, rng.random(300) < 0.2 * features["signal"], 30)


@pytest.mark.parametrize("net_epochs", [0, 4])
def test_the_rankers_chances_are_true_although_it_drops_most_misses(net_epochs):
    rng = np.random.default_rng(0)
    ranker = Ranker(rounds=60, leaves=4, net_epochs=net_epochs, refined=50, misses=40)
    ranker.fit(lesson(rng) for _ in range(150))
    features = lesson(rng).features
    (items, scores), nothing = ranker.rank([(np.arange(300), features.iloc[:, ::-1]), ([], features[:0])], 300)
    assert features["signal"][items[:30]].mean() > 0.75
    assert np.mean(1 / (1 + np.exp(-scores))) == pytest.approx(0.1, abs=0.03)
    assert not len(nothing.items)
    assert max(ranker.importances, key=ranker.importances.get) == "signal"


def test_a_ranker_needs_a_hit():
    with pytest.raises(InputError, match="No query has a hit"):
        Ranker().fit([Lesson(pd.DataFrame({"a": [1.0]}), np.array([False]), 1)])


def test_the_manuals_examples():
    page, names = (Path(__file__).parents[2] / "docs" / "retrieval.md").read_text(), {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), names)
    assert names["ndcg"] > 0.5
    assert len(names["ranked"]) == 50 * 20
