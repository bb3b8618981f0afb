"""What is known of one video, as arrays: the boxes that were seen, and where the players were."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from competitions.helmet.columns import FRAME, FRAME_RATE, SNAP_FRAME
from pipelines.helmet.camera import HEAD_HEIGHT, HELMET_SIZE

LINE_GAP, RISING_SECONDS = 2.6, 0.7
"""A player this near an opponent at the snap is taken to start in a crouch, and to rise from it over this time."""


class Posture(NamedTuple):
    """Where a helmet is from the sensor in its player's shoulder pads, in yards. Each video finds its own."""

    lag: float = 0.0
    """Seconds by which the video is ahead of the tracking data."""
    lean: float = 0.15
    """Along the way that the shoulders face."""
    stance_lean: float = 0.1
    stance_drop: float = 0.4


POSTURE_DOUBT = Posture(lag=0.15, lean=0.08, stance_lean=0.15, stance_drop=0.25)


@dataclass(frozen=True)
class Players:
    """Arrays of frames by players. Points and directions are complex."""

    labels: np.ndarray
    spot: np.ndarray
    velocity: np.ndarray
    facing: np.ndarray
    stance: np.ndarray
    """From 1 in a lineman's crouch to 0 upright."""

    @classmethod
    def of(cls, tracking: pd.DataFrame, frames: np.ndarray, lag: float = 0.0) -> Self:
        """A play's tracking data, interpolated from ten samples a second to these frames, `lag` seconds later."""
        moves = dict(list(tracking.groupby("player", observed=True)))
        labels, times = np.array(list(moves)), np.r_[SNAP_FRAME, frames + lag * FRAME_RATE]
        spot, velocity, facing = np.stack([_interpolated(own, times) for own in moves.values()], axis=-1)
        is_home = np.char.startswith(labels, "H")
        is_lineman = ((np.abs(spot[0] - spot[0, :, None]) < LINE_GAP) & (is_home != is_home[:, None])).any(axis=1)
        crouch = np.exp(-((np.maximum(times[1:] - SNAP_FRAME, 0) / FRAME_RATE / RISING_SECONDS) ** 2))
        return cls(labels, spot[1:], velocity[1:], facing[1:], crouch[:, None] * is_lineman)

    def take(self, chosen: np.ndarray | int | tuple) -> Self:
        return type(self)(self.labels, *(part[chosen] for part in (self.spot, self.velocity, self.facing, self.stance)))

    @property
    def is_home(self) -> np.ndarray:
        return np.char.startswith(self.labels, "H")

    def helmets(self, posture: Posture) -> tuple[np.ndarray, np.ndarray]:
        """Each helmet's point of the field, and its height."""
        lean = posture.lean + posture.stance_lean * self.stance
        spots = self.spot + posture.lag * self.velocity + lean * self.facing
        return spots, HEAD_HEIGHT - posture.stance_drop * self.stance


def _interpolated(own: pd.DataFrame, frames: np.ndarray) -> np.ndarray:
    known, first = np.unique(own[FRAME].to_numpy(), return_index=True)
    if len(known) == 1:
        known, first = known + np.arange(2), np.repeat(first, 2)
    x, y, angle = own[["x", "y", "o"]].to_numpy()[first].T
    path, within = PchipInterpolator(known, np.c_[x, y]), frames.clip(known[0], known[-1])
    facing = np.nan_to_num(1j * np.exp(-1j * np.radians(angle)))  # degrees run clockwise from the y axis
    return np.stack([path(within) @ [1, 1j], path(within, 1) @ [1, 1j] * FRAME_RATE, np.interp(frames, known, facing)])


@dataclass(frozen=True)
class Scene:
    """Boxes are in frame order. A step is a position in `frames`."""

    frames: np.ndarray
    players: Players
    step: np.ndarray
    corners: np.ndarray
    score: np.ndarray
    track: np.ndarray

    @cached_property
    def centre(self) -> np.ndarray:
        return self.corners @ [0.5, 0.5j, 0.5, 0.5j]

    @cached_property
    def size(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.corners[:, 2:] - self.corners[:, :2], 1).prod(axis=1))

    @cached_property
    def seconds(self) -> np.ndarray:
        return self.frames / FRAME_RATE

    @cached_property
    def boxes(self) -> list[np.ndarray]:
        """The boxes of each step."""
        return np.split(np.arange(len(self.step)), np.searchsorted(self.step, np.arange(1, len(self.frames))))

    @cached_property
    def trust(self) -> np.ndarray:
        """How likely each box is to be a helmet, by its own score and its track's, beside the video's best boxes."""
        of_track = np.bincount(self.track, self.score)[self.track] / (np.bincount(self.track)[self.track] + 1)
        return ((self.score + of_track) / 2 / max(np.quantile(self.score, 0.75), 1e-6)).clip(0.02, 1)

    @cached_property
    def scale(self) -> np.ndarray:
        """Each step's pixels to a yard, as the sizes of its helmets suggest."""
        weights = self.trust**4
        return (
            np.exp(np.bincount(self.step, weights * np.log(self.size)) / np.bincount(self.step, weights)) / HELMET_SIZE
        )

    def at(self, steps: np.ndarray) -> tuple[Self, np.ndarray]:
        """The scene at these ascending steps only, and which boxes it keeps."""
        kept = np.flatnonzero(np.isin(self.step, steps))
        parts = np.searchsorted(steps, self.step[kept]), self.corners[kept], self.score[kept], self.track[kept]
        return type(self)(self.frames[steps], self.players.take(steps), *parts), kept
