"""Naming the helmets of one video: track, register, pool the evidence, and assign one to one."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from competitions.helmet.columns import FRAME
from pipelines.helmet.bundle import Registration, adjust
from pipelines.helmet.offsets import offset_cost, offsets
from pipelines.helmet.paths import Paths
from pipelines.helmet.registration import nearest_players, one_to_one, register
from pipelines.helmet.scene import Scene, Tracking
from pipelines.helmet.teams import team_costs
from pipelines.helmet.timeline import Timeline
from toolkit.boxes.frames import SCORE, corners_of
from toolkit.tracking import Tracker

STEP_FRAMES = 4
"""The camera and the paths are solved at every fourth frame. The tracks carry the names to those between."""


@dataclass
class Naming:
    """It needs no labels: each video calibrates its own camera, clock and team colours."""

    tracker: Tracker = field(default_factory=Tracker)
    pooling: Literal["paths", "votes", "none"] = "paths"
    """One best path for each player; a majority vote along each track; or each step by itself."""
    paths: Paths = field(default_factory=Paths)
    team_weight: NonNegativeFloat = 2.0
    """Of what a box's colours say about its team."""
    longest_fill: NonNegativeFloat = 0.5
    """A player with no box gets one where he is expected, if he has had one within this many seconds."""

    def name(self, boxes: pd.DataFrame, tracking: pd.DataFrame, looks: np.ndarray | None = None) -> pd.DataFrame:
        """Boxes with their frame, label and player's motion, from boxes with a frame and score, in frame order."""
        numbers, corners, scores = boxes[FRAME].to_numpy(), corners_of(boxes), boxes[SCORE].to_numpy()
        frames, steps = np.unique(numbers, return_inverse=True)
        tracks = self.tracker.track(numbers, corners, scores, looks)
        whole = Scene(frames, Tracking(tracking), steps, corners, scores, tracks)
        scene, kept = whole.at(np.unique((frames - frames[0]) // STEP_FRAMES, return_index=True)[1])
        scene, found = register(scene)
        players = self._pool(scene, found, np.zeros((len(kept), 1)))
        evidence = self.team_weight * team_costs(scene, players, None if looks is None else looks[kept])
        found = adjust(scene, found, players)
        players = self._pool(scene, found, evidence)
        every = np.arange(frames[0], frames[-1] + 1)
        timeline = Timeline(every, scene, adjust(scene, found, players), players)
        return timeline.lines(whole, kept, self.longest_fill)

    def _pool(self, scene: Scene, found: Registration, evidence: np.ndarray) -> np.ndarray:
        if self.pooling == "paths":
            return self.paths.choose(scene, offsets(scene, *found), evidence)
        players = nearest_players(scene, offset_cost(offsets(scene, *found)) + evidence)
        return _by_votes(scene, players) if self.pooling == "votes" else players


def _by_votes(scene: Scene, players: np.ndarray) -> np.ndarray:
    votes = np.zeros((scene.track.max() + 1, len(scene.tracking.labels)))
    np.add.at(votes, (scene.track[players >= 0], players[players >= 0]), 1)
    return one_to_one(scene, -votes[scene.track])
