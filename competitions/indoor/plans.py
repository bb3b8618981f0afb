"""A floor's name and map."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from competitions.indoor.columns import LARGEST_METRES
from toolkit.errors import InputError

INFO, SHAPES, IMAGE = "floor_info.json", "geojson_map.json", "floor_image.png"
Polygon = list[np.ndarray]
"""Its edge and then any holes, each as rows of x and y."""


class Plan(NamedTuple):
    """In metres from the south-west corner."""

    width: float
    height: float
    outline: list[Polygon]
    rooms: list[Polygon]
    """Shops, stairs and voids: whatever is not corridor."""


def floor_number(name: str) -> int | None:
    """F1 or 1F is 0, and B1 is -1. Names such as `G` and `LG1` have no agreed number."""
    if found := re.fullmatch(r"F([1-9]\d*)|([1-9]\d*)F|B([1-9]\d*)", name.upper()):
        return -int(found[3]) if found[3] else int(found[1] or found[2]) - 1
    return None


def read_plan(folder: Path) -> Plan:
    """The map is in degrees. Its first shape is the floor's outline, which spans the stated width and height."""
    with _understanding(folder / INFO):
        info = json.loads((folder / INFO).read_bytes())["map_info"]
        size = np.array([float(info["width"]), float(info["height"])])
        if not ((size > 0) & (size <= LARGEST_METRES)).all():
            raise ValueError(f"width and height must be metres, up to {LARGEST_METRES:,}")
    with _understanding(folder / SHAPES):
        outline, *rooms = (
            _polygons(shape["geometry"]) for shape in json.loads((folder / SHAPES).read_bytes())["features"]
        )
        corners = np.vstack([polygon[0] for polygon in outline])
        if not np.ptp(corners, axis=0).all():
            raise ValueError("the outline has no area")

    def in_metres(polygons: list[Polygon]) -> list[Polygon]:
        low, span = corners.min(axis=0), np.ptp(corners, axis=0)
        return [[(ring - low) / span * size for ring in polygon] for polygon in polygons]

    return Plan(size[0], size[1], in_metres(outline), in_metres([polygon for room in rooms for polygon in room]))


def _polygons(geometry: dict | None) -> list[Polygon]:
    """Points and lines block nothing."""
    if not geometry or geometry["type"] not in ("Polygon", "MultiPolygon"):
        return []
    polygons = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    return [[np.array(ring, float)[:, :2] for ring in polygon if len(ring) > 2] for polygon in polygons]


@contextmanager
def _understanding(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        fix = "Download it again, or remove its folder to go without this floor's map."
        raise InputError(f"{path} is no floor map ({type(error).__name__}: {error}). {fix}") from None
