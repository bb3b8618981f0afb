"""The slower analyses, which fit or ask the models again."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.findings.sample import Sample
from toolkit.fits import predict, read_model
from toolkit.folds import Folds, Split, make_folds
from toolkit.metrics.catalogue import get_metric
from toolkit.metrics.metric import Metric
from toolkit.models.base import Model
from toolkit.models.lightgbm import LightGBM
from toolkit.reporting.model_plots import blend_importances
from toolkit.subsets import at_most
from toolkit.workers import Deadline

SHARES = 0.1, 0.2, 0.4, 0.7, 1.0
SCORED_ROWS, LEAST_ROWS, ADVERSARY_ROUNDS = 5000, 8, 60


def learning_curve(engine: Engine, model: Model, metric: Metric, shares: Sequence[float] = SHARES) -> pd.DataFrame:
    """By the number of rows learnt from in the last fold: the score on them (`training`) and on its `validation` rows.

    A size that fails, or that the engine's deadline does not allow, is left out.
    """
    data, (rows, valid), scores = engine.data, engine.folds.splits[-1], {}
    for subset in _growing(data, rows, shares):
        seen = at_most(SCORED_ROWS, subset)
        both = Folds(data.ids, (Split(subset, np.union1d(seen, valid)),))  # one fit answers for both
        (run,) = engine.on(data, both).run([("learning curve", model)])
        if run.finished:
            scores[len(subset)] = [metric(data.take(part), run.fits[0].valid) for part in (seen, valid)]
    return pd.DataFrame.from_dict(scores, "index", columns=["training", "validation"])


def _growing(data: Data, rows: np.ndarray, shares: Sequence[float]) -> list[np.ndarray]:
    """Each holds the one before: the latest rows, or whole groups."""
    if data.time is not None:
        place = pd.factorize(data.time.iloc[rows], sort=True)[0]
        place = place.max() - place
    else:
        unit = np.arange(len(rows)) if data.groups is None else pd.factorize(data.groups.iloc[rows], False, False)[0]
        place = np.random.default_rng(0).permutation(unit.max() + 1)[unit]
    subsets = {len(subset): subset for share in shares if len(subset := rows[place < share * (place.max() + 1)])}
    return [subset for size, subset in subsets.items() if size >= min(LEAST_ROWS, len(rows))]


def permutation_importances(
    model: Model, data: Data, metric: Metric, columns: Sequence[str] | None = None, seconds: float | None = None
) -> dict[str, float]:
    """What a fitted model's score on held-out rows loses when each column is shuffled, for as many as time allows."""
    deadline, rng, losses = Deadline.after(seconds), np.random.default_rng(0), {}
    whole, repeats = metric(data, predict(model, data)), int(np.clip(SCORED_ROWS // len(data), 1, 3))
    for name in data.rows.columns if columns is None else columns:
        if deadline.left <= 0:
            break
        shuffles = (data.rows[name].array.take(rng.permutation(len(data))) for _ in range(repeats))
        scores = [metric(data, predict(model, data.with_rows(data.rows.assign(**{name: own})))) for own in shuffles]
        losses[name] = metric.sign * (whole - float(np.mean(scores)))
    return losses


def importances_of_fit(folder: Path, *arguments: object) -> dict[str, float]:
    """For a worker, so that the model's library is not loaded here."""
    return permutation_importances(read_model(folder), *arguments)  # type: ignore[arg-type]


class Adversary(NamedTuple):
    auc: float
    importances: dict[str, float]


def adversarial_validation(sample: Sample, engine: Engine | None = None) -> Adversary | None:
    """LightGBM tells test rows from training rows, which finds differences in how columns go together too.

    An `engine` lends its workers and deadline. None, if that is missed.
    """
    rows = pd.concat([sample.rows.drop(columns=sample.free_text), sample.derived], axis=1)
    data = Data.of(rows, (np.arange(len(rows)) >= sample.size).astype(int))
    folds, model = make_folds(data, 3), LightGBM(rounds=ADVERSARY_ROUNDS, learning_rate=0.1, leaves=15, device="cpu")
    (run,) = (engine.on(data, folds) if engine else Engine(data, folds)).run([("adversary", model)])
    if not run.finished:
        return None
    return Adversary(run.score(get_metric("auc")), blend_importances({run.name: run}, {run.name: 1.0}))
