"""Which plots and tables a solution allows."""

from typing import Any

import numpy as np
import pandas as pd

from pipelines.judging import has_plain_answers
from pipelines.solving import STACK, Solution
from pipelines.summary import Summary
from toolkit.data import Data, Prediction
from toolkit.profit import gains_of
from toolkit.reporting import charts, diagnostics, task_plots
from toolkit.reporting.model_plots import blend_importances, fold_plot, training_curves, training_plot
from toolkit.reporting.parts import Plot, Table
from toolkit.reporting.svg import number, short
from toolkit.subsets import at_most

CURVE_CELLS, MOST_MODELS, MOST_RATES, SHOWN_COLUMNS = 200_000, 12, 12, 4


def model_plots(solution: Solution, summary: Summary) -> list[Plot]:
    plots, span = [], summary.cv_interval
    if scores := {name + " (tuned)" * line.tuned: line.folds for name, line in summary.models.items() if line.folds}:
        submitted = {"submitted": (span[0], summary.cv, span[1])} if span and summary.cv is not None else {}
        plots.append(fold_plot(scores, solution.metric, submitted))
    if len(solution.runs) > 1:
        plots.append(Plot("Blend weights", charts.bars(solution.weights, "weight")))
        plots += _correlation_plots(solution)
    if shares := blend_importances(solution.runs, solution.weights):
        plots.append(Plot("Importances", charts.bars(shares, "share, over the blended models that tell", 15)))
    return [*plots, training_plot(curves)] if (curves := training_curves(solution.runs)) else plots


def _correlation_plots(solution: Solution) -> list[Plot]:
    heaviest_first = sorted(solution.runs.keys() - {STACK}, key=lambda name: (-solution.weights.get(name, 0), name))
    names = heaviest_first[:MOST_MODELS]
    if not solution.folds or solution.train.task.kind == "custom" or len(names) < 2:
        return []
    data, oofs = _thinned(solution.validated, [solution.runs[name].oof for name in names])
    chart = charts.heatmap(diagnostics.error_correlations(data, dict(zip(names, oofs, strict=True))))
    return [Plot("Correlation between models", chart, "Of their errors. The lower, the more a blend can gain.")]


def _thinned(data: Data, predictions: list[Prediction]) -> tuple[Data, list[Prediction]]:
    """Enough rows for a curve. The predictions are in the rows' order, so no ids need looking up."""
    few = at_most(max(CURVE_CELLS // len(data.task.columns), 1000), np.arange(len(data)))
    return data.with_rows(data.rows[[]]).take(few), [prediction.iloc[few] for prediction in predictions]


def prediction_parts(solution: Solution) -> tuple[list[Plot], list[Table]]:
    """Counts and rates are of the cross-fitted answers. Curves are of the out-of-fold blend, before any decision."""
    if solution.cross_fitted is None or solution.oof is None or solution.train.task.kind == "custom":
        return [], []
    whole, answers = solution.validated, solution.cross_fitted if has_plain_answers(solution) else solution.oof
    if whole.task.kind == "regression":
        data, (few,) = _thinned(whole, [answers])
        return task_plots.residual_plots(data, few), [_worst_rows(solution, answers)]
    plots = [task_plots.confusion_plot(whole, answers)] if whole.task.classes else []
    rates = diagnostics.class_rates(whole, answers).nlargest(MOST_RATES, "rows")
    title, unit = ("Each class against the rest", "class") if whole.task.classes else ("The commonest labels", "label")
    return plots + _chance_plots(solution), [_table(title, unit, rates), _worst_rows(solution, solution.oof)]


def _chance_plots(solution: Solution) -> list[Plot]:
    data, (chances,) = _thinned(solution.validated, [solution.oof])
    versions = {"the blend": chances}
    if solution.calibrator:
        versions[f"after {solution.calibrator.name}"] = solution.calibrator.decide(data, chances)
    plots = [*task_plots.ranking_plots(data, chances), task_plots.reliability_plot(data, versions)]
    *_, final = versions.values()
    if gains_of(solution.metric) and len(data.task.classes) == 2:
        plots.append(task_plots.profit_plot(data, final, solution.metric, getattr(solution.rule, "share", 1.0)))
    return [*plots, task_plots.coverage_plot(data, final)]


def _worst_rows(solution: Solution, prediction: Prediction) -> Table:
    """Beside each, its values in the most important columns."""
    data, shares = solution.validated, blend_importances(solution.runs, solution.weights)
    worst = diagnostics.worst_rows(data, prediction, log=(log := solution.metric.name == "rmsle"))
    error = "log loss" if data.task.kind != "regression" else "log error" if log else "error"
    worst = worst.rename(columns={"error": error}).drop(columns=["target"] * (len(data.task.targets) == 1))
    columns = sorted(data.rows.columns.difference([data.ids.name], sort=False), key=lambda name: -shares.get(name, 0))
    values = data.rows[columns[:SHOWN_COLUMNS]].loc[data.ids.isin(worst.index)].loc[worst.index]
    return _table("The worst rows", str(data.ids.name or "row"), pd.concat([worst, values], axis=1))


def _table(title: str, unit: str, frame: pd.DataFrame) -> Table:
    return Table(title, [unit, *map(short, frame.columns)], [[*map(_cell, line)] for line in frame.itertuples()])


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else number(float(value))
    return short(value, 140)
