"""Where on a floor a waypoint can be: its map as a raster, and what the training waypoints add."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from competitions.indoor.columns import FLOOR, PLANS, SITE, X, Y
from competitions.indoor.plans import read_plan
from pipelines.indoor.tracks import Track
from toolkit.data import Data
from toolkit.media.decoding import Decoded

CLEARANCE = "clearance"
PIXELS = 4
"""In a metre. A cell is a metre wide. Both kinds of raster have a row for each y, from the south."""
DEEPEST, WIDEST = -8, 16
UNMAPPED_MARGIN = 20
RINGS = np.array([0.5, 2.5, 5.0, 8.0])
"""Distances from the nearest known waypoint. The first ring is its own cell."""
LEG_METRES = 4.0


def draw_floor(folder: Path) -> Decoded:
    """Each pixel's distance to the nearest wall, in pixels: negative within a shop or outside the building."""
    from PIL import Image, ImageDraw
    from scipy.ndimage import distance_transform_edt

    plan = read_plan(folder)
    image = Image.new("1", (int(plan.width + 1) * PIXELS, int(plan.height + 1) * PIXELS))
    pen = ImageDraw.Draw(image)
    for polygons, is_open in ((plan.outline, True), (plan.rooms, False)):
        for polygon in polygons:
            for number, ring in enumerate(polygon):
                pen.polygon((ring * PIXELS).ravel().tolist(), fill=is_open == (number == 0))
    free = np.array(image)
    clearance = distance_transform_edt(free) - distance_transform_edt(~free)
    return Decoded({CLEARANCE: np.rint(clearance).clip(DEEPEST, WIDEST).astype(np.int8)})


def clearances_of(data: Data) -> dict[int, np.ndarray]:
    """For each floor of one site's paths. A floor with no map is open all over."""
    plans = data.tables[PLANS]
    files = plans[plans[SITE] == data.rows[SITE].iloc[0]].set_index(FLOOR)[CLEARANCE]
    extent = (data.labels[[Y, X]].max().clip(0).to_numpy(int) + UNMAPPED_MARGIN) * PIXELS
    return {
        floor: np.load(files[floor]) if floor in files else np.full(extent, WIDEST, np.int8)
        for floor in np.unique(data.labels[FLOOR]).tolist()
    }


def cells_at(raster: np.ndarray, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns under these points, or the nearest on the edge."""
    return spots.imag.astype(int).clip(0, len(raster) - 1), spots.real.astype(int).clip(0, raster.shape[1] - 1)


def along_walls(clearances: dict[int, np.ndarray], tracks: Sequence[Track]) -> dict[int, np.ndarray]:
    """How thickly waypoints lie in each cell, at most 1, going by how far from walls the known ones keep."""
    from scipy.ndimage import gaussian_filter1d

    def histogram(values: np.ndarray) -> np.ndarray:
        return np.bincount(values.ravel() - DEEPEST, minlength=WIDEST - DEEPEST + 1).astype(float)

    under = (clearances[own.floor][cells_at(clearances[own.floor], own.points * PIXELS)] for own in tracks)
    counts, areas = sum(map(histogram, under)), sum(map(histogram, clearances.values()))
    guessed = np.where(np.arange(DEEPEST, WIDEST + 1) > 0, 1, 0.01)
    expected = 10 * guessed / (guessed @ areas)  # as if ten more waypoints lay evenly over the corridors
    rates = gaussian_filter1d(counts + expected * areas, 0.7) / np.maximum(gaussian_filter1d(areas, 0.7), 1)
    rates = rates.astype(np.float32)
    pooled = {floor: _pooled(rates[clearance - DEEPEST]) for floor, clearance in clearances.items()}
    return {floor: cells / max(other.max() for other in pooled.values()) for floor, cells in pooled.items()}


def with_known_waypoints(walls: dict[int, np.ndarray], tracks: Sequence[Track]) -> dict[int, np.ndarray]:
    """Surveyors use the same marks again, so a known one is a likely place and the cells around it are not."""
    from scipy.ndimage import distance_transform_edt

    densities, rings = {}, {}
    counts, areas = np.zeros((2, len(RINGS) + 1))
    for floor, density in walls.items():
        own = [track.points for track in tracks if track.floor == floor]
        marked = np.zeros(density.shape, bool)
        marked[cells_at(density, np.concatenate(own))] = True
        densities[floor] = np.where(marked, 1, density)
        rings[floor] = np.digitize(distance_transform_edt(~marked), RINGS)
        areas += np.bincount(rings[floor].ravel(), densities[floor].ravel(), len(areas))
        gaps = np.abs(_cell_of(np.concatenate(own)) - _cell_of(nearest_of_others(own)))
        counts += np.bincount(np.digitize(gaps, RINGS), minlength=len(counts))
    rates = (counts + 2) / (areas * counts.sum() / areas.sum() + 2)
    return {floor: density * rates[rings[floor]] for floor, density in densities.items()}


def among_neighbours(density: np.ndarray) -> np.ndarray:
    """A walker picks among the places a leg away. Without this, long paths would all be drawn to wide halls."""
    from scipy.ndimage import gaussian_filter

    return (density / (gaussian_filter(density, LEG_METRES, mode="constant") + 0.02)).astype(np.float32)


def nearest_of_others(known: Sequence[np.ndarray], spots: Sequence[np.ndarray] | None = None) -> np.ndarray:
    """For each path's spots, by default its waypoints, the nearest waypoint of any other path, or infinity."""
    everyone, owner = np.concatenate(known), np.repeat(np.arange(len(known)), [len(own) for own in known])
    found = [nearest(everyone[owner != number], own) for number, own in enumerate(spots or known)]
    return np.concatenate(found)


def nearest(known: np.ndarray, spots: np.ndarray) -> np.ndarray:
    return known[np.abs(spots[:, None] - known).argmin(axis=1)] if len(known) else np.full(len(spots), np.inf + 0j)


def _cell_of(spots: np.ndarray) -> np.ndarray:
    return np.floor(spots.view(float)).view(complex)


def _pooled(pixels: np.ndarray) -> np.ndarray:
    return pixels.reshape(len(pixels) // PIXELS, PIXELS, -1, PIXELS).mean(axis=(1, 3))
