"""Naming the helmets of one video: track, register, pool the evidence, and assign one to one."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from competitions.helmet.columns import FRAME
from pipelines.helmet.offsets import offset_cost, offsets
from pipelines.helmet.paths import Paths
from pipelines.helmet.registration import Registration, adjust, nearest_players, one_to_one, register
from pipelines.helmet.scene import Players, Scene
from pipelines.helmet.teams import team_costs
from pipelines.helmet.timeline import Timeline
from toolkit.boxes.frames import SCORE, corners_of
from toolkit.tracking import Tracker

STEP_FRAMES = 4
"""The camera and the paths are solved at every fourth frame. The tracks carry the names to those between."""
LARGE_LAG = 0.15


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
        whole = Scene(frames, Players.of(tracking, frames), steps, corners, scores, tracks)
        scene, kept = whole.at(np.unique((frames - frames[0]) // STEP_FRAMES, return_index=True)[1])
        scene, found, lag = _aligned(scene, tracking)
        players = self._pool(scene, found, np.zeros((len(kept), 1)))
        evidence = self.team_weight * team_costs(scene, players, None if looks is None else looks[kept])
        found = adjust(scene, found, players)
        players = self._pool(scene, found, evidence)
        every = np.arange(frames[0], frames[-1] + 1)
        timeline = Timeline(every, Players.of(tracking, every, lag), scene, adjust(scene, found, players), players)
        return timeline.lines(whole, kept, self.longest_fill)

    def _pool(self, scene: Scene, found: Registration, evidence: np.ndarray) -> np.ndarray:
        if self.pooling == "paths":
            return self.paths.choose(scene, offsets(scene, *found), evidence)
        players = nearest_players(scene, offset_cost(offsets(scene, *found)) + evidence)
        return _by_votes(scene, players) if self.pooling == "votes" else players


def _aligned(scene: Scene, tracking: pd.DataFrame) -> tuple[Scene, Registration, float]:
    """The snap aligns the clocks roughly, and registration finds the rest. A large lag is worth a second search."""
    found = register(scene)
    lag = found.posture.lag
    scene = replace(scene, players=Players.of(tracking, scene.frames, lag))
    if abs(lag) > LARGE_LAG:
        return scene, register(scene), lag
    return scene, found._replace(posture=found.posture._replace(lag=0.0)), lag


def _by_votes(scene: Scene, players: np.ndarray) -> np.ndarray:
    votes = np.zeros((scene.track.max() + 1, len(scene.players.labels)))
    np.add.at(votes, (scene.track[players >= 0], players[players >= 0]), 1)
    return one_to_one(scene, -votes[scene.track])
