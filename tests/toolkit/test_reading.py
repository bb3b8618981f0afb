import gzip
import zipfile

import numpy as np
import pytest

from toolkit import InputError, read_table
from toolkit.reading.download import Download

CLEAN = "id,size,label\n000388907,1.5,None\n1e5,2000,NA\nx,,a b\n"


def read(tmp_path, text, name="train.csv"):
    (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, key="id", text=["label"], numbers=["size"])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("id,size,label", " ID,Size ,LABEL"),
        CLEAN.replace(",,", ", ,"),
        CLEAN.replace(",,", ",N/A,"),
        CLEAN.replace("2000", '"2,000"'),
        CLEAN.replace("\n1e5", "\n\n,,\n   \n1e5") + ",,\n",
        "Export of the survey\n\nmade on,Monday,\n" + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    frame = read(tmp_path, text)
    assert frame.index.tolist() == ["000388907", "1e5", "x"]
    assert frame["label"].tolist() == ["None", "NA", "a b"]
    np.testing.assert_array_equal(frame["size"], [1.5, 2000, np.nan])
    assert list(frame) == ["size", "label"]


def test_gzip(tmp_path):
    assert read(tmp_path, gzip.compress(CLEAN.encode()), "train.csv.gz").equals(read(tmp_path, CLEAN))


def test_without_expected_columns_the_header_is_still_found(tmp_path):
    (path := tmp_path / "t.csv").write_text('Title\nday;note;size\n2024-01-02;"a;\nb";1\n2024-01-03;c; \n')
    assert read_table(path).fillna(-1).to_numpy().tolist() == [["2024-01-02", "a;\nb", 1], ["2024-01-03", "c", -1]]


@pytest.mark.parametrize("groups", ["Details,Values,", ",Values,Values", "Details,,Values"])
def test_names_of_groups_above_the_header_are_passed_over(tmp_path, groups):
    (path := tmp_path / "t.csv").write_text(f"{groups}\n{CLEAN}")
    assert read_table(path).shape == (3, 3)
    assert list(read_table(path)) == ["id", "size", "label"]


def test_a_first_row_of_words_is_not_taken_for_a_second_header(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,,b\np,q,r\ns,t,u\n")
    assert read_table(path).to_dict("list") == {"a": ["p", "s"], "b": ["r", "u"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("id,size,label\n", "no rows"),
        (CLEAN.replace("size", "sise"), "lacks 'size' .it has 'sise' instead"),
        (CLEAN.replace("label", "Size"), "lacks 'label'"),
        (CLEAN.replace("1e5", "x"), "id repeats 'x'"),
        (CLEAN.replace("1e5", ""), "row 2 has no id"),
        (CLEAN.replace("2000", "big"), "row 2 has 'big'"),
        (CLEAN + "y,1\n", "2 cells, not 3"),
        ("id;size;label\na;1,234;x\n", "decimals or thousands"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"^train.csv: .*{message}"):
        read(tmp_path, text)


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_zip_of_a_folder_is_looked_into(tmp_path):
    path = zipped(tmp_path / "d.zip", {"comp/Train.CSV": CLEAN, "comp/test.csv": CLEAN, "__MACOSX/x": ""})
    download = Download.open(path, tmp_path / "out")
    assert download.path("train.csv").read_text() == CLEAN
    with pytest.raises(InputError, match=r"has no sample\.csv; it holds 'Train\.CSV', 'test\.csv'"):
        download.path("sample.csv")


def test_a_half_copied_or_climbing_zip_is_refused(tmp_path):
    whole = zipped(tmp_path / "d.zip", {"train.csv": CLEAN}).read_bytes()
    (tmp_path / "half.zip").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="not a whole zip"):
        Download.open(tmp_path / "half.zip", tmp_path / "out")
    with pytest.raises(InputError, match="climbs out"):
        Download.open(zipped(tmp_path / "up.zip", {"../train.csv": CLEAN}), tmp_path / "out")


def test_a_key_by_position_may_have_no_name(tmp_path):
    (path := tmp_path / "t.csv").write_text(",size\n007,1\n")
    assert read_table(path, key=0, numbers=["size"]).to_dict() == {"size": {"007": 1}}


def test_decimal_commas_are_not_taken_for_the_separator(tmp_path):
    (path := tmp_path / "t.csv").write_text("weight;height\n1,5;0,25\n2,25;3,5\n")
    assert read_table(path).to_dict("list") == {"weight": [1.5, 2.25], "height": [0.25, 3.5]}
