"""What an earlier release left in an OUT keeps its meaning, and commands agree on where data lies."""

import shutil

import pytest

import pipelines
from pipelines.winners import with_winners
from pipelines.workspace import open_workspace
from toolkit.store import write_json

MODEL = {"use": "one_vs_rest", "model": "logistic"}
STORED_KEY = "765670951fe7559b105d"
"""For `MODEL`, as written before models had the keys `train_rows` and `target_scale`."""


@pytest.mark.parametrize(("more", "applies"), [({}, True), ({"train_rows": 50}, False)])
def test_winners_outlast_new_config_keys(tmp_path, more, applies):
    trials = [{"number": 1, "score": 0.5, "settings": {"C": 3.0}}]
    write_json(tmp_path / "tuned.json", {"models": {"first": {"for": STORED_KEY, "trials": trials}}})
    (path := tmp_path / "mine.yaml").write_text(f"competition: earthquake\nmodels: {{first: {MODEL | more}}}")
    with open_workspace(path, None, tmp_path, None, {}) as space:
        assert with_winners(space)[0].config.models["first"].tuned == ({"C": 3.0} if applies else None)


def test_check_finds_the_download_where_run_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = pipelines.run("earthquake", out="out", preset="tiny", settings={"workers": 0}, quiet=True)
    shutil.make_archive("data/earthquake", "zip", "out/demo-data")
    for competition in ("earthquake", "out/recipe.yaml"):
        assert pipelines.check("out/submission.csv", competition) == summary.rows
