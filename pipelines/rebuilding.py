"""The `report` command: a finished run's page again, with the analyses that are too slow for a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.config import ModelChoice
from pipelines.console import Terminal
from pipelines.histories import histories
from pipelines.judging import has_plain_answers, judged, tuned_models
from pipelines.reopening import reopened
from pipelines.reporting import DATA, MODELS, Additions, explore, write_report
from pipelines.solving import STACK, Solution
from pipelines.summary import Summary
from pipelines.workspace import Workspace
from toolkit.decisions import after
from toolkit.engine import Engine
from toolkit.errors import InputError, listing
from toolkit.findings import gains, shift
from toolkit.findings.finding import Finding
from toolkit.findings.survey import Survey
from toolkit.metrics.metric import Metric
from toolkit.reporting import charts, data_plots, describing, refitting
from toolkit.reporting.model_plots import blend_importances, learning_plot, tuning_plot
from toolkit.reporting.parts import Plot, Section
from toolkit.runs import Run
from toolkit.subsets import thinned
from toolkit.workers import Deadline

MOST_SHUFFLED, SHUFFLING_SHARE = 30, 0.4


def report(
    out: str | Path | None = None,
    data: str | Path | None = None,
    *,
    budget: float = 120,
    storage: str | None = None,
    quiet: bool = False,
) -> Summary:
    """Write OUT's report again. The analyses that fit or ask models share `budget` seconds.

    `storage` is the run's `tune.storage`, which its recipe does not keep.
    """
    terminal = Terminal(quiet)
    with reopened(out or _latest(), data) as (space, solution, summary), space.workers() as workers:
        explored = explore(space, solution.train, solution.test, solution.folds)
        options = {"workers": workers, "deadline": Deadline.after(budget), "combine": space.assembly.pipeline.combine}
        engine = Engine(solution.train, solution.folds, cache=space.cache, **options)  # type: ignore[arg-type]
        more = Analyses(space, solution, summary, explored.survey, engine, terminal).additions(storage)
        write_report(space, solution, summary, explored, more)
        summary.save(space.out / "summary.json")
    terminal.findings(summary.findings)
    terminal.say(f"Wrote {space.out / 'report.html'}")
    return summary


def _latest() -> Path:
    if not (summaries := list(Path("runs").glob("*/summary.json"))):
        raise InputError("There is no finished run under runs/. Give the OUT of one.")
    return max(summaries, key=lambda path: path.stat().st_mtime).parent


@dataclass
class Analyses:
    space: Workspace
    solution: Solution
    summary: Summary
    survey: Survey
    engine: Engine
    terminal: Terminal
    findings: list[Finding] = field(default_factory=list)

    def additions(self, storage: str | None) -> Additions:
        """The quick ones come first, so that a short budget loses only the learning curve."""
        of_data, of_models = [*self._adversary(), *self._tsne()], [*self._tuning(storage)]
        if self.solution.folds:
            self._judge()
            of_models += [*self._permutations(), *self._learning()]
        return Additions(self.findings, [Section(MODELS, of_models), Section(DATA, of_data)])

    @property
    def _heaviest(self) -> Run:
        runs, weights = self.solution.runs, self.solution.weights
        return runs[max((name for name in runs if name != STACK), key=lambda name: weights.get(name, 0))]

    @property
    def _metric(self) -> Metric:
        """Of a single model's own output."""
        return after(self.space.assembly.decision, self.solution.metric)

    def _left_out(self, what: str, error: BaseException | None = None) -> None:
        cause = f"failed: {error}" if error else "did not finish. A larger --budget may help."
        self.terminal.say(f"{what} {cause}", "yellow")

    def _adversary(self) -> Iterator[Plot]:
        sample, quick = self.survey.sample, self.survey.shift
        if quick is None:
            return
        if (found := refitting.adversarial_validation(sample, self.engine)) is None:
            self._left_out("Adversarial validation")
            return
        caption = f"LightGBM tells test rows from training rows with AUC {found.auc:.2f}, where 0.5 is chance."
        if quick.by_design:
            caption += " With groups, copies or time, held-out rows differ by design."
        elif not quick.differs and shift.beats_chance(found.auc, np.arange(len(sample.rows)) >= sample.size):
            blamed = [name for name, share in pd.Series(found.importances).nlargest(3).items() if share >= 0.1]
            evidence = f"{caption} No column differs alone." + f" It relies on {listing(blamed)}." * bool(blamed)
            self.findings.append(shift.differing(found.auc, evidence, blamed))
        yield Plot("Adversarial validation", charts.bars(found.importances, "share of its gain", 10), caption)

    def _tsne(self) -> Iterator[Plot]:
        if data_plots.can_be_mapped(sample := self.survey.sample):
            yield Plot("Map of the rows, by t-SNE", data_plots.row_map(sample, describing.tsne(sample), "t-SNE"))

    def _tuning(self, storage: str | None) -> Iterator[Plot]:
        metric, tuned = self.solution.metric, tuned_models(self.space, self.solution)
        for name, trials in histories(self.space, storage).items():
            yield tuning_plot(name, trials["score"], metric)
            if name in tuned and 0 in trials.index:
                found = gains.gain_by_fold(trials["folds"][0], self.summary.models[name].folds, metric)
                step = "The best of many trials is flattered too. `compkit tune --nested` measures what is real."
                self.findings += gains.within_noise(found, metric, f"tuning {name}", "its own settings", step)

    def _judge(self) -> None:
        """What the run left unjudged. Here the constant is a model, and has to be fitted."""
        assembly, solution = self.space.assembly, self.solution
        has_constant = solution.train.task.kind != "custom" or "constant" in assembly.pipeline.models
        if has_constant and not has_plain_answers(solution):
            (run,) = self.engine.run([("constant", assembly.model(ModelChoice(use="constant")))])
            if run.finished:
                self.findings += judged(solution, self.summary, assembly.decision.decide(solution.validated, run.oof))

    def _permutations(self) -> Iterator[Plot]:
        run, held = self._heaviest, self.solution.parts[-1]
        shares = blend_importances(self.solution.runs, {run.name: 1.0})
        columns = sorted(held.rows.columns, key=lambda name: -shares.get(name, 0))[:MOST_SHUFFLED]
        if len(columns) < 2 or held.media is not None:  # beside media, columns are embeddings or matter little
            return
        few = thinned(held, refitting.SCORED_ROWS)
        folder, seconds = run.fits[len(run.folds) - 1].folder, max(SHUFFLING_SHARE * self.engine.deadline.left, 0)
        job = self.engine.workers.submit(refitting.importances_of_fit, folder, few, self._metric, columns, seconds)
        if len(losses := {} if job.exception() else job.result()) < len(columns):
            self._left_out("Shuffling the columns", job.exception())
        if losses:
            chart = charts.bars(losses, f"{self._metric.name} lost when the column is shuffled", 15)
            yield Plot(f"Permutation importances of {run.name}", chart, "On the last fold's validation rows.")

    def _learning(self) -> Iterator[Plot]:
        run = self._heaviest
        if len(curve := refitting.learning_curve(self.engine, run.model, self._metric)) > 1:
            yield learning_plot(run.name, curve, self._metric)
        else:
            self._left_out("The learning curve")
