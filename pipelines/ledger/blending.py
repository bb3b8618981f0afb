"""The `blend` command: stored predictions to a submission and a new entry, with no training."""

import hashlib
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pipelines.ledger.entries import Entry, Kind, add, adopt, link
from pipelines.ledger.naming import Name, Pick, picks
from pipelines.ledger.revisiting import Visit, revisit
from pipelines.publishing import SIDES, prediction_path, publish, save_predictions
from pipelines.solving import Solution
from pipelines.summary import ModelLine
from toolkit.comparison import same_folds
from toolkit.data import Prediction
from toolkit.decisions import after
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.store import write_frame, write_text

RECIPE_NOTE = "# Made of stored predictions, which summary.json names. Running this file does not make them again.\n"


@dataclass(frozen=True)
class Member:
    predictions: tuple[Prediction, Prediction]
    """Out-of-fold, and test."""
    files: Sequence[Path] = ()
    """Where they are stored already, if they are."""
    tuned: bool = False


def blend(
    *runs: Name, out: str | Path | None = None, data: str | Path | None = None, settings: Mapping[str, Any] = {}
) -> Entry:
    """Blend all the models of these runs, or single models. The metric and the decision are the first run's."""
    started, chosen = time.monotonic(), picks(runs)
    if not chosen:
        raise InputError("Name the runs to blend, as in `compkit blend moa/3 5 8`.")
    home = Path(out).expanduser() if out else chosen[0].entry.out
    with revisit(chosen[0].entry, data, settings) as visit:
        folds = visit.folds(chosen[0].entry)
        for pick in chosen[1:]:
            if not same_folds(folds, visit.folds(pick.entry)):
                raise InputError(
                    f"{pick.name} and {chosen[0].name} are on different folds, so their blend's score could not be "
                    f"believed. Run it again with --set folds.file={chosen[0].entry.folder / 'folds.parquet'}."
                )
        members = _members(visit, chosen, folds, home)
        return enter(visit, folds, members, home, "blend", [pick.name for pick in chosen], started)


def _members(visit: Visit, chosen: list[Pick], folds: Folds, home: Path) -> dict[str, Member]:
    """A model that several runs share counts once."""
    members, seen, validated = {}, set(), visit.train.take(folds.validated)
    for entry, model in ((pick.entry, model) for pick in chosen for model in visit.members(pick)):
        predictions = visit.predictions(entry, model, validated)
        files = [prediction_path(entry.folder, model, side) for side in SIDES]
        if (content := tuple(hashlib.sha256(file.read_bytes()).digest() for file in files)) not in seen:
            seen.add(content)
            run = entry.number or 1 if entry.out.resolve() == home.resolve() else entry.name
            members[f"{run}:{model}"] = Member(predictions, files, entry.summary.models[model].tuned)
    if len({tuple(member.predictions[0].columns) for member in members.values()}) > 1:
        raise InputError("These runs predict different columns. Blend runs with the same classes or targets.")
    return members


def enter(
    visit: Visit, folds: Folds, members: dict[str, Member], out: Path, kind: Kind, sources: list[str], started: float
) -> Entry:
    """Solve and publish these members as a run would its models, but into the ledger alone."""
    solution = visit.solve(folds, {name: member.predictions for name, member in members.items()})
    out.mkdir(parents=True, exist_ok=True)
    adopt(out)
    with tempfile.TemporaryDirectory(prefix=f".{kind}-", dir=out) as scratch:
        space = replace(visit.space, out=Path(scratch))
        summary = publish(space, solution, {}, [])
        save_predictions(space, solution)
        for name, member in members.items():
            summary.models[name] = _line(visit, solution, name, member)
            _store(space.out, name, member)
        write_text(recipe := space.out / "recipe.yaml", RECIPE_NOTE + recipe.read_text(encoding="utf-8"))
        summary.tuned = any(members[name].tuned for name in solution.weights)
        summary.files, summary.data = [Path(summary.files[0]).name], str(Path(space.download.name).resolve())
        summary.seconds = round(time.monotonic() - started, 2)
        summary.save(space.out / "summary.json")
        return add(out, space.out, kind, sources)


def _line(visit: Visit, solution: Solution, name: str, member: Member) -> ModelLine:
    metric, oof = after(visit.space.assembly.decision, solution.metric), member.predictions[0]
    by_fold = [metric(solution.parts[fold], oof) for fold in solution.folds.repeats[0]]
    weight = solution.weights.get(name, 0.0)
    return ModelLine(cv=metric(solution.validated, oof), folds=by_fold, weight=weight, tuned=member.tuned)


def _store(folder: Path, name: str, member: Member) -> None:
    for number, side in enumerate(SIDES):
        if member.files:
            link(member.files[number], prediction_path(folder, name, side))
        else:
            write_frame(prediction_path(folder, name, side), member.predictions[number])
