"""The report's pictures: the score among those of shuffled labels, and the slices that the models saw."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pipelines.solving import Solution
from toolkit.permutation import Chance
from toolkit.reporting.parts import Plot
from toolkit.reporting.plots import GREY, ORANGE, canvas
from toolkit.reporting.scans import contact_sheet

SHOWN_SERIES, SHOWN_SLICES = 4, 5


def explore(solution: Solution, chance: Chance | None) -> list[Plot]:
    plots = [Plot("The score, and those of shuffled labels", _shuffles(chance, solution.metric.name))] if chance else []
    stacks = pd.concat([solution.train.media, solution.test.media]).stack().dropna()[:SHOWN_SERIES]
    if len(stacks):
        sheet = contact_sheet({f"{case} {series}": _spread(np.load(path)) for (case, series), path in stacks.items()})
        plots.append(Plot("Brain-centred slices, from the lowest up", sheet))
    return plots


def _spread(stack: np.ndarray) -> list[np.ndarray]:
    return list(stack[np.linspace(0, len(stack) - 1, SHOWN_SLICES).astype(int)])


def _shuffles(chance: Chance, metric: str) -> Figure:
    with canvas(2.2) as (figure, axes):
        axes.hist(chance.shuffled, 30, color=GREY, label="shuffled labels")
        axes.axvline(chance.score, color=ORANGE, label="true labels")
        axes.set(xlabel=metric, yticks=[])
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
