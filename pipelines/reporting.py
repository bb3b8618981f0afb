"""A run's report."""

from collections import Counter

from pipelines.solving import Solution
from pipelines.summary import Summary
from pipelines.workspace import Workspace
from toolkit.metrics.catalogue import confusion_of
from toolkit.reporting.parts import Plot


def write_report(space: Workspace, solution: Solution, summary: Summary) -> None:
    from toolkit.reporting import plots
    from toolkit.reporting.page import write_page

    shown = []
    if scores := {name + " (tuned)" * line.tuned: line.folds for name, line in summary.models.items() if line.folds}:
        shown.append(Plot("Scores by fold", plots.fold_scores(scores, summary.metric)))
    shown.append(Plot("Blend weights", plots.bars(solution.weights, "weight")))
    if importances := _importances(solution):
        shown.append(Plot("Importances", plots.bars(importances, "share, over the blended models that tell")))
    if solution.cross_fitted is not None and (classes := solution.train.task.classes):
        counts = confusion_of(solution.validated, solution.cross_fitted)
        shown.append(Plot("Confusion matrix, cross-fitted", plots.confusion_matrix(counts, classes)))
    shown += space.assembly.pipeline.plots(solution)
    write_page(space.out / "report.html", summary.competition, summary.headline, summary.notes, summary.tables, shown)


def _importances(solution: Solution) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for name, weight in solution.weights.items():
        for shares in solution.runs[name].detail("importances"):
            totals.update({column: weight * share for column, share in shares.items()})
    whole = totals.total()
    return {column: total / whole for column, total in totals.items() if whole}
