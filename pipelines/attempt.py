"""The stages of a run, within its deadline: load, fit, blend, decide, write."""

import math
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from traceback import format_exception

import pyarrow
from threadpoolctl import threadpool_limits

from pipelines.config import ModelChoice
from pipelines.console import Terminal
from pipelines.publishing import publish, save_predictions
from pipelines.reporting import write_report
from pipelines.solving import STACK, Solution, regrouped_score, solve, stacker_for
from pipelines.summary import Summary
from pipelines.workspace import Workspace
from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.runs import Run
from toolkit.store import DAMAGED, write_text
from toolkit.workers import Deadline, Workers

REPORT_SECONDS = 1.5
BLEND_SHARE = 0.35
"""What each further model adds to the time that publishing one model takes."""
CONSTANT = {"constant": ModelChoice(use="constant")}


@dataclass
class Attempt:
    space: Workspace
    workers: Workers
    terminal: Terminal
    deadline: Deadline
    started: float
    notes: list[str]
    runs: dict[str, Run] = field(default_factory=dict)
    complete: bool = True
    """Whether another call would have nothing to add."""
    publishing_seconds: float = 0.5
    """For one model. A guess, until it has been timed."""

    def make(self) -> Summary:
        self.workers.warm_up()
        self._load()
        self._fit()
        self._log_failures()
        if not any(run.finished for run in self.runs.values()):
            self._fall_back()
        self.deadline.reserve = REPORT_SECONDS + self.publishing_seconds  # a stack may use the rest
        solution, summary = self._publish(self.space)
        if stacker_for(self.space.assembly, solution.folds) and STACK not in solution.runs:
            summary.notes.append("The stack did not finish, so the blend was submitted.")
            self.complete = False
        self._regroup(solution, summary)
        self.workers.stop()
        save_predictions(self.space, solution)
        summary.files[-1:-1] = map(str, self.space.assembly.pipeline.extras(solution, self.space.out))
        write_report(self.space, solution, summary)
        return summary

    def _load(self) -> None:
        self.space, train, test = self.space.read()
        space, competition = self.space, self.space.assembly.competition
        train, self.test = space.prepared(train, self.workers), space.prepared(test, self.workers)
        self.notes += competition.notes(space.download, train, self.test)
        self._leave_out_what_cannot_run(train)
        pyarrow.default_memory_pool().release_unused()  # reading leaves it holding several times the files' size
        folds = space.folds(train)
        sizes = f"{len(train):,} training rows, {len(test):,} test rows, {len(folds)} folds"
        self.terminal.say(f"{space.config.competition}: {sizes}")
        self.engine = Engine(
            train,
            folds,
            self.test,
            cache=space.cache,
            workers=self.workers,
            deadline=self.deadline,
            combine=space.assembly.pipeline.combine,
            refit=space.config.refit,
        )

    def _leave_out_what_cannot_run(self, train: Data) -> None:
        assembly = self.space.assembly
        wants = {name: assembly.pipeline.lacks(model, train) for name, model in assembly.models.items()}
        for want in dict.fromkeys(filter(None, wants.values())):
            self.notes.append(f"Left out for want of {want}: {', '.join(n for n in wants if wants[n] == want)}.")
        if any(wants.values()):
            able = {name: choice for name, choice in assembly.config.models.items() if not wants[name]}
            self.space = self.space.with_config(models=able or CONSTANT)

    def _fit(self) -> None:
        models, each, timed = self.space.assembly.models, len(self.engine.splits), math.isinf(self.deadline.at)
        self.deadline.reserve = REPORT_SECONDS + self.publishing_seconds
        with self.terminal.bar(each * len(models), "folds") as show:
            self.engine.on_fold = lambda run: show(run.name, each * len(self.runs) + len(run.fits))
            for run in self.engine.run(models.items()):
                self.runs[run.name] = run
                self.complete &= run.finished
                self.terminal.say(f"  {run.name}: {f'{run.seconds:.1f} s' if run.finished else run.stopped}")
                if run.finished and not timed and len(self.runs) < len(models):
                    self._publish_early()
                    timed = True
                if timed:
                    finished = sum(run.finished for run in self.runs.values())
                    self.deadline.reserve = REPORT_SECONDS + self.publishing_seconds * (1 + BLEND_SHARE * finished)
        late = [run for run in self.runs.values() if run.late]
        if late and not any(run.finished for run in self.runs.values()):
            self.engine.looks_ahead = False  # with nothing better to do, finish some folds for the next call
            (self.runs[late[0].name],) = self.engine.run([(late[0].name, late[0].model)])
        if self._ran_out_of_time:
            self.notes.append(
                "Some models ran out of time. A later run on this OUT keeps any folds that they finished."
            )
            self.workers.stop()

    @property
    def _ran_out_of_time(self) -> bool:
        return any(run.late for run in self.runs.values())

    def _publish_early(self) -> None:
        """Gives the user a submission soon, and shows how much time the last one will need."""
        start = time.process_time()  # not the clock: the workers are busy now, and will not be then
        space = self.space.with_config(blend=self.space.config.blend.model_copy(update={"stack": None}))
        # More threads would only spin, waiting for a core.
        with threadpool_limits(1), tempfile.TemporaryDirectory(prefix="compkit-") as scratch:
            if (space.out / "summary.json").exists():  # an earlier run's whole blend is worth more than one model
                space = replace(space, out=Path(scratch))
            self._publish(space)[1].save(space.out / "summary.json")
        self.publishing_seconds = time.process_time() - start

    def _log_failures(self) -> None:
        log, failed = self.space.out / "errors.log", [run for run in self.runs.values() if run.error]
        log.unlink(missing_ok=True)
        if failed:
            write_text(log, "\n".join(f"{run.name}\n{''.join(format_exception(run.error))}" for run in failed))
            self.notes.append(f"Failed, and left out: {', '.join(run.name for run in failed)}. See {log}.")

    def _publish(self, space: Workspace) -> tuple[Solution, Summary]:
        ordered = [self.runs[name] for name in space.config.models if name in self.runs]
        solution = solve(space.assembly, self.engine, self.test, {run.name: run for run in ordered if run.finished})
        summary = publish(space, solution, {run.name: run for run in ordered if not run.finished}, self.notes)
        summary.seconds = round(time.monotonic() - self.started, 2)
        return solution, summary

    def _regroup(self, solution: Solution, summary: Summary) -> None:
        assembly = self.space.assembly
        for name, groups in assembly.pipeline.groupings(self.engine.data).items():
            if (score := regrouped_score(assembly, self.engine, solution, groups)) is not None:
                summary.figures[f"CV on folds grouped by {name}"] = score
            else:
                summary.notes.append(f"CV on folds grouped by {name} did not finish.")
                self.complete = False

    def _fall_back(self) -> None:
        """With no model finished in time, the constant still makes a valid file. It never replaces a better one."""
        out, engine = self.space.out, self.engine
        if not self._ran_out_of_time:
            first = next(iter(self.runs.values()))
            raise InputError(f"No model could be fitted. {first.name} {first.stopped} (see {out / 'errors.log'}).")
        with suppress(*DAMAGED):
            if "constant" not in Summary.load(out / "summary.json").models:
                raise InputError(f"No model finished in time, so {out} is as it was. Give a larger budget.")
        self.space = self.space.with_config(models=self.space.config.models | CONSTANT)
        here = Engine(engine.data, engine.folds, self.test, combine=engine.combine, refit=self.space.config.refit)
        (self.runs["constant"],) = here.run([("constant", self.space.assembly.models["constant"])])
        self.notes.append("No model finished in time, so this submission is a constant. Give a larger budget.")
