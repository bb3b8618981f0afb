"""Pictures with their true and predicted boxes, for the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from toolkit.boxes.frames import LABEL, SCORE, corners_of, to_sizes
from toolkit.reporting.plots import WIDTH, canvas

TRUE_COLOUR, FOUND_COLOUR = "#35e07a", "#ff9d2e"
MOST_NAMED = 6


def draw_boxes(
    pictures: Mapping[Any, np.ndarray],
    found: pd.DataFrame,
    truth: pd.DataFrame | None = None,
    *,
    sizes: Mapping[Any, tuple[float, float]] | None = None,
    least: float = 0.3,
    columns: int = 2,
) -> Figure:
    """A panel for each id, with the boxes that score `least` or more. `sizes` are the widths and heights before
    shrinking, for pictures that were shrunk."""
    rows = -(-len(pictures) // columns)
    sizes = sizes or {name: (picture.shape[1], picture.shape[0]) for name, picture in pictures.items()}
    shape = max(sizes[name][1] / sizes[name][0] for name in pictures)
    with canvas(0.3 + rows * (0.2 + WIDTH * shape / columns), rows, columns) as (figure, grid):
        np.ravel(grid)[0].get_gridspec().update(left=0, right=1, top=0.95, bottom=0.03, wspace=0.03, hspace=0.1)
        for axes in np.ravel(grid):
            axes.set_position(axes.get_subplotspec().get_position(figure))
            axes.set_axis_off()
        for axes, (name, picture) in zip(np.ravel(grid), pictures.items(), strict=False):
            width, height = sizes[name]
            axes.imshow(picture, cmap="gray", vmin=0, vmax=255, extent=(0, width, height, 0))
            axes.set_title(str(name), fontsize=6, pad=2)
            if truth is not None:
                _outline(axes, truth[truth.index == name], TRUE_COLOUR)
            _outline(axes, found[(found.index == name) & (found[SCORE] >= least)], FOUND_COLOUR)
        key = [Patch(color=TRUE_COLOUR, label="true")] * (truth is not None)
        key.append(Patch(color=FOUND_COLOUR, label=f"predicted, score {least:g} or more"))
        figure.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0.03), ncols=2, fontsize=7)
    return figure


def _outline(axes: Any, boxes: pd.DataFrame, colour: str) -> None:
    """Predicted boxes are named at the top and true ones at the foot, unless names would crowd the picture."""
    scored, named = SCORE in boxes, len(boxes) <= MOST_NAMED
    names = boxes[LABEL] + (boxes[SCORE].map(" {:.2f}".format).astype("str") if scored else "")
    for (left, top, width, height), name in zip(to_sizes(corners_of(boxes)), names, strict=True):
        axes.add_patch(Rectangle((left, top), width, height, fill=False, color=colour, linewidth=1 if named else 0.5))
        if named:
            place = {"y": top, "va": "top"} if scored else {"y": top + height, "va": "bottom"}
            backing = {"facecolor": colour, "pad": 0.6, "linewidth": 0, "alpha": 0.8}
            axes.text(left, s=name, fontsize=5, bbox=backing, clip_on=True, **place)
