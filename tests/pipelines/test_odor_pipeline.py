from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pipelines
from competitions.odor.metric import TOP_5
from pipelines.odor.baselines import TOP_THREE_WORDS, TOP_WORD, WordRows
from pipelines.odor.chain import Chain
from pipelines.odor.choosing import best_five, commonest, jaccards
from pipelines.odor.decoding import ExpectedJaccard, TopWords
from pipelines.odor.precedents import Precedents
from pipelines.odor.shortlists import Draws, Shortlists, bits_of
from toolkit import Data


def data_of(truth):
    return Data.of(np.empty((len(truth), 0)), np.asarray(truth, int), "multilabel")


def rivals(rows=600, families=10, seed=0):
    """Each family that is smelt gives one of its two words and never both. Also gives the true chances."""
    rng = np.random.default_rng(seed)
    smelt = rng.beta(0.25, 0.6, (rows, families))
    present, first = rng.random(smelt.shape) < smelt, rng.random(smelt.shape) < 0.5
    return data_of(np.hstack([present & first, present & ~first])), np.hstack([smelt, smelt]) / 2


def words_of(mask):
    return {bit for bit in range(16) if mask >> bit & 1}


@given(st.integers(1, 2**16 - 1), st.integers(0, 2**16 - 1), st.integers(0, 4))
def test_jaccards_are_those_of_sets(offered, drawn, others):
    said, true = words_of(offered), words_of(drawn) | set(range(20, 20 + others))
    ours = jaccards(np.array([[offered]]), Draws(np.array([[drawn]]), np.array([[len(true)]])))
    assert ours.item() == pytest.approx(len(said & true) / len(said | true))


def test_candidates_are_the_commonest_sentences_and_never_empty():
    masks = np.array([[0, 0, 0, 6, 4, 6], [0] * 6, [9, 2, 9, 9, 5, 5]], np.uint16)
    assert commonest(masks, 3).tolist() == [[6, 4, 1], [1, 1, 1], [9, 5, 2]]


def test_the_five_are_within_a_hundredth_of_the_best_five():
    masks = np.random.default_rng(0).integers(1, 64, (20, 60)).astype(np.uint16)
    scores = jaccards(commonest(masks, 12), Draws(masks, np.bitwise_count(masks)))
    ours = np.take_along_axis(scores, best_five(scores)[..., None], axis=1).max(axis=1).mean()
    best = scores[:, list(combinations(range(12), 5))].max(axis=2).mean(axis=2).max(axis=1).mean()
    assert best - 0.01 < ours <= best + 1e-6


@pytest.mark.parametrize("source", ["independent", "chain", "precedents"])
def test_draws_keep_the_chances_and_learn_which_words_are_rivals(source):
    data, chances = rivals()
    drawer = Precedents(chances, data.y) if source == "precedents" else Chain(20, 16)
    if source == "chain":
        drawer.fit(Shortlists.of(chances), data.y)
    lists = Shortlists.of(chances[:60])
    draws = drawer.draw(lists, 256)
    said = bits_of(draws.masks)
    assert np.abs(said.mean(axis=1) - lists.chances).mean() < 0.04
    assert draws.sizes.mean() == pytest.approx(chances[:60].sum(axis=1).mean(), rel=0.15)
    both = (said[..., 0] & said[..., 1]).mean()  # the two likeliest words are of one family
    assert both > 0.15 if source == "independent" else both < 0.05


def test_decoding_beats_top_words_and_learning_beats_independence():
    (train, chances), (test, test_chances) = rivals(), rivals(300, seed=1)
    fitted = ExpectedJaccard(128, 32).fit(train, train.align(chances), TOP_5)
    top, plain, learnt = (
        TOP_5(test, one.decide(test, test_chances)) for one in (TopWords(), ExpectedJaccard(), fitted)
    )
    assert top + 0.03 < plain < learnt - 0.03


@pytest.mark.parametrize("words", [3, 30])
def test_answers_five_sentences_even_when_certain_and_whatever_the_other_rows(words):
    truth = np.eye(words)[np.arange(12) % 3] + np.eye(words)[0] > 0
    data, chances = data_of(truth), np.vstack([np.zeros(words), np.ones(words), truth[2:]])
    for decision in (TopWords(), ExpectedJaccard(), ExpectedJaccard(64, 8).fit(data, data.align(chances), TOP_5)):
        answers, last = decision.decide(data, chances), data.take(np.array([11]))
        assert answers.index.equals(data.ids.repeat(5))
        assert answers.any(axis=1).all()
        pd.testing.assert_frame_equal(decision.decide(last, data.align(chances)), answers[-5:])
    assert TOP_5(data.take(np.arange(2, 12)), answers) == 1


def test_the_reports_scores_take_one_sentence():
    data, chances = data_of([[1, 0, 0, 1, 0]]), np.array([[0.9, 0.5, 0.4, 0.3, 0.1]])
    assert (TOP_WORD(data, chances), TOP_THREE_WORDS(data, chances)) == (1 / 2, 1 / 4)


def test_word_rows_share_a_molecule_among_its_words():
    data = Data.of(np.array([[0.0], [0], [1], [1]]), [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])
    half = 1 - 0.5**1.5
    np.testing.assert_allclose(WordRows("tree").fit(data).predict(data.unlabelled())[1:3], [[half, half, 0], [0, 0, 1]])


def test_a_run_reports_both_kinds_of_folds_and_counts_broken_smiles(tmp_path):
    summary = pipelines.run("odor", out=tmp_path, preset="tiny", settings={"workers": 0}, quiet=True)
    assert 0.2 < summary.figures["CV on folds grouped by molecule"] != summary.figures["CV on shuffled folds"]
    assert summary.figures["SMILES that do not parse"] == 2
    assert any("test.csv" in note and "c1ccccc" in note for note in summary.notes)
    prior = pd.read_parquet(tmp_path / "predictions" / "kernel.test.parquet").loc["c1ccccc"]
    sentences = pd.read_csv(tmp_path / "demo-data" / "train.csv")["SENTENCE"]
    assert prior["fruity"] == pytest.approx(sentences.str.get_dummies(",")["fruity"].mean(), abs=1e-3)
