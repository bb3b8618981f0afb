import time
from dataclasses import dataclass, replace

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState, create_trial

import toolkit as tk
from toolkit import Data, Engine, InputError, Tuner, get_metric, make_folds
from toolkit.tuning.proposals import propose
from toolkit.tuning.pruning import can_win, forecast
from toolkit.tuning.spaces import distributions

RMSE, AUC = get_metric("rmse"), get_metric("auc")
SPACE = {"level": {"low": 50.0, "high": 150.0}}


@dataclass
class Flat:
    level: float = 70.0

    def fit(self, data):
        return self

    def predict(self, data):
        return data.align(np.full(len(data), self.level))


@pytest.fixture
def engine(make_table):
    data = make_table("regression")
    return Engine(data, make_folds(data))


def test_starts_from_the_config_prunes_and_improves(engine):
    tuner = Tuner(engine, Flat(), RMSE, SPACE)
    tuner.optimise(25)
    trials = tuner.study.trials
    assert trials[0].params == {"level": 70}
    assert tuner.ranking[0].params["level"] == pytest.approx(engine.data.y.mean(), abs=3)
    assert sum(len(trial.user_attrs["folds"]) for trial in trials) < 25 * 3


def test_a_config_outside_the_space_is_still_the_first_trial(engine):
    tuner = Tuner(engine, Flat(engine.data.y.mean()), RMSE, {"level": {"low": 0.0, "high": 1.0}})
    tuner.optimise(3)
    assert tuner.settings(tuner.ranking[0]) == {}


@pytest.mark.parametrize("sampler", ["tpe", "random"])
@pytest.mark.parametrize("space", [SPACE, {"level": {"low": 60, "high": 84}}])
def test_a_study_stopped_mid_trial_ends_with_its_total_and_no_repeats(engine, tmp_path, sampler, space):
    def tuner():
        return Tuner(engine, Flat(), RMSE, space, sampler=sampler, storage=tmp_path / "study.db")

    def stop(run):
        if run.name == "model_10":
            raise KeyboardInterrupt

    engine.on_fold = stop
    with pytest.raises(KeyboardInterrupt):
        tuner().optimise(20)
    engine = Engine(engine.data, engine.folds)
    crashed = (resumed := tuner()).study.trials[10]
    resumed.optimise(20)
    trials = resumed.study.trials
    assert len({trial.params["level"] for trial in trials}) == len(trials) == 20
    assert {trial.state for trial in trials} <= {TrialState.COMPLETE, TrialState.PRUNED}
    assert (crashed.state, crashed.params) == (TrialState.RUNNING, trials[10].params)


def test_a_grid_is_tried_once(engine):
    tuner = Tuner(engine, Flat(), RMSE, {"level": [70.0, 90.0, 100.0]}, sampler="grid")
    tuner.optimise(10)
    assert [trial.params["level"] for trial in tuner.study.trials] == [70, 90, 100]


def test_reaches_feature_and_decision_settings(make_table):
    data = make_table("multilabel")
    model = tk.Featured("ridge", [tk.PrincipalComponents(components=1, keep=False)])
    space = {"features.0.components": [1, 3], "decision.shrink": [1.0, 5.0]}
    tuner = Tuner(Engine(data, make_folds(data)), model, get_metric("f1_micro"), space, tk.LabelThresholds(), "grid")
    tuner.optimise(5)
    best, decision = tuner.candidate(tuner.settings(tuner.ranking[0]))
    assert best.features[0].components == 3
    assert decision.shrink in (1, 5)


def test_a_misspelt_setting_is_named(engine):
    with pytest.raises(InputError, match="Did you mean 'level'"):
        Tuner(engine, Flat(), RMSE, {"levl": [1.0]})


@dataclass
class Lottery:
    """Each seed is another useless model."""

    seed: int = 0

    def fit(self, data):
        return self

    def predict(self, data):
        return data.align(np.random.default_rng(self.seed).random(200)[data.rows["0"]])


def test_on_noise_the_nested_score_stays_at_chance_and_the_plain_best_does_not():
    space, plain, nested = {"seed": {"low": 0, "high": 10**6}}, [], []
    for seed in range(4):
        data = Data.of(np.arange(200), np.random.default_rng(seed + 1).integers(2, size=200))
        folds = make_folds(data, 3)
        tuner = Tuner(Engine(data, folds), Lottery(), AUC, space, sampler="random", prune=False, seed=seed)
        tuner.optimise(20)
        plain.append(tuner.ranking[0].value)
        run = tk.cross_validate(tk.Tuned(Lottery(), AUC, space, 20, 2, "random"), data, folds, workers=0)
        nested.append(run.score(AUC))
        assert np.mean(run.detail("inner best")) > 0.53
    assert np.mean(plain) > 0.56
    assert np.mean(nested) == pytest.approx(0.5, abs=0.04)


def test_pruning_allows_for_a_hard_first_fold():
    finished = np.array([[0.60, 0.80, 0.70], [0.59, 0.77, 0.68]])
    assert forecast({0: 0.62}, finished)[0] == pytest.approx(0.715)
    assert can_win({0: 0.62}, finished)
    assert not can_win({1: 0.75}, finished)


def test_against_the_clock_the_quickest_proposal_runs():
    space, study = distributions(SPACE), optuna.create_study()
    for level in np.linspace(51, 149, 8):
        attributes = {"seconds": level}
        study.add_trial(create_trial(params={"level": level}, distributions=space, value=1, user_attrs=attributes))
    hurried, calm = (
        np.array([propose(study, space, "tpe", seed, hurry)["level"] for seed in range(8)]) for hurry in (1, 0)
    )
    assert (hurried <= calm).all()
    assert hurried.mean() < calm.mean()


def test_trials_that_come_from_the_cache_are_scored_one_by_one(make_table):
    data, seen = make_table("multilabel"), []
    space = {"decision.shrink": {"low": 0.1, "high": 99.0}}
    tuner = Tuner(
        Engine(data, make_folds(data, 2)), tk.Estimator("ridge"), get_metric("f1_micro"), space, tk.LabelThresholds()
    )
    tuner.optimise(8, lambda trial, run: seen.append(len(tuner.study.trials) - trial.number))
    assert max(seen) <= 3


def test_a_trial_that_is_too_late_ends_the_study(engine):
    def nearly_out_of_time(run):
        engine.deadline.at = time.monotonic() + 60
        for fold, fit in run.fits.items():
            run.fits[fold] = replace(fit, seconds=100)

    engine.on_fold, tuner = nearly_out_of_time, Tuner(engine, Flat(), RMSE, SPACE)
    tuner.optimise(10)
    assert len(tuner.study.trials) <= 2


def test_a_trial_that_lacked_a_library_is_run_again(engine, monkeypatch):
    def lacks(self, data):
        raise ModuleNotFoundError

    tuner = Tuner(engine, Flat(), RMSE, SPACE)
    with monkeypatch.context() as patch, pytest.raises(ModuleNotFoundError):
        patch.setattr(Flat, "fit", lacks)
        tuner.optimise(1)
    tuner.optimise(1)
    assert [trial.state for trial in tuner.study.trials] == [TrialState.COMPLETE]
