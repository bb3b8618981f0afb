"""The course report's pictures of the words."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from toolkit.reporting import plots
from toolkit.reporting.parts import Plot

SHOWN, PAIRED = 15, 25


def explore(truth: pd.DataFrame) -> list[Plot]:
    counts = truth.sum()
    return [
        Plot("The most frequent words", plots.bars(counts.to_dict(), "molecules", SHOWN)),
        Plot("The least frequent words", plots.bars(counts.nsmallest(SHOWN).to_dict(), "molecules")),
        Plot("Words that go together", _co_occurrence(truth[counts.nlargest(PAIRED).index])),
    ]


def _co_occurrence(truth: pd.DataFrame) -> Figure:
    flags = truth.to_numpy(np.float32)
    expected = np.outer(flags.sum(axis=0), flags.mean(axis=0))
    lift = np.log2((flags.T @ flags + 1) / (expected + 1))
    np.fill_diagonal(lift, np.nan)
    with plots.canvas(4.6) as (figure, axes):
        image = axes.imshow(lift, cmap="RdBu_r", vmin=-3, vmax=3, interpolation="none")
        axes.set_xticks(range(len(lift)), truth.columns, rotation=90)
        axes.set_yticks(range(len(lift)), truth.columns)
        scale = figure.colorbar(image, shrink=0.7, label="together, relative to chance")
        scale.set_ticks([-3, 0, 3], labels=["1/8", "1", "8"])
    return figure
