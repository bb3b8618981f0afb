import numpy as np
import pandas as pd
import pytest

from competitions.fibrosis.competition import Fibrosis, every_week
from competitions.fibrosis.metric import LAPLACE, MAE, laplace_scores
from toolkit.errors import InputError
from toolkit.reading.download import Download

HEADER = "Patient,Weeks,FVC,Percent,Age,Sex,SmokingStatus\n"
VISITS = [("b", 9, 2800), ("b", -2, 3000), ("b", -2, 3100), ("b", 4, 2900), ("b", 30, 2400), ("b", 30, 2600)]
VISITS += [("b", 50, 2000), ("alone", 0, 1500)]


def download_of(folder, visits=VISITS, words="male,EX-SMOKER"):
    lines = [f"{patient},{week},{capacity},{capacity / 40},70,{words}\n" for patient, week, capacity in visits]
    (folder / "train.csv").write_text(HEADER + "".join(lines))
    (folder / "test.csv").write_text(HEADER + "0_7,3,2000,50,60,Female,Never smoked\n")
    weeks = "".join(f"0_7_{week},2000,100\n" for week in range(133, -13, -1))
    (folder / "sample_submission.csv").write_text("Patient_Week,FVC,Confidence\n" + weeks)
    return Download(folder, "the download")


def test_worked_scores():
    scores = laplace_scores(np.array([2800, 2500, 2000]), np.array([2700, 2500, 3500]), np.array([200, 50, 300]))
    assert scores == pytest.approx([-6.351998, -4.595069, -10.764401])


def test_a_row_is_the_first_reading_and_the_last_three_weeks_score(tmp_path):
    data = Fibrosis().train(download_of(tmp_path))
    assert data.rows.loc["b"].tolist() == [-2, 3000, 75, 70, "Male", "Ex-smoker"]
    assert data.ids.tolist() == ["b"]
    assert data.labels.to_numpy().tolist() == [[4, 2900, False], [9, 2800, True], [30, 2500, True], [50, 2000, True]]

    prediction = every_week(data).assign(FVC=0.0, Confidence=1.0)
    prediction.loc[prediction["Weeks"].isin([9, 30, 50]), ["FVC", "Confidence"]] = [
        [2700, 200],
        [2500, 50],
        [3500, 300],
    ]
    assert LAPLACE(data, prediction) == pytest.approx(-7.237156)
    assert MAE(data, prediction) == pytest.approx(1600 / 3)


def test_the_submission_follows_the_sample(tmp_path):
    competition, download = Fibrosis(), download_of(tmp_path)
    test = competition.test(download, competition.train(download).task)
    prediction = every_week(test).assign(FVC=lambda lines: 2000.0 - lines["Weeks"], Confidence=90.0)
    assert competition.write(tmp_path / "out.csv", download, test, prediction) == 146
    assert pd.read_csv(tmp_path / "out.csv").iloc[-1].tolist() == ["0_7_-12", 2012, 90]


def test_a_sample_from_another_download_is_refused_before_training(tmp_path):
    competition, download = Fibrosis(), download_of(tmp_path)
    (tmp_path / "sample_submission.csv").write_text("Patient_Week,FVC,Confidence\nstranger_0,2000,100\n")
    with pytest.raises(InputError, match="stranger_0"):
        competition.check_download(download, competition.test(download, competition.train(download).task))


@pytest.mark.parametrize(
    ("visits", "words", "message"),
    [
        ([("a", 0, 2.8), ("a", 5, 2.7)], "Male,Ex-smoker", "FVC is 2.8 in row 1"),
        ([("a", 0, 2800), ("a", 140, 2700)], "Male,Ex-smoker", "Weeks is 140 in row 2"),
        ([("a", 0, 2800), ("a", 5, 2700)], "Male,Vapes", "SmokingStatus has 'Vapes'"),
        ([("a", 0, 2800)], "Male,Ex-smoker", "no patient with a second visit"),
    ],
)
def test_bad_visits_are_named(tmp_path, visits, words, message):
    with pytest.raises(InputError, match=rf"train\.csv.*{message}"):
        Fibrosis().train(download_of(tmp_path, visits, words))
