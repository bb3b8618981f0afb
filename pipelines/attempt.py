"""The stages of a run, within its deadline: load, fit, blend, decide, write."""

import math
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from traceback import format_exception

import pyarrow
from threadpoolctl import threadpool_limits

from pipelines.base import Pipeline
from pipelines.config import ModelChoice
from pipelines.console import Terminal
from pipelines.publishing import publish, save_predictions
from pipelines.reporting import explore, write_report
from pipelines.solving import STACK, Solution, regrouped_score, solve, stacker_for
from pipelines.summary import Summary
from pipelines.winners import with_winners
from pipelines.workspace import Workspace
from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.store import DAMAGED, write_text
from toolkit.workers import Deadline, Workers

CLOSING_SECONDS, SECONDS_A_ROW, PLOTTING_SECONDS = 0.5, 1e-6, 1.0
"""For saving the predictions and the report, and for a pipeline's own plots."""
QUIET_SECONDS = 60.0
"""The least time between two submissions that are written along the way."""
CONSTANT = {"constant": ModelChoice(use="constant")}


@dataclass
class Attempt:
    space: Workspace
    workers: Workers
    terminal: Terminal
    deadline: Deadline
    started: float
    notes: list[str] = field(default_factory=list)
    complete: bool = True
    """Whether another call would have nothing to add."""
    interrupted: bool = False
    publishing_seconds: float = 0.5
    """For one model. A guess, until it has been timed."""
    written: tuple[float, list[str]] | None = None
    """The CV score, greater being better, and the models of the last submission that was written along the way."""

    def make(self) -> Summary:
        """After Ctrl-C, this still writes what the finished models give."""
        self.follows_a_run = (self.space.out / "summary.json").exists()
        self.workers.warm_up(*self.space.assembly.pipeline.imports)
        self._load()
        try:
            self._fit()
        except KeyboardInterrupt:
            self._stop_early()
        self._log_failures()
        if not self.agenda.finished:
            self._fall_back()
        self.deadline.reserve = self._closing_seconds + self.publishing_seconds  # a stack may use the rest
        self.complete &= self.agenda.complete
        space, solution, summary = self._publish(self.agenda.space)
        if stacker_for(space.assembly, solution.folds) and STACK not in solution.runs:
            summary.notes.append("The stack did not finish, so the blend was submitted.")
            self.complete = False
        self._regroup(space, solution, summary)
        self.workers.stop()
        save_predictions(space, solution)
        summary.files[-1:-1] = map(str, space.assembly.pipeline.extras(solution, space.out))
        write_report(space, solution, summary, None if self.explored.exception() else self.explored.result())
        return summary

    def _load(self) -> None:
        space, train, test = self.space.read()
        space, self.notes = with_winners(space)
        train, self.test = space.prepared(train, self.workers), space.prepared(test, self.workers)
        self.notes += space.assembly.competition.notes(space.download, train, self.test)
        space = self._without_what_cannot_run(space, train)
        pyarrow.default_memory_pool().release_unused()  # reading leaves it holding several times the files' size
        folds = space.folds(train)
        sizes = f"{len(train):,} training rows, {len(test):,} test rows, {len(folds)} folds"
        self.terminal.say(f"{space.config.competition}: {sizes}")
        engine = space.engine(train, folds, self.test, workers=self.workers, deadline=self.deadline)
        self.agenda = space.assembly.pipeline.agenda(space, engine)
        self.explored = ThreadPoolExecutor(1).submit(explore, space, train, self.test, folds)  # while the workers fit

    def _without_what_cannot_run(self, space: Workspace, train: Data) -> Workspace:
        wants = {name: space.assembly.pipeline.lacks(model, train) for name, model in space.assembly.models.items()}
        for want in dict.fromkeys(filter(None, wants.values())):
            self.notes.append(f"Left out for want of {want}: {', '.join(n for n in wants if wants[n] == want)}.")
        able = {name: choice for name, choice in space.config.models.items() if not wants[name]}
        return space.with_config(models=able or CONSTANT) if any(wants.values()) else space

    def _fit(self) -> None:
        agenda, each = self.agenda, len(self.agenda.engine.splits)
        self.deadline.reserve = self._closing_seconds + self.publishing_seconds
        due = self.started if math.isfinite(self.deadline.at) else math.inf
        with self.terminal.bar(agenda.size and each * agenda.size, "folds") as show:
            agenda.engine.on_fold = lambda run: show(run.name, each * len(agenda.runs) + len(run.fits))
            for run in agenda.fit():
                self.terminal.say(f"  {run.name}: {f'{run.seconds:.1f} s' if run.finished else run.stopped}")
                if run.finished and len(agenda.runs) != agenda.size and (now := time.monotonic()) >= due:
                    self._publish_early()
                    due = now + max(now - self.started, QUIET_SECONDS) if agenda.never_worsens else math.inf
                more = agenda.blend_share * len(agenda.finished)
                self.deadline.reserve = self._closing_seconds + self.publishing_seconds * (1 + more)
        if late := [run for run in agenda.runs.values() if run.late]:
            if not agenda.finished:
                agenda.engine.looks_ahead = False  # with nothing better to do, finish some folds for the next call
                (agenda.runs[late[0].name],) = agenda.engine.run([(late[0].name, late[0].model)])
            self.workers.stop()
        self.notes += agenda.notes

    @property
    def _closing_seconds(self) -> float:
        has_plots = type(self.space.assembly.pipeline).plots is not Pipeline.plots
        return CLOSING_SECONDS + SECONDS_A_ROW * len(self.agenda.engine.data) + PLOTTING_SECONDS * has_plots

    def _stop_early(self) -> None:
        self.workers.stop()
        if not self.agenda.finished:
            raise KeyboardInterrupt
        self.terminal.say("Stopping, and writing what the finished models give. Ctrl-C again to leave at once.")
        self.interrupted, self.complete, self.deadline.at = True, False, 0.0
        self.notes.append("This run was interrupted. The same command goes on from its finished folds.")

    def _publish_early(self) -> None:
        """Gives the user a submission soon, and shows how much time the last one will need."""
        start = time.thread_time()  # not the clock: the workers and the report are busy now, and will not be then
        space = self.agenda.space
        space = space.with_config(blend=space.config.blend.model_copy(update={"stack": None}))
        # More threads would only spin, waiting for a core.
        with threadpool_limits(1), tempfile.TemporaryDirectory(prefix="compkit-") as scratch:
            if self.follows_a_run:  # whose whole blend is worth more than a part of this one
                space = replace(space, out=Path(scratch))
            space, solution, summary = self._publish(space)
            summary.save(space.out / "summary.json")
        if not self.written:
            self.publishing_seconds = time.thread_time() - start
        self.written = _gain(solution), space.config.blend.models or list(solution.runs)

    def _log_failures(self) -> None:
        log, failed = self.space.out / "errors.log", [run for run in self.agenda.runs.values() if run.error]
        log.unlink(missing_ok=True)
        if failed:
            write_text(log, "\n".join(f"{run.name}\n{''.join(format_exception(run.error))}" for run in failed))
            self.notes.append(f"Failed, and left out: {', '.join(run.name for run in failed)}. See {log}.")

    def _publish(self, space: Workspace) -> tuple[Workspace, Solution, Summary]:
        space, solution = self._solve(space)
        runs = self.agenda.runs
        unfinished = {name: runs[name] for name in space.config.models if name in runs and name not in solution.runs}
        summary = publish(space, solution, unfinished, self.notes)
        summary.seconds = round(time.monotonic() - self.started, 2)
        return space, solution, summary

    def _solve(self, space: Workspace) -> tuple[Workspace, Solution]:
        """Where the score may never worsen, the latest models are left out of the blend until it does not."""
        runs, engine = self.agenda.finished, self.agenda.engine
        tried = [(space, solve(space.assembly, engine, self.test, runs))]
        if self.agenda.never_worsens and self.written:
            floor, earlier = self.written
            members = space.config.blend.models or list(runs)
            while members != earlier and _gain(tried[-1][1]) < floor:
                later = [name for name in members if name not in earlier]
                members = earlier + later[: len(later) * 2 // 3]
                fewer = space.with_config(blend=space.config.blend.model_copy(update={"models": members}))
                tried.append((fewer, solve(fewer.assembly, engine, self.test, runs)))
        return tried[0] if len(tried) == 1 else max(tried, key=lambda pair: _gain(pair[1]))

    def _regroup(self, space: Workspace, solution: Solution, summary: Summary) -> None:
        for name, groups in space.assembly.pipeline.groupings(solution.train).items():
            if (score := regrouped_score(space.assembly, self.agenda.engine, solution, groups)) is not None:
                summary.figures[f"CV on folds grouped by {name}"] = score
            else:
                summary.notes.append(f"CV on folds grouped by {name} did not finish.")
                self.complete = False

    def _fall_back(self) -> None:
        """With no model finished in time, the constant still makes a valid file. It never replaces a better one."""
        out, agenda = self.space.out, self.agenda
        if not any(run.late for run in agenda.runs.values()):
            first = next(iter(agenda.runs.values()))
            raise InputError(f"No model could be fitted. {first.name} {first.stopped} (see {out / 'errors.log'}).")
        with suppress(*DAMAGED):
            if "constant" not in Summary.load(out / "summary.json").models:
                raise InputError(f"No model finished in time, so {out} is as it was. Give a larger budget.")
        agenda.space = agenda.space.with_config(models=agenda.space.config.models | CONSTANT)
        here = agenda.space.engine(agenda.engine.data, agenda.engine.folds, self.test)
        (agenda.runs["constant"],) = here.run([("constant", agenda.space.assembly.models["constant"])])
        self.notes.append("No model finished in time, so this submission is a constant. Give a larger budget.")


def _gain(solution: Solution) -> float:
    answers = solution.cross_fitted
    return 0.0 if answers is None else solution.metric.sign * solution.metric(solution.validated, answers)
