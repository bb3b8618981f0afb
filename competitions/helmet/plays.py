"""A generated play: two teams line up, block, run routes, chase the ball and collide."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from competitions.helmet.columns import FIELD_WIDTH, FRAME_RATE, PLAYERS, SNAP_FRAME

# Yards from the ball, as downfield + i across. Each defender marks the attacker in the same place of the list.
OFFENCE = np.array([*(-0.8 + 1.5j * np.arange(-2, 3)), -1 + 4.6j, -1 - 15j, -2 + 10j, -1 + 17j, -5, -6 - 2j])
DEFENCE = np.array([1 - 3.6j, 1 - 1.2j, 4.5, 1 + 1.3j, 1 + 3.7j, 4.5 + 5j, 6 - 15j, 5 + 10j, 7 + 17j, 13 + 3j, 5 - 4j])
LINEMEN, CARRIER, TEAM = [0, 1, 2, 3, 4, 5, 11, 12, 14, 15], 10, PLAYERS // 2
TOUCH, HARD_HIT, PIVOT_SECONDS = 0.6, 1.8, 0.45
"""Bodies meet at this many yards, and it is an impact above this closing speed."""


@dataclass(frozen=True)
class Play:
    """Arrays of frames by players, from the video's first frame. Points of the field are complex."""

    labels: np.ndarray
    spot: np.ndarray
    facing: np.ndarray
    helmet: np.ndarray
    height: np.ndarray
    impact: np.ndarray


def simulate(frames: int, rng: np.random.Generator) -> Play:
    forward, ball = rng.choice([-1, 1]), complex(rng.uniform(30, 90), FIELD_WIDTH / 2 + rng.uniform(-3, 3))
    start = np.r_[OFFENCE, DEFENCE]
    start = start.real + 1j * rng.choice([-1, 1]) * start.imag + 0.04 * np.abs(start) * _noise(rng, PLAYERS)
    spot, impact = _run(start, frames, rng)
    ahead = np.repeat([1, -1], TEAM) + 0.5 * np.gradient(spot, axis=0) * FRAME_RATE
    facing = gaussian_filter1d(ahead, 8, axis=0)
    facing = forward * facing / np.abs(facing)
    spot, seconds = ball + forward * spot, (np.arange(1, frames + 1) - SNAP_FRAME).clip(min=0)[:, None] / FRAME_RATE
    crouch = np.isin(np.arange(PLAYERS), LINEMEN) / (1 + (seconds / 0.5) ** 3)
    fallen = gaussian_filter1d(impact.cumsum(axis=0).clip(max=1) * (rng.random(PLAYERS) < 0.2) * 1.0, 12, axis=0)
    sway = gaussian_filter1d(_noise(rng, (frames, PLAYERS)), 12, axis=0) * 0.6
    height = rng.normal(1.75, 0.07, PLAYERS) - 0.5 * crouch - 1.2 * fallen + sway.real / 2
    teams = np.repeat(rng.permutation(["H", "V"]), TEAM)
    labels = np.char.add(teams, (rng.permutation(99)[:PLAYERS] + 1).astype(str))
    return Play(labels, spot, facing, spot + (0.15 + 0.15 * crouch) * facing + sway, height, impact)


def _noise(rng: np.random.Generator, shape: int | tuple[int, int]) -> np.ndarray:
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def _run(spot: np.ndarray, frames: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    spots, impacts = np.tile(spot, (frames, 1)), np.zeros((frames, PLAYERS), bool)
    velocity, top_speed = np.zeros(PLAYERS, complex), rng.uniform(5, 8, PLAYERS)
    top_speed[LINEMEN] /= 2
    routes = spot[:TEAM] + 25 * np.exp(0.5j * rng.normal(size=TEAM))
    for frame in range(SNAP_FRAME, frames):
        chasing = frame > SNAP_FRAME + 1.3 * FRAME_RATE
        goals = np.r_[routes, np.full(TEAM, spot[CARRIER]) if chasing else spot[:TEAM] + 0.3 * velocity[:TEAM]]
        wish = top_speed * (goals - spot) / np.maximum(np.abs(goals - spot), 0.5)
        velocity += (wish - velocity) / (PIVOT_SECONDS * FRAME_RATE)
        away = spot[:, None] - spot + np.diag(np.full(PLAYERS, 99.0))
        normal = away / np.abs(away)
        closing = -((velocity[:, None] - velocity) * normal.conj()).real * (np.abs(away) < TOUCH)
        velocity += (0.6 * closing.clip(min=0) * normal).sum(axis=1)
        spots[frame] = spot = spot + velocity / FRAME_RATE
        impacts[frame] = (closing > HARD_HIT).any(axis=1) & ~impacts[max(frame - 20, 0) : frame].any(axis=0)
    return spots, impacts
