"""How soon `compkit tune` reaches the best CV score of a plain 30-trial Optuna script, on earthquake.

    python benchmarks/tuning.py [DOWNLOAD]

Both tune the default LightGBM on the same 20,000 rows, folds and space, with all cores. The plain script is the usual
one: default TPE, and in each trial a full CV that builds its features and fits one fold after another.
"""

import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import optuna

import pipelines
from pipelines.workspace import open_workspace
from toolkit.settings import changed
from toolkit.tuning.spaces import distributions

SEEDS, TRIALS, MODEL = (0, 1, 2), 30, "lightgbm"


def plain(download: str | None, out: Path, settings: dict) -> tuple[float, float]:
    """The best score, and the seconds for all the trials."""
    start = time.monotonic()
    with open_workspace("earthquake", download, out, None, settings) as space:
        data, parts = space.labelled(), space.assembly
        folds, model = space.folds(data), parts.models[MODEL]
    search = distributions(parts.space(space.config.models[MODEL], model))
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=settings["seed"]))
    for _ in range(TRIALS):
        trial, oof = study.ask(search), np.zeros(data.perfect.shape)
        for train, valid in folds:
            oof[valid] = changed(model, trial.params).fit(data.take(train)).predict(data.take(valid))
        study.tell(trial, parts.metric(data, oof))
    return study.best_value, time.monotonic() - start


def ours(download: str | None, out: Path, settings: dict, budget: float) -> list[tuple[float, float]]:
    """Each completed trial's score, and when it ended."""
    start = datetime.now()
    pipelines.tune("earthquake", download, out, model=MODEL, budget=budget, settings=settings, quiet=True)
    trials = optuna.load_study(study_name=None, storage=f"sqlite:///{out}/study.db").trials
    print(f"  compkit ran {len(trials)} trials in {budget:.0f} s")
    completed = [trial for trial in trials if trial.state == optuna.trial.TrialState.COMPLETE]
    return [(trial.value, (trial.datetime_complete - start).total_seconds()) for trial in completed]


def main(download: str | None = None) -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    targets, curves, shares = [], [], np.linspace(0.01, 0.4, 40)
    for seed in SEEDS:
        settings = {"seed": seed, "sample": 20_000, "folds.count": 5}
        with tempfile.TemporaryDirectory() as scratch:
            target, seconds = plain(download, Path(scratch, "plain"), settings)
            found = ours(download, Path(scratch, "ours"), settings, seconds * shares[-1])
        targets.append(target)
        curves.append([max((score for score, at in found if at <= share * seconds), default=0) for share in shares])
        reached = min((at / seconds for score, at in found if score >= target), default=np.nan)
        best = max(found)[0]
        print(
            f"seed {seed}: plain {target:.5f} in {seconds:.0f} s; ours {best:.5f}, level at {reached:.2f} of that time"
        )
    mean = np.mean(curves, axis=0)
    reached = min(shares[mean >= np.mean(targets)], default=np.nan)
    print(f"mean: plain {np.mean(targets):.5f}; ours {mean[32]:.5f} at 0.33 of its time, and level at {reached:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
