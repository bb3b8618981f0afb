import shutil

import numpy as np
import pandas as pd
import pytest

from competitions.helmet.columns import DETECTIONS, STILLS, TASK, TRACKING
from competitions.helmet.competition import Helmet
from competitions.helmet.demo import write_demo
from competitions.helmet.scoring import accuracy, impact_f1
from competitions.helmet.tables import read_detections, read_tracking
from toolkit import InputError
from toolkit.boxes.frames import box_frame, corners_of, from_sizes
from toolkit.reading.download import Download

VIDEO = "7_000042_Endzone"


def lines(sizes, labels="H1", frame=1, video=VIDEO, **more):
    return box_frame([video] * len(sizes), from_sizes(sizes), labels, 1.0).assign(frame=frame, **more)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    write_demo(folder := tmp_path_factory.mktemp("tables"), videos=4, frames=20, seed=0, with_media=False)
    return folder


@pytest.fixture
def download(tables, tmp_path):
    return Download.open(shutil.copytree(tables, tmp_path / "data"), tmp_path / "out")


def edit(download, name, old, new):
    path = download.path(name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_weighted_accuracy_counts_pixels_inclusively():
    sizes = np.array([[100, 100, 10, 10], [200, 100, 10, 10], [300, 100, 10, 10]])
    truth = lines(sizes, ["H1", "H2", "H3"], impact=[True, False, False], sideline=False)
    sizes[0, 0] += 5
    assert accuracy(truth, lines(sizes, ["H1", "H2", "V9"])) == pytest.approx(1001 / 1002)
    sizes[0, 0] += 1
    assert accuracy(truth, lines(sizes, ["H1", "H2", "V9"])) == pytest.approx(1 / 1002)


def test_the_closest_box_answers_whatever_its_label_and_an_empty_frame_is_wrong():
    truth = lines([[0, 0, 20, 20]] * 4, frame=[1, 2, 3, 3], impact=False, sideline=[False, False, False, True])
    found = lines([[2, 0, 20, 20], [1, 0, 20, 20], [2, 0, 20, 20], [500, 0, 9, 9]], ["H1", "H2"] * 2, [1, 1, 2, 2])
    assert accuracy(truth, found) == pytest.approx(1 / 3)
    assert accuracy(truth, found.rename({VIDEO: "another"})) == 0


def test_impact_f1():
    box = [[0, 0, 10, 10]]
    assert impact_f1(lines(box * 2, frame=[10, 50]), lines(box * 3, frame=[13, 14, 56])) == pytest.approx(0.4)
    assert impact_f1(lines(box * 2, frame=[10, 14]), lines(box * 2, frame=[12, 7])) == 1  # a greedy match finds one
    assert impact_f1(lines(box), lines([[5, 0, 10, 10]])) == 0  # no pixel is added
    assert impact_f1(lines(box), pd.concat([lines(box), lines(box, video="another")])) == pytest.approx(2 / 3)


def test_the_files_order_of_columns_and_the_snap(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"video_frame,left,width,top,height,conf\n{VIDEO}_0,100,10,200,20,0.5\n")
    assert corners_of(read_detections(path)).tolist() == [[100, 200, 110, 220]]
    rows = ["7,42,H1,2019-09-08T23:59:44.299Z,1,2,,", "7,42,H1,2019-09-08T23:59:59.299Z,1,2,90,ball_snap"]
    path.write_text(
        "\n".join(["gameKey,playID,player,time,x,y,o,event", *rows, "7,42,H1,2019-09-09T00:00:00.299Z,1,2,0,"])
    )
    assert read_tracking(path).loc["7_000042", "frame"].tolist() == pytest.approx([10 - 15 * 59.94, 10, 69.94])


def test_a_fold_holds_whole_games_and_absent_videos_are_named(download):
    train, test = Helmet().train(download), Helmet().test(download, TASK)
    assert train.groups.tolist() == [10001, 10001, 10002, 10002]
    assert set(train.tables) == set(test.tables) == {DETECTIONS, TRACKING}
    assert "no videos in train/ or test/" in Helmet().notes(download, train, test)[0]


def test_stills_of_a_labelled_game_are_left_out(download):
    (download.root / "images").mkdir()
    rows = ["image,label,left,width,top,height", "10001_1_Endzone_frame5.jpg,Helmet,1,2,3,4", "9_1.jpg,Helmet,1,2,3,4"]
    (download.root / "image_labels.csv").write_text("\n".join(rows))
    assert Helmet().train(download).tables[STILLS].index.tolist() == [str(download.root / "images" / "9_1.jpg")]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("train_player_tracking.csv", "ball_snap", "", "no ball_snap event, for the plays '10001_"),
        ("train_player_tracking.csv", "2020-09-13T", "13/09/2020 ", "time must be like"),
        ("train_labels.csv", "False", "maybe", "must be True or False"),
        ("train_baseline_helmets.csv", "_Endzone_", "-Endzone-", "video_frame must be like"),
        ("train_baseline_helmets.csv", "10002_", "10003_", "no boxes for '10002_"),
    ],
)
def test_bad_input_names_its_file(download, name, old, new, message):
    edit(download, name, old, new)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        Helmet().train(download)


def test_one_missing_video_is_an_error(download):
    videos = Helmet().test(download, TASK).ids
    (download.root / "test").mkdir()
    (download.root / "test" / f"{videos[0]}.mp4").touch()
    with pytest.raises(InputError, match=f"test/ lacks '{videos[1]}.mp4'"):
        Helmet().test(download, TASK)


def test_any_prediction_is_written_within_the_rules(download, tmp_path):
    edit(download, "sample_submission.csv", "label,left,width,top", "label,left,top,width")
    test, rng = Helmet().test(download, TASK), np.random.default_rng(0)
    sizes = np.c_[rng.choice([-30.0, -5, 600, 600.2, 1275], 900), rng.integers(-10, 730, 900), np.full((900, 2), 15)]
    wild = lines(
        sizes, np.char.add("V", rng.integers(0, 60, 900).astype(str)), rng.choice([1, 2, 999], 900), test.ids[0]
    )
    assert (
        Helmet().write(path := tmp_path / "s.csv", download, test, wild) == Helmet().check(path, download, TASK) == 44
    )
    assert path.read_text().startswith("video_frame,label,left,top,width,height\n")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1,H1,1271,10,0,10"], "leaves the 1280 x 720 picture"),
        (["1,H1,0,10,-1,10"], "leaves the"),
        (["1,H1,0,10,0,10", "1,H1,50,10,0,10"], "label twice"),
        (["1,H1,0,10,0,10", "1,H2,0.0,10,0,10"], "same box twice"),
        ([f"1,H{n},{n},10,0,10" for n in range(23)], "more than 22"),
        (["1,H1,0,,0,10"], "not four numbers"),
        (["1,,0,10,0,10"], "no label"),
        (["999,H1,0,10,0,10"], "not in the sample"),
    ],
)
def test_each_rule_is_checked(download, tmp_path, rows, message):
    video, path = Helmet().test(download, TASK).ids[0], tmp_path / "s.csv"
    header = ["video_frame,label,left,width,top,height", f"{video}_2,H1,1270,10,710,10"]
    path.write_text("\n".join([*header, *(f"{video}_{row}" for row in rows)]))
    with pytest.raises(InputError, match=f"s.csv: the frame '{video}_(1|999)' .*{message}"):
        Helmet().check(path, download, TASK)
