import re
from pathlib import Path

import numpy as np
import pytest

import pipelines
from pipelines.news.leaks import SEEN, SEEN_BY_FOLD, BySentence, CarriedOver, sentences
from toolkit import Data, get_metric

SMALL = {"columns": ["Text"], "epochs": 8, "folds": 4, "embedding": 16, "filters": 32, "learning_rate": 0.02}


def noise(first):
    """Each article repeats a name of its own, and its label is a toss of a coin."""
    texts = [
        f"name{n} said this. Then name{n} left. So name{n} went! Did name{n} stay" for n in range(first, first + 80)
    ]
    return Data.of({"Text": texts}, np.random.default_rng(first).integers(2, size=80))


def test_sentences_keep_their_articles_label():
    pieces = sentences(Data.of({"Text": ["One. Two!\nThree", None]}, ["A", "B"]))
    assert pieces.rows["Text"].tolist() == ["One", "Two", "Three", ""]
    assert pieces.y.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("model", [CarriedOver(**SMALL), BySentence(**SMALL)], ids=["carried over", "by sentence"])
def test_a_leak_scores_well_on_labels_that_are_noise(model):
    model.fit(noise(0))
    assert model.details_[SEEN] > 0.8
    assert model.details_.get(SEEN_BY_FOLD, [0])[0] < 0.75
    assert get_metric("accuracy")(noise(100), model.predict(noise(100))) < 0.65


def test_the_manuals_examples_run(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "text.md").read_text()
    config, script = re.findall(r"^```(?:yaml|python)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    exec(script, names := {})
    assert names["accuracy"] == 1
    (path := tmp_path / "mine.yaml").write_text(config)
    assert pipelines.run(path, out=tmp_path / "out", settings={"workers": 0, "folds.count": 2}, quiet=True).cv > 0.25
