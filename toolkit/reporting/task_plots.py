"""Pictures of predictions against the truth, for each kind of task."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from toolkit.calibration.reliability import expected_calibration_error, maximum_calibration_error, reliability
from toolkit.coverage import coverage_curve
from toolkit.data import Data, Prediction
from toolkit.metrics.catalogue import confusion_of, get_metric
from toolkit.metrics.confusion import ratio
from toolkit.metrics.metric import Metric
from toolkit.profit import most_profitable, profit_curve
from toolkit.reporting import charts
from toolkit.reporting.diagnostics import ranking_curve, residuals
from toolkit.reporting.parts import Plot
from toolkit.reporting.svg import number, short
from toolkit.subsets import drawn_from

MOST_CLASSES, MOST_CURVES, MOST_SPOTS, LEAST_COVERAGE = 24, 5, 2000, 0.02
DIAGONAL = (0, 1), (0, 1)


def confusion_plot(data: Data, answers: Prediction) -> Plot:
    counts = confusion_of(data, data.align(answers))
    common = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    tables = ratio(counts, counts.sum(axis=1, keepdims=True)), counts
    shares, written = (pd.DataFrame(own, data.task.columns, data.task.columns).iloc[common, common] for own in tables)
    caption = "Shaded by each true class's shares." + f" The {MOST_CLASSES} commonest classes." * (
        len(common) < len(counts)
    )
    return Plot("Confusion matrix", charts.heatmap(shares, written, "predicted", "true"), caption)


def ranking_plots(data: Data, chances: Prediction) -> list[Plot]:
    """ROC and precision-recall, of the positive class or else of the commonest classes or labels."""
    truth, values = data.perfect, data.align(chances).to_numpy()
    shown = [1] if len(data.task.classes) == 2 else np.argsort(-truth.sum(axis=0), kind="stable")[:MOST_CURVES]
    curves = {
        data.task.columns[n]: ranking_curve(truth[:, n], values[:, n], data.w) for n in shown if np.ptp(truth[:, n])
    }
    if not curves:
        return []
    roc = {name: (np.r_[0, own["false_alarms"]], np.r_[0, own["recall"]]) for name, own in curves.items()}
    precise = {name: (own["recall"], own["precision"]) for name, own in curves.items()}
    areas = ", ".join(f"{np.trapezoid(y, x):.3f} for {short(name)!r}" for name, (x, y) in roc.items())
    base = ((0, 1), [next(iter(curves.values()))["precision"].iloc[-1]] * 2) if len(curves) == 1 else None
    return [
        Plot("ROC", charts.lines(roc, "false positive rate", "true positive rate", DIAGONAL), f"AUC {areas}."),
        Plot("Precision against recall", charts.lines(precise, "recall", "precision", base)),
    ]


def reliability_plot(data: Data, chances: Mapping[str, Prediction]) -> Plot:
    """A line for each prediction, such as before and after calibration."""
    tables = {name: reliability(data, own) for name, own in chances.items()}
    curves = {name: (table["chance"], table["observed"]) for name, table in tables.items()}
    caption = " ".join(
        f"{name.capitalize()}: expected calibration error {expected_calibration_error(data, own):.3f}, maximum "
        f"{maximum_calibration_error(data, own):.3f}, log loss {get_metric('logloss')(data, own):.4g}."
        for name, own in chances.items()
    )
    return Plot("Reliability", charts.lines(curves, "chance given", "how often it happened", DIAGONAL), caption)


def coverage_plot(data: Data, chances: Prediction) -> Plot:
    curve = coverage_curve(data, chances).loc[lambda curve: curve["coverage"] >= LEAST_COVERAGE]
    chart = charts.lines({"accuracy": (curve["coverage"], curve["accuracy"])}, "share answered", "accuracy")
    return Plot("Accuracy against coverage", chart, "When only the surest answers are given.")


def profit_plot(data: Data, chances: Prediction, metric: Metric, share: float = 1.0) -> Plot:
    """`share` is the most of the rows that a spending limit pays for."""
    best = most_profitable(curve := profit_curve(data, chances, metric), share)
    mark = {f"{number(best['profit'])} above {best['threshold']:.3g}": (best["share"], best["profit"])}
    limit = ((share, share), (curve["profit"].min(), curve["profit"].max())) if share < 1 else None
    chart = charts.lines({"profit": (curve["share"], curve["profit"])}, "share acted on", "profit per row", limit, mark)
    return Plot("Profit", chart, "The dot is the best threshold." + " The dashed line is the limit." * bool(limit))


def residual_plots(data: Data, prediction: Prediction) -> list[Plot]:
    """The spots are of the first target."""
    errors, few = residuals(data, prediction), drawn_from(len(data), MOST_SPOTS)
    true, error, name = data.y[few, 0], errors.to_numpy()[few, 0], short(data.task.targets[0])
    ends = (guess := true - error).min(), guess.max()
    return [
        Plot("True against predicted", charts.scatter({name: (guess, true)}, "predicted", name, (ends, ends))),
        Plot(
            "Residuals",
            charts.scatter({name: (guess, error)}, "predicted", "true less predicted", (ends, (0, 0))),
            "A bend calls for a feature, and a funnel for a transform of the target.",
        ),
        Plot("Spread of the residuals", charts.densities({n: {"": errors[n].to_numpy()} for n in errors.columns[:6]})),
    ]
