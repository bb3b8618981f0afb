"""Downloads as platforms lay them out: which file is which, what names a row, and what is answered how."""

import gzip
import shutil
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from competitions.table import sheets
from competitions.table.competition import Table
from pipelines.table.settling import settings_of
from toolkit import InputError, get_metric
from toolkit.folds import make_folds
from toolkit.reading import room
from toolkit.reading.download import Download
from toolkit.settings import create

TRAIN = "id,size,colour,y\n1,1.5,red,0\n2,2.5,blue,1\n3,3.5,red,1\n4,4.5,blue,0\n"
TEST = "id,size,colour\n007,5.5,red\n1e5,6.5,green\n"
SAMPLE = "id,y\n1e5,0\n007,0\n"
USUAL = {"train.csv": TRAIN, "test.csv": TEST, "sample_submission.csv": SAMPLE}


@pytest.fixture
def load(tmp_path):
    def load(files, metric="auc", **settings):
        shutil.rmtree(folder := tmp_path / "data", ignore_errors=True)
        for name, content in files.items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        download, metric = Download.open(folder, tmp_path / "out"), metric and get_metric(metric)
        table = create(Table, settings_of(create(Table, settings).settled(download, metric)))
        assert table.settled(download, metric) == table
        train = table.train(download)
        test = table.test(download, train.task)
        table.check_download(download, test)
        assert train.rows.dtypes.astype(str).equals(test.rows.dtypes.astype(str))

        def written(values):
            rows = table.write(path := tmp_path / "submission.csv", download, test, test.align(np.array(values, float)))
            assert table.check(path, download, train.task) == rows
            return path.read_text()

        notes = " ".join(table.notes(download, train, test))
        return SimpleNamespace(table=table, train=train, test=test, written=written, notes=notes, download=download)

    return load


def zipped(tmp_path, name, text):
    with zipfile.ZipFile(path := tmp_path / "made.zip", "w") as archive:
        archive.writestr(name, text)
    return path.read_bytes()


def without(text, *positions):
    lines = [line.split(",") for line in text.splitlines()]
    return "".join(",".join(cell for n, cell in enumerate(line) if n not in positions) + "\n" for line in lines)


VALUES, LABELS = without(TRAIN, 3), "id,y\n4,0\n3,1\n2,1\n1,0\n"


@pytest.mark.parametrize(
    "files",
    [
        USUAL,
        {"Train.csv": TRAIN, "Test.csv": TEST, "SampleSubmission.csv": SAMPLE, "VariableDefinitions.csv": b"\xff"},
        {
            "train_values.csv": VALUES,
            "train_labels.csv": LABELS,
            "test_values.csv": TEST,
            "submission_format.csv": SAMPLE,
        },
        {
            "X_train.csv": VALUES,
            "y_train.csv": "y\n0\n1\n1\n0\n",
            "X_test.csv": TEST,
            "y_test.csv": SAMPLE,
            "sample.csv": SAMPLE,
        },
        {"a/train/data.csv": TRAIN, "a/test/data.csv": TEST, "a/first_submission.csv": SAMPLE},
        {
            "train.tsv": TRAIN.replace(",", "\t"),
            "test.csv.gz": gzip.compress(TEST.encode()),
            "sample_submission.csv": SAMPLE,
        },
        {
            "loans_train.csv": TRAIN,
            "loans_test.csv": TEST,
            "train_extra.csv": "a,b\n1,2\n",
            "sample_submission.csv": SAMPLE,
        },
        USUAL
        | {
            "solution.csv": "id,y,usage\n007,1,public\n",
            "original.csv": TRAIN,
            "notes.txt": "Read me, please.\nOr not.",
        },
        USUAL | {"submission.csv": "id,y\n", "train.csv": "Survey\n\n" + TRAIN.replace(",", ";").replace(".", ",")},
        USUAL | {"train.csv": without(TRAIN, 0)},
        USUAL | {"train.csv": TRAIN.replace(",y", ",Y"), "test.csv": TEST.replace("id,size", "ID, Size")},
        USUAL
        | {
            "test.csv": TEST.replace("id,", "order,"),
            "train.csv": TRAIN.replace("id,", "order,").replace(",y", ",bought"),
        },
        USUAL | {"test.csv": "id,size,colour,y\n007,5.5,red,\n1e5,6.5,green,\n"},
        USUAL | {"test.csv": "id,size,colour,y\n007,5.5,red,0\n1e5,6.5,green,0\n"},
    ],
)
def test_each_usual_layout_gives_the_same_rows_and_submission(load, files):
    found = load(files)
    assert found.train.rows.to_dict("list") == {"size": [1.5, 2.5, 3.5, 4.5], "colour": ["red", "blue", "red", "blue"]}
    assert found.train.y.tolist() == [0, 1, 1, 0]
    assert found.written([0.25, 0.75]) == "id,y\n1e5,0.75\n007,0.25\n"


def test_parquet_and_files_zipped_within_a_zip_within_a_folder(load, tmp_path):
    train = pd.DataFrame(
        {"id": [1, 2], "size": [1.5, 2.5], "colour": pd.Categorical(["red", None]), "y": [False, True]}
    )
    with zipfile.ZipFile(whole := tmp_path / "whole.zip", "w") as archive:
        archive.writestr("train.parquet", train.set_axis([7, 3]).to_parquet())
        archive.writestr("test.csv.zip", zipped(tmp_path, "test.csv", TEST))
        archive.writestr("sample_submission.csv", SAMPLE)
    found = load({"whole.zip": whole.read_bytes()}, "accuracy")
    assert found.train.rows.fillna("-").to_dict("list") == {"size": [1.5, 2.5], "colour": ["red", "-"]}
    assert found.written([0.2, 0.7]) == "id,y\n1e5,True\n007,False\n"


def test_a_zip_of_several_tables_beside_other_files(load, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tables.zip", "w") as archive:
        for name, text in {"train.csv": TRAIN, "test.csv": TEST, "colours.csv": "colour,warmth\nred,9\n"}.items():
            archive.writestr(f"v2/{name}", text)
    files = {"tables.zip": path.read_bytes(), "sample_submission.csv": SAMPLE}
    assert load(files).test.rows["warmth"].fillna(0).tolist() == [9, 0]
    unpacked = load(files | USUAL).table
    assert (unpacked.train_file, unpacked.unused, len(unpacked.joins)) == ("train.csv", {}, 1)


@pytest.mark.parametrize("name", ["whole.zip", "train.csv.zip", "shops.csv.zip"])
def test_a_half_copied_or_climbing_zip_within_a_folder_is_refused(load, tmp_path, name):
    others = {} if name == "whole.zip" else {file: text for file, text in USUAL.items() if file + ".zip" != name}
    with pytest.raises(InputError, match=f"{name}.* not a whole zip"):
        load(others | {name: zipped(tmp_path, "train.csv", TRAIN)[:90]})
    with pytest.raises(InputError, match=f"{name}.* climbs out"):
        load(others | {name: zipped(tmp_path, "../../escaped.csv", TRAIN)})
    assert not list(tmp_path.rglob("escaped.csv"))


@pytest.mark.parametrize(
    ("test", "sample", "expected"),
    [
        (without(TEST, 0), "ImageId,y\n1,0\n2,0\n", "ImageId,y\n1,0.25\n2,0.75\n"),
        (without(TEST, 0), "y\n0\n0\n", "y\n0.25\n0.75\n"),
        (TEST, "y,id\n0,1e5\n0,007\n", "y,id\n0.75,1e5\n0.25,007\n"),
        (TEST.replace("id,", ","), ",y\n1e5,0\n007,0\n", ",y\n1e5,0.75\n007,0.25\n"),
        (TEST, "key,y\ngreen x 1e5,0\nred x 007,0\n", "key,y\ngreen x 1e5,0.75\nred x 007,0.25\n"),
        (TEST.replace("1e5", "08"), "key,y\n08_green,0\n007_red,0\n", "key,y\n08_green,0.75\n007_red,0.25\n"),
        (
            TEST.replace("1e5", "007"),
            "id,colour,y\n007,green,0\n007,red,0\n",
            "id,colour,y\n007,green,0.75\n007,red,0.25\n",
        ),
        (TEST.replace("1e5", "007"), "id,y\n007,0\n007,0\n", "id,y\n007,0.25\n007,0.75\n"),
    ],
)
def test_rows_are_named_as_the_sample_names_them(load, test, sample, expected):
    assert load(USUAL | {"test.csv": test, "sample_submission.csv": sample}).written([0.25, 0.75]) == expected


def test_the_parts_of_a_composite_id_stay_and_a_serial_does_not(load):
    train = "shop,shelf,day,y\n1,1,2020-01-01,3\n1,2,2020-01-01,4\n"
    test = "shop,shelf,day\n1,2,2020-02-01\n2,1,2020-02-01\n1,1,2020-02-01\n"
    sample = "Id,y\n1_2_2020-02-01,0\n2_1_2020-02-01,0\n1_1_2020-02-01,0\n"
    found = load({"train.csv": train, "test.csv": test, "sample_submission.csv": sample}, "mae")
    assert found.table.id == list(found.train.rows) == ["shop", "shelf", "day"]
    assert found.train.rows.dtypes.tolist() == ["int64", "int64", "datetime64[us]"]
    flagged = load({"train.csv": train, "test.csv": test, "sample_submission.csv": sample}, "mae", id="shop, Shelf,day")
    assert flagged.written([1, 2, 3]) == found.written([1, 2, 3])
    families = load(USUAL | {"train.csv": "id,size,colour,y\n1_1,1,a,0\n1_2,1,a,1\n2_1,1,a,1\n3_1,1,a,0\n"})
    assert "id" in families.train.rows


def with_labels(labels, columns="y", cells="0"):
    train = pd.DataFrame({"id": range(len(labels)), "size": 1.5, "colour": "red", "y": labels})
    return USUAL | {"train.csv": train, "sample_submission.csv": f"id,{columns}\n007,{cells}\n1e5,{cells}\n"}


THREE = [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]


@pytest.mark.parametrize(
    ("files", "metric", "prediction", "lines"),
    [
        (with_labels([1, 2, 9]), "rmse", [1.25, 7], ["1.25", "7"]),
        (with_labels(["3.0", "4.0", "7.0"]), "qwk", [5.6, -2], ["7.0", "3.0"]),
        (with_labels(["01", "02", "10"]), "accuracy", THREE, ["10", "01"]),
        (with_labels(["NA", "None", "b"]), "f1_macro", THREE, ["b", "NA"]),
        (with_labels(["Yes", "YES", "Yes", "No"]), "f1", [0.9, 0.1], ["Yes", "No"]),
        (with_labels([" <=5", " >5"], cells=" >5"), "accuracy", [0.9, 0.1], [" >5", " <=5"]),
        (with_labels(["Yes", "No"]), "mae", [0.5, 0.25], ["0.5", "0.25"]),
        (with_labels(["Hired", "Not hired"]), "auc", [0.75, 0.25], ["0.75", "0.25"]),
        (with_labels(["C", "CL", "D"], "y_D,y_C,y_CL", "0,0,0"), "logloss", THREE, ["0.5,0.2,0.3", "0.1,0.6,0.3"]),
        (
            with_labels([1, 2, 10], "Class_1,Class_10,Class_2", "0,0,0"),
            "logloss",
            THREE,
            ["0.2,0.5,0.3", "0.6,0.1,0.3"],
        ),
        (with_labels(["a", "b", "d"], "a,b,c,d", "0,0,0,0"), "logloss", THREE, ["0.2,0.3,0,0.5", "0.6,0.3,0,0.1"]),
        (with_labels(["cat", "dog"], "dog,cat", "0,0"), "logloss", [0.75, 0.5], ["0.75,0.25", "0.5,0.5"]),
        (with_labels(["a", "b", "c"]), "map@2", THREE, ["c b", "a b"]),
        (with_labels(["a b", "c", "b  c", None]), "map@2", THREE, ["c b", "a b"]),
        (with_labels(["a b", "c"]), "f1_samples", [[0.9, 0.1, 0.8], [0, 0, 0]], ["a c", ""]),
        (with_labels(["a", "b", "c"]), None, THREE, ["c", "a"]),
    ],
)
def test_answers_take_the_form_that_the_metric_and_sample_demand(load, files, metric, prediction, lines):
    assert [line.partition(",")[2] for line in load(files, metric).written(prediction).splitlines()[1:]] == lines


def test_the_positive_class_is_second_or_is_asked_for(load):
    assert load(with_labels(["Hired", "Not hired"])).train.task.classes == ("Not hired", "Hired")
    assert load(with_labels(["TRUE", "FALSE"])).train.task.classes == ("FALSE", "TRUE")
    with pytest.raises(InputError, match=r"data\.positive"):
        load(with_labels(["cat", "dog"]))
    assert load(with_labels(["cat", "dog"]), positive="Cat").train.y.tolist() == [1, 0]


def test_several_targets(load):
    files = USUAL | {
        "train.csv": "id,size,colour,a,b\n1,1,x,0,TRUE\n2,2,x,1,false\n",
        "sample_submission.csv": "id,B,A\n007,0,0\n1e5,0,0\n",
    }
    found = load(files, "logloss")
    assert (found.train.task.kind, found.train.y.tolist()) == ("multilabel", [[1, 0], [0, 1]])
    assert load(files, "f1_micro", target="a,b").written([[0.9, 0.1], [0.2, 0.3]]) == "id,B,A\n007,0,1\n1e5,0,0\n"
    assert load(files, "rmse").train.task.kind == "regression"


def test_a_sample_may_ask_for_only_some_test_rows(load):
    found = load(USUAL | {"test.csv": TEST + "8,1,red\n", "sample_submission.csv": "id,y\n8,0\n007,0\n"})
    assert found.written([0.25, 0.5, 0.75]) == "id,y\n8,0.75\n007,0.25\n"
    assert "The sample lacks 1 of the test rows" in found.notes
    assert "lacks" not in load(USUAL).notes


def test_a_few_negative_targets_count_as_zero_under_rmsle(load):
    files = USUAL | {"train.csv": "id,size,colour,y\n" + "".join(f"{n},1,red,{n - 2}\n" for n in range(50))}
    found = load(files, "rmsle")
    assert found.train.y[:4, 0].tolist() == [0, 0, 0, 1]
    assert "below 0 count as 0" in found.notes
    assert load(files, "rmse").train.y.min() == -2


@pytest.mark.parametrize("lasts", [True, False])
def test_groups_that_go_on_into_the_test_period_are_not_held_out_of_forward_folds(load, lasts):
    rows = pd.DataFrame({"day": np.arange(60) // 3, "shop": np.arange(60) % 3, "x": 1.5, "y": range(60)})
    rows["shop"] += 0 if lasts else rows["day"] // 4 * 3
    found = load({"train.csv": rows[:48], "test.csv": rows[48:].drop(columns="y")}, "mae", time="day", group="shop")
    assert (found.train.groups is None, "shop" in found.train.rows) == (lasts, lasts)
    assert ("go on with the same 'shop'" in found.notes) == lasts
    assert len(make_folds(found.train, 3)) == 3


def test_rows_of_no_weight_count_for_nothing_but_can_be_scored_alone(load):
    rows = pd.DataFrame({"id": range(4), "size": 1.5, "colour": "red", "y": [1, 3, 5, 7], "w": [0, 0, 1, 3]})
    train, mae = load(USUAL | {"train.csv": rows}, "mae", weight="w").train, get_metric("mae")
    scores = [mae(part, part.align(np.zeros(len(part)))) for part in (train, train.take(np.arange(2)))]
    assert scores == pytest.approx([6.5, 2])
    with pytest.raises(InputError, match="w is 0 in every row"):
        load(USUAL | {"train.csv": rows.assign(w=0)}, "mae", weight="w")


def test_with_no_sample_the_submission_is_the_ids_and_the_targets(load):
    files = {"train.csv": TRAIN, "test.csv": TEST}
    assert load(files).written([0.25, 0.75]) == "id,y\n007,0.25\n1e5,0.75\n"
    assert load(files | {"test.csv": without(TEST, 0)}, target="y").written([0.25, 0.75]) == "id,y\n0,0.25\n1,0.75\n"


def test_train_only_columns_and_rows_with_no_target_are_left_out_and_said_so(load):
    train = "id,size,colour,part,w,y\n1,1,a,1,2,0\n2,2,a,1,,\n3,3,a,1,3,1\n4,4,a,1,1,NA\n"
    found = load(USUAL | {"train.csv": train}, weight="w")
    assert (found.train.ids.tolist(), found.train.task.classes, found.train.w.tolist()) == (["1", "3"], (0, 1), [2, 3])
    assert list(found.train.rows) == ["size", "colour"]
    assert "'part' (only in training)" in found.notes
    assert "left out: 2" in found.notes


def with_column(train, test):
    rows = [pd.DataFrame({"id": range(len(cells)), "x": cells}) for cells in (train, test)]
    return {"train.csv": rows[0].assign(y=np.arange(len(train)) % 2), "test.csv": rows[1]}


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        (["a", "007"], ["007", "1"], ["007", "1"]),
        (["a", "b"], ["", "NA"], [None, "NA"]),
        (["1", "2"], ["", " "], [None, None]),
        (["True", "FALSE"], ["1", "false"], [1, 0]),
        (["1", "2"], ["1.5", "N/A"], [1.5, None]),
        (["1", "2"], ["$1,234.50", "-$2", "\uff13"], [1234.5, -2, 3]),
        (["1 234,5", "2,25"], ["1.5", "2.25"], [1.5, 2.25]),
        (["1%", "2%"], ["1\xa0234,5 %", "3%"], [1234.5, 3]),
        (list(map(str, range(30))), ["T", "4"], [None, 4]),
        (list(map(str, range(30))), [">30", "4"], [">30", "4"]),
        ([f"{month}/1/2020" for month in range(1, 13)], ["2/1/2021"], [pd.Timestamp(2021, 2, 1)]),
        (["13/01/2020", "01/02/2020"], ["01/02/2020", "?"], [pd.Timestamp(2020, 2, 1), None]),
        (
            ["2020-01-13", "2020-01-14"],
            ["Feb 3, 2020", "20200204"],
            [pd.Timestamp(2020, 2, 3), pd.Timestamp(2020, 2, 4)],
        ),
    ],
)
def test_a_column_has_one_type_which_both_files_decide(load, train, test, expected):
    cells = load(with_column(train, test)).test.rows["x"]
    assert cells.astype(object).where(cells.notna(), None).tolist() == expected


def test_a_wide_table_is_held_in_32_bits(load):
    rows = pd.DataFrame(np.arange(1800).reshape(3, 600) / 2).add_prefix("c").assign(count=1, serial=10**12)
    found = load({"train.csv": rows.assign(y=[0, 1, 0]), "test.csv": rows})
    assert found.train.rows.dtypes.astype(str).value_counts().to_dict() == {"float32": 600, "int32": 1, "int64": 1}
    np.testing.assert_array_equal(found.test.rows, rows)


def test_beside_decimal_commas_a_point_parts_thousands(load):
    found = load({"train.csv": "size;code;y\n1,5;6.945;0\n2;12;1\n", "test.csv": "size,code\n1.5,6.945\n"})
    assert (found.train.rows["code"].tolist(), found.test.rows["code"].tolist()) == ([6945, 12], [6.945])


def test_the_order_of_day_and_month_is_asked_for_where_no_date_shows_it(load):
    files = with_column(["01/02/2020", "03/02/2020"], ["04/02/2020"])
    with pytest.raises(InputError, match=r"'01/02/2020'.*data\.columns=\{x: day first\}"):
        load(files)
    assert load(files, columns={"x": "month first"}).test.rows["x"].tolist() == [pd.Timestamp(2020, 4, 2)]
    with pytest.raises(InputError, match="day or the month"):
        load(with_column([f"01/{day:02}/2020" for day in range(1, 15)] * 2, [f"{day}/02/2020" for day in range(1, 15)]))


SALES = {
    "train.csv": "id,shop_id,day,open,y\n1,1,2020-01-13,TRUE,5\n2,2,2020-01-13,TRUE,6\n3,2,2020-01-14,FALSE,7\n",
    "test.csv": "id,shop_id,day,open\n4,1,2020-01-14,FALSE\n5,3,2020-01-14,FALSE\n",
    "shops.csv": "id,Town,open\n2,b,1999\n1,a,1988\n",
    "towns.csv": "town,people\na,10\nb,20\n",
    "weather.csv": "Day,rain,open\n14/01/2020,0.5,FALSE\n13/01/2020,1.5,TRUE\n",
    "visits.csv": "id,minutes\n1,10\n1,20\n4,30\n",
    "past.csv": "day,queue\n2020-01-13,4\n",
    "train_cards.csv": "id,card\n1,gold\n",
    "test_cards.csv": "id,card\n5,blue\n",
}


def test_side_tables_are_joined_chained_paired_and_summarised(load):
    found = load(SALES, "mae")
    assert found.test.rows.drop(columns="day").astype(object).fillna("-").to_dict("list") == {
        "shop_id": [1, 3],
        "open": [0, 0],
        "Town": ["a", "-"],
        "shops_open": [1988, "-"],
        "people": [10, "-"],
        "card": ["-", "blue"],
        "rain": [0.5, 0.5],
        "visits_count": [1, 0],
        "visits_minutes_mean": [30, "-"],
    }
    assert found.train.rows["visits_minutes_mean"].iloc[0] == 15
    assert "'past.csv' (lacks the test rows)" in found.notes
    assert list(load(SALES, "mae", joins=[], drop="open").test.rows) == ["shop_id", "day"]


def test_once_settled_other_test_rows_are_answered_without_a_training_file(load, tmp_path):
    found = load(SALES, "mae")
    for file in found.download.root.glob("train*"):
        file.unlink()
    (found.download.root / "test.csv").write_text("OPEN,day,shop_id,id\n,14 Jan 2020,2,9\n")
    hidden = Download.open(found.download.root, tmp_path / "out")
    test = found.table.test(hidden, found.train.task)
    found.table.write(tmp_path / "s.csv", hidden, test, test.align(test.rows["people"].to_numpy()))
    assert list(test.rows) == list(found.train.rows)
    assert (tmp_path / "s.csv").read_text() == "id,y\n9,20\n"


def test_each_file_is_parsed_once_and_then_let_go(load, tmp_path, monkeypatch):
    Table(demo_rows=90).demo(tmp_path)
    parsed, read = [], sheets.read_columns
    monkeypatch.setattr(sheets, "read_columns", lambda path, *a, **k: parsed.append(path.name) or read(path, *a, **k))
    found = load({path.name: path.read_text() for path in tmp_path.glob("*.csv")})
    found.written(np.zeros(30))
    assert sorted(parsed) == ["sample_submission.csv", "shops.csv", "test.csv", "train.csv"]
    assert not [key for key in found.download.held if key[0] == "sheet"]


def split(held):
    hours = pd.date_range("2021-03-01", periods=240, freq="6h")
    rows = pd.DataFrame({"id": range(240), "when": hours, "person": np.arange(240) * 7 % 40, "y": np.arange(240) % 2})
    return {"train.csv": rows[~held(rows)], "test.csv": rows[held(rows)].drop(columns="y")}


def test_folds_follow_how_the_test_rows_were_set_apart(load):
    later = load(split(lambda rows: rows.index >= 200))
    assert later.train.time.equals(later.train.rows["when"])
    assert later.test.time.min() > later.train.time.max()
    days = load(split(lambda rows: rows["when"].dt.day % 3 == 0)).train
    assert days.groups.groupby(days.rows["when"].dt.date).nunique().eq(1).all()
    assert days.groups.value_counts().eq(4).all()
    people = load(split(lambda rows: rows["person"] < 10))
    assert (people.table.group, people.train.groups.nunique()) == ("person", 30)
    random = load(split(lambda rows: rows.index % 7 == 0)).train
    assert random.groups is random.time is None
    assert load(split(lambda rows: rows.index >= 200), time=False).train.time is None
    flagged = load(split(lambda rows: rows.index >= 200), group="person").train
    assert (flagged.groups.nunique(), flagged.time, list(flagged.rows)) == (40, None, ["when"])


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"train.csv": None}, {}, r"no train table.*data\.train_file"),
        (
            {"test.csv": None, "test_a.csv": TEST, "test_b.csv": TEST},
            {},
            r"'test_a.csv', 'test_b.csv'.*data\.test_file",
        ),
        ({"sample_submission.csv": None, "test.csv": without(TEST, 1)}, {}, "'size', 'y'.*--target"),
        ({"sample_submission.csv": "key,y\nq,0\nr,0\n"}, {}, "--id"),
        ({"sample_submission.csv": SAMPLE + "9,0\n"}, {}, "no answers for the ids '9'"),
        ({"sample_submission.csv": "id\n007\n1e5\n"}, {}, "sample_submission.csv has no column"),
        ({"test.csv": TEST + "".join(f"{n},1,red\n" for n in range(30))}, {}, "only 2 of the 32.*data.sample_file"),
        ({"train.csv": TRAIN.replace(",1\n", ",-1\n")}, {"metric": "rmsle"}, "y is negative in 50%.*--metric"),
        ({"test.csv": TEST + "007,1,red\n"}, {}, "repeat"),
        ({"train.csv": TRAIN.replace(",1\n", ",0\n")}, {}, "y takes 1 value"),
        ({"train.csv": TRAIN + "5,1,red,2\n"}, {}, "do not fit probabilities"),
        ({"train.csv": TRAIN + "5,1,red,many\n"}, {"metric": "rmse"}, "train.csv: y must hold numbers, but row 5"),
        ({"train.csv": TRAIN + "Total,12,,2\n"}, {"metric": "rmse"}, "train.csv: the last row is a total"),
        (with_column(["2020-01-01", "2020-01-02"], [43833]) | {"sample_submission.csv": None}, {}, "x must hold dates"),
        ({}, {"target": "colur"}, "--target.*'colur'"),
        ({}, {"submit": "numbers", "kind": "classification"}, "cannot be submitted as numbers"),
        ({}, {"id": "nr"}, "--id"),
        ({}, {"time": "colour"}, "--time"),
        ({}, {"group": "y"}, "y is the target"),
        ({}, {"drop": ["sise"]}, "Did you mean 'size'"),
        ({}, {"joins": [{"file": "x.csv", "keys": {"id": "id"}}]}, "no x.csv"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_fix(load, changes, settings, message):
    with pytest.raises(InputError, match=message):
        load({name: text for name, text in (USUAL | changes).items() if text is not None}, **settings)


def test_the_check_refuses_what_a_platform_would(load, tmp_path):
    found = load(USUAL, "accuracy")
    for text, message in {
        "id,y\n1e5,1\n007,0.5\n": "one of '0', '1'",
        "id,y\n007,1\n1e5,0\n": "order",
        "id,y\n1e5,1\n": "1 rows",
    }.items():
        (path := tmp_path / "wrong.csv").write_text(text)
        with pytest.raises(InputError, match=message):
            found.table.check(path, found.download, found.train.task)
    (path := tmp_path / "wrong.csv").write_text("id,y\n1e5,1.5\n007,0\n")
    with pytest.raises(InputError, match="from 0 to 1"):
        replace(found.table, submit="probabilities").check(path, found.download, found.train.task)


@pytest.mark.parametrize("name", ["train.csv", "train.csv.gz", "train.parquet"])
def test_data_that_cannot_fit_is_refused_with_the_estimate(load, tmp_path, monkeypatch, name):
    frame = pd.DataFrame(np.random.default_rng(0).integers(100, size=(30_000, 10))).add_prefix("c")
    (frame.to_parquet if name.endswith("parquet") else frame.to_csv)(tmp_path / name, index=False)
    assert room.footprint(tmp_path / name) == pytest.approx(300_000 * 18, rel=0.15)
    monkeypatch.setattr(room, "memory", lambda: 10**6)
    monkeypatch.setattr(sheets, "read_columns", None)
    with pytest.raises(InputError, match="GB of memory"):
        load({name: (tmp_path / name).read_bytes(), "test.csv": TEST})
