"""Findings about a run's scores and its tuning."""

import re

from pipelines.solving import STACK, Solution
from pipelines.summary import Summary
from pipelines.workspace import Workspace
from toolkit.data import Prediction
from toolkit.decisions import Decision
from toolkit.findings import gains
from toolkit.findings.edges import at_the_edge
from toolkit.findings.finding import Finding


def score_findings(space: Workspace, solution: Solution, summary: Summary) -> list[Finding]:
    findings = [finding for name in tuned_models(space, solution) for finding in _edges(space, name)]
    return [*judged(solution, summary), *findings] if has_plain_answers(solution) else findings


def has_plain_answers(solution: Solution) -> bool:
    """One line for each row. Boxes, visits and ranked lists are slow to score, and are judged by `compkit report`."""
    answers = solution.cross_fitted
    return answers is not None and solution.train.task.kind != "custom" and len(answers) == len(solution.validated)


def judged(solution: Solution, summary: Summary, constant: Prediction | None = None) -> list[Finding]:
    """The submission against a constant and, if it beats that, against its best model."""
    scored = solution.validated, solution.cross_fitted, solution.metric
    return gains.no_better_than_constant(*scored, summary.cv_interval, constant) or _blend_gain(solution, summary)


def tuned_models(space: Workspace, solution: Solution) -> list[str]:
    """The winners of studies, without their runners-up."""
    tuned = [name for name, choice in space.config.models.items() if choice.tuned is not None and name in solution.runs]
    return [name for name in tuned if not any(re.fullmatch(rf"{re.escape(other)}_\d+", name) for other in tuned)]


def _edges(space: Workspace, name: str) -> list[Finding]:
    choice = space.config.models[name]
    return at_the_edge(name, choice.tuned or {}, space.assembly.space(choice, space.assembly.models[name]))


def _blend_gain(solution: Solution, summary: Summary) -> list[Finding]:
    """The best single model gets the blend's own decision, so that only the blending is judged."""
    metric = solution.metric
    scores = {name: line.cv for name, line in summary.models.items() if line.cv is not None and name != STACK}
    if len(solution.weights) < 2 or not scores:
        return []
    best = max(scores, key=lambda name: metric.sign * scores[name])
    before, parts, folds = summary.models[best].folds, solution.parts, solution.folds
    if type(solution.decision) is not Decision or len(folds.repeats) > 1:
        alone = solution.decision.decide(solution.validated, solution.runs[best].oof)
        before = gains.fold_scores(parts, folds, alone, metric)
    after = gains.fold_scores(parts, folds, solution.cross_fitted, metric)
    step = "Keep it, as averaging seldom hurts. For a gain that shows, add features or a model of another family."
    return gains.within_noise(gains.gain_by_fold(before, after, metric), metric, "the blend", f"{best} alone", step)
