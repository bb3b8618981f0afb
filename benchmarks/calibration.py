"""How often `calibration: auto` errs, and what it and the unlabelled rows bring on a real table.

python benchmarks/calibration.py alarms
python benchmarks/calibration.py table train.csv TARGET [COLUMN TO DROP...]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

import toolkit as tk
from toolkit.calibration.calibrator import Calibrated
from toolkit.calibration.choosing import CalibratedIfBetter
from toolkit.models.propagation import Harmonic
from toolkit.models.pseudo import PseudoLabels

LOSS, REPEATS, MOST_ROWS = tk.get_metric("logloss"), 5, 3000


def true_chances(seed: int) -> tuple[tk.Data, pd.DataFrame]:
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(1000, 2))
    data = tk.Data.of(np.zeros((len(logits), 1)), (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    return data, data.align(softmax(logits, axis=1).astype(np.float32))


def alarms() -> None:
    for metric in map(tk.get_metric, ("logloss", "accuracy")):
        choices = (CalibratedIfBetter().fit(*true_chances(seed), metric).chosen_ for seed in range(200))
        print(f"{metric.name}: applied to true chances {sum(isinstance(c, Calibrated) for c in choices)} times in 200")


def table(path: str, target: str, *dropped: str) -> None:
    """Held-out log loss. A third of the rows is labelled, and the rest is the test set."""
    rows = tk.read_table(Path(path))
    rows = rows.sample(min(len(rows), MOST_ROWS), random_state=0)
    everything, boosted = tk.Data.of(rows.drop(columns=[target, *dropped]), rows[target]), tk.LightGBM(rounds=100)
    models = {
        "lightgbm": boosted,
        "lightgbm, pseudo-labels": PseudoLabels(boosted),
        "lightgbm, sharpened pseudo-labels": PseudoLabels(boosted, share=0.5, temperature=0.5),
        "naive_bayes": "naive_bayes",
        "logistic": "logistic",
        "harmonic, labelled rows alone": Harmonic(None),
        "harmonic": Harmonic(),
    }
    lines = []
    for seed in range(REPEATS):
        ((others, labelled),) = tk.make_folds(everything, 3, holdout=True, seed=seed)
        train, test = everything.take(labelled), everything.take(others)
        for name, model in models.items():
            run = tk.cross_validate(model, train, tk.make_folds(train, 5), test.unlabelled(), workers=0)
            auto = CalibratedIfBetter().fit(train, run.oof, LOSS)
            lines.append([name, LOSS(test, run.test), LOSS(test, auto.decide(test, run.test)), auto.gain_ > 0])
    results = pd.DataFrame(lines, columns=["model", "plain", "auto", "applied"])
    print(results.groupby("model", sort=False).mean().round(3))


if __name__ == "__main__":
    {"alarms": alarms, "table": table}[sys.argv[1]](*sys.argv[2:])
