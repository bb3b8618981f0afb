"""Registering the field to the picture: search for the camera, then adjust it to all the matches at once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from pipelines.helmet.bundle import Registration, adjust
from pipelines.helmet.camera import Camera, in_picture
from pipelines.helmet.offsets import offset_cost, offsets
from pipelines.helmet.scene import Posture, Scene
from pipelines.helmet.search import Step, follow, stadium_seats

KEY_STEPS, KEY_SECONDS = 10, 0.2
FAR_BEHIND, CLOSE_CALL = 2.0, 15.0
"""For each key step: the deficit that rules a side out after the search, and that still lets it follow the play."""
OTHER_LAGS, OTHER_SIZES, ODDITY_COST = (-0.35, 0.35, -0.7, 0.7), (0.26, 0.46), 1.0
"""The snap should align the clocks to within three frames, but some plays are out by a third of a second. And
detectors differ in how tightly they box a helmet."""
MATCH_WORTH = 7.0
"""A sure box is matched if its offset costs less than this."""


class Start(NamedTuple):
    worth: float
    scene: Scene
    found: Registration


def register(scene: Scene) -> tuple[Scene, Registration]:
    """Gives the scene with its clock and helmet size corrected, too. The seat is found on a few key steps."""
    keys = _key_steps(scene)
    sides = _ranked(_ranked(_polished(start, 4) for start in starts)[0] for starts in _likely_starts(keys))
    finalists = [side for side in sides[:2] if side.worth >= sides[0].worth - CLOSE_CALL * len(keys.frames)]
    return _ranked(_followed(scene, start) for start in finalists)[0][1:]


def _key_steps(scene: Scene) -> Scene:
    """Steps with many helmets in view, and more of them early, while everyone is on his feet."""
    crowded = np.flatnonzero((counts := np.bincount(scene.step, scene.trust)) >= 0.6 * np.quantile(counts, 0.9))
    places = np.linspace(0, 0.9, min(KEY_STEPS, int(np.ptp(scene.seconds) / KEY_SECONDS) + 1)) ** 1.5
    return scene.at(np.unique(crowded[(places * len(crowded)).astype(int)]))[0]


def _likely_starts(keys: Scene) -> Iterator[list[Start]]:
    """The best two for each side of the stadium that is not far behind."""
    sides = [(seats, _ranked(_starts(keys, *seats))) for seats in stadium_seats()]
    least = max(starts[0].worth for _, starts in sides) - FAR_BEHIND * len(keys.frames)
    odd = [replace(keys, lag=lag) for lag in OTHER_LAGS] + [replace(keys, helmet_size=size) for size in OTHER_SIZES]
    for seats, starts in sides:
        if starts[0].worth >= least:
            yield _ranked([*starts, *(start for scene in odd for start in _starts(scene, *seats, ODDITY_COST))])[:2]


def _starts(keys: Scene, seats: np.ndarray, heights: np.ndarray, cost: float = 0.0) -> Iterator[Start]:
    steps = [Step(keys, step, Posture()) for step in range(len(keys.frames))]
    guesses = [step.search(seats, heights, keep=1, reach=0.4) for step in steps]
    aims, scales = (np.hstack([getattr(guess.camera, name) for guess in guesses]) for name in ("aim", "scale"))
    totals = np.sum([guess.worth for guess in guesses], axis=0) - cost
    for total, *camera in zip(totals, seats, heights, aims, scales, strict=True):
        yield Start(total, keys, Registration(Camera(*camera), Posture()))


def _ranked(starts: Iterable[Start]) -> list[Start]:
    return sorted(starts, key=lambda start: -start.worth)


def _polished(start: Start, rounds: int) -> Start:
    _, scene, found = start
    for _ in range(rounds):
        camera, posture = adjust(scene, found, nearest_players(scene, offset_cost(offsets(scene, *found))))
        size = scene.helmet_size * float(np.median(scene.scale / camera.scale))
        scene = replace(scene, lag=scene.lag + posture.lag, helmet_size=size)
        found = Registration(camera, posture._replace(lag=0.0))
    return Start(worth(scene, found), scene, found)


def _followed(scene: Scene, start: Start) -> Start:
    scene = replace(scene, lag=start.scene.lag, helmet_size=start.scene.helmet_size)
    return _polished(Start(0, scene, start.found._replace(camera=follow(scene, *start.found))), 2)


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
