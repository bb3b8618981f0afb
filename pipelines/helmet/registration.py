"""Registering the field to the picture: search for the camera, then adjust it to all the matches at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.linalg import spsolve

from pipelines.helmet.camera import HELMET_SIZE, Camera, in_picture
from pipelines.helmet.offsets import ACROSS, DOWN, FREEDOM, drift, offset_cost, offsets
from pipelines.helmet.scene import POSTURE_DOUBT, Posture, Scene
from pipelines.helmet.search import SIZE_DOUBT, Step, follow, stadium_seats

KEY_STEPS, FINALISTS = 6, 4
MATCH_WORTH = 7.0
"""A sure box is matched if its offset costs less than this."""
MEMORY_SECONDS = 0.3
"""A player's offsets this far apart count as separate evidence."""
SHARED_DOUBT = np.array([25, 25, 12, 0.015, *POSTURE_DOUBT])
"""Of the seat, its height, the roll and the posture."""
ACCELERATION = np.array([25.0, 25.0, 1.5])
"""What a camera operator does in a second, to the aim in yards and to the logarithm of the scale."""
NUDGE = 1e-4


class Registration(NamedTuple):
    camera: Camera
    """With a pose for each step."""
    posture: Posture


def register(scene: Scene) -> Registration:
    """The seat is settled on a few steps spread over the play, and the poses then follow."""
    crowded = np.flatnonzero((counts := np.bincount(scene.step, scene.trust)) >= 0.6 * np.quantile(counts, 0.9))
    keys = scene.at(np.unique(crowded[(np.linspace(0, 0.9, KEY_STEPS) ** 1.5 * len(crowded)).astype(int)]))[0]
    best = max((_polished(keys, start) for start in _likely_seats(keys)), key=lambda found: worth(keys, found))
    return _polished(scene, best._replace(camera=follow(scene, best.camera, best.posture)), rounds=2)


def _likely_seats(keys: Scene) -> list[Registration]:
    """The best two seats of each side of the stadium compete."""
    steps, found = [Step(keys, number, Posture()) for number in range(len(keys.frames))], []
    for seats, heights in stadium_seats():
        guesses = [step.search(seats, heights, keep=1, reach=0.4) for step in steps]
        totals = np.sum([guess.worth for guess in guesses], axis=0)
        aims, scales = (np.hstack([getattr(guess.camera, name) for guess in guesses]) for name in ("aim", "scale"))
        found += [(totals[n], Camera(seats[n], heights[n], aims[n], scales[n])) for n in np.argsort(-totals)[:2]]
    return [Registration(camera, Posture()) for _, camera in sorted(found, key=lambda pair: -pair[0])[:FINALISTS]]


def _polished(scene: Scene, found: Registration, rounds: int = 4) -> Registration:
    for _ in range(rounds):
        found = adjust(scene, found, nearest_players(scene, offset_cost(offsets(scene, *found))))
    return found


def nearest_players(scene: Scene, costs: np.ndarray) -> np.ndarray:
    """Each box's player, or -1, taking each step by itself."""
    return one_to_one(scene, costs - MATCH_WORTH * scene.trust[:, None])


def one_to_one(scene: Scene, costs: np.ndarray) -> np.ndarray:
    """Each box's player by the Hungarian method, or -1. Only negative costs are worth a match."""
    players = np.full(len(costs), -1)
    for boxes in scene.boxes:
        rows, columns = linear_sum_assignment(np.minimum(costs[boxes], 0))
        players[boxes[rows]] = np.where(costs[boxes[rows], columns] < 0, columns, -1)
    return players


def worth(scene: Scene, found: Registration) -> float:
    """How well a registration explains the boxes, less a charge for each player whom it expects to see."""
    costs = offset_cost(offsets(scene, *found))
    boxes = np.flatnonzero((players := nearest_players(scene, costs)) >= 0)
    expected = in_picture(found.camera.take(np.s_[:, None]).project(scene.players.spot)[0]).sum()
    return float((MATCH_WORTH * scene.trust[boxes] - costs[boxes, players[boxes]]).sum() - MATCH_WORTH / 4 * expected)


def adjust(scene: Scene, found: Registration, players: np.ndarray, rounds: int = 2) -> Registration:
    """Bundle adjustment by reweighted Gauss-Newton: seat, roll, posture and every pose, given each box's player."""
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
        self.players, self.yard = scene.players.take((self.step, players[boxes])), scene.size[boxes] / HELMET_SIZE
        later = np.flatnonzero(np.diff(players[boxes]) == 0) + 1
        gaps = scene.seconds[self.step[later]] - scene.seconds[self.step[later - 1]]
        self.share = np.minimum(step_seconds(scene) / MEMORY_SECONDS, 1)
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
        smooth = sparse.kron(speeds[1:] - speeds[:-1], np.diag(1 / ACCELERATION / step_seconds(self.scene)))
        weight = np.sqrt(self.share) / SIZE_DOUBT
        sized = sparse.kron(each, [[0, 0, weight]])
        jolts = smooth @ poses.ravel()
        forgiven = sparse.diags_array(1 / np.sqrt(1 + jolts**2))  # a cut is no reason to bend the poses around it
        matrix = sparse.block_diag([np.diag(1 / SHARED_DOUBT), sparse.vstack([forgiven @ smooth, sized])], format="csr")
        return matrix, np.r_[
            (shared - usual) / SHARED_DOUBT, forgiven @ jolts, weight * (poses[:, 2] - np.log(self.scene.scale))
        ]


def step_seconds(scene: Scene) -> float:
    return float(np.median(np.diff(scene.seconds))) if len(scene.frames) > 1 else MEMORY_SECONDS


def _robust(
    slopes: sparse.csr_array, misses: np.ndarray, across: float, down: float, weights: np.ndarray | float
) -> list[tuple[sparse.csr_array, np.ndarray]]:
    """The weighted rows, across and down, whose least squares is a step towards the Student likelihood's peak."""
    squares = (misses.real / across) ** 2 + (misses.imag / down) ** 2
    roots = np.sqrt(weights * (FREEDOM + 2) / (FREEDOM + squares))
    parts = (slopes.real, misses.real, roots / across), (slopes.imag, misses.imag, roots / down)
    return [(sparse.diags_array(factor) @ matrix, factor * values) for matrix, values, factor in parts]
