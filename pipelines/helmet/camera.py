"""A pinhole camera on a tripod: it keeps its seat for a whole play, and only pans, tilts and zooms.

Points of the picture (pixels) and of the field (yards) are complex numbers, x + iy. All arrays broadcast.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from competitions.helmet.columns import HEIGHT, WIDTH

CENTRE = complex(WIDTH / 2, HEIGHT / 2)
HEAD_HEIGHT = 1.7
"""Yards from the ground to a helmet during play."""


@dataclass(frozen=True)
class Camera:
    seat: np.ndarray
    """The point of the field, or of the stands, that it is above."""
    height: np.ndarray
    aim: np.ndarray
    """The point of the field whose helmet would be in the middle of the picture."""
    scale: np.ndarray
    """Pixels to a yard there."""
    roll: float = 0.0

    def take(self, chosen: np.ndarray | int | tuple) -> Self:
        """Some of the poses."""
        parts = np.broadcast_arrays(self.seat, self.height, self.aim, self.scale)
        return type(self)(*(part[chosen] for part in parts), self.roll)  # type: ignore[call-arg]

    def project(self, spots: np.ndarray, heights: np.ndarray | float = HEAD_HEIGHT) -> tuple[np.ndarray, np.ndarray]:
        """Where points above the field are in the picture, and the pixels to a yard at each."""
        heading, cos, sin, focal = self._optics()
        flat, below = (spots - self.seat) * heading.conj(), self.height - heights
        scales = focal / np.maximum(flat.real * cos + below * sin, 1.0)
        return CENTRE + scales * np.exp(1j * self.roll) * (1j * (below * cos - flat.real * sin) - flat.imag), scales

    def locate(self, pixels: np.ndarray) -> np.ndarray:
        """Where on the field a helmet is, if it is at the usual height."""
        heading, cos, sin, focal = self._optics()
        ray = (pixels - CENTRE) * np.exp(-1j * self.roll) / focal
        depth = (self.height - HEAD_HEIGHT) / np.maximum(sin + ray.imag * cos, 0.02)
        return self.seat + depth * heading * (cos - ray.imag * sin - 1j * ray.real)

    def moved(self, pixels: np.ndarray, to: np.ndarray, zoom: np.ndarray | float = 1.0) -> Self:
        """Turned and zoomed so that what it shows at `pixels` comes, very nearly, to `to`."""
        return replace(self, aim=self.locate(pixels + (CENTRE - to) / zoom), scale=self.scale * zoom)

    def _optics(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        ahead, drop = self.aim - self.seat, self.height - HEAD_HEIGHT
        reach = np.abs(ahead)
        distance = np.hypot(reach, drop)
        return ahead / reach, reach / distance, drop / distance, self.scale * distance


def in_picture(pixels: np.ndarray) -> np.ndarray:
    return (pixels.real >= 0) & (pixels.real <= WIDTH) & (pixels.imag >= 0) & (pixels.imag <= HEIGHT)
