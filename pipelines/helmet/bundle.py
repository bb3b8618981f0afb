"""Bundle adjustment: the camera and posture that best fit all of a video's matches at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from pipelines.helmet.camera import Camera
from pipelines.helmet.offsets import ACROSS, DOWN, FREEDOM, drift
from pipelines.helmet.scene import MEMORY_SECONDS, POSTURE_DOUBT, SIZE_DOUBT, Posture, Scene

SHARED_DOUBT = np.array([25, 25, 12, 0.015, *POSTURE_DOUBT])
"""Of the seat, its height, the roll and the posture."""
ACCELERATION = np.array([25.0, 25.0, 1.5])
"""What a camera operator does in a second, to the aim in yards and to the logarithm of the scale."""
NUDGE = 1e-4


class Registration(NamedTuple):
    camera: Camera
    """With a pose for each step."""
    posture: Posture


def adjust(scene: Scene, found: Registration, players: np.ndarray, rounds: int = 2) -> Registration:
    """By reweighted Gauss-Newton: seat, roll, posture and every pose, given each box's player."""
    if not (players >= 0).any():
        return found
    bundle, camera = _Bundle(scene, players), found.camera
    shared = np.array([camera.seat.real, camera.seat.imag, camera.height, camera.roll, *found.posture])
    poses = np.c_[camera.aim.real, camera.aim.imag, np.log(camera.scale)]
    usual = np.r_[shared[:3], 0, Posture()]
    for _ in range(rounds):
        change = bundle.solve(shared, poses, usual)
        shared, poses = shared + change[: len(shared)], poses + change[len(shared) :].reshape(-1, 3)
    return _unpacked(shared, poses)


def _unpacked(shared: np.ndarray, poses: np.ndarray) -> Registration:
    camera = Camera(shared[0] + 1j * shared[1], np.maximum(shared[2], 4), poses[:, :2] @ [1, 1j], np.exp(poses[:, 2]))
    return Registration(replace(camera, roll=shared[3]), Posture(*shared[4:]))


class _Bundle:
    """The matches, by player and then by step. Both their offsets and the changes in those should be small."""

    def __init__(self, scene: Scene, players: np.ndarray) -> None:
        boxes = np.flatnonzero(players >= 0)
        boxes = boxes[np.argsort(players[boxes], kind="stable")]
        self.scene, self.step, self.centre, self.trust = (
            scene,
            scene.step[boxes],
            scene.centre[boxes],
            scene.trust[boxes],
        )
        self.players, self.yard = scene.players.take((self.step, players[boxes])), scene.size[boxes] / scene.helmet_size
        later = np.flatnonzero(np.diff(players[boxes]) == 0) + 1
        gaps = scene.seconds[self.step[later]] - scene.seconds[self.step[later - 1]]
        self.share = scene.share
        each = sparse.eye_array(len(boxes), format="csr")
        self.changes = sparse.diags_array((gaps < MEMORY_SECONDS) / drift(gaps)) @ (each[later] - each[later - 1])

    def misses(self, shared: np.ndarray, poses: np.ndarray) -> np.ndarray:
        camera, posture = _unpacked(shared, poses[self.step])
        return (self.centre - camera.project(*self.players.helmets(posture))[0]) / self.yard

    def solve(self, shared: np.ndarray, poses: np.ndarray, usual: np.ndarray) -> np.ndarray:
        misses = self.misses(shared, poses)
        slopes = self._slopes(shared, poses, misses)
        terms = [
            *_robust(slopes, misses, ACROSS, DOWN, self.share * self.trust),
            *_robust(self.changes @ slopes, self.changes @ misses, 1, 1.3, 1.0),
            self._priors(shared, poses, usual),
        ]
        matrix, values = sparse.vstack([term[0] for term in terms]), np.concatenate([term[1] for term in terms])
        damping = 1e-2 * sparse.eye_array(matrix.shape[1])  # a step with no match keeps its pose
        return -spsolve((matrix.T @ matrix + damping).tocsc(), matrix.T @ values)

    def _slopes(self, shared: np.ndarray, poses: np.ndarray, misses: np.ndarray) -> sparse.csr_array:
        """A match depends on one pose only, so one nudge to all the poses gives a derivative for each."""
        nudged = [self.misses(shared + nudge, poses) for nudge in NUDGE * np.eye(len(shared))]
        nudged += [self.misses(shared, poses + nudge) for nudge in NUDGE * np.eye(3)]
        columns = np.arange(len(nudged)) + 3 * self.step[:, None] * (np.arange(len(nudged)) >= len(shared))
        parts = (
            ((np.array(nudged) - misses) / NUDGE).T.ravel(),
            columns.ravel(),
            np.arange(len(misses) + 1) * len(nudged),
        )
        return sparse.csr_array(parts, shape=(len(misses), len(shared) + poses.size))

    def _priors(self, shared: np.ndarray, poses: np.ndarray, usual: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """The shared values are near the usual, the scale suits the helmets' sizes, and the camera moves smoothly."""
        each, gaps = sparse.eye_array(len(poses), format="csr"), np.diff(self.scene.seconds)
        speeds = (sparse.diags_array(1 / gaps) @ (each[1:] - each[:-1])).tocsr()
        smooth = sparse.kron(speeds[1:] - speeds[:-1], np.diag(1 / ACCELERATION / self.scene.step_seconds))
        weight = np.sqrt(self.share) / SIZE_DOUBT
        sized = sparse.kron(each, [[0, 0, weight]])
        jolts = smooth @ poses.ravel()
        forgiven = sparse.diags_array(1 / np.sqrt(1 + jolts**2))  # a cut is no reason to bend the poses around it
        matrix = sparse.block_diag([np.diag(1 / SHARED_DOUBT), sparse.vstack([forgiven @ smooth, sized])], format="csr")
        return matrix, np.r_[
            (shared - usual) / SHARED_DOUBT, forgiven @ jolts, weight * (poses[:, 2] - np.log(self.scene.scale))
        ]


def _robust(
    slopes: sparse.csr_array, misses: np.ndarray, across: float, down: float, weights: np.ndarray | float
) -> list[tuple[sparse.csr_array, np.ndarray]]:
    """The weighted rows, across and down, whose least squares is a step towards the Student likelihood's peak."""
    squares = (misses.real / across) ** 2 + (misses.imag / down) ** 2
    roots = np.sqrt(weights * (FREEDOM + 2) / (FREEDOM + squares))
    parts = (slopes.real, misses.real, roots / across), (slopes.imag, misses.imag, roots / down)
    return [(sparse.diags_array(factor) @ matrix, factor * values) for matrix, values, factor in parts]
