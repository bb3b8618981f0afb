"""Generated signatures in the official layout: six to a drug, a few frequent drugs, and controls with no label."""

from pathlib import Path

import numpy as np
import pandas as pd

from competitions.moa.columns import CELLS, CONTROL, DOSE, DRUG, GENES, HOURS, KEY, KIND, TREATED
from toolkit.submissions import write_csv

MECHANISMS = Path(__file__).with_name("mechanisms.txt").read_text(encoding="utf-8").splitlines()
UNSCORED, PROGRAMMES = 402, 48
CONTROL_SHARE, FREQUENT_SHARE, FREQUENT_DRUGS = 0.08, 0.09, 3


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + rows // 6
    drug = _drugs(total, rng)
    labels = _mechanisms(drug.max() + 1, rng)
    ids = pd.DataFrame({KEY: [f"id_{number:09x}" for number in np.sort(rng.choice(16**9, total, replace=False))]})
    is_test = np.isin(
        np.arange(total), np.argsort(np.where(drug > FREQUENT_DRUGS, drug, rng.choice(drug, total)))[rows:]
    )
    features = ids.join(_readings(drug, labels, rng))
    names = [*MECHANISMS, *(f"unscored_mechanism_{number}" for number in range(UNSCORED))]
    truth = ids.join(pd.DataFrame(labels[drug], columns=names))
    drug_ids = np.array([f"{number:09x}" for number in rng.choice(16**9, len(labels), replace=False)])
    write_csv(folder / "train_features.csv", features[~is_test])
    write_csv(folder / "train_targets_scored.csv", truth.loc[~is_test, [KEY, *MECHANISMS]])
    write_csv(folder / "train_targets_nonscored.csv", truth[~is_test].drop(columns=MECHANISMS))
    write_csv(folder / "train_drug.csv", ids.assign(**{DRUG: drug_ids[drug]})[~is_test])
    write_csv(folder / "test_features.csv", features[is_test])
    write_csv(folder / "sample_submission.csv", ids[is_test].join(pd.DataFrame(0.5, ids.index, MECHANISMS)))


def _drugs(total: int, rng: np.random.Generator) -> np.ndarray:
    """Drug 0 is the control, and the next few are the frequent ones."""
    controls, frequent = round(CONTROL_SHARE * total), round(FREQUENT_SHARE * total)
    ordinary = 1 + FREQUENT_DRUGS + np.arange(total - controls - frequent) // 6
    return rng.permutation(np.r_[np.zeros(controls, int), 1 + np.arange(frequent) % FREQUENT_DRUGS, ordinary])


def _mechanisms(drugs: int, rng: np.random.Generator) -> np.ndarray:
    """About one label for each drug, drawn so unevenly that some labels never occur."""
    blocks = []
    for count, per_drug in ((len(MECHANISMS), 0.8), (UNSCORED, 0.25)):
        popularity = rng.permutation(1 / np.arange(1, count + 1) ** 1.2)
        blocks.append(rng.random((drugs, count)) < per_drug * popularity / popularity.sum())
    labels = np.hstack(blocks).astype(np.int8)
    labels[0] = 0
    return labels


def _readings(drug: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Mechanisms switch gene programmes, more so with dose and time, and strong ones kill cells."""
    total, hours, dose = len(drug), rng.choice([24, 48, 72], len(drug)), rng.choice(["D1", "D2"], len(drug))
    signatures = rng.laplace(0, 0.55, (labels.shape[1], PROGRAMMES))
    by_drug = (labels @ signatures + rng.normal(0, 0.25, (len(labels), PROGRAMMES))) * rng.gamma(
        4, 0.25, (len(labels), 1)
    )
    response = by_drug[drug] * ((drug > 0) * np.where(dose == "D1", 1.0, 0.7) * np.sqrt(hours / 48))[:, None]
    activity = response + rng.normal(0, 0.6, response.shape)
    genes = activity @ rng.laplace(0, 0.1, (PROGRAMMES, len(GENES))) + rng.laplace(0, 0.5, (total, len(GENES)))
    death = np.maximum(np.abs(response).mean(axis=1, keepdims=True) - 0.7, 0) * 6
    cells = rng.normal(0.2, 0.6, (total, len(CELLS))) - death * rng.gamma(20, 0.05, len(CELLS))
    design = pd.DataFrame({KIND: np.where(drug > 0, TREATED, CONTROL), HOURS: hours, DOSE: dose})
    return design.join(pd.DataFrame(np.hstack([genes, cells]).clip(-10, 10).round(4), columns=GENES + CELLS))
