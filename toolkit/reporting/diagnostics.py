"""Numbers that show where predictions go wrong."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from toolkit.data import Data, Prediction
from toolkit.findings.columns import standardised
from toolkit.metrics.catalogue import confusion_of
from toolkit.metrics.confusion import ratio
from toolkit.metrics.scores import CLIP, sweep


def class_rates(data: Data, answers: Prediction | np.ndarray) -> pd.DataFrame:
    """Each class or label against the rest. Sensitivity and recall are two names for one rate."""
    w = np.ones(len(data)) if data.w is None else data.w
    if data.task.classes:
        counts = confusion_of(data, data.align(answers))
        hits, true, guessed = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    else:
        truth, guess = data.y > 0.5, data.align(answers).to_numpy() > 0.5
        hits, true, guessed = (w @ cells for cells in (truth & guess, truth, guess))
    rates = {
        "rows": true,
        "sensitivity (recall)": ratio(hits, true),
        "specificity": ratio(w.sum() - true - guessed + hits, w.sum() - true),
        "precision": ratio(hits, guessed),
        "F1": ratio(2 * hits, true + guessed),
    }
    return pd.DataFrame(rates, data.task.columns)


def ranking_curve(y: np.ndarray, scores: np.ndarray, w: np.ndarray | None = None) -> pd.DataFrame:
    """At each `threshold`, from the top: `recall`, `false_alarms` and `precision`. It holds the ROC curve too."""
    thresholds, _, hits, alarms = sweep(np.asarray(y, float), np.asarray(scores), w)
    rates = {"recall": ratio(hits, hits[-1]), "false_alarms": ratio(alarms, alarms[-1])}
    return pd.DataFrame({"threshold": thresholds, **rates, "precision": ratio(hits, hits + alarms)})


def residuals(data: Data, prediction: Prediction | np.ndarray) -> pd.DataFrame:
    """The truth less the prediction."""
    return data.perfect - data.align(prediction)


def error_correlations(data: Data, predictions: Mapping[str, Prediction]) -> pd.DataFrame:
    """Between models' residuals, which tell more than their predictions do: good models all follow the truth."""
    errors = standardised(np.array([residuals(data, own).to_numpy(float).ravel() for own in predictions.values()]))
    return pd.DataFrame(errors @ errors.T / errors.shape[1], list(predictions), list(predictions))


def worst_rows(data: Data, prediction: Prediction | np.ndarray, count: int = 10, log: bool = False) -> pd.DataFrame:
    """By id: the `target` that is furthest off, its `true` and `predicted` values, and the `error`.

    The error is the log loss for a class or label, and the distance for a number: with `log`, as RMSLE takes it.
    """
    values, names = data.align(prediction).to_numpy(), np.array(data.task.columns, object)
    if data.task.classes:
        errors = -np.log(np.take_along_axis(values, data.y[:, None], axis=1).clip(CLIP))
    else:
        errors = np.abs(np.log1p(data.y) - np.log1p(values.clip(0)) if log else data.y - values)
        errors = errors if data.task.kind == "regression" else -np.log((1 - errors).clip(CLIP))
    rows = pd.Series(errors.max(axis=1)).nlargest(count).index.to_numpy()
    column = errors[rows].argmax(axis=1)
    if data.task.classes:
        shown = {
            "target": data.task.targets[0],
            "true": names[data.y[rows]],
            "predicted": names[values[rows].argmax(1)],
        }
    else:
        shown = {"target": names[column], "true": data.y[rows, column], "predicted": values[rows, column]}
    return pd.DataFrame({**shown, "error": errors[rows, column]}, data.ids[rows])
