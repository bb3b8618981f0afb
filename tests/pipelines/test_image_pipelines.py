import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVR

import pipelines
from competitions.images.competition import Images
from competitions.pawpularity.competition import Pawpularity
from pipelines.pawpularity.svr import Svr
from toolkit import Data, Folds, InputError, score

OWN = """
competition: images
metric: logloss
data: {submit: probabilities}
pipeline: {embeddings: {net: {backbone: "untrained:test_resnet", size: 32}}}
folds: {count: 3}
workers: 0
models: {logistic: logistic}
"""


@pytest.fixture
def pets(tmp_path):
    (tmp_path / "pets").mkdir()
    Pawpularity(demo_rows=30).demo(tmp_path / "pets")
    return tmp_path / "pets"


def run_pets(pets, **settings):
    return pipelines.run("pawpularity", pets, pets.parent / "out", preset="tiny", settings={"workers": 0, **settings})


def test_one_yaml_file_runs_a_folder_with_damaged_absent_and_repeated_pictures(tmp_path):
    (data := tmp_path / "data").mkdir()
    Images(demo_rows=32).demo(data)
    for name in ("sample_submission.csv", "train/00005.jpg"):
        (data / name).unlink()
    for name in ("train/00004.jpg", "test/00033.jpg"):
        (data / name).write_bytes(b"<html>")
    (tmp_path / "own.yaml").write_text(OWN)
    notes = " ".join(pipelines.run(tmp_path / "own.yaml", data, tmp_path / "out", quiet=True).notes)
    assert all(name in notes for name in ("'00004.jpg'", "'00005'", "'00033.jpg'", "6 training pictures have a near"))
    submission = pd.read_csv(tmp_path / "out/submission.csv", dtype={"id": str}, index_col="id")
    assert submission.index.tolist() == [f"{number:05d}" for number in range(32, 40)]
    np.testing.assert_allclose(submission[["healthy", "ripe", "spotted"]].sum(axis=1), 1, atol=1e-5)
    for split in Folds.load(tmp_path / "out/folds.parquet"):
        assert all((first in split.valid) == (first + 1 in split.valid) for first in (0, 15, 30))


def test_with_no_photos_the_flags_run_alone_and_no_weights_are_fetched(pets):
    shutil.rmtree(pets / "test")
    with pytest.raises(InputError, match="no test photos"):
        run_pets(pets)
    shutil.rmtree(pets / "train")
    summary = run_pets(pets, **{"pipeline.embeddings.net.backbone": "./absent"})
    assert list(summary.models) == ["flags"]
    assert "There is no training picture." in summary.notes


def test_a_misspelt_embedding_setting_is_refused(pets):
    with pytest.raises(InputError, match="sizes"):
        run_pets(pets, **{"pipeline.embeddings.net.sizes": 64})


@pytest.mark.parametrize(("column", "value"), [("Pawpularity", 0.38), ("Subject Focus", 2)])
def test_values_off_the_scale_are_refused(pets, column, value):
    pd.read_csv(pets / "train.csv").assign(**{column: value}).to_csv(pets / "train.csv", index=False)
    with pytest.raises(InputError, match=f"train.csv: {column} must be"):
        run_pets(pets)


def test_the_metric_gives_the_worked_value():
    assert score(Pawpularity.metric, [30, 50, 100], [40, 45, 60]) == pytest.approx(23.979158)


def test_svr_is_scikit_learns_but_for_an_intercept_at_the_mean():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 6))
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), 30 * np.exp(x[:, 0] / 2 + rng.normal(0, 0.3, 120))
    ours = Svr().fit(data := Data.of(x, y)).predict(data).to_numpy()[:, 0]
    theirs = SVR(C=20, gamma=0.5 / 6, epsilon=8).fit(x, y).predict(x)
    np.testing.assert_allclose(ours, theirs + (y - theirs).mean(), atol=0.02)
