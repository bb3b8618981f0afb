"""Following boxes through a video in the manner of Deep SORT: Kalman prediction, appearance, Hungarian matching."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat
from scipy.optimize import linear_sum_assignment

from toolkit.distances import unit_rows

GATE = 13.28
"""The squared Mahalanobis distance that 99% of true matches stay within, in four dimensions."""
LOOK_MEMORY, LOOK_GRID, LEAST_FOR_PAN = 0.9, 8, 5


@dataclass
class Tracker:
    """Noises are in box sizes and frames, so one setting serves near and far objects, and frames may be skipped."""

    box_noise: PositiveFloat = 0.1
    """How far a detected box is from the true one."""
    motion_noise: PositiveFloat = 0.02
    """How much an object's velocity changes in a frame."""
    start_speed: PositiveFloat = 0.2
    """How fast an object may be moving when it is first seen."""
    patience: PositiveFloat = 20
    """Frames for which an unseen track is kept."""
    confident: Annotated[float, Field(ge=0, le=1)] = 0.4
    """Boxes that score less are matched only to the tracks that are left over."""
    appearance: NonNegativeFloat = 20.0
    """The cost of a cosine distance of 1 between looks, in the units of a squared Mahalanobis distance."""

    space: ClassVar = {
        "box_noise": {"low": 0.03, "high": 0.3, "log": True},
        "motion_noise": {"low": 0.003, "high": 0.1, "log": True},
    }

    def track(
        self, frames: np.ndarray, corners: np.ndarray, scores: np.ndarray | None = None, looks: np.ndarray | None = None
    ) -> np.ndarray:
        """A track number for each box of one video. The boxes may come in any order."""
        numbers, tracks = np.empty(len(frames), int), Tracks(self)
        order = np.argsort(frames, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1) if len(order) else ():
            extras = (None if values is None else values[own] for values in (scores, looks))
            numbers[own] = tracks.update(frames[own[0]], corners[own], *extras)
        return numbers


class Tracks:
    """The live tracks of one video, fed a frame at a time. Memory does not grow with the video's length.

    Centre and size each move at a constant velocity with the same noise, so one 2 x 2 covariance serves all four.
    """

    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self.frame, self.started = tracker, 0.0, 0
        self.number, self.seen = np.empty(0, int), np.empty(0)
        self.state = np.empty((0, 2, 4))  # value and velocity of centre x, centre y, width, height
        self.covariance = np.empty((0, 2, 2))
        self.look = np.empty((0, 0))

    def update(
        self, frame: float, corners: np.ndarray, scores: np.ndarray | None = None, looks: np.ndarray | None = None
    ) -> np.ndarray:
        """A track number for each box of the next frame. `looks` are embeddings, compared by their direction."""
        boxes = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]).astype(float)
        looks = np.empty((len(boxes), 0)) if looks is None else unit_rows(looks)
        is_sure = np.ones(len(boxes), bool) if scores is None else scores >= self.tracker.confident
        self.look = self.look.reshape(len(self.number), looks.shape[1])
        self._predict(frame)
        self._follow_pan(boxes[is_sure], looks[is_sure])
        tracks, matched = self._match(boxes, looks, is_sure)
        self._correct(tracks, boxes[matched], looks[matched])
        numbers = np.full(len(boxes), -1)
        numbers[matched] = self.number[tracks]
        new = numbers < 0
        numbers[new] = self._start(boxes[new], looks[new])
        return numbers

    def _predict(self, frame: float) -> None:
        step, live = frame - self.frame, frame - self.seen <= self.tracker.patience
        self.frame, self.number, self.seen, self.look = frame, self.number[live], self.seen[live], self.look[live]
        motion = np.array([[1, step], [0, 1]])
        noise = self.tracker.motion_noise**2 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        self.state = motion @ self.state[live]
        self.covariance = motion @ self.covariance[live] @ motion.T + noise

    def _follow_pan(self, boxes: np.ndarray, looks: np.ndarray) -> None:
        """A jolt of the camera moves every box alike, and is no evidence against any one match."""
        tracks, matched = _cheapest(self._costs(boxes, looks, gate=4 * GATE))
        if len(tracks) >= LEAST_FOR_PAN:
            self.state[:, 0, :2] += np.median(boxes[matched, :2] - self.state[tracks, 0, :2], axis=0)

    def _costs(self, boxes: np.ndarray, looks: np.ndarray, gate: float = GATE) -> np.ndarray:
        """Twice the negative log likelihood of each track and box, so that a sure track goes before a vague one."""
        spread = (self.covariance[:, 0, 0] + self.tracker.box_noise**2)[:, None]
        sizes = np.maximum(self.state[:, 0, 2:].mean(axis=1), 1)[:, None]
        distances = ((boxes - self.state[:, :1]) ** 2).sum(axis=2) / (spread * sizes**2)
        costs = distances + 4 * np.log(spread / self.tracker.box_noise**2)
        if looks.shape[1]:
            costs += self.tracker.appearance * (1 - self.look @ looks.T)
        return np.where(distances <= gate, costs - 3 * gate, 0).clip(max=0)

    def _match(self, boxes: np.ndarray, looks: np.ndarray, is_sure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        costs = self._costs(boxes, looks)
        tracks, matched = _cheapest(costs * is_sure)
        costs[tracks] = 0
        more_tracks, more_matched = _cheapest(costs * ~is_sure)
        return np.concatenate([tracks, more_tracks]), np.concatenate([matched, more_matched])

    def _correct(self, tracks: np.ndarray, boxes: np.ndarray, looks: np.ndarray) -> None:
        covariance = self.covariance[tracks]
        gain = covariance[:, :, :1] / (covariance[:, :1, :1] + self.tracker.box_noise**2)
        self.state[tracks] += gain * (boxes[:, None] - self.state[tracks, :1])
        self.covariance[tracks] = covariance - gain * covariance[:, :1]
        self.look[tracks] = unit_rows(LOOK_MEMORY * self.look[tracks] + (1 - LOOK_MEMORY) * looks)
        self.seen[tracks] = self.frame

    def _start(self, boxes: np.ndarray, looks: np.ndarray) -> np.ndarray:
        numbers = self.started + np.arange(len(boxes))
        doubt = np.diag([self.tracker.box_noise**2, self.tracker.start_speed**2])
        self.started += len(boxes)
        self.number = np.concatenate([self.number, numbers])
        self.seen = np.concatenate([self.seen, np.full(len(boxes), self.frame)])
        self.state = np.concatenate([self.state, np.stack([boxes, np.zeros_like(boxes)], axis=1)])
        self.covariance = np.concatenate([self.covariance, np.broadcast_to(doubt, (len(boxes), 2, 2))])
        self.look = np.concatenate([self.look, looks])
        return numbers


def colour_looks(picture: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """An embedding that needs no training: the roots of the shares of 27 colours, on a grid of each box's pixels."""
    grid = (np.arange(LOOK_GRID) + 0.5) / LOOK_GRID
    x, y = (
        (corners[:, [axis]] + grid * (corners[:, [axis + 2]] - corners[:, [axis]])).astype(int).clip(0, side - 1)
        for axis, side in enumerate(picture.shape[1::-1])
    )
    pixels = picture[y[:, :, None], x[:, None, :]].reshape(len(corners), LOOK_GRID**2, 3, 1)
    # A value is shared between its two nearest levels, so that a little more light changes the look only a little.
    red, green, blue = np.moveaxis((1 - np.abs(pixels / np.float32(127.5) - np.arange(3, dtype="f"))).clip(min=0), 2, 0)
    pairs = (red[..., None] * green[..., None, :]).reshape(len(corners), LOOK_GRID**2, 9)
    return np.sqrt(pairs.transpose(0, 2, 1) @ blue / LOOK_GRID**2).reshape(len(corners), 27)


def _cheapest(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The one-to-one matching of least cost, where a cost of 0 stands for no match."""
    rows, columns = linear_sum_assignment(costs)
    allowed = costs[rows, columns] < 0
    return rows[allowed], columns[allowed]
