"""For a pipeline's own plots: the common charts, and matplotlib in the report's style for all else."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from toolkit.reporting.charts import bars, densities, grouped_bars
from toolkit.reporting.svg import BLUE, COLOURS, GREY, INK, ORANGE

__all__ = [
    "BLUE",
    "GREY",
    "ORANGE",
    "STYLE",
    "WIDTH",
    "bars",
    "canvas",
    "correlation_maps",
    "densities",
    "grouped_bars",
]

STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # a column called $x$ is not a formula
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "compkit",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}
WIDTH = 5.6


@contextmanager
def canvas(height: float = 3.2, rows: int = 1, columns: int = 1) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, in the report's style."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((WIDTH, height))
        yield figure, figure.subplots(rows, columns, gridspec_kw={"wspace": 0.35, "hspace": 0.6})


def correlation_maps(blocks: Mapping[str, np.ndarray]) -> Figure:
    """For hundreds of columns, a pixel to a pair."""
    with canvas(2.0, 1, len(blocks)) as (figure, grid):
        for axes, (title, matrix) in zip(np.ravel(grid), blocks.items(), strict=True):
            image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation_stage="data")
            axes.set(title=title, xticks=[], yticks=[])
        figure.colorbar(image, ax=grid, shrink=0.7, ticks=[-1, 0, 1])
    return figure
