"""Scores that are no better than a constant, and gains that are within noise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from toolkit.comparison import OVERLAP, Spread
from toolkit.data import Data, Prediction
from toolkit.findings.finding import Finding
from toolkit.findings.sample import MOST_ROWS
from toolkit.folds import Folds
from toolkit.metrics.metric import Metric
from toolkit.subsets import drawn_from
from toolkit.uncertainty import blocks, jackknife_variance, scores_without

MOST_CELLS, MOST_CLASSES_TRIED = 30_000, 3


class Gain(NamedTuple):
    """Positive where the second of two is better."""

    size: float
    noise: float
    """The least gain that could be told from none."""


def gain_by_fold(first: Sequence[float], second: Sequence[float], metric: Metric) -> Gain | None:
    """From paired fold scores alone. The variance allows for the folds' shared training rows (Nadeau and Bengio)."""
    gains = metric.sign * (np.array(second) - np.array(first)) if len(first) == len(second) else np.array([])
    if (count := len(gains := gains[np.isfinite(gains)])) < 2:
        return None
    variance = gains.var(ddof=1) * (1 / count + 1 / (count - 1))
    return Gain(float(gains.mean()), Spread(variance, count - 1).reach(0.95))


def fold_scores(parts: Sequence[Data], folds: Folds, oof: Prediction, metric: Metric) -> list[float]:
    """Of the first repeat. `parts` are the folds' validation rows, and `oof` is in the order of `folds.validated`."""
    places = {fold: folds.validated.searchsorted(folds.splits[fold].valid) for fold in folds.repeats[0]}
    return [_score(parts[fold], oof, own, len(folds.validated), metric) for fold, own in places.items()]


def _score(part: Data, whole: Prediction, places: np.ndarray, rows: int, metric: Metric) -> float:
    """By position where there is a line for each of the `rows`, since looking up a million ids takes seconds."""
    return metric(part, whole.to_numpy()[places] if part.task.kind != "custom" and len(whole) == rows else whole)


def _noise(data: Data, pair: Sequence[Prediction], metric: Metric) -> float:
    """Of the difference between two scores, from blocks of rows: left out in turn or, where large, scored alone."""
    block = blocks(data)
    if (count := int(block.max()) + 1) < 2:
        return np.nan
    if len(data) * len(data.task.targets) <= MOST_CELLS and data.task.kind != "custom":
        variance = jackknife_variance(np.subtract(*scores_without(block, data, pair, metric)))
    else:
        gains = [_difference(data, block == number, pair, metric) for number in range(count)]
        variance = float(pd.Series(gains).sem()) ** 2
    return Spread(OVERLAP * variance, count - 1).reach(0.95)


def _difference(data: Data, mask: np.ndarray, pair: Sequence[Prediction], metric: Metric) -> float:
    part = data.take(mask)
    first, second = (_score(part, own, mask, len(data), metric) for own in pair)
    return second - first


def _lean(data: Data, metric: Metric) -> Data:
    """The built-in metrics, which name their kinds, read no columns."""
    return data.with_rows(data.rows[[]]) if metric.kinds else data


def best_constant(data: Data, metric: Metric) -> np.ndarray:
    """The one line that scores best as every row's answer, of the means, the medians and the commonest classes."""
    few = _lean(data, metric).take(drawn_from(len(data), max(MOST_ROWS // len(data.task.columns), 500)))
    lines = [line.astype(float) for line in _constants(data)]
    scores = [metric.sign * metric(few, np.tile(line, (len(few), 1))) for line in lines]
    return lines[int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))]


def _constants(data: Data) -> Iterator[np.ndarray]:
    mean = data.mean_truth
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
    answers: Prediction,
    metric: Metric,
    interval: Sequence[float] | None = None,
    constant: Prediction | None = None,
) -> list[Finding]:
    """`answers` are these rows', out of fold. Their `interval` settles plain cases. A custom task gives `constant`."""
    if constant is None:
        constant = data.align(np.tile(best_constant(data, metric), (len(data), 1)))
    baseline, answers = metric(data, constant), data.align(answers)
    if interval and min(metric.sign * (end - baseline) for end in interval) > (interval[1] - interval[0]) / 2:
        return []
    score, noise = metric(data, answers), _noise(_lean(data, metric), (constant, answers), metric)
    if not metric.sign * (score - baseline) <= noise:
        return []
    evidence = f"CV {metric.name} is {score:.4g}, and one answer for every row scores {baseline:.4g}."
    evidence += f" It would take a gain of {noise:.2g} to be sure of any." * (metric.sign * (score - baseline) > 0)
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
