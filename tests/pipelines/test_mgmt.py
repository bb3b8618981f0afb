import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.decomposition import PCA

import pipelines
from competitions.dicom_demo import write_series
from pipelines.mgmt.brains import Brain
from pipelines.mgmt.components import Basis
from toolkit.media.dicom import Unreadable

DECODE = Brain(slices=6, size=24, thumbnail=(2, 4, 4))


def brain(shift=(0, 0, 0), gain=400):
    """An ellipsoid with a bright spot at the front of its left side."""
    place = np.moveaxis(np.indices((40, 40, 40)), 0, -1) - 19.5 - np.array(shift)
    spot = np.linalg.norm(place - (0, -5, 4), axis=-1) < 4
    return (gain * (1 + spot) * (np.linalg.norm(place / (11, 14, 12), axis=-1) < 1)).astype(np.uint16)


def stack_of(folder, voxels, **options):
    write_series(folder, voxels, (5, 5, 5), modality="MR", **options)
    return DECODE(folder).arrays["stack"].astype(float)


@pytest.mark.parametrize("plane", ["axial", "coronal", "sagittal"])
def test_plane_place_and_brightness_hardly_change_the_slices(tmp_path, plane):
    usual, other = stack_of(tmp_path / "a", brain()), stack_of(tmp_path / "b", brain((6, -4, 5), 1500), plane=plane)
    assert np.abs(usual - other).mean() < 8  # of 255: the planes are sampled at other places
    depth, row, column = np.argwhere(other > 180).mean(axis=0)
    assert (round(depth) in (2, 3), row < 10, column > 13) == (True, True, True)


def test_a_blank_series_is_named(tmp_path):
    with pytest.raises(Unreadable, match="is blank"):
        stack_of(tmp_path, np.zeros((3, 8, 8), np.uint16))


def test_pictures_are_ordered_by_number(tmp_path):
    for number, level in ((2, 19), (10, 28)):
        Image.fromarray(brain(gain=100)[level].astype(np.uint8)).save(tmp_path / f"00007_{number}.png")
    (tmp_path / "00007_3.png").write_bytes(b"")
    found = DECODE(tmp_path / "00007_*")
    assert found.arrays["stack"][0].mean() > 1.5 * found.arrays["stack"][-1].mean()
    assert found.skipped == [f"{tmp_path / '00007_3.png'} cannot be read."]


def test_components_agree_with_scikit_learn(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 2, 5, 5)).astype(np.uint8)
    paths = pd.Series([tmp_path / f"{number}.npy" for number in range(12)])
    for path, thumbnail in zip(paths, pixels, strict=True):
        np.save(path, thumbnail)
    flat, basis = pixels.reshape(12, -1), Basis(paths[:9], 3)
    expected = PCA(3).fit(flat[:9]).transform(flat[9:])
    assert np.abs(basis(paths[9:]) * basis.scale) == pytest.approx(np.abs(expected), abs=0.2)
    assert not basis(pd.Series([None])).any()
    assert len(Basis(paths[:9], 100).axes) == 8


def run_on_table(folder, signal, **settings):
    rng, labels = np.random.default_rng(0), pd.DataFrame({"BraTS21ID": range(60), "MGMT_value": np.arange(60) % 2})
    (data := folder / "data").mkdir(exist_ok=True)
    labels.to_csv(data / "train_labels.csv", index=False)
    labels.assign(a=rng.normal(signal * labels["MGMT_value"]), b=rng.normal(size=60)).to_csv(data / "mine.csv")
    (data / "sample_submission.csv").write_text("BraTS21ID,MGMT_value\n00099,0.5\n")
    quick = {"workers": 0, "data.features": "mine.csv", "folds": {"count": 2, "repeats": 2}, "models.own_trees": None}
    return pipelines.run("mgmt", data, folder / "out", settings=quick | settings, quiet=True)


def test_noise_is_called_no_better_than_a_coin(tmp_path):
    summary = run_on_table(tmp_path, 0)
    assert list(summary.models) == ["own_logistic"]
    assert summary.cv_interval[0] < 0.5 < summary.cv_interval[1]
    assert "no better than a coin" in summary.notes[-1]


def test_signal_beats_a_coin_and_refitted_shuffles(tmp_path):
    assert "beats a coin" in run_on_table(tmp_path, 2).notes[-1]
    figures = run_on_table(tmp_path, 2, **{"pipeline.refits": 3}).figures
    assert figures["permutation p"] == 1 / 4
    assert figures["chance, 97.5th percentile"] < 0.7
