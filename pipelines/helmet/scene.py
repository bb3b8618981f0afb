"""What is known of one video, as arrays: the boxes that were seen, and where the players were."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from competitions.helmet.columns import FRAME, FRAME_RATE, SNAP_FRAME
from pipelines.helmet.camera import HEAD_HEIGHT

PARTS = ["x", "y", "sin", "cos"]
LINE_GAP, RISING_SECONDS = 2.6, 0.7
"""A player this near an opponent at the snap is taken to start in a crouch, and to rise from it over this time."""
MEMORY_SECONDS = 0.3
"""A player's offsets this far apart count as separate evidence."""
SIZE_DOUBT = 0.2
"""How far, as a logarithm, the true scale may be from what the helmets' sizes suggest."""


class Posture(NamedTuple):
    """Where a helmet is from the sensor in its player's shoulder pads, in yards. Each video finds its own."""

    lag: float = 0.0
    """Seconds along the player's velocity: what the scene's own lag still lacks."""
    lean: float = 0.15
    """Along the way that the shoulders face."""
    stance_lean: float = 0.1
    stance_drop: float = 0.4


POSTURE_DOUBT = Posture(lag=0.15, lean=0.08, stance_lean=0.15, stance_drop=0.25)


class Players(NamedTuple):
    """Arrays of frames by players. Points and directions are complex."""

    spot: np.ndarray
    velocity: np.ndarray
    facing: np.ndarray
    stance: np.ndarray
    """From 1 in a lineman's crouch to 0 upright."""

    def take(self, chosen: np.ndarray | int | tuple) -> "Players":
        return Players(*(part[chosen] for part in self))

    def helmets(self, posture: Posture) -> tuple[np.ndarray, np.ndarray]:
        """Each helmet's point of the field, and its height."""
        lean = posture.lean + posture.stance_lean * self.stance
        spots = self.spot + posture.lag * self.velocity + lean * self.facing
        return spots, HEAD_HEIGHT - posture.stance_drop * self.stance


class Tracking:
    """A play's tracking data, interpolated from its ten samples a second."""

    def __init__(self, samples: pd.DataFrame) -> None:
        angle = np.radians(samples["o"].to_numpy())  # clockwise from the y axis
        samples = samples.assign(sin=np.nan_to_num(np.sin(angle)), cos=np.nan_to_num(np.cos(angle)))
        wide = samples.groupby([FRAME, "player"])[PARTS].mean().unstack().interpolate("index", limit_direction="both")
        self.labels = wide["x"].columns.to_numpy(str)
        self.is_home = np.char.startswith(self.labels, "H")
        self.span = wide.index[0], wide.index[-1]
        values = wide.to_numpy().reshape(len(wide), 2, 2, -1).transpose(0, 1, 3, 2)
        self.path = PchipInterpolator(np.r_[wide.index, self.span[1] + 1], np.concatenate([values, values[-1:]]))

    def at(self, frames: np.ndarray) -> Players:
        times = np.r_[SNAP_FRAME, frames].clip(*self.span)
        spot, facing = (self.path(times) @ [1, 1j]).transpose(1, 0, 2)
        velocity = self.path(times, 1)[:, 0] @ [1, 1j] * FRAME_RATE
        is_opposite = (np.abs(spot[0] - spot[0, :, None]) < LINE_GAP) & (self.is_home != self.is_home[:, None])
        crouch = np.exp(-((np.maximum(frames - SNAP_FRAME, 0) / FRAME_RATE / RISING_SECONDS) ** 2))
        return Players(spot[1:], velocity[1:], facing[1:], crouch[:, None] * is_opposite.any(axis=1))


@dataclass(frozen=True)
class Scene:
    """Boxes are in frame order. A step is a position in `frames`."""

    frames: np.ndarray
    tracking: Tracking
    step: np.ndarray
    corners: np.ndarray
    score: np.ndarray
    track: np.ndarray
    lag: float = 0.0
    """Seconds by which the video is ahead of the tracking data."""
    helmet_size: float = 0.34
    """The side of a box, in yards."""

    @cached_property
    def players(self) -> Players:
        return self.tracking.at(self.frames + self.lag * FRAME_RATE)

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
    def step_seconds(self) -> float:
        return float(np.median(np.diff(self.seconds))) if len(self.frames) > 1 else MEMORY_SECONDS

    @property
    def share(self) -> float:
        """How much of a separate piece of evidence each step is."""
        return min(self.step_seconds / MEMORY_SECONDS, 1)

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
            np.exp(np.bincount(self.step, weights * np.log(self.size)) / np.bincount(self.step, weights))
            / self.helmet_size
        )

    def at(self, steps: np.ndarray) -> tuple[Self, np.ndarray]:
        """The scene at these ascending steps only, and which boxes it keeps."""
        kept = np.flatnonzero(np.isin(self.step, steps))
        parts = np.searchsorted(steps, self.step[kept]), self.corners[kept], self.score[kept], self.track[kept]
        return type(self)(self.frames[steps], self.tracking, *parts, self.lag, self.helmet_size), kept
