"""A generated play as a camera in the stands sees it: true boxes, a detector's flawed ones, and the pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from competitions.helmet.columns import (
    FIELD_LENGTH,
    FIELD_WIDTH,
    FRAME,
    HEIGHT,
    IMPACT,
    PLAYERS,
    SIDELINE,
    SIZES,
    WIDTH,
)
from competitions.helmet.plays import CARRIER, Play
from toolkit.boxes.frames import LABEL, from_sizes
from toolkit.boxes.overlap import paired_iou

HELMET_YARDS, BYSTANDERS = 0.34, 16
KITS = [("#d8dde3", "#f4f4f4"), ("#e0b030", "#f4f4f4"), ("#1c2f66", "#23408e"), ("#a51c2b", "#7d1420")]
"""Helmet and jersey: two for visitors, then two for the home team."""


@dataclass(frozen=True)
class Film:
    matrices: np.ndarray
    """For each frame, from homogeneous points of the stadium to homogeneous pixels."""
    boxes: pd.DataFrame
    """From far to near within each frame."""
    kits: dict[str, tuple[str, str]]

    def pictures(self, first: int = 1) -> Iterator[np.ndarray]:
        from PIL import Image, ImageDraw

        lines = np.array([[(x, 0, 0, 1), (x, FIELD_WIDTH, 0, 1)] for x in range(10, 111, 5)])
        by_frame = self.boxes.groupby(FRAME).indices
        people = list(self.boxes[[LABEL, *SIZES]].itertuples(index=False))
        for frame, matrix in enumerate(self.matrices[first - 1 :], first):
            draw = ImageDraw.Draw(picture := Image.new("RGB", (WIDTH, HEIGHT), "#3f7a3a"))
            for ends in lines @ matrix.T:
                draw.line((ends[:, :2] / ends[:, 2:]).ravel().tolist(), "#b9d4b4", 2)
            for label, left, top, width, height in (people[line] for line in by_frame.get(frame, [])):
                helmet, jersey = self.kits[label[0]]
                draw.rectangle((left, top + 3 * height, left + width, top + 5 * height), "#555555")
                draw.rectangle((left - width / 2, top + height, left + 1.5 * width, top + 3 * height), jersey)
                draw.ellipse((left, top, left + width, top + height), helmet, "#111111", 2)
            yield np.asarray(picture)


def film(play: Play, view: str, rng: np.random.Generator) -> Film:
    matrices, frames = _camera(play, view, rng), len(play.spot)
    bench = play.spot[0, CARRIER].real + rng.uniform(-25, 25, BYSTANDERS) + 1j * rng.choice([-2.5, 56], BYSTANDERS)
    spots = np.hstack([play.helmet, np.tile(bench, (frames, 1))])
    heights = np.pad(play.height, ((0, 0), (0, BYSTANDERS)), constant_values=1.9)
    seen = np.stack([spots.real, spots.imag, heights, np.ones_like(heights)], axis=-1) @ matrices.transpose(0, 2, 1)
    focal = np.linalg.norm(np.cross(matrices[:, 0, :3], matrices[:, 2, :3]), axis=1)
    sides = (HELMET_YARDS * focal[:, None] / seen[..., 2])[..., None] * [0.94, 1.06]
    sizes = np.concatenate([seen[..., :2] / seen[..., 2:] - sides / 2, sides], axis=-1).round().astype(int)
    corners, depth = from_sizes(sizes), seen[..., 2]
    cover = (paired_iou(corners[:, :, None], corners[:, None]) * (depth[:, :, None] > depth[:, None])).max(axis=2)
    boxes = pd.DataFrame(sizes.reshape(-1, 4), columns=SIZES).assign(
        **{
            FRAME: np.repeat(np.arange(1, frames + 1), spots.shape[1]),
            LABEL: np.tile(np.r_[play.labels, np.where(bench.imag < 0, "H00", "V00")], frames),
            IMPACT: np.pad(play.impact, ((0, 0), (0, BYSTANDERS))).ravel(),
            SIDELINE: np.tile(np.arange(spots.shape[1]) >= PLAYERS, frames),
        },
        depth=depth.ravel(),
        cover=cover.ravel(),
    )
    is_seen = (corners >= 0).all(axis=2) & (corners[..., 2:] <= [WIDTH, HEIGHT]).all(axis=2) & (cover < 0.6)
    kits = {"V": KITS[rng.integers(2)], "H": KITS[2 + rng.integers(2)]}
    return Film(matrices, boxes[is_seen.ravel()].sort_values([FRAME, "depth"], ascending=[True, False]), kits)


def _camera(play: Play, view: str, rng: np.random.Generator) -> np.ndarray:
    """On either side or at either end. It drifts from the middle of the formation to the ball, and zooms in."""
    side, progress = rng.choice([-1, 1]), np.minimum(np.arange(len(play.spot)) / 300, 1)
    if view == "Sideline":
        offset, pixels_to_a_yard = [rng.uniform(-10, 10), side * rng.uniform(75, 115), rng.uniform(30, 50)], 36
    else:
        offset, pixels_to_a_yard = [side * rng.uniform(95, 140), rng.uniform(-5, 5), rng.uniform(22, 45)], 65
    seat = np.array([FIELD_LENGTH / 2, FIELD_WIDTH / 2, 0]) + offset
    aim = gaussian_filter1d(play.spot.mean(axis=1) * (1 - progress) + play.spot[:, CARRIER] * progress, 15)
    ahead = np.c_[aim.real, aim.imag, np.zeros(len(aim))] - seat
    distance = np.linalg.norm(ahead, axis=1, keepdims=True)
    right = np.cross(ahead, [0, 0, 1])
    right, ahead = right / np.linalg.norm(right, axis=1, keepdims=True), ahead / distance
    focal = distance * pixels_to_a_yard * rng.uniform(0.8, 1.2) * (1 + 0.8 * progress[:, None] ** 2)
    rows = [focal * right + WIDTH / 2 * ahead, focal * np.cross(ahead, right) + HEIGHT / 2 * ahead, ahead]
    return np.stack(rows, axis=1) @ np.c_[np.eye(3), -seat]


def detect(boxes: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A pixel or so off, less sure of covered helmets and apt to miss them, and with false boxes near true ones."""
    found = boxes[rng.random(len(boxes)) > 0.02 + 0.5 * boxes["cover"]]
    found = found.assign(conf=(rng.normal(0.82, 0.05, len(found)) - 0.7 * found["cover"]).clip(0.05, 1))
    false = boxes.sample(frac=0.12, random_state=rng)
    false[["left", "top"]] += (rng.normal(0, 1.5, (len(false), 2)) * false[["width"]].to_numpy()).astype(int)
    both = pd.concat([found, false.assign(conf=0.05 + rng.exponential(0.1, len(false)).clip(max=0.6))])
    both[SIZES] = (both[SIZES] + rng.integers(-1, 2, (len(both), 4))).clip(lower=0)
    return both.sort_values([FRAME, "conf"]).round({"conf": 4})
