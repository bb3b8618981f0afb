"""A run's report: the findings, then the models, their predictions and the data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from traceback import format_exc
from typing import NamedTuple

from pipelines import report_sections
from pipelines.base import Pipeline
from pipelines.judging import score_findings
from pipelines.solving import Solution
from pipelines.summary import Summary
from pipelines.workspace import Workspace
from toolkit.data import Data
from toolkit.findings.finding import Finding, worst_first
from toolkit.findings.survey import Survey
from toolkit.folds import Folds
from toolkit.reporting.data_plots import data_plots
from toolkit.reporting.parts import Plot, Section

MODELS, PREDICTIONS, DATA = "Models", "Predictions", "Data"
MORE = "compkit report adds learning curves, permutation importances, t-SNE, tuning history and a stronger adversary."


class Exploration(NamedTuple):
    survey: Survey
    plots: list[Plot]


class Additions(NamedTuple):
    """What the slower analyses bring."""

    findings: Sequence[Finding]
    sections: Sequence[Section]


def explore(space: Workspace, train: Data, test: Data, folds: Folds) -> Exploration:
    """All of the report that needs no model, imports included. It may run in a thread while the workers fit."""
    import_module("toolkit.reporting.page").template()
    if type(space.assembly.pipeline).plots is not Pipeline.plots:
        import_module("toolkit.reporting.plots")
    survey = Survey.of(train, test, folds)
    return Exploration(survey, data_plots(survey.sample, survey.shift))


def write_report(
    space: Workspace,
    solution: Solution,
    summary: Summary,
    explored: Exploration | None = None,
    more: Additions | None = None,
) -> None:
    """Write the page, and put its findings in the summary."""
    from toolkit.reporting.page import write_page

    findings, own = list(more.findings if more else ()), space.assembly.pipeline.plots(solution)
    sections = [Section(MODELS, tables=summary.tables), Section(PREDICTIONS), Section("This competition", own)]
    with _guarded("part on the data", space, summary):
        survey, plots = explored or explore(space, solution.train, solution.test, solution.folds)
        findings += survey.findings
        sections.append(Section(DATA, [plot for plot in plots if plot.title not in {mine.title for mine in own}]))
    with _guarded("part on the models", space, summary):
        findings += score_findings(space, solution, summary)
        sections.append(Section(MODELS, report_sections.model_plots(solution, summary)))
        sections.append(Section(PREDICTIONS, *report_sections.prediction_parts(solution)))
    summary.findings = worst_first(findings)
    write_page(
        space.out / "report.html",
        f"{summary.competition}: {Path(summary.data).name}" if summary.data else summary.competition,
        _merged([*sections, *(more.sections if more else ())]),
        summary.findings,
        headline=summary.headline,
        facts=_facts(solution),
        notes=summary.notes,
        footer="" if more else MORE,
    )


@contextmanager
def _guarded(part: str, space: Workspace, summary: Summary) -> Iterator[None]:
    """The submission is written by now, and a picture that fails must not cost the run."""
    try:
        yield
    except Exception:
        with (log := space.out / "errors.log").open("a", encoding="utf-8") as file:
            file.write(f"\nThe report's {part}\n{format_exc()}")
        summary.notes.append(f"The report's {part} failed, so its checks were not all made. See {log}.")


def _merged(sections: Sequence[Section]) -> list[Section]:
    merged: dict[str, Section] = {}
    for title, plots, tables in sections:
        earlier = merged.get(title, Section(title))
        merged[title] = Section(title, [*earlier.plots, *plots], [*earlier.tables, *tables])
    return list(merged.values())


def _facts(solution: Solution) -> dict[str, str]:
    sizes = {"training rows": len(solution.train), "test rows": len(solution.test)}
    sizes |= {"columns": solution.train.rows.shape[1], "folds": len(solution.folds), "models": len(solution.runs)}
    return {name: f"{size:,}" for name, size in sizes.items() if size}
