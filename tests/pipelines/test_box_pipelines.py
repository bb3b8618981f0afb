"""What the passion fruit and chest X-ray pipelines do around their detectors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import pipelines
from competitions.xray.columns import NORMAL
from competitions.xray.competition import ChestXray, normal_boxes
from pipelines.passionfruit.baselines import OneBox
from pipelines.passionfruit.diagnosis import Diagnosed
from pipelines.xray.pipeline import XrayPipeline
from pipelines.xray.pixels import Coefficients
from pipelines.xray.screening import Screen, fuse_by_role
from toolkit import Constant, Data, InputError, Workers, store
from toolkit.boxes.frames import DETECTION, LABEL, SCORE, box_frame, corners_of
from toolkit.boxes.pictures import SIZES
from toolkit.reading.download import Download

IDS = pd.Index(["a", "b"])
PAIR = Data(pd.DataFrame(index=IDS), DETECTION)
FINDING = box_frame(["a"], [10, 10, 50, 50], "ILD", 0.75)
TINY = {"preset": "tiny", "settings": {"workers": 0}, "quiet": True}


def scores(boxes):
    return boxes.set_index(LABEL, append=True)[SCORE].to_dict()


def test_the_classifier_feeds_class_14_and_weakens_findings():
    found = pd.concat([FINDING, normal_boxes(IDS, np.array([0.64, 0.81]))])
    decided = Screen(power=0.5, detector_share=0.5).decide(PAIR, found)
    assert scores(decided) == pytest.approx({("a", "ILD"): 0.45, ("a", NORMAL): 0.4, ("b", NORMAL): 0.9})


def test_a_detector_or_a_classifier_alone_still_gives_class_14():
    assert scores(Screen().decide(PAIR, FINDING)) == {("a", "ILD"): 0.75, ("a", NORMAL): 0.25, ("b", NORMAL): 1}
    assert scores(Screen().decide(PAIR, normal_boxes(IDS, 0.3))) == {("a", NORMAL): 0.3, ("b", NORMAL): 0.3}


def test_classifiers_do_not_dilute_detectors():
    fused = fuse_by_role([FINDING, normal_boxes(IDS[:1], 0.2), normal_boxes(IDS[:1], 0.6)], [1, 3, 1])
    assert scores(fused) == pytest.approx({("a", "ILD"): 0.75, ("a", NORMAL): 0.3})


@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_coefficients_keep_the_telling_pixels(penalty):
    x = np.random.default_rng(0).normal(size=(200, 10))
    kept = Coefficients(penalty, keep=2).fit_transform(Data.of(x, x[:, 3] > x[:, 7])).rows
    assert list(kept) == ["3", "7"]


@pytest.fixture(scope="module")
def chests(tmp_path_factory):
    """A tiny run in which one training file and one test file are damaged."""
    folder, out = tmp_path_factory.mktemp("chests"), tmp_path_factory.mktemp("out")
    ChestXray(demo_rows=60).demo(folder)
    damaged = [min((folder / side).iterdir()) for side in ("train", "test")]
    for file in damaged:
        file.write_bytes(file.read_bytes()[:1000])
    return folder, out, damaged, pipelines.run("xray", folder, out, **TINY)


def test_a_damaged_xray_is_named_and_still_answered(chests):
    folder, out, damaged, summary = chests
    assert all(file.name in " ".join(summary.notes) for file in damaged)
    assert pipelines.check(out / "submission.csv", "xray", folder) == 12


@pytest.mark.parametrize(
    ("tag", "value"), [("PhotometricInterpretation", "MONOCHROME1"), ("TransferSyntaxUID", "1.2.840.10008.1.2.4.90")]
)
def test_findings_are_found_in_inverted_and_jpeg_2000_files(chests, tag, value):
    from pydicom import dcmread

    folder, out, damaged, _ = chests
    data = ChestXray().train(Download.open(folder, out))
    data = data.take(data.ids != damaged[0].stem)
    headers = [dcmread(path, stop_before_pixels=True) for path in data.media["dicom"]]
    chosen = data.take(np.array([value in (header.get(tag), header.file_meta.get(tag)) for header in headers]))
    assert len(chosen) > 10
    assert ChestXray.metric(chosen, store.read_frame(out / "predictions" / "head.oof.parquet")) > 0.35


def test_pictures_that_are_all_unreadable_are_refused(tmp_path):
    (broken := tmp_path / "a.dicom").write_text("not DICOM")
    data = Data(PAIR.rows, DETECTION, media=pd.DataFrame({"dicom": str(broken)}, IDS))
    with store.caching_in(tmp_path), pytest.raises(InputError, match=r"a\.dicom cannot be read"):
        XrayPipeline().prepare(data, Workers(0))


@dataclass
class TwoFruit:
    def fit(self, data):
        assert data.labels[LABEL].nunique() == 1

    def predict(self, data):
        return box_frame(
            data.ids.repeat(2), [[0, 0, 40, 40], [60, 60, 80, 80]] * len(data), "fruit", [0.9, 0.5] * len(data)
        )


def test_a_fruit_with_no_symptom_takes_the_disease_of_its_photo(tmp_path):
    ids, diseases = pd.Index([f"{n:02d}" for n in range(12)]), np.resize(["spots", "none", "scars"], 12)
    for number, name in enumerate(ids):
        cells = np.random.default_rng(number).normal(0, 0.01, (8, 8, 3))
        cells[:4, :4, number % 3] += 1
        np.save(tmp_path / f"{name}.npy", cells)
    media = pd.DataFrame({"maps": [str(tmp_path / f"{name}.npy") for name in ids]}, ids)
    truth, sizes = box_frame(ids, [[0, 0, 40, 40]] * 12, diseases), pd.DataFrame({"width": 80, "height": 80}, ids)
    data = Data(pd.DataFrame(index=ids), DETECTION, truth, media=media, tables={SIZES: sizes})
    found = Diagnosed(TwoFruit(), C=10).fit(data.take(np.arange(9))).predict(data.take(np.arange(9, 12)).unlabelled())
    small = found[found["x_min"] == 60]
    assert small[small[SCORE] > 0.4][LABEL].to_dict() == dict(zip(ids[9:], diseases[9:], strict=True))


def test_the_box_regressor_learns_each_photos_largest_fruit():
    truth = box_frame(list("aab"), [[0, 0, 5, 5], [0, 0, 20, 40], [10, 10, 40, 40]], "fruit_healthy")
    found = OneBox(Constant()).fit(Data(PAIR.rows, DETECTION, truth)).predict(PAIR)
    assert corners_of(found).tolist() == [[5, 5, 30, 40]] * 2
    assert scores(found) == {("a", "fruit_healthy"): 1, ("b", "fruit_healthy"): 1}
