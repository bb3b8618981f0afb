"""Pictures side by side, under captions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from toolkit.reporting.plots import WIDTH, canvas

CAPTION_INCHES, LONGEST_LINE = 0.42, 24


def gallery(pictures: Sequence[tuple[str, np.ndarray]], columns: int = 4) -> Figure:
    """Each picture is square, and its caption has three lines at most."""
    rows = -(-len(pictures) // columns)
    with canvas(rows * (WIDTH / columns + CAPTION_INCHES), rows, columns) as (figure, grid):
        np.ravel(grid)[0].get_gridspec().update(left=0, right=1, top=0.9, bottom=0, wspace=0.05, hspace=0.3)
        for axes in np.ravel(grid):
            axes.set_axis_off()
        for axes, (caption, picture) in zip(np.ravel(grid), pictures, strict=False):
            axes.imshow(picture, interpolation="none")
            axes.set_title("\n".join(line[:LONGEST_LINE] for line in caption.splitlines()), fontsize=6.5, pad=2)
    return figure
