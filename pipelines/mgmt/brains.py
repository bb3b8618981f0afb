"""From an MRI series to slices centred on the brain, on one scale of brightness."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from toolkit.media.decoding import Decoded
from toolkit.media.dicom import Unreadable, as_bytes, window
from toolkit.media.series import Series, file_number
from toolkit.media.volumes import Span, Volume, moments

SCOUTS, SCOUT_PIXEL_MM, BRAIN_MM = 12, 3, 180
SLAB, FRAME = 1.4, 2.4
"""Half the height and half the width of what is kept, in standard deviations of the brain's own extent."""
WHITE, BRIGHT, DARK = 2.5, 1.4, 0.6
"""Multiples of the brain's median, since MRI has no unit."""
MEASURES = ("mean", "spread", "skew", "kurtosis", "p1", "p10", "p90", "p99", "bright", "dark", "asymmetry")


@dataclass(frozen=True)
class Brain:
    """Decodes a folder of DICOM files, or the pictures that match a pattern."""

    slices: int
    size: int
    thumbnail: tuple[int, int, int]

    def __call__(self, source: Path) -> Decoded:
        scan, spans, skipped = self._scanned(source) if source.is_dir() else self._pictured(source)
        tissue = scan.voxels[_tissue(scan, source)]
        scan = replace(scan, voxels=scan.voxels / np.median(tissue))
        stack = scan.resampled((self.slices, self.size, self.size), spans)
        shown = {"stack": stack, "thumbnail": stack.resampled(self.thumbnail)}
        arrays = {name: as_bytes(window(volume.voxels, 0, WHITE)) for name, volume in shown.items()}
        return Decoded(arrays, _measurements(stack, source), skipped)

    def _scanned(self, folder: Path) -> tuple[Volume, list[Span], list[str]]:
        """A few coarse slices find the brain. In another plane than the axial, every slice crosses the slab."""
        series, pixel = Series.open(folder), BRAIN_MM / self.size
        if not series.is_axial:
            scan = series.read(self.size, pixel=pixel)
            return scan, _frame(scan, folder), series.skipped
        slab = _frame(series.read(SCOUTS, pixel=SCOUT_PIXEL_MM), folder)[0]
        scan = series.read(self.slices, slab, pixel)
        low, high = np.clip(slab, *scan.spans[0])
        return scan, [(low, high), *_frame(scan, folder)[1:]], series.skipped

    def _pictured(self, pattern: Path) -> tuple[Volume, list[Span], list[str]]:
        from toolkit.media.images import Reader

        reader = Reader(2 * self.size, "pad", grey=True)
        read = {file: reader.read(file) for file in sorted(pattern.parent.glob(pattern.name), key=file_number)}
        if not (slices := [pixels[0, :, :, 0] for pixels in read.values() if pixels is not None]):
            raise Unreadable(f"{pattern} matches no picture that can be read.")
        voxels = np.stack(slices, dtype=np.float32)
        scan = Volume(voxels, tuple(np.arange(float(side)) for side in voxels.shape))
        skipped = [f"{file} cannot be read." for file, pixels in read.items() if pixels is None]
        return scan, [scan.spans[0], *_frame(scan, pattern)[1:]], skipped


def _tissue(scan: Volume, source: Path) -> np.ndarray:
    lit = scan.voxels[scan.voxels > 0]
    if not len(lit):
        raise Unreadable(f"{source} is blank.")
    return scan.voxels > np.percentile(lit, 95) / 6


def _frame(scan: Volume, source: Path) -> list[Span]:
    """Spans around the brain's centre of mass. Unlike its edges, that is found well from a few slices."""
    tissue, middles, spreads = _tissue(scan, source), [], []
    for centres, edges, others in zip(scan.centres, scan.edges, ((1, 2), (0, 2), (0, 1)), strict=True):
        widths = np.diff(edges)
        mass = tissue.sum(axis=others) * widths
        middles.append(np.average(centres, weights=mass))
        spreads.append(np.sqrt(np.average((centres - middles[-1]) ** 2 + widths**2 / 12, weights=mass)))
    halves = SLAB * spreads[0], *[FRAME * max(spreads[1:])] * 2
    return [(middle - half, middle + half) for middle, half in zip(middles, halves, strict=True)]


def _measurements(stack: Volume, source: Path) -> dict[str, float]:
    tissue = _tissue(stack, source)
    values, unlike_mirror = stack.voxels[tissue], np.abs(stack.voxels - stack.voxels[:, :, ::-1])[tissue]
    shares = (values > BRIGHT).mean(), (values < DARK).mean()
    found = [*moments(values), *np.percentile(values, [1, 10, 90, 99]), *shares, unlike_mirror.mean()]
    return dict(zip(MEASURES, map(float, found), strict=True))
