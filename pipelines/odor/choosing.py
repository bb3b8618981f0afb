"""The five sentences whose best Jaccard is highest on average over a molecule's draws."""

import numpy as np

from competitions.odor.metric import SENTENCES
from pipelines.odor.shortlists import Draws, bits_of
from toolkit.subsets import spans

BLOCK_CELLS = 130_000
"""A block's Jaccards are read ten times over, so they should fit in the processor's cache."""


def choose(draws: Draws, candidates: int) -> np.ndarray:
    """Five masks for each molecule, in order of what they add."""
    offered = commonest(draws.masks, candidates)
    step = max(BLOCK_CELLS // (offered.shape[1] * draws.masks.shape[1]), 1)
    blocks = spans(len(offered), step)
    chosen = [best_five(jaccards(offered[at], Draws(draws.masks[at], draws.sizes[at]))) for at in blocks]
    return np.take_along_axis(offered, np.vstack(chosen), axis=1)


def commonest(masks: np.ndarray, count: int) -> np.ndarray:
    """The sentences worth trying are those drawn most often. The likeliest word alone fills any spare places."""
    ordered = np.sort(masks, axis=1)
    is_first = np.diff(ordered, axis=1, prepend=np.uint16(0)) > 0  # so never the empty sentence
    is_first_or_row = is_first | (np.arange(masks.shape[1]) == 0)
    times = np.zeros(masks.shape, np.int16)
    times[is_first_or_row] = np.diff(np.flatnonzero(is_first_or_row), append=masks.size)
    best = np.argsort(-times * is_first, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(np.where(is_first, ordered, np.uint16(1)), best, axis=1)


def jaccards(offered: np.ndarray, draws: Draws) -> np.ndarray:
    """As (molecules, candidates, draws)."""
    said = bits_of(offered).astype(np.float32)
    shared = said @ bits_of(draws.masks).astype(np.float32).swapaxes(1, 2)
    either = draws.sizes.astype(np.float32)[:, None] - shared
    either += said.sum(axis=2, keepdims=True)
    return np.divide(shared, either, out=shared)


def best_five(scores: np.ndarray) -> np.ndarray:
    """Each sentence in turn is the best addition to the others: once to fill the five, and again to improve them."""
    molecules, _, count = scores.shape
    chosen, held = np.zeros((molecules, SENTENCES), int), np.zeros((SENTENCES, molecules, count), np.float32)
    with_others, ones, everyone = np.empty_like(scores), np.ones(count, np.float32), np.arange(molecules)
    for turn in [*range(SENTENCES)] * 2:
        held[turn] = 0
        np.maximum(scores, held.max(axis=0)[:, None], out=with_others)
        chosen[:, turn] = (with_others @ ones).argmax(axis=1)
        held[turn] = scores[everyone, chosen[:, turn]]
    return chosen
