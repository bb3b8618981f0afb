"""Whether a result is any better than a coin."""

from functools import partial

from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.ensembling import weighted
from toolkit.folds import make_folds
from toolkit.metrics.catalogue import confusion_of
from toolkit.metrics.confusion import ratio
from toolkit.permutation import Chance, permutation_test, refitting_test
from toolkit.runs import Run
from toolkit.workers import Workers, cores

SIGNIFICANCE = 0.025
"""One-sided, and so the same as asking that the 95% interval clear chance."""


def chance_of(solution: Solution, refits: int) -> Chance | None:
    if solution.cross_fitted is None:
        return None
    if not (refits and solution.runs):
        return permutation_test(solution.validated, solution.cross_fitted, solution.metric)
    with Workers(min(cores(), len(solution.folds))) as workers:
        return refitting_test(solution.train, partial(_refitted, solution, workers), solution.metric, refits)


def _refitted(solution: Solution, workers: Workers, data: Data) -> float:
    """The blend's score on these labels, with as many folds, stratified on them."""
    if data is solution.train and solution.cross_fitted is not None:
        return solution.metric(solution.validated, solution.cross_fitted)
    repeats = solution.folds.repeats
    folds = make_folds(data, max(len(repeats[0]), 2), repeats=len(repeats))
    runs = Engine(data, folds, workers=workers).run((name, solution.runs[name].model) for name in solution.weights)
    return solution.metric(data, weighted({run.name: run.oof for run in runs}, solution.weights))


def verdict(solution: Solution, chance: Chance) -> str:
    low, high = chance.usual
    evidence = (
        f"{solution.metric.name.upper()} {chance.score:.3f} on {len(solution.validated):,} cases, where shuffled "
        f"labels score {low:.3f} to {high:.3f} in 19 tries of 20 (permutation p = {chance.p_value:.3f})."
    )
    if chance.p_value > SIGNIFICANCE:
        return f"This result is no better than a coin: {evidence}"
    doubts = "It may still be the luckiest of many tries, or a bias in how the cases or slices were chosen."
    return f"This result beats a coin: {evidence} {doubts}"


def label_scores(run: Run) -> dict[str, float]:
    """Of the out-of-fold answers, cut at one half."""
    counts = confusion_of(run.data.take(run.folds.validated), run.oof)
    wanted, found = counts.sum(axis=1), counts.sum(axis=0)
    return {
        "accuracy": float(counts.trace() / counts.sum()),
        "precision": float(ratio(counts.diagonal(), found)[1]),
        "recall": float(ratio(counts.diagonal(), wanted)[1]),
    }
