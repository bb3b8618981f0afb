"""A sheet of slices, for checking by eye which way up scans are and what was found in them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from toolkit.reporting.plots import ORANGE, WIDTH, canvas


def contact_sheet(cases: Mapping[str, Sequence[np.ndarray]], masks: Mapping[str, Sequence[np.ndarray]] = {}) -> Figure:
    """A row of uint8 pictures under each title, with the outlines of any masks."""
    columns = max(map(len, cases.values()))
    with canvas(len(cases) * (WIDTH / columns + 0.25), len(cases), columns) as (figure, grid):
        grid = np.reshape(grid, (len(cases), columns))
        grid[0, 0].get_gridspec().update(left=0, right=1, bottom=0, top=1, wspace=0.03, hspace=0.15)
        for axes in grid.flat:
            axes.set_subplotspec(axes.get_subplotspec())  # or the new spacing does not take
            axes.set_axis_off()
        for row, (title, pictures) in zip(grid, cases.items(), strict=True):
            row[0].set_title(title, loc="left", fontsize=8, pad=3)
            for axes, picture in zip(row, pictures, strict=False):
                axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
            for axes, mask in zip(row, masks.get(title, ()), strict=False):
                if mask.any():
                    axes.contour(mask, [mask.max() / 2], colors=ORANGE, linewidths=0.7)
    return figure
