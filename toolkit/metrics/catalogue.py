"""The metrics that have a name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from toolkit.calibration.reliability import expected_calibration_error, maximum_calibration_error
from toolkit.data import Data, Kind, Prediction, Task
from toolkit.errors import InputError, unknown
from toolkit.metrics import confusion, scores
from toolkit.metrics.gains import Gains
from toolkit.metrics.metric import Metric
from toolkit.settings import create

CLASSES, LABELS, NUMBERS = ("classification",), ("multilabel",), ("regression",)
ArrayScore = Callable[..., float]


def confusion_of(data: Data, prediction: Prediction) -> np.ndarray:
    """Of the most probable classes or, for a regression on whole grades, of the rounded prediction."""
    if data.task.classes:
        return confusion.confusion_matrix(data.y, prediction.to_numpy().argmax(axis=1), len(data.task.classes), data.w)
    low, high = data.y.min(), data.y.max()
    true, guess = (np.rint(a[:, 0].clip(low, high) - low).astype(int) for a in (data.y, prediction.to_numpy()))
    return confusion.confusion_matrix(true, guess, round(high - low) + 1, data.w)


@dataclass(frozen=True)
class OnArrays:
    """Scores the truth's and the prediction's arrays."""

    function: ArrayScore
    for_classes: ArrayScore | None = None

    def suited(self, task: Task) -> ArrayScore:
        return self.for_classes if self.for_classes and task.classes else self.function

    def __call__(self, data: Data, prediction: Prediction) -> float:
        return self.suited(data.task)(data.perfect, prediction.to_numpy(), data.w)


def row_mean_of(metric: Metric, task: Task) -> scores.RowMean | None:
    function = metric.score.suited(task) if isinstance(metric.score, OnArrays) else None
    return function if isinstance(function, scores.RowMean) else None


def _on_ranks(function: ArrayScore, data: Data, prediction: Prediction) -> float:
    first = 1 if len(data.task.classes) == 2 else 0
    return function(data.perfect[:, first:], prediction.to_numpy()[:, first:], data.w)


def _on_labels(of_confusion: Callable, multilabel: ArrayScore | None, data: Data, prediction: Prediction) -> float:
    if multilabel and data.task.kind == "multilabel":
        return OnArrays(multilabel)(data, prediction)
    return float(of_confusion(confusion_of(data, prediction)))


def _profit(gains: Gains, data: Data, prediction: Prediction) -> float:
    return float(confusion.profit(confusion_of(data, prediction), gains.matrix(data.task)))


def _array_metric(name: str, function: ArrayScore, greater_is_better: bool, kinds: tuple[str, ...]) -> Metric:
    return Metric(name, OnArrays(function), greater_is_better, kinds, perfect=float(greater_is_better))


def _label_metric(name: str, of: Callable, kinds: tuple[str, ...], multilabel: ArrayScore | None = None) -> Metric:
    return Metric(name, partial(_on_labels, of, multilabel), True, kinds, of)


def _f1(average: str) -> ArrayScore:
    return partial(scores.multilabel_f1, average=average)


METRICS = {
    metric.name: replace(metric, perfect=float(metric.greater_is_better))
    for metric in (
        Metric("logloss", OnArrays(scores.column_log_loss, scores.class_log_loss), False, CLASSES + LABELS),
        Metric("brier", OnArrays(scores.mse, scores.class_brier), False, CLASSES + LABELS),
        Metric("ece", expected_calibration_error, False, CLASSES + LABELS),
        Metric("mce", maximum_calibration_error, False, CLASSES + LABELS),
        Metric("auc", partial(_on_ranks, scores.auc), True, CLASSES + LABELS, by_rank=True),
        Metric("average_precision", partial(_on_ranks, scores.average_precision), True, CLASSES + LABELS, by_rank=True),
        _label_metric("accuracy", confusion.accuracy, CLASSES + LABELS + NUMBERS, scores.subset_accuracy),
        _label_metric("balanced_accuracy", confusion.balanced_accuracy, CLASSES),
        _label_metric("f1", confusion.f1, ("binary",)),
        _label_metric("f1_micro", confusion.accuracy, CLASSES + LABELS, _f1("micro")),
        _label_metric("f1_macro", confusion.f1_macro, CLASSES + LABELS, _f1("macro")),
        _label_metric("f1_weighted", confusion.f1_weighted, CLASSES + LABELS, _f1("weighted")),
        _label_metric("mcc", confusion.mcc, CLASSES),
        _label_metric("kappa", partial(confusion.kappa, power=0), CLASSES + NUMBERS),
        _label_metric("linear_kappa", partial(confusion.kappa, power=1), CLASSES + NUMBERS),
        _label_metric("qwk", confusion.kappa, CLASSES + NUMBERS),
        _array_metric("f1_samples", _f1("samples"), True, LABELS),
        _array_metric("subset_accuracy", scores.subset_accuracy, True, LABELS),
        _array_metric("hamming", scores.hamming, False, LABELS),
        _array_metric("zero_one", scores.zero_one, False, LABELS),
        _array_metric("mse", scores.mse, False, NUMBERS),
        _array_metric("rmse", scores.rmse, False, NUMBERS),
        _array_metric("rmsle", scores.rmsle, False, NUMBERS),
        _array_metric("mae", scores.mae, False, NUMBERS),
        _array_metric("r2", scores.r2, True, NUMBERS),
    )
}


def get_metric(metric: str | Metric, /, **settings: Any) -> Metric:
    """A metric by name. Two have a setting in it, as `map@3` and `pinball@0.9`. `profit` takes those of `Gains`."""
    if isinstance(metric, Metric):
        return metric
    if metric.lower() == "profit":
        gains = create(Gains, settings)
        return Metric("profit", partial(_profit, gains), True, CLASSES, check_settings=gains.matrix)
    if settings:
        raise unknown("setting", next(iter(settings)), [])
    name, _, setting = metric.lower().partition("@")
    if name == "map" and setting.isdecimal() and int(setting):
        return _array_metric(metric, partial(scores.map_at_k, k=int(setting)), True, CLASSES + LABELS)
    if name == "pinball" and 0 < (quantile := float(pd.to_numeric(setting or 0.5, errors="coerce"))) < 1:
        return _array_metric(metric, scores.pinball(quantile), False, NUMBERS)
    if setting or name not in METRICS:
        raise unknown("metric", metric, [*METRICS, "map@3", "pinball@0.5", "profit"])
    return METRICS[name]


def score(metric: str | Metric, y: Any, prediction: Any, weights: Any = None) -> float:
    """Score arrays or frames by position. For classes, give labels or probabilities in the classes' sorted order."""
    metric, truth, guess = get_metric(metric), pd.DataFrame(y), np.asarray(prediction)
    if len(guess) != len(truth):
        raise InputError(f"There are {len(guess):,} predictions for {len(truth):,} true values.")
    kind: Kind = "regression" if metric.kinds == NUMBERS else "multilabel" if truth.shape[1] > 1 else "classification"
    if "regression" in metric.kinds and guess.ndim == 1 and guess.dtype.kind == "f" and truth.nunique().max() > 2:
        kind = "regression"  # grades, to be rounded
    data = Data.of(np.empty((len(truth), 0)), truth, kind, weights=weights)
    are_labels = guess.ndim == 1 and (guess.dtype.kind != "f" or np.isin(guess, data.task.classes).all())
    if kind == "classification" and are_labels:
        task = Task.of(pd.DataFrame({"label": [*data.task.classes, *np.unique(guess).tolist()]}), kind)
        data = Data(data.rows, task, data.truth, weights=data.weights)
        guess = np.eye(len(task.classes))[pd.Index(task.classes).get_indexer(guess)]
    return metric(data, guess)
