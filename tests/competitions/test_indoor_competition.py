import json

import numpy as np
import pandas as pd
import pytest

from competitions.indoor.competition import TASK, Indoor
from competitions.indoor.metric import DISTANCE, FLOOR_ACCURACY, POSITION_ERROR
from competitions.indoor.plans import floor_number, read_plan
from competitions.indoor.traces import Records, read_waypoints
from toolkit.errors import InputError
from toolkit.reading.download import Download

CLOCK = 1_574_000_000_000
TRAINING = f"""#\tstartTime:{CLOCK}
{CLOCK + 500}\tTYPE_DIST1\t1
{CLOCK + 9500}\tTYPE_WAYPOINT\t3\t4
{CLOCK + 1500}\tTYPE_WAYPOINT\t1\t2
"""
TEST = "#\tstartTime:0000000000000\n0000000000017\tTYPE_DIST1\t1\n"
IDS = ["s_007_0000000009017", "s_007_0000000000017"]


def download_of(folder, ids=IDS, **changes):
    files = {
        "train/s/B2/a.txt": TRAINING,
        "train/s/LG1/unnumbered.txt": TRAINING,
        "train/s/F1/empty.txt": "",
        "train/other/F1/b.txt": TRAINING,
        "test/007.txt": TEST,
        "sample_submission.csv": "site_path_timestamp,floor,x,y\n" + "".join(f"{key},0,75,75\n" for key in ids),
    }
    for name, text in (files | changes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Download(folder, "the download")


@pytest.mark.parametrize("seed", range(5))
def test_order_line_ends_and_other_records_change_nothing(seed):
    rng = np.random.default_rng(seed)
    readings = np.c_[np.arange(50) * 0.02, rng.normal(size=50) * 10.0 ** rng.integers(-8, 3, 50)]
    lines = [f"{CLOCK + round(1000 * time)}\tTYPE_GYROSCOPE\t0\t{value}" for time, value in readings]
    lines += [f"{CLOCK}\tTYPE_GYROSCOPE_UNCALIBRATED\t5\t5", f"{CLOCK}\tTYPE_BLU4\t\t7", "#\tname:陀螺仪"] * 5 * seed
    text = "".join(line + rng.choice(["\n", "\r\n", "\r", "", "\n\n"]) for line in rng.permutation(lines))
    assert Records(text.encode(), CLOCK).of("GYROSCOPE").series(1) == pytest.approx(readings)


def test_a_missing_or_garbled_value_spoils_only_its_own_record():
    records = {1000: "1", 2000: "1\t2E-1", 9_999_999_999: "1\t2", 3000: "1\t7E"}
    text = "\n".join(f"{time}\tTYPE_GYROSCOPE\t{values}" for time, values in records.items()).encode()
    assert Records(text, 0).of("GYROSCOPE").series(0, 1).tolist() == [[2, 1, 0.2]]


@pytest.mark.parametrize("name", [b"", b" two words", b"TYPE_WIFI", b"back\x08\x0bspace", b"\xff\xfe"])
def test_a_network_may_have_any_name(name):
    scans = Records(b"1000\tTYPE_WIFI\t%s\taa:bb\t-61\t2432\t900\n" % name, 0).of("WIFI")
    assert (scans.text(1).to_pylist(), scans.numbers(2, 4).tolist()) == ([b"aa:bb"], [[1, -61, 900]])


def test_waypoints_count_from_the_first_record_even_when_run_together(tmp_path):
    (tmp_path / "a.txt").write_text(TRAINING.replace("\n1", "1"))
    assert read_waypoints(tmp_path / "a.txt").tolist() == [[1, 1, 2], [9, 3, 4]]


def test_floor_names():
    numbers = {"F1": 0, "1F": 0, "f10": 9, "2F": 1, "B1": -1, "B3": -3, "B": None, "LG1": None, "F0": None}
    assert {name: floor_number(name) for name in numbers} == numbers


def test_only_the_samples_sites_are_read_and_what_is_left_out_is_named(tmp_path):
    competition, download = Indoor(), download_of(tmp_path)
    train = competition.train(download)
    assert train.labels.reset_index().to_numpy().tolist() == [["a", 1, -2, 1, 2], ["a", 9, -2, 3, 4]]
    left_out, no_map = competition.notes(download, train, competition.test(download, TASK))
    assert "'empty', 'unnumbered'" in left_out
    assert "no map" in no_map


def test_the_worked_score(tmp_path):
    train = Indoor().train(download_of(tmp_path))
    prediction = train.labels + np.array([[0, 0.4, 3, 4], [0, 2, 0, 0]])
    assert [metric(train, prediction) for metric in (POSITION_ERROR, DISTANCE, FLOOR_ACCURACY)] == [17.5, 2.5, 0.5]


def test_the_submission_has_the_samples_ids_and_whole_floors(tmp_path):
    competition, download, out = Indoor(), download_of(tmp_path), tmp_path / "out.csv"
    test = competition.test(download, TASK)
    assert test.tables["asked"]["time"].tolist() == [0, 9]
    competition.write(
        out, download, test, pd.DataFrame([[0, -0.8, 1, 2], [9, -0.8, 3.5, 4]], ["007"] * 2, TASK.targets)
    )
    assert out.read_text() == f"site_path_timestamp,floor,x,y\n{IDS[0]},-1,3.5,4\n{IDS[1]},-1,1,2\n"
    assert competition.check(out, download, TASK) == 2
    out.write_text(out.read_text().replace("-1,1,", "0.5,1,"))
    with pytest.raises(InputError, match="whole number"):
        competition.check(out, download, TASK)


@pytest.mark.parametrize(
    ("ids", "changes", "message"),
    [
        (["s_007"], {}, "SITE_PATH_TIME"),
        (IDS * 2, {}, "repeat"),
        (["s_008_0000000000017"], {}, "'008.txt', which test/ lacks"),
        (["new_007_0000000000017"], {}, "the sites 'new'"),
        ([f"s_007_{CLOCK}"], {}, "hours away"),
        (IDS, {"train/s/F1/far.txt": TRAINING.replace("\t3\t", "\t3e7\t")}, "far.txt has a waypoint over"),
    ],
)
def test_a_download_that_cannot_be_answered_is_refused(tmp_path, ids, changes, message):
    download = download_of(tmp_path, ids, **changes)
    with pytest.raises(InputError, match=message):
        Indoor().test(download, Indoor().train(download).task)


def test_a_map_is_scaled_to_metres_by_its_outline(tmp_path):
    shapes = [
        {"type": "MultiPolygon", "coordinates": [[[[120, 30], [122, 30], [122, 31]]]]},
        {"type": "Point", "coordinates": [121, 30]},
        {"type": "Polygon", "coordinates": [[[121, 30], [122, 30], [122, 30.5]]]},
    ]
    (tmp_path / "geojson_map.json").write_text(json.dumps({"features": [{"geometry": shape} for shape in shapes]}))
    (tmp_path / "floor_info.json").write_text('{"map_info": {"width": 80, "height": 10}}')
    assert np.array(read_plan(tmp_path).rooms).tolist() == [[[[40, 0], [80, 0], [80, 5]]]]
    (tmp_path / "floor_info.json").write_text('{"map_info": {"width": 8e9, "height": 10}}')
    with pytest.raises(InputError, match=r"floor_info\.json is no floor map"):
        read_plan(tmp_path)
