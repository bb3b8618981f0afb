import pandas as pd
import pytest

from competitions.news.competition import News
from toolkit import InputError, score
from toolkit.reading.download import Download

FILES = {
    "Train.csv": 'ID,Text,Label\nID_a,"One,\n two",SOCIAL\nID_A,"Say ""three""",SOCIAL ISSUES\nID_b,,LAW/ORDER\n',
    "Test.csv": 'ID,Text\nID_x,"Four\nfive"\nID_y,Six\n',
    "SampleSubmission.csv": "ID,Label\nID_y,0\nID_x,0\n",
}


def download_of(folder, **changes):
    for name, text in FILES.items():
        (folder / name).write_text(changes.get(name.removesuffix(".csv"), text))
    return Download(folder, "data")


def test_the_worked_example():
    truth = ["POLITICS", "SOCIAL", "HEALTH", "SPORTS"]
    assert score(News.metric, truth, ["POLITICS", "SOCIAL ISSUES", "HEALTH", "SPORTS"]) == 0.75


def test_line_breaks_ids_and_labels_are_read_as_they_are(tmp_path):
    train = News().train(download := download_of(tmp_path))
    assert train.rows["Text"].dropna().to_dict() == {"ID_a": "One,\n two", "ID_A": 'Say "three"'}
    assert train.task.classes == ("LAW/ORDER", "SOCIAL", "SOCIAL ISSUES")
    assert train.tables["articles"].shape == (5, 1)
    assert News().notes(download, train, News().test(download, train.task))[0].startswith("1 of the articles")


def test_answers_are_joined_to_the_sample_by_id(tmp_path):
    download, news = download_of(tmp_path), News()
    test = news.test(download, news.train(download).task)
    news.write(tmp_path / "out.csv", download, test, pd.DataFrame([[1, 0, 0], [0, 0, 1]], test.ids))
    assert (tmp_path / "out.csv").read_text() == "ID,Label\nID_y,SOCIAL ISSUES\nID_x,LAW/ORDER\n"


def test_a_missing_label_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Train\.csv has no Label for ID 'ID_a'"):
        News().train(download_of(tmp_path, Train="ID,Text,Label\nID_a,One,\nID_b,Two,SOCIAL\n"))
