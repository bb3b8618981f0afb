"""Pictures side by side, under captions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from toolkit.reporting.plots import WIDTH, canvas

CAPTION_INCHES, LONGEST_LINE = 0.42, 20


def gallery(pictures: Sequence[tuple[str, np.ndarray]], columns: int = 4) -> Figure:
    """Each picture is square, and its caption has three lines at most."""
    rows, side = -(-len(pictures) // columns), WIDTH / columns
    with canvas(height := rows * (side + CAPTION_INCHES), rows, columns) as (figure, grid):
        for (row, column), axes in np.ndenumerate(np.reshape(grid, (rows, columns))):
            axes.set_position((column / columns, 1 - (row + 1) / rows, 0.95 / columns, 0.95 * side / height))
            axes.set_axis_off()
        for axes, (caption, picture) in zip(np.ravel(grid), pictures, strict=False):
            axes.imshow(picture, interpolation="none")
            axes.set_title("\n".join(line[:LONGEST_LINE] for line in caption.splitlines()), fontsize=6.5, pad=2)
    return figure
