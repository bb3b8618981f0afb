"""Voxels that know where they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Volume:
    """Axes run from feet to head, front to back, and the patient's right to left.

    So `voxels[k]` is an axial slice as radiologists view it, whatever plane was scanned.
    """

    voxels: np.ndarray
    centres: tuple[np.ndarray, ...]
    """For each axis, the voxels' rising positions in millimetres. Their spacing may be uneven."""
    thickness: float = 1.0
    """The extent of an axis that has one voxel."""

    @property
    def edges(self) -> list[np.ndarray]:
        return [edges_around(centres, self.thickness) for centres in self.centres]

    @property
    def spans(self) -> list[Span]:
        return [(edges[0], edges[-1]) for edges in self.edges]

    def millilitres(self, mask: np.ndarray) -> float:
        depth, height, width = map(np.diff, self.edges)
        return float(depth @ np.einsum("zyx,y,x->z", mask, height, width)) / 1000

    def cropped(self, mask: np.ndarray) -> Self:
        """The smallest box that holds the mask, or everything if the mask is empty."""
        if not mask.any():
            return self
        held = [np.flatnonzero(mask.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        box = tuple(slice(kept[0], kept[-1] + 1) for kept in held)
        return replace(self, voxels=self.voxels[box], centres=tuple(self.centres[axis][box[axis]] for axis in range(3)))

    def flipped(self, *axes: int) -> Self:
        centres = tuple(-own[::-1] if axis in axes else own for axis, own in enumerate(self.centres))
        return replace(self, voxels=np.flip(self.voxels, axes), centres=centres)

    def resampled(self, shape: Sequence[int], spans: Sequence[Span] | None = None, outside: float = 0.0) -> Self:
        """Evenly spaced voxels over `spans` (by default, everything): interpolated if finer, averaged if coarser."""
        voxels = self.voxels.astype(np.float32) - np.float32(outside)
        edges = tuple(np.linspace(*span, count + 1) for span, count in zip(spans or self.spans, shape, strict=True))
        for axis in np.argsort(np.divide(shape, voxels.shape)):  # what shrinks most goes first
            weights = _resampling_weights(self.centres[axis], self.edges[axis], edges[axis])
            voxels = np.moveaxis(np.tensordot(weights, voxels, (1, axis)), 0, axis)
        return replace(self, voxels=voxels + np.float32(outside), centres=tuple(map(_midpoints, edges)))

    def squared(self, depth: Span | None = None) -> list[Span]:
        """Spans for `resampled` that give square axial slices, by padding rather than stretching."""
        whole, *plane = self.spans
        half = max(high - low for low, high in plane) / 2
        return [depth or whole, *(((low + high) / 2 - half, (low + high) / 2 + half) for low, high in plane)]


def moments(values: np.ndarray) -> list[float]:
    """Mean, standard deviation, skew and excess kurtosis."""
    standard = (values - values.mean()) / (values.std() or 1)
    squares = standard * standard
    return [values.mean(), values.std(), (squares * standard).mean(), (squares * squares).mean() - 3]


def edges_around(centres: np.ndarray, lone_width: float) -> np.ndarray:
    """Faces half-way between rising centres, so that each slice stands for what is nearest to it."""
    if len(centres) == 1:
        return centres[0] + np.array([-0.5, 0.5]) * lone_width
    return _midpoints(np.pad(centres, 1, "reflect", reflect_type="odd"))


def _midpoints(positions: np.ndarray) -> np.ndarray:
    return (positions[:-1] + positions[1:]) / 2


def _resampling_weights(centres: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """From old and new edges, a matrix that averages linear interpolations at about one point per old voxel."""
    step = new[1] - new[0]
    points_each = max(round(step / np.median(np.diff(old))), 1)
    points = new[:-1, None] + step * (np.arange(points_each) + 0.5) / points_each
    place = np.interp(points, centres, np.arange(len(centres)))
    weights = np.maximum(1 - np.abs(place[..., None] - np.arange(len(centres))), 0)
    weights[(points < old[0]) | (points > old[-1])] = 0
    return weights.mean(axis=1).astype(np.float32)
