import numpy as np
import pandas as pd
import pytest

import pipelines
from toolkit import InputError, write_submission

SAMPLE = "id,b,a\n1e5,0,0\n000388907,0,0\n"
ANSWERS = pd.DataFrame({"a": [0.25, 0.5], "b": ["None", "x y"]}, ["000388907", "1e5"])


@pytest.fixture
def sample(tmp_path):
    (path := tmp_path / "sample.csv").write_text(SAMPLE)
    return path


def test_joins_by_id_and_column_name(tmp_path, sample):
    write_submission(path := tmp_path / "out.csv", ANSWERS, sample)
    assert path.read_text() == "id,b,a\n1e5,x y,0.5\n000388907,None,0.25\n"
    write_submission(path, ANSWERS.assign(b=["p,q", "r"]), sample)
    assert path.read_text() == 'id,b,a\n1e5,r,0.5\n000388907,"p,q",0.25\n'
    assert pipelines.check(path, sample=sample) == 2


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (ANSWERS[:1], "no answers for the ids '1e5'"),
        (ANSWERS.iloc[[0, 1, 1]], "'1e5' repeat"),
        (ANSWERS[["a"]], "columns 'b'"),
        (ANSWERS.assign(a=[1, np.inf]), "a is missing or infinite for the id '1e5'"),
        (ANSWERS.assign(b=["x", None]), "b is missing or infinite for the id '1e5'"),
    ],
)
def test_a_bad_submission_is_refused_and_the_old_one_kept(tmp_path, sample, answers, message):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match=message):
        write_submission(path, answers, sample)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,a,b\n1e5,1,1\n000388907,1,1\n", "first line must be"),
        (SAMPLE.replace(",", ";"), "with commas between"),
        (SAMPLE.replace("000388907", "388907"), "no answers for the ids '000388907'"),
        (SAMPLE + "1e5,0,0\n", "repeat"),
        (SAMPLE.replace("1e5,0", "1e5,inf"), "b is 'inf'"),
        (SAMPLE.replace("1e5,0", "1e5,"), "b is ''"),
        ("id,b,a\n000388907,0,0\n1e5,0,0\n", "sample's order"),
    ],
)
def test_check_refuses_what_a_platform_would(tmp_path, sample, text, message):
    (path := tmp_path / "mine.csv").write_text(text)
    with pytest.raises(InputError, match=f"^mine.csv: .*{message}"):
        pipelines.check(path, sample=sample)
