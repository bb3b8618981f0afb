"""Pictures of how models scored and learnt."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from toolkit.comparison import Spread
from toolkit.metrics.metric import Metric
from toolkit.reporting import charts
from toolkit.reporting.parts import Plot
from toolkit.runs import Run


def fold_interval(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean of the folds' scores, between the ends of its 95% interval."""
    known = np.array([score for score in scores if np.isfinite(score)])
    mean = float(known.mean()) if len(known) else np.nan
    reach = Spread(known.var(ddof=1) / len(known), len(known) - 1).reach(0.95) if len(known) > 1 else 0.0
    return mean - reach, mean, mean + reach


def fold_plot(scores: Mapping[str, Sequence[float]], metric: Metric, more: Mapping[str, Sequence[float]] = {}) -> Plot:
    """Best first. `more` holds further lines as (low, middle, high), such as the submission's."""
    spans = {name: fold_interval(own) for name, own in scores.items()}
    ranked = {name: spans[name] for name in sorted(spans, key=lambda name: -metric.sign * spans[name][1])}
    chart = charts.intervals({**more, **ranked}, scores, metric.name)
    return Plot("Scores by fold", chart, "A dot for each fold, and their mean within its 95% interval.")


def blend_importances(runs: Mapping[str, Run], weights: Mapping[str, float]) -> dict[str, float]:
    """Each column's share, over the blended models that tell."""
    totals: Counter[str] = Counter()
    for name, weight in weights.items():
        for shares in runs[name].detail("importances"):
            totals.update({column: weight * share for column, share in shares.items()})
    whole = totals.total()
    return {column: total / whole for column, total in totals.items() if total}


def training_curves(runs: Mapping[str, Run]) -> dict[str, np.ndarray]:
    """For each model that trains by epochs, their losses, averaged over its folds."""
    losses = {name: run.detail("training loss") for name, run in runs.items()}
    return {name: pd.DataFrame(folds).mean().to_numpy() for name, folds in losses.items() if folds}


def training_plot(curves: Mapping[str, np.ndarray]) -> Plot:
    lines = {name: (np.arange(len(losses)) + 1, losses) for name, losses in curves.items()}
    return Plot(
        "Training curves", charts.lines(lines, "epoch", "training loss"), ", ".join(curves) * (len(curves) == 1)
    )


def learning_plot(name: str, curve: pd.DataFrame, metric: Metric) -> Plot:
    """`curve` is from `learning_curve`."""
    chart = charts.lines({side: (curve.index, curve[side]) for side in curve}, "training rows", metric.name)
    caption = (
        "A wide gap is variance: more rows, a simpler model or averaging will help. "
        "Two poor lines that meet are bias: it takes better features or a richer model."
    )
    return Plot(f"Learning curve of {name}", chart, caption)


def tuning_plot(name: str, scores: pd.Series, metric: Metric) -> Plot:
    """`scores` are those of the finished trials, by number."""
    best = metric.sign * (metric.sign * scores).cummax()
    steps = np.repeat(scores.index, 2)[1:], np.repeat(best.to_numpy(), 2)[:-1]
    chart = charts.scatter({name: (scores.index, scores)}, "trial", metric.name, steps)
    return Plot(f"Tuning of {name}", chart, "The dashed line is the best so far. Pruned trials are left out.")
