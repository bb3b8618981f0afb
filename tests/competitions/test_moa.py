import pandas as pd
import pytest

from competitions.moa.competition import Moa
from pipelines.moa.controls import TreatedOnly
from toolkit import Constant, InputError, make_folds
from toolkit.reading.download import Download


@pytest.fixture
def download(tmp_path):
    Moa(demo_rows=900).demo(tmp_path)
    return Download.open(tmp_path, tmp_path / "out")


def test_ordinary_drugs_stay_whole_and_frequent_ones_spread(download):
    train = Moa().train(download)
    drugs = pd.read_csv(download.path("train_drug.csv"))["drug_id"]
    folds_by_drug = pd.concat([drugs[valid].drop_duplicates() for _, valid in make_folds(train)]).value_counts()
    frequent = drugs.value_counts() > 19
    assert (folds_by_drug[~frequent] == 1).all()
    assert (folds_by_drug[frequent] == 5).all()
    assert frequent.sum() == 4
    assert train.auxiliary.shape == (900, 402)


def test_controls_get_zero_however_they_are_spelt(download):
    path = download.path("train_features.csv")
    path.write_text(path.read_text().replace("ctl_vehicle", "CTRL_vehicle"))
    train = Moa().train(download)
    prediction, control = TreatedOnly(Constant()).fit(train).predict(train), train.rows["cp_type"] == "ctl_vehicle"
    assert control.any()
    assert not prediction[control].any(axis=None)
    assert prediction[~control].mean(axis=None) == pytest.approx(train.y[~control].mean(), rel=1e-4)


def test_an_unknown_kind_is_named(download):
    path = download.path("train_features.csv")
    path.write_text(path.read_text().replace("ctl_vehicle", "placebo"))
    with pytest.raises(InputError, match=r"train_features\.csv: cp_type .* 'placebo'"):
        Moa().train(download)
