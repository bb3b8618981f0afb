"""Tuning one model of a config, and measuring how much the tuner flatters itself."""

import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from pipelines.console import Terminal
from pipelines.summary import TUNED_MARK, number
from pipelines.winners import save_winners
from pipelines.workspace import DEMO_NOTE, Workspace, open_workspace
from toolkit.data import Data
from toolkit.decisions import cross_fit
from toolkit.engine import Engine
from toolkit.errors import InputError, unknown
from toolkit.fingerprint import fingerprint
from toolkit.runs import Run
from toolkit.tuning.study import ENDED, Tuner
from toolkit.unlabelled import reads_test_rows
from toolkit.workers import Deadline, Workers

CLOSING_SECONDS = 1.0
PLAIN_SHARE = 0.3
"""Of a budget, what the plain study may use when nested CV, which costs several times more, is to follow."""


@dataclass(frozen=True)
class Tuning:
    model: str
    trials: int
    start: float | None
    """The score of the config as it was."""
    best: float
    """The tuner's own best, which is optimistic."""
    settings: dict[str, Any]
    nested: float | None
    optimism: float | None


def tune(
    competition: str | Path,
    data: str | Path | None = None,
    out: str | Path | None = None,
    *,
    model: str | None = None,
    trials: int | None = None,
    budget: float | None = None,
    nested: bool = False,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    started: float | None = None,
) -> Tuning:
    """Tune until the study has `trials` in all, or the budget is spent. The next run on this OUT uses the winner."""
    started, terminal = started or time.monotonic(), Terminal(quiet)
    with open_workspace(competition, data, out, preset, settings or {}) as space, space.workers() as workers:
        if space.demo:
            terminal.say(DEMO_NOTE, "yellow")
        workers.warm_up(*space.assembly.pipeline.imports)
        space, train, test = space.read()
        deadline = Deadline.after(budget, started)
        deadline.reserve = (1 - PLAIN_SHARE) * budget if nested and budget else CLOSING_SECONDS
        tuner = _tuner(space, _model_name(space, model), train, test, workers, deadline)
        with tuner.store.session():
            if space.config.tune.storage:
                terminal.say(
                    f"Study {tuner.study.study_name} in {tuner.store.place}: each machine must show this name."
                )
            if nested and budget and not trials and tuner.ranking:
                trials = _ended(tuner)  # a longer study would start the nested one afresh
            _optimise(space, tuner, trials or (None if budget else space.config.tune.trials), terminal)
            deadline.reserve = CLOSING_SECONDS
            result = _result(tuner, _nested_score(space, tuner, terminal) if nested else None)
    _show(result, space, tuner.store.place, terminal)
    return result


def _model_name(space: Workspace, name: str | None) -> str:
    config = space.config
    name = name or config.tune.model or next(iter(config.blend.models or config.models))
    if name not in config.models:
        raise unknown("model", name, config.models)
    return name


def _tuner(space: Workspace, name: str, train: Data, test: Data, workers: Workers, deadline: Deadline) -> Tuner:
    assembly, plan = space.assembly, space.config.tune
    model = assembly.model(choice := space.config.models[name].model_copy(update={"nested": None}))
    sides = [train, test] if reads_test_rows(model) else [train]
    data, *unlabelled = (space.prepared(side, workers) for side in sides)
    options: dict[str, Any] = {"workers": workers, "deadline": deadline, "combine": assembly.pipeline.combine}
    engine = Engine(data, space.folds(data), *unlabelled, cache=space.cache, **options)
    # Paths, and the last bits of what is prepared from media, are each machine's own.
    data_key = fingerprint([replace(side, media=None) for side in sides], assembly.pipeline) if plan.storage else ""
    study = plan.sampler, plan.prune, space.config.seed, plan.storage or space.out / "study.db", name, data_key
    return Tuner(engine, model, assembly.metric, assembly.space(choice, model), assembly.decision, *study)


def _ended(tuner: Tuner) -> int:
    return len(tuner.study.get_trials(deepcopy=False, states=ENDED))


def _optimise(space: Workspace, tuner: Tuner, trials: int | None, terminal: Terminal) -> None:
    with terminal.bar(trials, "trials") as show:

        def on_trial(trial: FrozenTrial, run: Run) -> None:
            outcome = number(trial.value) if trial.state == TrialState.COMPLETE else run.stopped or "failed"
            terminal.say(f"  trial {trial.number}: {outcome}")
            show(f"best {number(tuner.ranking[0].value)}" if tuner.ranking else "starting", _ended(tuner))
            if trial.state == TrialState.COMPLETE:
                _keep_best(space, tuner)
            elif trial.number:
                _remove([fit.folder for fit in run.fits.values()])  # a worker may still be writing to another

        try:
            tuner.optimise(trials, on_trial)
        except KeyboardInterrupt:
            _keep_best(space, tuner)
            raise
    if not tuner.ranking:
        errors = [trial.user_attrs["error"] for trial in tuner.study.trials if "error" in trial.user_attrs]
        raise InputError(f"Every trial {errors[0]}" if errors else "No trial finished in time. Give a larger budget.")
    _keep_best(space, tuner)


def _keep_best(space: Workspace, tuner: Tuner) -> None:
    """Record the best trials, and remove the fits of those that the disk limit has no room for."""
    room, needed = space.config.tune.disk_mb * 1e6, set()
    kept: list[dict[str, Any]] = []
    for trial in tuner.ranking:
        folders = tuner.engine.folders(tuner.candidate(tuner.settings(trial))[0])
        if folders[0] not in needed:  # trials that differ only in their decision share their fits
            room -= sum(file.stat().st_size for folder in folders for file in folder.glob("[!.]*"))
            if room >= 0 or not kept:
                kept.append({"number": trial.number, "score": trial.value, "settings": tuner.settings(trial)})
                needed.add(folders[0])
            elif trial.number:
                _remove(folders)
    if kept:
        save_winners(space, tuner.name, kept)


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _nested_score(space: Workspace, tuner: Tuner, terminal: Terminal) -> float | None:
    """The same search, as many trials long, within each fold."""
    engine, choice = tuner.engine, space.config.models[tuner.name].model_copy(update={"nested": _ended(tuner)})
    with terminal.bar(len(engine.splits), "outer folds") as show:
        engine.on_fold = lambda run: show("nested CV", len(run.fits))
        (run,) = engine.run([("nested", space.assembly.model(choice))])
    if not run.finished:
        terminal.say(f"Nested CV: {run.stopped}. The same command goes on from its finished folds.", "yellow")
        return None
    answers = cross_fit(tuner.decision, run.data, run.folds, run.oof, tuner.metric)
    return tuner.metric(run.data.take(run.folds.validated), answers)


def _result(tuner: Tuner, nested: float | None) -> Tuning:
    winner, first = tuner.ranking[0], tuner.study.trials[0]
    best, start = winner.values[0], first.value if first.state == TrialState.COMPLETE else None
    optimism = None if nested is None else tuner.metric.sign * (best - nested)
    return Tuning(tuner.name, _ended(tuner), start, best, tuner.settings(winner), nested, optimism)


def _show(result: Tuning, space: Workspace, place: str, terminal: Terminal) -> None:
    metric, on = space.assembly.metric.name, ", on generated data" * space.demo
    terminal.say(
        f"{result.model}, after {result.trials} trials: {metric} {number(result.best)} ({TUNED_MARK}{on})", "bold"
    )
    terminal.say(f"  as configured: {number(result.start)}")
    for name, value in result.settings.items():
        terminal.say(f"  {name}: {number(value) if isinstance(value, float) else value}")
    if result.nested is not None:
        terminal.say(
            f"Nested CV: {number(result.nested)}, so the tuner's optimism is {number(result.optimism)}.", "bold"
        )
    terminal.say(f"The next run on {space.out} uses the winner. To browse: optuna-dashboard {place}")
    if space.demo:
        terminal.say(DEMO_NOTE, "yellow")
