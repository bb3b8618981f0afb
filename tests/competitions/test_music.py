import numpy as np
import pandas as pd
import pytest

from competitions.music.competition import Music
from competitions.music.tree import official_tree
from toolkit import InputError, score
from toolkit.reading.download import Download


@pytest.fixture
def download(tmp_path):
    Music(demo_rows=12).demo(tmp_path)
    return Download(tmp_path, "data")


def edit(download, name, change):
    path = download.root / name
    change(pd.read_csv(path, dtype="str")).to_csv(path, index=False)


def test_the_worked_example():
    truth, guess = [[1, 0], [1, 1], [1, 0], [0, 0]], [[1, 0], [0, 1], [1, 1], [0, 0]]
    assert score(Music.metric, truth, guess) == pytest.approx(0.766667, abs=1e-6)


def test_the_tree_is_the_official_one():
    tree = official_tree()
    assert tree.groupby("class")["category"].agg(["size", "nunique"]).to_numpy().tolist() == [
        [90, 18],
        [112, 15],
        [46, 8],
    ]
    assert list(tree.index[[0, 89, 90, 202, 247]]) == ["acid-jazz", "world-fusion", "a-cappella", "adventurous", "warm"]


def test_the_supplement_is_read_in_either_order_and_is_not_needed(download):
    edit(download, "mewo-labels.csv", lambda tree: tree.assign(warm=["mood-new", "Moods"])[::-1])
    assert Music().train(download).tables["tags"].loc["warm"].tolist() == ["mood-new", "Moods"]
    (download.root / "mewo-labels.csv").unlink()
    assert Music().train(download).tables["tags"].loc["warm", "category"] == "mood-tender"


def test_rows_and_columns_are_matched_by_name(download):
    before = Music().train(download)
    assert before.rows.shape == (12, 289)
    (download.root / "train_y.category.csv").write_text("another,file\n")
    edit(download, "train_y_demo.csv", lambda labels: labels[::-1])
    edit(download, "train_X_demo.csv", lambda scores: scores[["ChallengeID", *scores.columns[:0:-1]]])
    after = Music().train(download)
    pd.testing.assert_frame_equal(after.truth, before.truth)
    pd.testing.assert_frame_equal(after.rows[before.rows.columns], before.rows)


def test_the_submission_keeps_the_first_column_whatever_its_name(download, tmp_path):
    ids = ["007", "1e5", "3", "2", "10"]
    edit(
        download,
        "test_X_demo.csv",
        lambda scores: scores.assign(ChallengeID=ids).rename(columns={"ChallengeID": "track"}),
    )
    music = Music()
    test = music.test(download, music.train(download).task)
    music.write(path := tmp_path / "out.csv", download, test, test.align(np.eye(5, 248)))
    written = pd.read_csv(path, dtype="str")
    assert list(written) == ["track", *official_tree().index]
    assert written[["track", "acid-jazz"]].T.to_numpy().tolist() == [ids, ["1", "0", "0", "0", "0"]]
    assert music.check(path, download, test.task) == 5


@pytest.mark.parametrize(
    ("name", "column", "cell", "message"),
    [
        ("train_X_demo.csv", "warm", "1.5", "warm must be a score from 0 to 1"),
        ("train_X_demo.csv", "warm", "", "warm must be a score from 0 to 1"),
        ("train_X_demo.csv", "mood-dark", "high", "mood-dark must hold scores"),
        ("train_y_demo.csv", "warm", "2", "warm must be 0 or 1"),
        ("mewo-labels.csv", "warm", "", "must give each tag a category"),
    ],
)
def test_a_wrong_cell_is_named(download, name, column, cell, message):
    edit(download, name, lambda table: table.assign(**{column: table[column].mask(table.index == 1, cell)}))
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        Music().train(download)
