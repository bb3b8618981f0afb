"""What `calibration: auto` costs, how often it errs, and what it and the unlabelled rows bring on a real table.

python benchmarks/calibration.py cost
python benchmarks/calibration.py alarms
python benchmarks/calibration.py table train.csv TARGET [COLUMN TO DROP...]
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import toolkit as tk
from toolkit.calibration.calibrator import Calibrated
from toolkit.calibration.choosing import CalibratedIfBetter
from toolkit.models.propagation import Harmonic
from toolkit.models.pseudo import PseudoLabels

LOSS, REPEATS, MOST_ROWS = tk.get_metric("logloss"), 5, 3000


def generated(rows: int, columns: int, slope: float = 1.0, seed: int = 0) -> tuple[tk.Data, pd.DataFrame]:
    """Chances whose logits are `slope` times the true ones: of classes or, with many columns, of rare labels."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(rows, columns))
    if columns > 20:
        y, chances = (rng.random(logits.shape) < expit(logits - 6)).astype(np.int8), expit(slope * (logits - 6))
    else:
        y, chances = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(slope * logits, axis=1)
    data = tk.Data.of(np.zeros((rows, 10), np.float32), y)
    return data, data.align(chances.astype(np.float32))


def cost() -> None:
    sizes = [(1000, 2, "logloss"), (260_000, 3, "accuracy"), (3_000_000, 2, "logloss"), (24_000, 206, "logloss")]
    for rows, columns, metric in sizes:
        for slope in (1.0, 2.0):
            data, chances = generated(rows, columns, slope)
            folds, seconds = tk.make_folds(data, stratify=False), []
            for decision in (tk.Decision(), tk.Decision(), CalibratedIfBetter()):
                start = time.process_time()
                tk.cross_fit(decision, data, folds, chances, tk.get_metric(metric))
                decision.fit(data, chances, tk.get_metric(metric))
                seconds.append(time.process_time() - start)
            applied = isinstance(decision.chosen_, Calibrated)
            print(f"{rows:,} x {columns}, {metric}, applied: {applied}: {seconds[2] - seconds[1]:.2f} s more")


def alarms() -> None:
    for metric in map(tk.get_metric, ("logloss", "accuracy")):
        choices = (CalibratedIfBetter().fit(*generated(1000, 2, seed=seed), metric).chosen_ for seed in range(200))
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
    {"cost": cost, "alarms": alarms, "table": table}[sys.argv[1]](*sys.argv[2:])
