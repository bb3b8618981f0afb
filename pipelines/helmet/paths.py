"""Pooling the evidence over a whole play: one path through the boxes for each player, no box on two paths.

A path pays for each box's offset from the player and for each change in that offset, and earns for each box that it
explains. So a helmet that was plainly one player's before a pile-up, or is after it, stays his within it. This is a
multi-commodity flow, whose linear relaxation is nearly always whole.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse
from scipy.optimize import linprog

from pipelines.helmet.offsets import change_cost, drift, offset_cost
from pipelines.helmet.registration import one_to_one
from pipelines.helmet.scene import Scene
from toolkit.boxes.groups import members

MOST_OFFSET_COST, MOST_CANDIDATES = 11.0, 5
LONGEST_GAP, MOST_SKIPS = 10, 2
"""A path may skip this many steps and remember its offset. Each box offers only its best few ways to do so."""


class Arcs(NamedTuple):
    """Between nodes. A node is a player at a box or, after those, a player out of sight just before a step."""

    tail: np.ndarray
    head: np.ndarray
    cost: np.ndarray


@dataclass
class Paths:
    box_worth: PositiveFloat = 6.0
    """What a path earns for a sure box."""
    doubt_cost: NonNegativeFloat = 2.0
    """What that loses for each factor of e by which a box is less sure."""
    offset_weight: PositiveFloat = 0.7
    """Of the offsets themselves, beside their changes."""
    switch_cost: NonNegativeFloat = 1.5
    """For leaving one track for another."""
    loss_cost: PositiveFloat = 4.0
    """For a player to go out of sight, and again to come back."""

    def choose(self, scene: Scene, offsets: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Each box's player, or -1. `evidence` holds any further costs, as boxes by players."""
        fit = offset_cost(offsets)
        costs = self.offset_weight * scene.share * (fit + evidence)
        costs -= (self.box_worth + self.doubt_cost * np.log(scene.trust))[:, None]
        is_near = fit <= np.minimum(np.sort(fit)[:, :MOST_CANDIDATES][:, -1:], MOST_OFFSET_COST)
        player, box = np.nonzero((is_near & (costs < 0)).T)
        parts = self._links(scene, player, box, offsets[box, player]), self._losses(scene, player, box)
        arcs = Arcs(*map(np.concatenate, zip(*parts, strict=True)))
        shares = np.zeros(costs.shape)
        shares[box, player] = _cheapest_flow(arcs, costs[box, player], box, offsets.shape[1], len(scene.frames))
        return one_to_one(scene, 0.3 - shares)

    def _links(self, scene: Scene, player: np.ndarray, box: np.ndarray, offset: np.ndarray) -> Arcs:
        """From each node to the same player's in the next few steps. Nodes are ordered by player, then step."""
        step = scene.step[box]
        place = player * (len(scene.frames) + LONGEST_GAP) + step
        first, last = np.searchsorted(place, place + 1), np.searchsorted(place, place + LONGEST_GAP, side="right")
        tail, head = members(first, last - first)
        seconds = scene.seconds[step[head]] - scene.seconds[step[tail]]
        cost = change_cost(offset[head] - offset[tail], seconds)
        cost += 2 * np.log(drift(seconds) / drift(np.array(scene.step_seconds))).clip(min=0)
        cost += self.switch_cost * (scene.track[box[tail]] != scene.track[box[head]])
        arcs = Arcs(tail, head, cost)
        skipped = step[head] - step[tail] - 1
        useful = (cost < 2 * self.loss_cost) & ((skipped == 0) | self._best_skips(arcs, skipped))
        return Arcs(*(part[useful] for part in arcs))

    def _best_skips(self, arcs: Arcs, skipped: np.ndarray) -> np.ndarray:
        """The cheapest skips out of each node and into each, counting the boxes that they forgo."""
        cost = np.where(skipped > 0, arcs.cost + self.box_worth / 3 * skipped, np.inf)
        chosen = np.zeros(len(cost), bool)
        for end in (arcs.tail, arcs.head):
            order = np.lexsort((cost, end))
            chosen[order] |= np.arange(len(order)) - np.searchsorted(end[order], end[order]) < MOST_SKIPS
        return chosen

    def _losses(self, scene: Scene, player: np.ndarray, box: np.ndarray) -> Arcs:
        """Staying out of sight, coming into it and leaving it. The last two are free at the video's ends."""
        steps, step, nodes = len(scene.frames), scene.step[box], np.arange(len(box))
        unseen = len(box) + np.arange(scene.players.spot.shape[1] * (steps + 1)).reshape(-1, steps + 1)
        waits = unseen[:, :-1].ravel()
        cost = np.r_[np.zeros(len(waits)), self.loss_cost * (step > 0), self.loss_cost * (step < steps - 1)]
        return Arcs(np.r_[waits, unseen[player, step], nodes], np.r_[waits + 1, nodes, unseen[player, step + 1]], cost)


def _cheapest_flow(arcs: Arcs, node_costs: np.ndarray, box: np.ndarray, players: int, steps: int) -> np.ndarray:
    """How much of its player's one unit flows through each node."""
    supply = np.r_[np.zeros(len(box)), np.tile(np.r_[1, np.zeros(steps - 1), -1], players)]
    each = np.arange(len(arcs.cost))
    leaving, entering = (
        sparse.csr_array((np.ones(len(each)), (end, each)), shape=(len(supply), len(each))) for end in arcs[:2]
    )
    visits = entering[: len(box)]
    at_box = sparse.csr_array((np.ones(len(box)), (box, np.arange(len(box)))), shape=(box.max(initial=0) + 1, len(box)))
    limits = {"A_ub": at_box @ visits, "b_ub": np.ones(at_box.shape[0]), "A_eq": leaving - entering, "b_eq": supply}
    return visits @ linprog(arcs.cost + node_costs @ visits, **limits, bounds=(0, 1), method="highs-ds").x
