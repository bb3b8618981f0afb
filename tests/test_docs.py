"""The manual's examples run."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

import pipelines

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert names["f1"](names["data"], names["answers"]) > 0.95
    assert len(pd.read_csv("submission.csv")) == 69


def test_the_config_page(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(blocks("config.md", "yaml")[0])
    summary = pipelines.run(path, out=tmp_path / "out", settings={"workers": 0}, quiet=True)
    assert min(line.cv for line in summary.models.values()) > 0.6


def test_adding_a_competition(tmp_path):
    (tmp_path / "mine.py").write_text(blocks("architecture.md", "python")[0])
    (tmp_path / "mine.yaml").write_text("competition: mine.py:Mine\nmodels: {linear: logistic}\nworkers: 0\n")
    table = pd.DataFrame({"id": range(100), "customer": np.arange(100) // 2, "age": np.arange(100) % 10})
    table.assign(churned=(table["age"] > 4).astype(int)).to_csv(tmp_path / "train.csv", index=False)
    table.to_csv(tmp_path / "test.csv", index=False)
    table[["id"]].assign(churned=0).to_csv(tmp_path / "sample_submission.csv", index=False)
    assert pipelines.run(tmp_path / "mine.yaml", tmp_path, tmp_path / "out", quiet=True).cv == 1
    assert pd.read_csv(tmp_path / "out" / "submission.csv")["churned"].round().tolist() == (table["age"] > 4).tolist()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("pipelines/*/README.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_detection_and_tracking_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks("detection.md", "python") + blocks("tracking.md", "python"):
        exec(block, names)
    assert len(names["found"]) == 1
    assert len(set(names["numbers"])) == 2


def test_the_readme(make_table):
    rows, names = make_table().rows, {"customer": np.arange(300) // 3}
    names |= {"x": rows, "y": rows["a"] > 0, "x_test": rows[:5]}
    exec(blocks("../README.md", "python")[0], names)
    assert names["run"].test.shape == (5, 2)
