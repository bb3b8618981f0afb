"""From a chest CT to its lungs: their mask, their measurements, and slices for the nets."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from toolkit.media.decoding import Decoded
from toolkit.media.dicom import as_bytes, window
from toolkit.media.series import Series
from toolkit.media.volumes import Volume, moments

AIR, EMPTY, DENSE, AERATED, SHOWN_WHITE, BONE = -1000, -950, -600, -400, 200, 250
USUAL_INTERCEPT = 1024
THINNEST_WALL_MM, VESSEL_MM, MIDLINE_MM, LEAST_AREA_MM2, AIRWAY_MM2 = 6, 6, 25, 250, 2000
FIELD_MM, COARSEST_PIXEL_MM, LEAST_LUNG_ML = 350, 1.7, 300
PREVIEW_SIDE, PREVIEW_SLICES = 128, 3
DENSITIES = ("mean", "spread", "skew", "kurtosis", "p10", "p50", "p90", "dense", "emphysema")
MEASURES = [
    *("ct_volume", "ct_height", "ct_slice_area"),
    *(f"ct_{part}{name}" for part in ("", "slice_") for name in DENSITIES),
    *(f"ct_{third}_{name}" for third in ("lower", "middle", "upper") for name in ("mean", "dense")),
]
IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], [(1, 1), (0, 0), (0, 0)])


@dataclass(frozen=True)
class Lungs:
    """Decodes a patient's folder."""

    decoded: int
    slices: int
    size: int

    def __call__(self, folder: Path) -> Decoded:
        series = Series.open(folder)
        count = self.decoded if series.is_axial else None
        scan = spine_down(hounsfield(series.read(count, pixel=min(COARSEST_PIXEL_MM, FIELD_MM / self.size))))
        mask = lung_mask(scan)
        if scan.millilitres(mask) < LEAST_LUNG_ML:
            return Decoded(skipped=[*series.skipped, f"{folder} shows no lungs."])
        arrays = {"lungs": self._stack(scan, mask), "preview": _preview(scan, mask)}
        return Decoded(arrays, measurements(scan, mask), series.skipped)

    def _stack(self, scan: Volume, mask: np.ndarray) -> np.ndarray:
        lungs = replace(scan, voxels=window(scan.voxels, AIR, SHOWN_WHITE) * mask).cropped(mask)
        return as_bytes(lungs.resampled((self.slices, self.size, self.size), lungs.squared()).voxels)


def hounsfield(scan: Volume) -> Volume:
    """Without a constant border or extreme padding, and with an intercept mended that was lost or applied twice."""
    scan = scan.cropped(scan.voxels != scan.voxels[0, 0, 0])
    _, height, width = scan.voxels.shape
    middle = scan.voxels[:, height // 4 : height - height // 4, width // 4 : width - width // 4]
    soft_tissue = np.percentile(middle, 85)
    offset = USUAL_INTERCEPT * round(soft_tissue / USUAL_INTERCEPT)
    return replace(scan, voxels=np.maximum(scan.voxels - offset, -USUAL_INTERCEPT))


def spine_down(scan: Volume) -> Volume:
    """A prone patient who was entered as supine has tags that are upside down. So go by the spine."""
    body = _body(scan)
    if not body.any():
        return scan
    _, y, x = scan.centres
    middle_y, middle_x = np.average(y, weights=body.sum(axis=(0, 2))), np.average(x, weights=body.sum(axis=(0, 1)))
    bone = (body & (scan.voxels > BONE))[:, :, np.abs(x - middle_x) < MIDLINE_MM].sum(axis=(0, 2))
    return scan.flipped(1, 2) if bone @ (y - middle_y) < 0 else scan


def lung_mask(scan: Volume) -> np.ndarray:
    """Aerated regions with body both in front and behind, so that a lung which the field of view cuts still counts.

    Empty air is the windpipe, the gut or a gap beside the body. Vessels and scars within a lung are part of it.
    """
    body = _body(scan)
    within = np.maximum.accumulate(body, axis=1) & np.maximum.accumulate(body[:, ::-1], axis=1)[:, ::-1]
    regions, count = ndimage.label(within & (scan.voxels < AERATED), IN_PLANE)
    areas = np.bincount(regions.ravel()) * _pixel(scan) ** 2
    core = ndimage.binary_erosion(regions, IN_PLANE)  # a rim is part tissue, whatever it surrounds
    empty, inner = (np.bincount(regions[where], minlength=count + 1) for where in (core & (scan.voxels < EMPTY), core))
    is_lung = (areas >= LEAST_AREA_MM2) & (empty < inner * np.where(areas < AIRWAY_MM2, 0.5, 0.9))
    is_lung[0] = False
    closed = ndimage.grey_closing(is_lung[regions], _square(scan, VESSEL_MM))
    return ndimage.binary_fill_holes(closed, IN_PLANE)


def _body(scan: Volume) -> np.ndarray:
    """Each slice's largest piece of tissue, once the thin shell of the table is rubbed out."""
    pieces, _ = ndimage.label(ndimage.grey_opening(scan.voxels > AERATED, _square(scan, THINNEST_WALL_MM)), IN_PLANE)
    largest = [1 + np.bincount(piece.ravel(), minlength=2)[1:].argmax() for piece in pieces]
    return pieces == np.array(largest)[:, None, None]


def _pixel(scan: Volume) -> float:
    return float(np.sqrt(np.diff(scan.edges[1]).mean() * np.diff(scan.edges[2]).mean()))


def _square(scan: Volume, millimetres: float) -> tuple[int, int, int]:
    side = int(millimetres / _pixel(scan)) + 1
    return 1, side, side


def measurements(scan: Volume, mask: np.ndarray) -> dict[str, float]:
    """Sizes in ml, mm and cm², then the density of the lungs, of their largest slice and of their thirds by height."""
    areas, values = mask.sum(axis=(1, 2)), scan.voxels[mask]
    largest = scan.voxels[areas.argmax()][mask[areas.argmax()]]
    sizes = scan.millilitres(mask), np.diff(scan.edges[0]) @ (areas > 0), len(largest) * _pixel(scan) ** 2 / 100
    thirds = [measure for third in np.array_split(values, 3) for measure in (third.mean(), (third > DENSE).mean())]
    return dict(zip(MEASURES, map(float, [*sizes, *_densities(values), *_densities(largest), *thirds]), strict=True))


def _densities(values: np.ndarray) -> list[float]:
    return [*moments(values), *np.percentile(values, [10, 50, 90]), (values > DENSE).mean(), (values < EMPTY).mean()]


def _preview(scan: Volume, mask: np.ndarray) -> np.ndarray:
    """(grey or mask, view, side, side): axial slices from the top of the lungs down, then a view from the front."""
    with_lung = np.flatnonzero(mask.any(axis=(1, 2)))
    chosen = np.quantile(with_lung, np.linspace(0.8, 0.2, PREVIEW_SLICES), method="nearest")
    spans, row = scan.squared(), scan.centres[1][mask.sum(axis=(0, 2)).argmax()]
    tall = np.mean(spans[0]) + np.array([-0.5, 0.5]) * np.ptp(spans[2])
    layers = []
    for voxels in (window(scan.voxels, AIR, SHOWN_WHITE), mask):
        layer = replace(scan, voxels=voxels)
        axial = [(scan.centres[0][index] - 0.01, scan.centres[0][index] + 0.01) for index in chosen]
        views = [layer.resampled((1, PREVIEW_SIDE, PREVIEW_SIDE), scan.squared(span)).voxels[0] for span in axial]
        front = layer.resampled((PREVIEW_SIDE, 1, PREVIEW_SIDE), [tuple(tall), (row - 1, row + 1), spans[2]])
        layers.append([*views, front.voxels[::-1, 0]])
    return as_bytes(np.array(layers))
