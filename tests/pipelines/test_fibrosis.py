import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pipelines
from competitions.dicom_demo import write_series
from competitions.fibrosis import demo
from competitions.fibrosis.competition import TASK, Fibrosis
from competitions.fibrosis.metric import LAPLACE
from pipelines.fibrosis.confidence import ScaledConfidence
from pipelines.fibrosis.linear import Laplace, MixedEffects, Quantiles, lasso, mixed_model
from pipelines.fibrosis.lungs import Lungs
from pipelines.fibrosis.nets import LeNet, QuantileNet, Weekly
from pipelines.fibrosis.outliers import ClipOutliers
from pipelines.fibrosis.rates import DeclineRate, MedianRate, PerVisit
from toolkit.data import Data
from toolkit.errors import InputError

CHEST = demo.chest(14, 1.0, 0.2, np.random.default_rng(0), side=96)
SPACING = (20, 4, 4)
TWO_ELLIPSOIDS_ML = 2 * 4 / 3 * np.pi * demo.LUNG_RADII_MM.prod() / 1000


def decoded(folder, stored=CHEST, **tags):
    write_series(folder, stored, SPACING, modality="CT", **tags)
    return Lungs(decoded=14, slices=4, size=32)(folder)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return decoded(tmp_path_factory.mktemp("plain"))


def test_lungs_have_their_true_volume_and_density(plain):
    assert len(plain.facts) == 27
    assert plain.facts["ct_volume"] == pytest.approx(TWO_ELLIPSOIDS_ML, rel=0.03)
    assert plain.facts["ct_p50"] == pytest.approx(demo.LUNG, abs=10)
    assert plain.facts["ct_emphysema"] == 0  # so the windpipe and the air over the table are out
    assert plain.facts["ct_lower_dense"] > plain.facts["ct_upper_dense"]


@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (np.pad(CHEST, [(0, 0), (30, 30), (10, 10)]), {}),
        (CHEST + 1024, {}),
        (CHEST, {"RescaleIntercept": -1024}),
        (CHEST, {"ImageOrientationPatient": [-1, 0, 0, 0, -1, 0]}),
    ],
    ids=["border", "intercept lost", "intercept applied twice", "prone but entered as supine"],
)
def test_a_scanners_quirk_changes_nothing(plain, tmp_path, stored, tags):
    found = decoded(tmp_path, stored, **tags)
    assert found.facts == pytest.approx(plain.facts)
    assert np.abs(found.arrays["lungs"].astype(int) - plain.arrays["lungs"]).max() <= 1


def test_a_lung_that_the_field_of_view_cuts_is_kept(tmp_path):
    assert decoded(tmp_path, CHEST[:, :, 18:]).facts["ct_volume"] == pytest.approx(TWO_ELLIPSOIDS_ML, rel=0.05)


@pytest.mark.parametrize("stored", [CHEST * 0, np.where(CHEST < -1500, CHEST, 40), CHEST[:, 48:49]])
def test_a_scan_with_no_lungs_is_named(tmp_path, stored):
    found = decoded(tmp_path, stored)
    assert not found.facts
    assert found.skipped == [f"{tmp_path} shows no lungs."]


def cohort(count, seed):
    """Smokers hold steady and the others lose 8 ml a week, with Laplace noise whose best Confidence is 141."""
    rng, ids = np.random.default_rng(seed), pd.Index([f"p{number}" for number in range(count)], name="Patient")
    smokes = rng.random(count) < 0.4
    first = {"Weeks": 3, "FVC": 2700.0, "Percent": rng.normal(75, 9, count), "Age": rng.normal(67, 7, count)}
    habits = np.where(smokes, "Currently smokes", "Ex-smoker")
    rows = pd.DataFrame(first | {"Sex": "Male", "SmokingStatus": habits}, ids)
    elapsed = np.tile([4, 12, 26, 38, 52], count)
    capacity = 2700 - 8 * elapsed * ~smokes.repeat(5) + rng.laplace(0, 100, len(elapsed))
    return Data(
        rows, TASK, pd.DataFrame({"Weeks": 3 + elapsed, "FVC": capacity, "scored": elapsed > 20}, ids.repeat(5))
    )


@pytest.mark.parametrize(
    "model",
    [
        Laplace(),
        Quantiles(),
        MixedEffects(),
        QuantileNet(mixed_precision=False, epochs=25, weight_decay=0.1, learning_rate=0.01),
        DeclineRate("ridge"),
        PerVisit("svm"),
        PerVisit("ridge", target="capacity"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_learn_who_declines(model):
    train, held = cohort(150, 0), cohort(100, 1)
    ours, baseline = (LAPLACE(held, one.fit(train).predict(held.unlabelled())) for one in (model, MedianRate()))
    assert ours > baseline + 0.2


@pytest.mark.parametrize("model", [Laplace(), Quantiles(), MixedEffects(ridge=1)])
def test_confidence_is_what_the_noise_calls_for(model):
    train = cohort(300, 0)
    prediction = model.fit(train).predict(train.take(np.arange(1)))
    assert prediction.set_index("Weeks")["Confidence"][41] == pytest.approx(100 * np.sqrt(2), rel=0.15)


def test_the_decision_mends_overconfidence():
    data = cohort(300, 0)
    honest = Laplace().fit(data).predict(data)
    bold = honest.assign(Confidence=honest["Confidence"] * 0.6)
    mended = ScaledConfidence().fit(data, bold, LAPLACE).decide(data, bold)
    assert LAPLACE(data, mended) == pytest.approx(LAPLACE(data, honest), abs=1e-3)


def test_lasso_is_soft_thresholding_on_a_round_bowl():
    centre = np.array([2.0, -0.2, -3.0])
    found = lasso(lambda weights: (np.sum((weights - centre) ** 2) / 2, weights - centre), np.array([0, 0.5, 0.5]))
    assert found == pytest.approx([2, 0, -2.5], abs=1e-4)


def test_mixed_model_agrees_with_statsmodels():
    from statsmodels.regression.mixed_linear_model import MixedLM

    rng, group = np.random.default_rng(0), np.arange(40).repeat(6)
    x = np.column_stack([np.ones(240), rng.normal(size=(240, 2))])
    y = x @ [1, -2, 0.5] + np.sum(x[:, :2] * rng.normal(0, [1, 0.7], (40, 2))[group], axis=1) + rng.normal(0, 0.5, 240)
    expected = MixedLM(y, x, group, x[:, :2]).fit(reml=False)
    fixed, covariance, noise = mixed_model(x, x[:, :2], y, group, np.zeros(3))
    assert fixed == pytest.approx(expected.fe_params, abs=2e-3)
    assert covariance == pytest.approx(expected.cov_re, abs=5e-3)
    assert noise == pytest.approx(expected.scale, rel=2e-3)


def test_zeros_for_unmeasured_weeks_teach_lenet_to_say_zero(tmp_path):
    np.save(path := tmp_path / "lungs.npy", np.zeros((2, 16, 16), np.uint8))
    data = cohort(8, 0)
    data = replace(data, media=pd.DataFrame({"lungs": str(path)}, data.ids))
    net = LeNet(size=16, slices=2, epochs=2)
    masked, zeros = (Weekly(net, how).fit(data).predict(data)["FVC"].median() for how in ("masked", "zeros"))
    assert masked == pytest.approx(2600, abs=150)
    assert zeros < 300


def test_outliers_are_clipped_but_rare_flags_are_not():
    data = Data.of(pd.DataFrame({"age": [1.0, 2, 3, 4, 100], "smoker": [0.0, 0, 0, 0, 1]}))
    assert ClipOutliers().fit_transform(data).rows.iloc[-1].tolist() == [7, 1]


def run(folder, **settings):
    return pipelines.run("fibrosis", folder / "data", folder / "out", settings={"workers": 0, **settings}, quiet=True)


def test_lost_scans_are_named_and_everyone_is_still_predicted(tmp_path):
    Fibrosis(demo_rows=6).demo(tmp_path / "data")
    broken = min((tmp_path / "data" / "test").iterdir())
    for file in broken.iterdir():
        file.write_bytes(b"")
    shutil.rmtree(tmp_path / "data" / "train")
    summary = run(tmp_path, **{"folds.count": 2})
    assert list(summary.models) == ["laplace", "quantiles", "mixed_effects"]
    assert "There is no CT scan in train/." in summary.notes
    assert any(f"{broken.name} holds no DICOM file" in note for note in summary.notes)
    assert pd.read_csv(summary.files[0])["FVC"].gt(0).sum() == 2 * 146


def test_a_plain_table_model_is_told_how_to_forecast(tmp_path):
    with pytest.raises(InputError, match="decline_rate or per_visit"):
        run(tmp_path, **{"models.laplace": "lightgbm"})
