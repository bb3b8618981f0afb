"""Scores that are no better than a constant, and gains that are within noise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from toolkit.comparison import Spread, compare
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.findings.finding import Finding
from toolkit.findings.sample import MOST_ROWS, drawn_from
from toolkit.folds import Folds
from toolkit.metrics.metric import Metric

CONSTANT_LEVEL = 0.99
"""Stricter than usual, since the blend has been chosen to look good."""
MOST_CELLS, MOST_CLASSES_TRIED = 30_000, 3


class Gain(NamedTuple):
    """Positive where the second of two is better."""

    size: float
    noise: float
    """The least gain that could be told from none."""


def gain_by_fold(first: Sequence[float], second: Sequence[float], metric: Metric, level: float = 0.95) -> Gain | None:
    """From paired fold scores alone. The variance allows for the folds' shared training rows (Nadeau and Bengio)."""
    gains = metric.sign * (np.array(second) - np.array(first)) if len(first) == len(second) else np.array([])
    if (count := len(gains := gains[np.isfinite(gains)])) < 2:
        return None
    variance = gains.var(ddof=1) * (1 / count + 1 / (count - 1))
    return Gain(float(gains.mean()), Spread(variance, count - 1).reach(level))


def gain(data: Data, folds: Folds, first: Prediction, second: Prediction, metric: Metric, level: float) -> Gain | None:
    """By the full paired test on a small table, and by the folds' scores where that would be slow."""
    data = _lean(data, metric)
    if data.task.kind == "custom" or data.y.size > MOST_CELLS:
        parts = [data.take(folds.splits[fold].valid) for fold in folds.repeats[0]]
        before, after = ([metric(part, own) for part in parts] for own in (first, second))
        return gain_by_fold(before, after, metric, level)
    try:
        result = compare(data, first, second, metric, folds, level=level)
    except InputError:  # too few rows to tell
        return None
    return Gain(metric.sign * result.difference, (result.interval[1] - result.interval[0]) / 2)


def _lean(data: Data, metric: Metric) -> Data:
    """The built-in metrics, which name their kinds, read no columns."""
    return data.with_rows(data.rows[[]]) if metric.kinds else data


def best_constant(data: Data, metric: Metric) -> np.ndarray:
    """The one line that scores best as every row's answer, of the means, the medians and the commonest classes."""
    few = _lean(data, metric).take(drawn_from(len(data), max(MOST_ROWS // len(data.task.columns), 500)))
    lines = [line.astype(float) for line in _constants(few)]
    scores = [metric.sign * metric(few, np.tile(line, (len(few), 1))) for line in lines]
    return lines[int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))]


def _constants(data: Data) -> Iterator[np.ndarray]:
    mean = np.average(data.perfect, axis=0, weights=data.w)
    yield mean
    if data.task.classes:
        yield from (np.arange(len(mean)) == common for common in np.argsort(-mean)[:MOST_CLASSES_TRIED])
    elif data.task.kind == "multilabel":
        yield np.ones_like(mean)
    else:
        yield np.median(data.y, axis=0)
        yield from [np.expm1(np.log1p(data.y).mean(axis=0))] if data.y.min() >= 0 else []


def no_better_than_constant(
    data: Data,
    folds: Folds,
    answers: Prediction,
    metric: Metric,
    interval: Sequence[float] | None = None,
    constant: Prediction | None = None,
) -> list[Finding]:
    """`answers` are out of fold. Their `interval` settles plain cases quickly. A custom task gives `constant`."""
    validated = _lean(data, metric).take(folds.validated) if len(folds.validated) < len(data) else data
    if constant is None:
        constant = validated.align(np.tile(best_constant(validated, metric), (len(validated), 1)))
    baseline = metric(validated, constant)
    if interval and min(metric.sign * (end - baseline) for end in interval) > (interval[1] - interval[0]) / 2:
        return []
    found = gain(data, folds, constant, answers, metric, CONSTANT_LEVEL)
    if found is None or found.size > found.noise:
        return []
    evidence = (
        f"CV {metric.name} is {metric(validated, answers):.4g}, and one answer for every row scores {baseline:.4g}. "
        f"It would take a gain of {found.noise:.2g} to be sure of any."
    )
    step = "Check that the labels are joined to the right rows, and that the telling columns reach the models."
    return [Finding("constant", "grave", "No better than a constant", evidence, step)]


def within_noise(found: Gain | None, metric: Metric, of: str, over: str, step: str) -> list[Finding]:
    """A finding if there is a gain, but too small a one to believe."""
    if found is None or not 0 < found.size <= found.noise:
        return []
    evidence = (
        f"It beats {over} by {found.size:.2g} in {metric.name}, and it takes {found.noise:.2g} to tell them apart."
    )
    return [Finding("noise", "note", f"The gain of {of} is within noise", evidence, step)]
