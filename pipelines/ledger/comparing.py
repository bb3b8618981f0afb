"""The `compare` command."""

from dataclasses import replace
from pathlib import Path

from pipelines.ledger.differences import differences
from pipelines.ledger.naming import Name, Pick, picks
from pipelines.ledger.revisiting import Visit, revisit
from pipelines.summary import TUNED_MARK
from pipelines.workspace import DEMO_NOTE
from toolkit import comparison
from toolkit.data import Prediction
from toolkit.errors import InputError
from toolkit.folds import Folds


def compare(
    first: Name, second: Name, *, metric: str | None = None, data: str | Path | None = None
) -> comparison.Comparison:
    """Whether two runs, or models within runs, differ by more than noise."""
    one, other = picks([first, second])
    if not metric and one.entry.scoring != other.entry.scoring:
        both = " and ".join(pick.entry.summary.metric for pick in (one, other))
        raise InputError(f"{one.name} and {other.name} have different metrics, {both}. Choose one with --metric.")
    with revisit(one.entry, data, {"metric": metric} if metric else {}) as visit:
        folds = visit.folds(one.entry), visit.folds(other.entry)
        answers = [_answers(visit, pick, own, anew=bool(metric)) for pick, own in zip((one, other), folds, strict=True)]
    if visit.train.task.kind != "custom" and not answers[0].columns.equals(answers[1].columns):
        raise InputError(f"{one.name} and {other.name} predict different columns. Choose runs of one kind of task.")
    names, by = (one.name, other.name), visit.space.assembly.metric
    found = comparison.compare(visit.train, answers[0], answers[1], by, *folds, names=names)
    return replace(found, notes=(*found.notes, *_notes(one, other)))


def _answers(visit: Visit, pick: Pick, folds: Folds, anew: bool) -> Prediction:
    """What the run was scored on. A single model, or another metric, needs its decision cross-fitted again."""
    if not (anew or pick.model) and (kept := pick.entry.cross_fitted()) is not None:
        return kept
    validated = visit.train.take(folds.validated)
    members = {model: visit.predictions(pick.entry, model, validated) for model in visit.members(pick)}
    answers = visit.deciding_as(pick.entry).solve(folds, members).cross_fitted
    assert answers is not None
    return answers


def _notes(one: Pick, other: Pick) -> list[str]:
    changes = differences(one.entry.recipe, other.entry.recipe)
    are_runs = one.entry.facts["kind"] == other.entry.facts["kind"] == "run"
    notes = [f"{other.entry.name} is as {one.entry.name}, but {', '.join(changes)}."] * bool(changes and are_runs)
    for pick in (one, other):
        if pick.entry.summary.models[pick.model].tuned if pick.model else pick.entry.summary.tuned:
            notes.append(f"{pick.name} was {TUNED_MARK}, which flatters it, and the test does not allow for that.")
    return notes + [DEMO_NOTE] * one.entry.summary.demo
