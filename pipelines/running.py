"""A whole run: load, fit, blend, decide, write."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pipelines.assembly import Assembly
from pipelines.config import ModelChoice
from pipelines.console import Terminal
from pipelines.publishing import publish, save_predictions, write_report
from pipelines.solving import Solution, solve
from pipelines.summary import Summary
from pipelines.winners import with_winners
from pipelines.workspace import DEMO_NOTE, Workspace, open_workspace
from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.runs import OUT_OF_TIME, Run
from toolkit.store import DAMAGED
from toolkit.workers import Deadline, Workers

REPORT_SECONDS = 1.5
BLEND_SHARE = 0.35
"""What each further model adds to the time that publishing one model takes."""


def run(
    competition: str | Path,
    data: str | Path | None = None,
    out: str | Path | None = None,
    *,
    budget: float | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    started: float | None = None,
) -> Summary:
    """Run a built-in competition, or a config file. A budget counts from `started`, on the monotonic clock."""
    started, terminal = started or time.monotonic(), Terminal(quiet)
    with open_workspace(competition, data, out, preset, settings or {}) as space:
        if space.demo:
            terminal.say(DEMO_NOTE, "yellow")
        space, notes = with_winners(space)
        key = _key(space)
        if not (summary := _repeat(space, key)):
            with space.workers() as workers:
                summary = _Attempt(space, terminal, Deadline.after(budget, started), started, notes).make(workers)
            done = all(line.status == "finished" for line in summary.models.values())
            summary.key, summary.seconds = _sealed(key, summary) if done else "", round(time.monotonic() - started, 2)
            summary.save(space.out / "summary.json")
        else:
            terminal.say("Nothing has changed since the last run here, so these are its results.")
    terminal.results(summary)
    return summary


def _key(space: Workspace) -> str:
    parts, own_folds = space.assembly, Path(space.config.folds.file or "")
    objects = (
        parts.competition,
        parts.pipeline,
        parts.models,
        parts.stacker,
        parts.decision,
        parts.metric,
        parts.blend_metric,
    )
    folds = own_folds.read_bytes() if own_folds.is_file() else None
    return fingerprint(run, space.config.model_dump(), objects, space.download, space.demo, space.out, folds)


def _sealed(key: str, summary: Summary) -> str:
    """Covers the files too, so that one that was edited or removed is written again."""
    return fingerprint(key, [Path(file).read_bytes() for file in summary.files[:-1]])


def _repeat(space: Workspace, key: str) -> Summary | None:
    with suppress(*DAMAGED, KeyError, TypeError):
        summary = Summary.load(space.out / "summary.json")
        if summary.key == _sealed(key, summary):
            return summary
    return None


@dataclass
class _Attempt:
    space: Workspace
    terminal: Terminal
    deadline: Deadline
    started: float
    notes: list[str]
    runs: dict[str, Run] = field(default_factory=dict)

    def make(self, workers: Workers) -> Summary:
        workers.warm_up()
        engine, test = self._load(workers)
        self._fit(engine, test)
        if not any(run.finished for run in self.runs.values()):
            self._fall_back(engine, test)
        self.deadline.reserve = REPORT_SECONDS  # a stack may use what was kept for blending
        solution, summary = self._publish(engine, test)
        workers.stop()
        save_predictions(self.space, solution)
        summary.files[-1:-1] = map(str, self.space.assembly.pipeline.extras(solution, self.space.out))
        write_report(self.space, solution, summary)
        return summary

    def _load(self, workers: Workers) -> tuple[Engine, Data]:
        space, competition = self.space, self.space.assembly.competition
        train = space.labelled()
        test = competition.test(space.download, train.task)
        competition.check_download(space.download, test)
        train, test = space.prepared(train, workers), space.prepared(test, workers)
        self.notes += competition.notes(space.download, train, test)
        folds = space.folds(train)
        self.terminal.say(
            f"{space.config.competition}: {len(train):,} training rows, {len(test):,} test rows, {len(folds)} folds"
        )
        options: dict[str, Any] = {"combine": space.assembly.pipeline.combine, "refit": space.config.refit}
        return Engine(train, folds, test, cache=space.cache, workers=workers, deadline=self.deadline, **options), test

    def _fit(self, engine: Engine, test: Data) -> None:
        models, each = self.space.assembly.models, len(engine.splits)
        self.deadline.reserve, timed = REPORT_SECONDS + 0.5, not math.isfinite(self.deadline.at)
        with self.terminal.bar(each * len(models), "folds") as show:
            engine.on_fold = lambda run: show(run.name, each * len(self.runs) + len(run.fits))
            for run in engine.run(models.items()):
                self.runs[run.name] = run
                self.terminal.say(f"  {run.name}: {f'{run.seconds:.1f} s' if run.finished else run.stopped}")
                if run.finished and not timed and len(self.runs) < len(models):
                    self._publish_early(engine, test)
                    timed = True
        if any(run.stopped == OUT_OF_TIME for run in self.runs.values()):
            self.notes.append("Some models ran out of time. The same command goes on from their finished folds.")
            engine.workers.stop()

    def _publish_early(self, engine: Engine, test: Data) -> None:
        """Gives the user a submission soon, and shows how much time the last one will need."""
        start = time.process_time()  # the workers are busy, and will not be then
        assembly = self.space.assembly
        unstacked = assembly.config.model_copy(
            update={"blend": assembly.config.blend.model_copy(update={"stack": None})}
        )
        early = replace(self, space=replace(self.space, assembly=Assembly(unstacked)))
        early._publish(engine, test)[1].save(self.space.out / "summary.json")
        self.deadline.reserve = REPORT_SECONDS + (time.process_time() - start) * (
            1 + BLEND_SHARE * len(assembly.models)
        )

    def _publish(self, engine: Engine, test: Data) -> tuple[Solution, Summary]:
        ordered = {name: self.runs[name] for name in self.space.config.models if name in self.runs}
        solution = solve(
            self.space.assembly, engine, test, {name: run for name, run in ordered.items() if run.finished}
        )
        summary = publish(
            self.space, solution, {name: run for name, run in ordered.items() if not run.finished}, self.notes
        )
        summary.seconds = round(time.monotonic() - self.started, 2)
        return solution, summary

    def _fall_back(self, engine: Engine, test: Data) -> None:
        """With no model finished in time, the constant still makes a valid file. It never replaces a better one."""
        if not any(run.stopped == OUT_OF_TIME for run in self.runs.values()):
            first = next(iter(self.runs.values()))
            raise RuntimeError(f"Every model failed. {first.name} {first.stopped}") from first.error
        if (self.space.out / self.space.assembly.competition.submission_name).exists():
            with suppress(*DAMAGED):
                if "constant" not in Summary.load(self.space.out / "summary.json").models:
                    raise InputError(
                        f"No model finished in time, so {self.space.out} is as it was. Give a larger budget."
                    )
        config = self.space.config
        assembly = Assembly(
            config.model_copy(update={"models": {**config.models, "constant": ModelChoice(use="constant")}})
        )
        self.space = replace(self.space, assembly=assembly)
        here = Engine(engine.data, engine.folds, test, cache=engine.cache, combine=engine.combine, refit=config.refit)
        (self.runs["constant"],) = here.run([("constant", assembly.models["constant"])])
        self.notes.append("No model finished in time, so this submission is a constant. Give a larger budget.")
