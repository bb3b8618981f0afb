"""Finding the camera from nothing: which seat in the stadium, and where it points at each step.

A guess pins one box on one player and is then settled by iterative closest points. Guesses are tried in batches.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from competitions.helmet.columns import FIELD_LENGTH, FIELD_WIDTH
from pipelines.helmet.camera import CENTRE, Camera, in_picture
from pipelines.helmet.scene import SIZE_DOUBT, Posture, Scene

ANCHORS, BEAM, FRESH_EVERY = 3, 8, 3
MOST_BOXES = 50
UNSEEN_COST = 0.3
"""A match earns up to 1. This is lost for each player whom a guess puts in the picture, matched or not."""
JUMP_COST, MOST_JUMP_COST = 1.5, 12.0
"""For each yard between a pose and the one that the tracks lead to."""


class Guesses(NamedTuple):
    """A column of cameras for one step, with each one's worth and its player and weight for every box."""

    camera: Camera
    worth: np.ndarray
    player: np.ndarray
    weight: np.ndarray

    def take(self, chosen: np.ndarray) -> "Guesses":
        return Guesses(self.camera.take(chosen), self.worth[chosen], self.player[chosen], self.weight[chosen])


def stadium_seats() -> list[tuple[np.ndarray, np.ndarray]]:
    """Points and heights, high on each sideline and behind each end. A video's name is not trusted to say which."""
    middle = complex(FIELD_LENGTH, FIELD_WIDTH) / 2
    side = np.array([(along - 100j, height) for along in range(-45, 46, 15) for height in (25, 36, 50)])
    end = np.array([(across * 1j - 120, height) for across in (-12, 0, 12) for height in (14, 19, 25, 33, 43, 56)])
    return [(middle + sign * seats[:, 0], seats[:, 1].real) for seats in (side, end) for sign in (1, -1)]


class Step:
    """The boxes and players of one step of a scene."""

    def __init__(self, scene: Scene, step: int, posture: Posture) -> None:
        boxes = scene.boxes[step]
        # The operator keeps the play in the middle of the picture and the bench at its edge, so central boxes go first.
        remoteness = (np.abs(scene.centre[boxes] - CENTRE) + scene.size[boxes]) / scene.trust[boxes] ** 4
        boxes = boxes[np.argsort(remoteness, kind="stable")[:MOST_BOXES]]
        self.centre, self.trust, self.track = scene.centre[boxes], scene.trust[boxes] ** 2, scene.track[boxes]
        self.scale = scene.scale[step]
        self.spots, self.heights = scene.players.take(step).helmets(posture)

    def search(self, seats: np.ndarray, heights: np.ndarray, keep: int, reach: float) -> Guesses:
        """The best `keep` poses for each of these seats in turn. Matches are expected within `reach` yards."""
        anchors = self.centre[: 2 * ANCHORS : 2]
        seat, anchor, player = np.indices((len(seats), len(anchors), len(self.spots))).reshape(3, -1, 1)
        camera = Camera(seats[seat], heights[seat], self.spots[player], np.full(seat.shape, self.scale))
        camera = camera.moved(camera.project(self.spots[player], self.heights[player])[0], anchors[anchor])
        guesses = self.match(camera, 2 * reach)
        for count, wide in ((3 * keep + 6, 2.0), (keep + 3, 1.5), (keep, 1.0)):
            order = np.argsort(-guesses.worth.reshape(len(seats), -1), kind="stable")
            best = order[:, :count] + order.shape[1] * np.arange(len(seats))[:, None]
            guesses = self.settle(guesses.take(best.ravel()), wide * reach)
        return guesses

    def settle(self, guesses: Guesses, reach: float) -> Guesses:
        pixels = guesses.camera.project(self.spots[guesses.player], self.heights[guesses.player])[0]
        return self.match(_fitted(guesses.camera, pixels, self.centre, guesses.weight, self.scale), reach)

    def match(self, camera: Camera, reach: float) -> Guesses:
        """Pairs each box with its nearest player, where that player has no better box."""
        pixels = camera.project(self.spots, self.heights)[0]
        across, down = (
            (part(self.centre).astype(np.float32)[:, None] - part(pixels).astype(np.float32)[:, None])
            * np.float32(1 / (wide * reach * self.scale))
            for part, wide in ((np.real, 1), (np.imag, 1.3))
        )
        closeness = self.trust.astype(np.float32)[:, None] / (1 + (across**2 + down**2) / 4) ** 2
        player, weight = closeness.argmax(axis=2), closeness.max(axis=2)
        weight *= weight >= np.take_along_axis(closeness.max(axis=1), player, axis=1)
        misfit = (np.log(camera.scale[:, 0] / self.scale) / SIZE_DOUBT) ** 2 / 4
        return Guesses(
            camera, weight.sum(axis=1) - UNSEEN_COST * in_picture(pixels).sum(axis=1) - misfit, player, weight
        )

    def carry(self, before: "Step", guesses: Guesses) -> Camera:
        """The last step's cameras, moved so that each continuing track keeps its offset from its player."""
        _, old, new = np.intersect1d(before.track, self.track, return_indices=True)
        player, camera = guesses.player[:, old], guesses.camera
        stride = camera.project(self.spots[player])[0] - camera.project(before.spots[player])[0]
        return _fitted(camera, before.centre[old] + stride, self.centre[new], guesses.weight[:, old], self.scale)


def _fitted(camera: Camera, pixels: np.ndarray, targets: np.ndarray, weights: np.ndarray, scale: float) -> Camera:
    """By the weighted least-squares shift and zoom from pixels to targets. Points close together say little of zoom."""
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    start, end = ((shares * points).sum(axis=1, keepdims=True) for points in (pixels, targets))
    agreement, spread = (
        (weights * ((points - middle) * (pixels - start).conj()).real).sum(axis=1, keepdims=True) + (2 * scale) ** 2
        for points, middle in ((targets, end), (pixels, start))
    )
    return camera.moved(start, end, (agreement / spread).clip(0.8, 1.25))


def follow(scene: Scene, seat: Camera, posture: Posture, reach: float = 0.25) -> Camera:
    """A pose for each step, from a known seat: the best path through poses carried on by the tracks or found afresh.

    The fresh ones let it recover from a cut, a whip pan, or a stretch with hardly anyone in view.
    """
    seats, heights = np.ravel(seat.seat)[:1], np.ravel(seat.height)[:1]
    step = Step(scene, 0, posture)
    guesses = step.search(seats, heights, BEAM, reach)
    totals, history = guesses.worth, [(guesses.camera, np.zeros(len(guesses.worth), int))]
    for number in range(1, len(scene.frames)):
        before, step = step, Step(scene, number, posture)
        carried = step.carry(before, guesses)
        guesses = step.settle(step.settle(step.match(carried, 1.5 * reach), reach), reach)
        if number % FRESH_EVERY == 0:
            guesses = _joined(guesses, step.search(seats, heights, BEAM // 2, reach))
        routes = totals - np.minimum(JUMP_COST * _apart(guesses.camera, carried), MOST_JUMP_COST)
        totals = routes.max(axis=1) + guesses.worth
        kept = _distinct(guesses.camera, totals)
        guesses, totals = guesses.take(kept), totals[kept]
        history.append((guesses.camera, routes.argmax(axis=1)[kept]))
    chosen, poses = int(totals.argmax()), []
    for cameras, parents in reversed(history):
        poses.append((cameras.aim[chosen, 0], cameras.scale[chosen, 0]))
        chosen = parents[chosen]
    aims, scales = (np.array(part)[::-1] for part in zip(*poses, strict=True))
    return replace(seat, aim=aims, scale=scales)


def _joined(first: Guesses, second: Guesses) -> Guesses:
    one, other = first.camera, second.camera
    parts = (np.vstack([getattr(one, name), getattr(other, name)]) for name in ("seat", "height", "aim", "scale"))
    rest = (np.concatenate(pair) for pair in zip(first[1:], second[1:], strict=True))
    return Guesses(Camera(*parts), *rest)  # type: ignore[arg-type]


def _apart(rows: Camera, columns: Camera) -> np.ndarray:
    """About how many yards the helmets move in the picture between each pair of poses."""
    pixels, scales = rows.project(columns.aim.T)
    return np.abs(pixels - rows.project(rows.aim)[0]) / scales + 6 * np.abs(np.log(rows.scale / columns.scale.T))


def _distinct(cameras: Camera, totals: np.ndarray) -> np.ndarray:
    """The best poses, without those that repeat a better one."""
    order = np.argsort(-totals, kind="stable")
    ranked = cameras.take(order)
    return order[~np.tril(_apart(ranked, ranked) < 0.2, -1).any(axis=1)][:BEAM]
