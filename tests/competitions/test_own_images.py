import numpy as np
import pytest

from competitions.images.competition import Images
from toolkit import InputError
from toolkit.reading.download import Download

THREE = "id,label\n01,None\n02,07\n03,cat\n"
BINARY = "id,label\n01,0\n02,1\n03,1\n"


@pytest.fixture
def download(tmp_path):
    def make(train, pictures=("train/01.jpg", "train/02.jpg", "train/03.png", "test/01.jpg", "test/09.jpg"), **tables):
        for name in pictures:
            (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "data" / name).touch()
        for name, text in {"train": train, **tables}.items():
            (tmp_path / "data" / f"{name}.csv").write_text(text)
        return Download.open(tmp_path / "data", tmp_path / "out")

    return make


def submitted(rules, download):
    """The file written for a prediction that grows along the columns."""
    task, path = rules.train(download).task, download.root.parent / "submission.csv"
    test = rules.test(download, task)
    rules.check_download(download, test)
    rules.write(path, download, test, test.align(np.tile([0.25, 0.75, 0.875][: len(task.columns)], (len(test), 1))))
    assert rules.check(path, download, task) == len(test)
    return path.read_text().splitlines()[:2]


@pytest.mark.parametrize(
    ("train", "sample", "settings", "lines"),
    [
        (THREE, None, {}, ["id,label", "01,cat"]),
        (THREE, None, {"submit": "probabilities"}, ["id,07,None,cat", "01,0.25,0.75,0.875"]),
        (THREE, "Id,Predicted\n09,0\n01,0\n", {}, ["Id,Predicted", "09,cat"]),
        (THREE, "id,cat,07,None\n09,0,0,0\n", {}, ["id,cat,07,None", "09,0.875,0.25,0.75"]),
        (BINARY, "id,label\n09,0.5\n", {}, ["id,label", "09,0.75"]),
        (BINARY, "id,label\n09,0\n", {"submit": "labels"}, ["id,label", "09,1"]),
        ("id,label\n01,cat\n02,dog\n", None, {}, ["id,label", "01,dog"]),
        ("id;weight\n01;1,5\n02;2,25\n", None, {}, ["id,weight", "01,0.25"]),
        ("id,a,b,note\n01,0,1,x\n02,1,1,y\n", "id,b,a\n09,.5,.5\n", {}, ["id,b,a", "09,0.75,0.25"]),
    ],
)
def test_the_submission_takes_the_form_that_is_asked_for(download, train, sample, settings, lines):
    assert submitted(Images(**settings), download(train, **{"sample_submission": sample} if sample else {})) == lines


@pytest.mark.parametrize(
    ("train", "settings", "message"),
    [
        (BINARY, {}, "Set data.submit"),
        ("id,label,site\n01,a,b\n", {}, "data.target"),
        (THREE, {"target": "lable"}, "lacks 'lable'"),
        (THREE + "01,cat\n", {}, "'01' disagree"),
        (THREE + "04,\n", {}, "no label for id '04'"),
        ("id,label\n" + "".join(f"{n:02d},{n}\n" for n in range(30)), {}, "classes or amounts"),
        ("id,label\nx,a\ny,b\n", {}, "no train picture called 'x', 'y'"),
        (THREE, {"train_folder": "photos"}, "no folder photos"),
        (THREE, {"target": "label", "columns": ["label"]}, "no feature column 'label'"),
    ],
)
def test_says_which_setting_or_row_to_mend(download, train, settings, message):
    with pytest.raises(InputError, match=message):
        submitted(Images(**settings), download(train))


def test_each_side_takes_pictures_from_its_own_folder(download):
    files = download(THREE + "01,None\n")
    train = Images().train(files)
    assert train.media["picture"]["01"].endswith("train/01.jpg")
    assert Images().test(files, train.task).media["picture"]["01"].endswith("test/01.jpg")


def test_one_folder_with_a_file_column_groups_and_features(download):
    train = "key,label,photo,farm,age,leak\na,x,1.jpg,north,3,x\nb,y,2.jpg,,4,y\nc,y,3.jpg,,5,y\n"
    files = download(train, ["photos/1.jpg", "photos/2.jpg", "photos/4.jpg"], test="key,photo,age\nd,4.jpg,6\n")
    rules = Images(target="label", file="photo", group="farm", columns=["age"])
    data = rules.train(files)
    assert data.rows.to_dict("list") == {"age": [3, 4, 5]}
    assert data.groups.tolist() == ["north", "b", "c"]
    assert data.media["picture"].isna().tolist() == [False, False, True]
    assert submitted(rules, files) == ["key,label", "d,y"]


def test_classes_that_differ_only_in_case_are_pointed_out(download):
    train = Images().train(files := download(THREE + "04,Cat\n"))
    assert "'Cat', 'cat' count as different classes" in Images().notes(files, train, train)[0]
    assert Images().notes(files, Images().train(download(THREE)), train) == []


def test_nothing_to_predict_is_an_error(download):
    with pytest.raises(InputError, match="nothing to predict"):
        submitted(Images(), download(THREE, ["photos/01.jpg"]))
