"""The stages after fitting: blend, stack if that wins, calibrate and decide. Every score here is cross-fitted."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines.assembly import Assembly
from toolkit.calibration.calibrator import Calibrated, Calibrator
from toolkit.calibration.choosing import CalibratedIfBetter, with_calibration
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision, after, cross_fit, for_metric
from toolkit.engine import Engine
from toolkit.ensembling import Blend, Weights, blend, weighted
from toolkit.errors import InputError
from toolkit.folds import Folds, make_folds
from toolkit.means import Combine
from toolkit.metrics.metric import Metric
from toolkit.models.base import Model
from toolkit.runs import Run
from toolkit.stacking import stack
from toolkit.uncertainty import clearly_better
from toolkit.unlabelled import reads_test_rows

STACK = "stack"


@dataclass(frozen=True)
class Solution:
    train: Data
    test: Data
    folds: Folds
    metric: Metric
    runs: dict[str, Run]
    """The finished ones."""
    weights: Weights
    decision: Decision
    """As fitted on all the validated rows, with any calibrator in front."""
    cross_fitted: Prediction | None
    """The answers for the validated rows, or None where the data allows no honest split."""
    prediction: Prediction
    """The answers for the test rows."""
    oof: Prediction | None = None
    """The blend for the validated rows, by the final weights and before `decision`: for plots, never for scores."""
    notes: list[str] = field(default_factory=list)

    @property
    def calibrator(self) -> Calibrator | None:
        return self.decision.calibrator if isinstance(self.decision, Calibrated) else None

    @property
    def rule(self) -> Decision:
        """The config's own decision, fitted, and without the calibrator."""
        return self.decision.decision if isinstance(self.decision, Calibrated) else self.decision

    @cached_property
    def validated(self) -> Data:
        return self.train.take(self.folds.validated)

    @cached_property
    def parts(self) -> list[Data]:
        """Each fold's validation rows."""
        return [self.train.take(split.valid) for split in self.folds]


def stacker_for(assembly: Assembly, folds: Folds) -> Model | None:
    """The config's stacker, if there is another fold for it to learn from."""
    return assembly.stacker if folds and len(folds.repeats[0]) > 1 else None


def solve(assembly: Assembly, engine: Engine, test: Data, runs: dict[str, Run]) -> Solution:
    train, folds = engine.data, engine.folds
    members = {name: runs[name] for name in assembly.config.blend.models if name in runs} or runs
    mixed = _blend(assembly, train, folds, {name: run.oof for name, run in members.items()}) if folds else None
    if mixed and (stacker := stacker_for(assembly, folds)):
        if (stacked := stack(stacker, members, test, engine)).finished:
            runs, mixed = {**runs, STACK: stacked}, _better_of(mixed, stacked, engine, _goal(assembly))
        elif stacked.error:
            raise InputError(f"blend.stack {stacked.stopped}. Mend it, or leave it out.")
    tests = {name: runs[name].test for name in (mixed.weights if mixed else members)}
    return replace(_decide(assembly, train, test, folds, mixed, tests), runs=runs)


def solve_predictions(
    assembly: Assembly,
    train: Data,
    test: Data,
    folds: Folds,
    oofs: Mapping[str, Prediction],
    tests: Mapping[str, Prediction],
) -> Solution:
    """The same stages for stored predictions, with no stack. The solution has no `runs`."""
    return _decide(assembly, train, test, folds, _blend(assembly, train, folds, oofs) if folds else None, tests)


def final_answers(
    test: Data, tests: Mapping[str, Prediction], weights: Weights, mean: Combine, decision: Decision
) -> Prediction:
    """From the models' predictions of the test rows to what is submitted, in a run and in a bundle."""
    return decision.decide(test, weighted(tests, weights, mean))


def _goal(assembly: Assembly) -> Metric:
    return assembly.blend_metric or after(assembly.decision, assembly.metric)


def _blend(assembly: Assembly, train: Data, folds: Folds, oofs: Mapping[str, Prediction]) -> Blend:
    return blend(train, folds, oofs, _goal(assembly), assembly.blend_mean, assembly.config.blend.method)


def _decide(
    assembly: Assembly, train: Data, test: Data, folds: Folds, mixed: Blend | None, tests: Mapping[str, Prediction]
) -> Solution:
    metric, weights = assembly.metric, mixed.weights if mixed else dict.fromkeys(tests, 1 / len(tests))
    decision, cross_fitted = for_metric(copy.deepcopy(assembly.decision), metric), None
    if mixed:
        decision = with_calibration(assembly.config.calibration, decision, train.task, metric)
        cross_fitted = cross_fit(decision, train, folds, mixed.by_fold, metric)
        decision.fit(train.take(folds.validated), mixed.oof, metric)
    decision, notes = _settled(decision, metric)
    answers, oof = final_answers(test, tests, weights, assembly.blend_mean, decision), mixed.oof if mixed else None
    return Solution(train, test, folds, metric, {}, weights, decision, cross_fitted, answers, oof, notes)


def _settled(decision: Decision, metric: Metric) -> tuple[Decision, list[str]]:
    """The decision that was chosen, if there was a choice, and a note if it calibrates."""
    reason = ""
    if isinstance(decision, CalibratedIfBetter):
        reason, decision = f": cross-fitted, it improved {metric.name} by about {decision.gain_:.2g}", decision.chosen_
    if not isinstance(decision, Calibrated):
        return decision, []
    return decision, [f"The chances are calibrated by {decision.calibrator.name}{reason}."]


def regrouped_score(assembly: Assembly, engine: Engine, solution: Solution, groups: pd.Series) -> float | None:
    """The blend's CV score on folds that keep these groups whole, or None if its models do not all finish."""
    data, weights = replace(engine.data, groups=groups), solution.weights
    folds = make_folds(data, assembly.config.folds.count, seed=assembly.config.seed)
    if not folds or STACK in weights:
        return None
    models = {name: assembly.models[name] for name in weights}
    test = solution.test if any(map(reads_test_rows, models.values())) else None
    runs = list(engine.on(data, folds, test).run(models.items()))
    if not all(run.finished for run in runs):
        return None
    mixed = weighted({run.name: run.oof for run in runs}, weights, assembly.blend_mean)
    decision = with_calibration(assembly.config.calibration, assembly.decision, data.task, metric := solution.metric)
    return metric(data.take(folds.validated), cross_fit(decision, data, folds, mixed, metric))


def _better_of(mixed: Blend, stacked: Run, engine: Engine, goal: Metric) -> Blend:
    """The stack, only if it beats the blend by more than the folds' noise."""
    skipped = len(mixed.by_fold) - len(stacked.folds)  # the first forward folds
    parts = [stacked.data.take(split.valid) for split in stacked.folds]
    pairs = zip(parts, mixed.by_fold[skipped:], strict=True)
    if not clearly_better(goal.sign * np.array([goal(part, stacked.oof) - goal(part, own) for part, own in pairs])):
        return mixed
    unstacked = mixed.by_fold[0].drop(stacked.oof.index)
    oof = engine.data.align(pd.concat([unstacked, stacked.oof]))
    return Blend({STACK: 1.0}, oof, [oof] * len(mixed.by_fold))
