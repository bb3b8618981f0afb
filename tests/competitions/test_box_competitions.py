"""The files and submission rules of the passion fruit and chest X-ray competitions."""

import shutil

import numpy as np
import pandas as pd
import pytest

from competitions.passionfruit.competition import PassionFruit
from competitions.xray.competition import ChestXray, normal_boxes
from toolkit import InputError
from toolkit.boxes.frames import DETECTION, LABEL, box_frame, corners_of
from toolkit.reading.download import Download

FRUIT_HEADER = "Image_ID,class,confidence,ymin,xmin,ymax,xmax\n"
MARKS_HEADER = "image_id,class_name,class_id,rad_id,x_min,y_min,x_max,y_max\n"


def download_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return Download.open(folder, folder / "out")


def fruit(folder, rows="007,fruit_healthy,1,2,30,40\n"):
    tables = {"Train.csv": "Image_ID,class,xmin,ymin,width,height\n" + rows, "Test.csv": "Image_ID\n08\n1e5\n"}
    return download_of(folder, tables | {"Train_Images/007.jpg": "", "Test_Images/08.jpg": ""})


def chests(folder, rows="01,No finding,14,R1,,,,\n"):
    tables = {"train.csv": MARKS_HEADER + rows, "sample_submission.csv": "image_id,PredictionString\n08,14\n1e5,14\n"}
    return download_of(folder, tables | {"train/01.dicom": "", "test/08.dicom": ""})


def test_fruit_boxes_become_corners_without_repeats_or_slivers(tmp_path):
    rows = "007,fruit_healthy,1,2.5,30,40\n" * 2 + "007,fruit_healthy,9,9,0.5,40\n"
    truth = PassionFruit().train(fruit(tmp_path, rows)).truth
    assert (truth.index.tolist(), corners_of(truth).tolist()) == (["007"], [[1, 2.5, 31, 42.5]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("007,fruit_rotten,1,2,30,40", "class that is not"),
        ("007,fruit_healthy,1,,30,40", "coordinate"),
        ("007,fruit_healthy,1,2,-30,40", "far side"),
        (",fruit_healthy,1,2,30,40", "no image id"),
    ],
)
def test_a_wrong_fruit_label_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"Train.csv.*{message}"):
        PassionFruit().train(fruit(tmp_path, row + "\n"))


def test_fruit_is_written_y_before_x_with_a_row_for_every_photo(tmp_path):
    rules, download, path = PassionFruit(), fruit(tmp_path), tmp_path / "submission.csv"
    found = box_frame(["1e5"], [1, 2, 30, 40.5], "fruit_healthy", 0.75)
    assert rules.write(path, download, rules.test(download, DETECTION), found) == 2
    assert path.read_text() == FRUIT_HEADER + "08,fruit_brownspot,0,0,0,1,1\n1e5,fruit_healthy,0.75,2,1,40.5,30\n"
    assert rules.check(path, download, DETECTION) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FRUIT_HEADER.replace("ymin,xmin", "xmin,ymin") + "08,fruit_healthy,1,0,0,9,9", "first line"),
        (FRUIT_HEADER + "08,fruit_healthy,1,0,0,9,9", "'1e5' have no row"),
        (FRUIT_HEADER + "8,fruit_healthy,1,0,0,9,9", "not in Test.csv"),
        (FRUIT_HEADER + "08,fruit_healthy,95,0,0,9,9", "confidence"),
        (FRUIT_HEADER + "08,fruit_healthy,1,20,20,9,9", "far side"),
        (FRUIT_HEADER + "08,1,1,0,0,9,9", "class"),
    ],
)
def test_a_wrong_fruit_submission_is_refused(tmp_path, text, message):
    (path := tmp_path / "submission.csv").write_text(text + "\n")
    with pytest.raises(InputError, match=message):
        PassionFruit().check(path, fruit(tmp_path), DETECTION)


READINGS = """01,Cardiomegaly,3,R8,100,100,200,200
02,No finding,14,R1,,,,
01,Cardiomegaly,3,R9,110,100,210,200
01,Cardiomegaly,3,R10,120,100,220,230
01,Nodule/Mass,8,R9,100,100,200,200
02,No finding,14,R2,,,,
03,No finding,14,R2,,,,
03,Nodule/Mass,8,R8,5,5,9,9
"""


def test_three_readers_boxes_of_one_lesion_count_once(tmp_path):
    truth = ChestXray().train(chests(tmp_path, READINGS)).truth
    assert truth.reset_index(names="id").to_numpy().tolist() == [
        ["01", 110, 100, 210, 210, "Cardiomegaly"],
        ["01", 100, 100, 200, 200, "Nodule/Mass"],
        ["02", 0, 0, 1, 1, "No finding"],
        ["03", 5, 5, 9, 9, "Nodule/Mass"],
    ]


def test_a_finding_may_need_two_readers(tmp_path):
    truth = ChestXray(least_readers=2).train(chests(tmp_path, READINGS)).truth
    assert truth[LABEL].to_dict() == {"01": "Cardiomegaly", "02": "No finding", "03": "No finding"}


@pytest.mark.parametrize(("row", "message"), [("01,ILD,15,R1,1,1,2,2", "class"), ("01,ILD,5,R1,,,,", "coordinate")])
def test_a_wrong_reading_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=f"train.csv.*'01'.*{message}"):
        ChestXray().train(chests(tmp_path, row + "\n"))


def test_strings_are_groups_of_six_and_never_empty(tmp_path):
    rules, download, path = ChestXray(), chests(tmp_path), tmp_path / "submission.csv"
    finding = box_frame(["1e5"], [690.2, 1369.7, 1650, 1369.9], "Cardiomegaly", 0.8)
    found = pd.concat([finding, normal_boxes(finding.index, np.array([0.25]))])
    rules.write(path, download, rules.test(download, DETECTION), found)
    assert path.read_text().splitlines()[1:] == ["08,14 1 0 0 1 1", "1e5,3 0.8 690 1370 1650 1371 14 0.25 0 0 1 1"]
    assert rules.check(path, download, DETECTION) == 2


@pytest.mark.parametrize(
    ("string", "message"),
    [("", "filled"), ("3 0.8 1 1 2", "six"), ("15 1 0 0 1 1", "class"), ("3 high 0 0 1 1", "confidence")],
)
def test_a_wrong_string_is_refused(tmp_path, string, message):
    (path := tmp_path / "submission.csv").write_text(f"image_id,PredictionString\n08,14 1 0 0 1 1\n1e5,{string}\n")
    with pytest.raises(InputError, match=message):
        ChestXray().check(path, chests(tmp_path), DETECTION)


@pytest.mark.parametrize(
    ("rules", "make", "side"), [(PassionFruit(), fruit, "Test_Images"), (ChestXray(), chests, "test")]
)
def test_a_download_without_its_pictures_is_refused(tmp_path, rules, make, side):
    download = make(tmp_path)
    shutil.rmtree(tmp_path / side)
    (tmp_path / side).mkdir()
    with pytest.raises(InputError, match="Unpack"):
        rules.test(download, DETECTION)
