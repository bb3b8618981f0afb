"""A data set's pictures at the size that a net sees, with their boxes in the same pixels."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from toolkit.boxes.frames import LABEL, corners_of, with_corners
from toolkit.boxes.overlap import area
from toolkit.data import Data
from toolkit.media.files import media_of
from toolkit.media.images import UNREADABLE, open_picture

SIZES = "sizes"
"""A side table of the `width` and `height` that each id's boxes refer to, where its file is a shrunk copy."""


def paths_of(data: Data, column: str | None = None) -> pd.Series:
    """This column of the media, or the first."""
    return media_of(data, [column] if column else []).iloc[:, 0]


def picture_at(path: Any) -> Image.Image | None:
    """A picture file, or the first slice of a `.npy` stack. None if it is absent or unreadable."""
    if pd.notna(path):
        with suppress(*UNREADABLE):
            return (
                Image.fromarray(np.load(path)[0]).convert("RGB") if str(path).endswith(".npy") else open_picture(path)
            )
    return None


def with_longer_side(image: Image.Image, side: int) -> Image.Image:
    width, height = (max(round(length * side / max(image.size)), 1) for length in image.size)
    return image if (width, height) == image.size else image.resize((width, height), Image.Resampling.BILINEAR)


def true_size(data: Data, position: int, image: Image.Image) -> tuple[float, float]:
    """The width and height that this row's boxes refer to."""
    if SIZES not in data.tables:
        return image.size
    sizes, name = data.tables[SIZES], data.ids[position]
    return sizes.at[name, "width"], sizes.at[name, "height"]


def true_sizes(data: Data, ids: pd.Index) -> np.ndarray:
    """The same for many ids, where the side table is known to exist."""
    return data.tables[SIZES].loc[ids, ["width", "height"]].to_numpy(np.float64)


def boxes_by_row(data: Data, labels: Sequence[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each row's true corners, and their positions among `labels`. Boxes of no area teach nothing, and are left out."""
    truth = data.align(data.labels)
    truth = truth[area(corners_of(truth)) > 0]
    cuts = np.searchsorted(data.ids.get_indexer(truth.index), np.arange(1, len(data)))
    classes = pd.Index(labels).get_indexer(truth[LABEL])
    return list(zip(np.split(corners_of(truth), cuts), np.split(classes, cuts), strict=True))


def placed(boxes: pd.DataFrame, sizes: np.ndarray) -> pd.DataFrame:
    """Boxes given as shares of their pictures, in pixels and cut to the edges. `sizes` has a line for each box."""
    corners = corners_of(boxes).clip(0, 1)
    return with_corners(boxes, corners * np.tile(sizes, 2))[area(corners) > 0]
