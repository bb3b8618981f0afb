"""How far a helmet's box lies from where the camera puts its player, and how likely that is.

An offset is complex, in yards: across the picture, and down it. Costs are negative log likelihoods.
"""

import numpy as np

from pipelines.helmet.camera import Camera
from pipelines.helmet.scene import Posture, Scene

ACROSS, DOWN = 0.15, 0.2
FALLEN_SHARE, FALLEN_DOWN, FALLEN_SPREAD = 0.12, 0.9, (0.25, 0.5)
"""The tracking data has no height, so a player who stoops or lies on the ground is seen well below his point."""
DRIFT, DRIFT_SECONDS, JITTER = 0.55, 0.35, 0.03
"""An offset changes by about this many yards a second, for about this long, and a box is about this far off."""
FREEDOM = 5
"""Of the Student distributions, whose heavy tails forgive the odd bad box."""


def offsets(scene: Scene, camera: Camera, posture: Posture) -> np.ndarray:
    """Boxes by players."""
    pixels, scales = camera.take(np.s_[:, None]).project(*scene.players.helmets(posture))
    return (scene.centre[:, None] - pixels[scene.step]) / scales[scene.step]


def _student(offset: np.ndarray, across: np.ndarray | float, down: np.ndarray | float) -> np.ndarray:
    return (FREEDOM + 2) / 2 * np.log1p(((offset.real / across) ** 2 + (offset.imag / down) ** 2) / FREEDOM)


def offset_cost(offset: np.ndarray) -> np.ndarray:
    """About 0 for a perfect fit."""
    rarity = np.log(np.prod(FALLEN_SPREAD) / (ACROSS * DOWN) / FALLEN_SHARE)
    fallen = _student(offset - 1j * FALLEN_DOWN, *FALLEN_SPREAD) + rarity
    return -np.logaddexp(-_student(offset, ACROSS, DOWN), -fallen)


def drift(seconds: np.ndarray) -> np.ndarray:
    """How much one player's offset changes over this time."""
    return np.hypot(JITTER, DRIFT * DRIFT_SECONDS * -np.expm1(-seconds / DRIFT_SECONDS))


def change_cost(change: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return _student(change, drift(seconds), 1.3 * drift(seconds))
