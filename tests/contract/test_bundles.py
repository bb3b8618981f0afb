"""Every competition's bundle gives the run's own submission: in a fresh process, offline, with no training file."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pipelines
from competitions.platforms import platform_of
from pipelines.shipping.exporting import export
from pipelines.shipping.predicting import predict
from toolkit.reading.download import Download

TRAINING_FILES = ("[Tt]rain*", "labels.csv", "image_labels.csv", "mpd.slice.*", "vocabulary.txt")
NO_NETWORK = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit("the bundle reached for the network")

sys.addaudithook(refuse)
"""


@pytest.fixture
def offline(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(NO_NETWORK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no-hub"))


def without_training(tiny, folder):
    return shutil.copytree(tiny.out / "demo-data", folder, ignore=shutil.ignore_patterns(*TRAINING_FILES))


def test_the_files_that_download_asks_for_are_the_competitions(tiny):
    assert [name for name in platform_of(tiny.name).files if not any(tiny.out.glob(f"demo-data/{name}"))] == []


def test_a_bundle_gives_the_runs_own_submission(tiny, tmp_path, offline):
    bundle = export(tiny.out, tmp_path / "made", trial=False, quiet=True).rename(tmp_path / "moved")
    written = predict(bundle, without_training(tiny, tmp_path / "download"), tmp_path / "answers", quiet=True)
    assert written.name == tiny.submission.name
    assert written.read_bytes() == tiny.submission.read_bytes()

    assert not json.loads((bundle / "bundle.json").read_text())["same_python"]
    places = [str(place).encode() for place in (tiny.out.parent, Path(pipelines.__file__).parents[1])]
    assert not [file for file in bundle.rglob("*") if file.is_file() and any(p in file.read_bytes() for p in places)]


@pytest.mark.parametrize(
    "tiny", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("fibrosis", "moa")], indirect=True
)
def test_a_hidden_test_set_may_have_other_ids_and_another_size(tiny, tmp_path, offline):
    """Every other row stays, backwards and under a new id, and must get the answer that it had."""
    hidden, kept = without_training(tiny, tmp_path / "hidden"), tuple(tiny.test.ids[::2])
    for table in hidden.glob("*.csv"):
        header, *lines = table.read_text().splitlines()
        table.write_text("\n".join([header, *(f"new{line}" for line in lines[::-1] if line.startswith(kept))]))
    for scan in list(hidden.glob("test/*")):
        scan.rename(scan.with_name(f"new{scan.name}"))
    written = predict(export(tiny.out, tmp_path / "bundle", trial=False, quiet=True), hidden, tmp_path, quiet=True)

    before, now = pd.read_csv(tiny.submission, index_col=0), pd.read_csv(written, index_col=0)
    assert tiny.assembly.competition.check(written, Download.open(hidden, tmp_path), tiny.test.task) < len(before)
    pd.testing.assert_frame_equal(
        now, before[before.index.str.startswith(kept)][::-1].rename("new{}".format), rtol=1e-3
    )
