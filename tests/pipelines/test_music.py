from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from pipelines.music.baselines import ByClass, OwnScores, TagNets
from pipelines.music.logistic import Logits, TagLogistic
from pipelines.music.thresholds import GridThresholds, HalfF1
from toolkit import Data, best_threshold, get_metric

TREE = pd.DataFrame(
    {"category": ["rock", "tender", "rock"], "class": ["Genres", "Moods", "Genres"]}, ["punk", "warm", "surf"]
)
LOSS = get_metric("logloss")


def tracks(rows=1500, seed=0):
    """Each tag follows its own score, more sharply than that says. Punk also follows every other score."""
    rng = np.random.default_rng(seed)
    logits = pd.DataFrame(rng.normal(-1, 1, (rows, 4)), columns=["rock", "surf", "warm", "punk"])
    odds = 2 * logits[TREE.index].assign(punk=logits.sum(axis=1) + 3)
    return replace(Data.of(expit(logits), (expit(odds) > rng.random(odds.shape)).astype(int)), tables={"tags": TREE})


def test_with_equal_priors_it_is_scikit_learns_logistic_regression():
    data = tracks()
    ours = TagLogistic(0.1, 0.1, 0.1, 0.1, logits=False).fit(data).predict(data)
    x = (data.rows - data.rows.mean()) / data.rows.std(ddof=0)
    theirs = [LogisticRegression(C=0.1**2, tol=1e-8).fit(x, y).predict_proba(x)[:, 1] for y in data.y.T]
    np.testing.assert_allclose(ours, np.transpose(theirs), atol=3e-3)


@pytest.mark.parametrize(("part", "column"), [("category", "rock"), ("siblings", "surf"), ("others", "warm")])
def test_each_part_of_the_tree_opens_its_own_inputs(part, column):
    model = replace(TagLogistic(1, 0, 0, 0), **{part: 1}).fit(tracks())
    assert {name for name, weight in zip(model.columns_, model.weights_[:, 0], strict=False) if weight} == {
        "punk",
        column,
    }


def test_it_beats_the_scores_that_it_is_given():
    test = tracks(seed=1)
    assert LOSS(test, TagLogistic().fit(tracks()).predict(test)) < 0.85 * LOSS(test, OwnScores().predict(test))


def test_scores_of_0_and_1_a_constant_score_and_an_absent_tag_do_no_harm():
    data = tracks(200)
    data = replace(
        data, rows=data.rows.assign(surf=data.rows["surf"].round(), rock=0.0), truth=data.truth.assign(warm=0)
    )
    prediction = TagLogistic().fit(data).predict(data)
    assert np.isfinite(prediction.to_numpy()).all()
    assert prediction["warm"].max() < 0.05
    assert np.isfinite(Logits().transform(data.rows).to_numpy()).all()


def test_a_model_for_each_class_answers_in_the_tags_order():
    data = tracks()
    model = ByClass(TagLogistic(1, 1, 1, 1)).fit(data)
    assert [task.targets for task in model.models_] == [("punk", "surf"), ("warm",)]
    pd.testing.assert_frame_equal(model.predict(data), TagLogistic(1, 1, 1, 1).fit(data).predict(data), atol=0.01)


def test_the_tags_nets_learn_and_share_nothing():
    data, net = tracks(), TagNets(epochs=10, learning_rate=0.05, mixed_precision=False)
    first = net.fit(data).predict(data)
    assert get_metric("auc")(data, first) > 0.85
    second = net.fit(replace(data, truth=data.truth.assign(warm=1 - data.truth["warm"]))).predict(data)
    np.testing.assert_allclose(first["punk"], second["punk"], atol=1e-5)


def test_the_grid_finds_each_tags_threshold_to_a_hundredth():
    scores = np.tile(np.arange(0.005, 1, 0.01)[:, None], 2)
    data = Data.of(scores, (scores > [0.23, 0.68]).astype(int))
    decision = GridThresholds().fit(data, scores, get_metric("f1_weighted"))
    np.testing.assert_allclose(decision.thresholds_, [0.23, 0.68])
    np.testing.assert_array_equal(decision.decide(data, scores), data.y)


def test_half_the_best_f1_is_the_best_threshold_of_calibrated_chances():
    rng = np.random.default_rng(0)
    chances = expit(rng.normal([-4, -1], [1, 3], (200_000, 2)))
    data = Data.of(chances, (chances > rng.random(chances.shape)).astype(int))
    searched = [best_threshold(y, own) for y, own in zip(data.y.T, chances.T, strict=True)]
    np.testing.assert_allclose(HalfF1().fit(data, chances, get_metric("f1_weighted")).thresholds_, searched, rtol=0.15)


def test_a_tag_with_no_positive_is_not_given_to_every_track():
    chances = np.tile([[0.001], [0.6]], (5, 2))
    data = Data.of(chances, np.zeros((10, 2), int))
    assert (
        HalfF1().fit(data, chances, get_metric("f1_weighted")).decide(data, chances).iloc[:, 0].tolist() == [0, 1] * 5
    )
