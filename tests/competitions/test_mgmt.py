import os

import pytest

from competitions.mgmt.competition import TASK, Mgmt
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.reading.download import Download


@pytest.fixture
def download(tmp_path):
    (tmp_path / "train_labels.csv").write_text("BraTS21ID,MGMT_value\n00002,1\n3,0\n00005,0\n109,1\n00123,0\n00709,0\n")
    (tmp_path / "sample_submission.csv").write_text("BraTS21ID,MGMT_value\n00001,0.5\n13,0.5\n")
    return Download(tmp_path, "the download")


def test_faulty_cases_are_left_out_and_ids_find_their_folders(download):
    (download.root / "test" / "00013" / "T2w").mkdir(parents=True)
    assert Mgmt().train(download).ids.tolist() == ["00002", "00003", "00005"]
    test = Mgmt().test(download, TASK)
    assert test.ids.tolist() == ["00001", "13"]
    assert test.media.stack().dropna().index.tolist() == [("13", "T2w")]


def test_an_own_table_is_joined_by_id_without_its_label(download):
    (download.root / "mine.csv").write_text("mgmt_value,id,Sphericity,by\n0,5,0.5,me\n1,2,0.25,me\n,13,0.75,you\n")
    competition = Mgmt(features="mine.csv")
    train, test = competition.train(download), competition.test(download, TASK)
    assert train.rows.to_dict() == {"own_Sphericity": {"00002": 0.25, "00005": 0.5}}
    assert test.rows.loc["13"].tolist() == [0.75]
    assert "1 of 3 cases have no row for train in mine.csv: '00003'." in competition.notes(download, train, test)


def test_a_changed_table_outside_the_download_is_noticed(tmp_path):
    (path := tmp_path / "mine.csv").write_text("ID,a\n2,1\n")
    before = fingerprint(Mgmt(features=str(path)))
    os.utime(path, (1, 1))
    assert fingerprint(Mgmt(features=str(path))) != before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ID,a\n2,1\n002,2\n", "repeats the cases '00002'"),
        ("ID,a\nx,1\n", "No case"),
        ("ID,a\n2,1\n3,#DIV/0!\n5,2\n", "a must hold numbers"),
        (None, r"no mine\.csv"),
    ],
)
def test_bad_tables_are_named(download, content, message):
    if content:
        (download.root / "mine.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        Mgmt(features="mine.csv").train(download)


@pytest.mark.parametrize("biased", [False, True])
def test_pictures_chosen_by_label_are_called_out(download, biased):
    labels = "".join(f"{case},{case % 2}\n" for case in range(40))
    (download.root / "train_labels.csv").write_text("BraTS21ID,MGMT_value\n" + labels)
    (folder := download.root / "slices").mkdir()
    for case in range(40):
        for number in range(1 + case % 3 + 3 * (biased and case % 2 == 0)):
            (folder / f"{case}_{number}.jpg").touch()
    competition = Mgmt(pictures={"T1wCE": "slices"})
    train = competition.train(download)
    assert train.media["T1wCE"]["00007"] == str(folder / "7_*")
    notes = competition.notes(download, train, competition.test(download, TASK))
    assert any("gives an AUC of 1.00 by itself" in note for note in notes) == biased


def test_the_label_under_another_name_is_refused(download):
    lines = "".join(f"{case},{case % 2}\n" for case in range(30))
    (download.root / "train_labels.csv").write_text("BraTS21ID,MGMT_value\n" + lines)
    (download.root / "mine.csv").write_text("ID,outcome\n" + lines)
    with pytest.raises(InputError, match="'outcome' is the label itself"):
        Mgmt(features="mine.csv").train(download)
