"""A second model on the out-of-fold predictions of the first ones: the same fold loop, called again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.data import Data, Prediction, Task
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.models.base import Model
from toolkit.models.estimators import as_model
from toolkit.runs import Run

FLOOR = 1e-6


@dataclass(eq=False)
class Stacked(Run):
    members: tuple[str, ...] = ()
    """The runs whose predictions are its columns."""


def check_stackable(task: Task) -> None:
    if task.kind == "custom":
        raise InputError("Stacking needs one line of predictions for each row. Blend these models instead.")


def stack(model: Model, runs: Mapping[str, Run], test: Data | None = None, like: Engine | None = None) -> Stacked:
    """The stacker's run, on the same folds. With forward folds, the first has nothing to learn from and is left out.

    `like` lends its cache, workers and deadline.
    """
    first = next(iter(runs.values()))
    check_stackable(first.data.task)
    if any(run.folds.fingerprint != first.folds.fingerprint for run in runs.values()):
        raise InputError("Runs on different folds cannot be stacked. Run them again on the same folds.")
    data = on_predictions(first.data.take(first.folds.validated), {name: run.oof for name, run in runs.items()})
    splits = (first.folds.splits[fold] for fold in first.folds.repeats[0])
    pairs = ([np.flatnonzero(np.isin(first.folds.validated, side)) for side in split] for split in splits)
    folds = Folds.from_pairs(data.ids, ((train, valid) for train, valid in pairs if len(train)))
    if test is not None:
        test = on_predictions(test, {name: run.test for name, run in runs.items()})
    (run,) = (like.on if like else Engine)(data, folds, test).run([("stack", as_model(model))])
    return Stacked(**vars(run), members=tuple(runs))


def on_predictions(data: Data, predictions: Mapping[str, Prediction]) -> Data:
    """Probabilities go in as logits, on which a linear stacker can do its best."""
    rows = pd.concat([prediction.add_prefix(f"{name}: ") for name, prediction in predictions.items()], axis=1)
    if data.task.kind != "regression":
        rows = np.log(rows.clip(lower=FLOOR) / (1 - rows).clip(lower=FLOOR))
    return replace(data, rows=rows, media=None)
