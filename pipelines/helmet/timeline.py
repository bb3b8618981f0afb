"""From names at some steps to names in every frame, with boxes for the players whom the detector missed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from competitions.helmet.columns import FRAME, FRAME_RATE
from pipelines.helmet.bundle import Registration
from pipelines.helmet.camera import in_picture
from pipelines.helmet.offsets import change_cost, drift, offset_cost
from pipelines.helmet.registration import one_to_one
from pipelines.helmet.scene import Players, Scene
from toolkit.boxes.frames import box_frame

SPOT, VELOCITY = ["field_x", "field_y"], ["field_dx", "field_dy"]
"""A named box's player in the tracking data, in yards and yards a second."""
MATCH_WORTH, SAME_TRACK, SETTLED = 10.0, 3.0, 100.0
FILLED_SCORE = 0.01


class Expected(NamedTuple):
    """Frames by players, interpolated between each player's named boxes."""

    offset: np.ndarray
    shape: np.ndarray
    """A box's width and height in yards, as one complex number."""
    wait: np.ndarray
    """Seconds to the nearest named box."""
    tracks: np.ndarray
    """Those of the named boxes just before and just after."""


@dataclass(frozen=True)
class Timeline:
    frames: np.ndarray
    """Every frame from the first to the last."""
    scene: Scene
    """The steps that are solved: with their registration, and each box's player."""
    found: Registration
    named: np.ndarray

    @cached_property
    def players(self) -> Players:
        return self.scene.tracking.at(self.frames + self.scene.lag * FRAME_RATE)

    @cached_property
    def projected(self) -> tuple[np.ndarray, np.ndarray]:
        camera, posture = self.found
        aim, scale = (np.interp(self.frames, self.scene.frames, part)[:, None] for part in (camera.aim, camera.scale))
        return replace(camera, aim=aim, scale=scale).project(*self.players.helmets(posture))

    def lines(self, whole: Scene, kept: np.ndarray, longest_fill: float) -> pd.DataFrame:
        """`whole` has all the video's boxes, and `kept` are those of the solved steps."""
        players = self._assign(whole, kept)
        boxes = np.flatnonzero(players >= 0)
        row, player = self._rows(whole)[boxes], players[boxes]
        expected, (pixels, scales) = self._expect(whole, players), self.projected
        centres, halves = pixels + scales * expected.offset, scales * expected.shape / 2
        corners = np.stack([centres - halves, centres + halves], axis=-1).view(float)
        scores = np.where(in_picture(centres) & (expected.wait <= longest_fill), FILLED_SCORE, np.nan)
        corners[row, player], scores[row, player] = whole.corners[boxes], whole.score[boxes]
        row, player = cells = np.nonzero(~np.isnan(scores))
        lines = box_frame(self.frames[row], corners[cells], self.scene.tracking.labels[player], scores[cells])
        motion = np.c_[self.players.spot[cells], self.players.velocity[cells]].view(float)
        return lines.assign(**dict(zip(SPOT + VELOCITY, motion.T, strict=True))).reset_index(names=FRAME)

    def _rows(self, scene: Scene) -> np.ndarray:
        return scene.frames[scene.step] - self.frames[0]

    def _assign(self, whole: Scene, kept: np.ndarray) -> np.ndarray:
        row, expected = self._rows(whole), self._expect(self.scene, self.named)
        pixels, scales = (part[row] for part in self.projected)
        offsets, wait = (whole.centre[:, None] - pixels) / scales, expected.wait[row] + 1 / FRAME_RATE
        carried = change_cost(offsets - expected.offset[row], wait) + 2 * np.log(drift(wait) / drift(wait.min()))
        carried -= SAME_TRACK * (expected.tracks[row] == whole.track[:, None, None]).any(axis=2)
        costs = np.minimum(carried, offset_cost(offsets) + MATCH_WORTH / 2) - 1.5 * np.log(whole.trust)[:, None]
        costs[kept[self.named >= 0], self.named[self.named >= 0]] = -SETTLED
        return one_to_one(whole, costs - MATCH_WORTH)

    def _expect(self, scene: Scene, named: np.ndarray) -> Expected:
        (pixels, scales), rows, every = self.projected, self._rows(scene), np.arange(len(self.frames))
        offset, shape = np.zeros((2, *pixels.shape), complex)
        wait, tracks = np.full(pixels.shape, np.inf), np.full((*pixels.shape, 2), -1)
        for player in np.unique(named[named >= 0]):
            seen = rows[boxes := np.flatnonzero(named == player)]
            yard = scales[seen, player]
            offset[:, player] = np.interp(every, seen, (scene.centre[boxes] - pixels[seen, player]) / yard)
            shape[:, player] = np.interp(every, seen, scene.corners[boxes] @ [-1, -1j, 1, 1j] / yard)
            around = (np.searchsorted(seen, every)[:, None] - [1, 0]).clip(0, len(seen) - 1)
            wait[:, player] = np.abs(seen[around] - every[:, None]).min(axis=1) / FRAME_RATE
            tracks[:, player] = scene.track[boxes[around]]
        return Expected(offset, shape, wait, tracks)
