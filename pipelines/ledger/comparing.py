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
        names = " and ".join(pick.entry.summary.metric for pick in (one, other))
        raise InputError(f"{one.name} and {other.name} have different metrics, {names}. Choose one with --metric.")
    with revisit(one.entry, data, {"metric": metric} if metric else {}) as visit:
        folds = visit.folds(one.entry), visit.folds(other.entry)
        answers = (_answers(visit, pick, own, anew=bool(metric)) for pick, own in zip((one, other), folds, strict=True))
        found = comparison.compare(
            visit.train, next(answers), next(answers), visit.space.assembly.metric, *folds, names=(one.name, other.name)
        )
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
    notes = [f"{other.entry.name} has {', '.join(changes)}."] * bool(changes and other.entry.facts["kind"] == "run")
    for pick in (one, other):
        if pick.entry.summary.models[pick.model].tuned if pick.model else pick.entry.summary.tuned:
            notes.append(f"{pick.name} was {TUNED_MARK}, which flatters it, and the test does not allow for that.")
    return notes + [DEMO_NOTE] * one.entry.summary.demo
