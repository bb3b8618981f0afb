"""The report's pictures: lungs with their masks, and forecasts beside what was measured."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from competitions.fibrosis.columns import CONFIDENCE, FVC, SCORED, WEEK
from pipelines.solving import Solution
from toolkit.data import Data, Prediction
from toolkit.reporting.parts import Plot
from toolkit.reporting.plots import BLUE, GREY, ORANGE, canvas
from toolkit.reporting.scans import contact_sheet

SHOWN_SCANS, SHOWN_WEEKS = 3, 64


def explore(solution: Solution) -> list[Plot]:
    sides = (solution.train, solution.test)
    scans = pd.concat([data.rows.join(data.tables["scans"]) for data in sides]).dropna(subset="preview")
    plots = [Plot("Lung masks, from the smallest lungs to the largest", _masks(scans))] if len(scans) else []
    if solution.cross_fitted is not None:
        title = "Cross-fitted forecasts within one Confidence, from the first visit; scored visits in orange"
        plots.append(Plot(title, _forecasts(solution.validated, solution.cross_fitted)))
    return plots


def _masks(scans: pd.DataFrame) -> Figure:
    """A failed mask shows as an extreme volume, so the extremes are among those shown."""
    spread = np.unique(np.linspace(0, len(scans) - 1, SHOWN_SCANS).astype(int))
    previews = {
        f"{patient}: lungs {scan['ct_volume']:,.0f} ml, FVC {scan[FVC]:,.0f} ml": np.load(scan["preview"])
        for patient, scan in scans.sort_values("ct_volume").iloc[spread].iterrows()
    }
    return contact_sheet(*({title: preview[layer] for title, preview in previews.items()} for layer in (0, 1)))


def _forecasts(data: Data, prediction: Prediction) -> Figure:
    with canvas(3.4, 2, 3) as (figure, grid):
        for axes, (patient, first) in zip(grid.flat, data.rows.iterrows(), strict=False):
            visits, lines = data.labels.loc[[patient]], prediction.loc[patient]
            lines = lines[(lines[WEEK] - first[WEEK]).between(0, SHOWN_WEEKS)]
            band = lines[FVC] - lines[CONFIDENCE], lines[FVC] + lines[CONFIDENCE]
            axes.fill_between(lines[WEEK], *band, color=BLUE, alpha=0.15, linewidth=0)
            axes.plot(lines[WEEK], lines[FVC], first[WEEK], first[FVC], "o", color=BLUE, markersize=3)
            axes.scatter(visits[WEEK], visits[FVC], 9, np.where(visits[SCORED], ORANGE, GREY))
            axes.tick_params(labelsize=7)
        grid[1, 0].set(xlabel="week", ylabel="FVC, ml")
    return figure
