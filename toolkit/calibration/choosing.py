"""Which calibrator, if any. The choice is part of fitting, so cross-fitting keeps a fold's labels out of it too."""

import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from toolkit.calibration.binning import BayesianBinning, HistogramBinning, Isotonic
from toolkit.calibration.calibrator import Calibrated, Calibrator
from toolkit.calibration.scaling import MatrixScaling, Platt, SharedPlatt, Temperature, VectorScaling
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import Decision, cross_fit, for_metric, rows_to_fit
from toolkit.errors import InputError, unknown
from toolkit.folds import make_folds
from toolkit.metrics.metric import Metric
from toolkit.subsets import at_most

CALIBRATORS: dict[str, type[Calibrator]] = {
    "histogram": HistogramBinning,
    "isotonic": Isotonic,
    "bayesian_binning": BayesianBinning,
    "platt": Platt,
    "shared_platt": SharedPlatt,
    "temperature": Temperature,
    "vector": VectorScaling,
    "matrix": MatrixScaling,
}
MOST_ROWS, MOST_CELLS, LEAST_ROWS, FEW_COLUMNS = 20_000, 200_000, 50, 20
BLOCKS, STANDARD_ERRORS = 10, 2.0


def check_calibration(method: str, task: Task | None = None) -> None:
    if method not in (known := ["auto", "none", *CALIBRATORS]):
        raise unknown("calibration", method, known)
    if method in CALIBRATORS and task and not task.has_chances:
        raise InputError(f"calibration: {method} is for classes or labels, not a {task.kind} task. Remove it.")


def with_calibration(method: str, decision: Decision, task: Task, metric: Metric) -> Decision:
    """The decision behind this calibration: `auto`, `none` or a calibrator's short name."""
    check_calibration(method, task)
    if method in CALIBRATORS:
        return Calibrated(CALIBRATORS[method](), decision)
    # A decision that fits its own thresholds has already done what a calibrator could.
    is_trusting = type(decision) is Decision or getattr(decision, "trusts_chances", False)
    may_help = task.has_chances and not metric.by_rank and is_trusting
    return CalibratedIfBetter(decision) if method == "auto" and may_help else decision


@dataclass
class CalibratedIfBetter(Decision):
    """Cross-fits a few cheap calibrators on a sample, and keeps the best of those that gain more than noise."""

    decision: Decision = field(default_factory=Decision)

    def before_fitting(self, metric: Metric) -> Self:
        ready = copy.copy(self)
        ready.decision = for_metric(self.decision, metric)
        return ready

    def most_rows(self, task: Task) -> float:
        return max(_sample_rows(task), rows_to_fit(self.decision, task))

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        rows, prediction = at_most(_sample_rows(data.task), np.arange(len(data))), data.align(prediction)
        options = [Calibrated(calibrator, self.decision) for calibrator in _cheap(data.task, metric)]
        sample = data.take(rows), prediction.iloc[rows]
        gains = _sure_gains(self.decision, options, *sample, metric)
        self.gain_ = float(gains.max(initial=0))
        self.chosen_: Decision = copy.deepcopy(options[gains.argmax()] if self.gain_ else self.decision)
        self.chosen_.fit(*((data, prediction) if rows_to_fit(self.decision, data.task) else sample), metric)
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return getattr(self, "chosen_", self.decision).decide(data, prediction)


def _sample_rows(task: Task) -> int:
    return min(MOST_ROWS, max(MOST_CELLS // len(task.columns), LEAST_ROWS))


def _cheap(task: Task, metric: Metric) -> list[Calibrator]:
    for_each: list[Calibrator] = [Platt()] * (len(task.columns) <= FEW_COLUMNS)
    if not task.classes:
        return [SharedPlatt(), *for_each]
    return for_each if metric.of_confusion else [Temperature(), *for_each]  # no temperature changes an answer


def _sure_gains(
    plain: Decision, options: list[Calibrated], data: Data, prediction: Prediction, metric: Metric
) -> np.ndarray:
    """Each option's mean gain over blocks of rows, or 0 within noise. Both splits heed groups and time."""
    if len(data) < LEAST_ROWS or not options:
        return np.zeros(0)
    if not (folds := make_folds(data, 2 if data.time is None else 4, stratify=False)):
        return np.zeros(0)
    answers = [cross_fit(decision, data, folds, prediction, metric) for decision in (plain, *options)]
    scores = _block_scores(data.take(folds.validated), answers, metric)
    gains = metric.sign * (scores[:, 1:] - scores[:, :1])
    if len(gains) < BLOCKS // 2:
        return np.zeros(0)
    mean, error = gains.mean(axis=0), gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
    return np.where(mean > STANDARD_ERRORS * error + 1e-9, mean, 0)


def _block_scores(data: Data, answers: list[Prediction], metric: Metric) -> np.ndarray:
    """(blocks, answers), for the blocks that have a score."""
    lines = []
    for _, rows in make_folds(data, BLOCKS, stratify=False, seed=1):
        block = data.take(rows)
        try:
            lines.append([metric(block, own.iloc[rows]) for own in answers])
        except (ValueError, ArithmeticError, LookupError):  # a user's metric may refuse a block that lacks a class
            continue
    scores = np.reshape(lines, (-1, len(answers)))
    return scores[np.isfinite(scores).all(axis=1)]
