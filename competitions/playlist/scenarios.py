"""The challenge's ten scenarios, and cutting whole playlists into them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from competitions.playlist.columns import POSITION, TITLE
from toolkit.retrieval.baskets import Baskets


class Scenario(NamedTuple):
    titled: bool
    seeds: int
    at_random: bool = False

    def __str__(self) -> str:
        shown = f"{'random' if self.at_random else 'first'} {self.seeds}"
        return " + ".join(["title"] * self.titled + [shown] * bool(self.seeds))


SCENARIOS = (
    *(Scenario(True, seeds) for seeds in (0, 1, 5, 10, 25, 100)),
    *(Scenario(False, seeds) for seeds in (5, 10)),
    *(Scenario(True, seeds, at_random=True) for seeds in (25, 100)),
)
TITLED, SEED_COUNTS, AT_RANDOM = map(np.array, zip(*SCENARIOS, strict=True))
NAMES = pd.CategoricalDtype(list(map(str, SCENARIOS)))
BAND_STARTS = np.array([0, 6, 11, 26, 40, 60, 80, 101, 130, 180])
"""Playlists are alike in length if they are in one band. Its shortest says which scenarios it has room for."""
UNSEEN = 0.1
"""How many playlists a scenario is taken to have in a band where it has none, so that all ten are validated."""


def scenarios_of(playlists: pd.DataFrame, seeds: pd.DataFrame) -> np.ndarray:
    """The nearest scenario to each challenge playlist, as a position in `SCENARIOS`."""
    sizes, titled = playlists["size"].to_numpy()[:, None], (playlists[TITLE] != "").to_numpy()[:, None]
    last = seeds[POSITION].groupby(level=0).max().reindex(playlists.index).to_numpy()[:, None]
    unlike = (titled != TITLED).astype(int) + ((last >= sizes) != AT_RANDOM)
    return (np.abs(np.log1p(sizes) - np.log1p(SEED_COUNTS)) + 0.5 * unlike).argmin(axis=1)


def bands_of(lengths: np.ndarray) -> np.ndarray:
    return np.searchsorted(BAND_STARTS, lengths, side="right") - 1


def mix_of(lengths: np.ndarray, scenarios: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """(bands, scenarios): how many of these playlists there are."""
    mix = np.zeros((len(BAND_STARTS), len(SCENARIOS)))
    np.add.at(mix, (bands_of(lengths), scenarios), 1 if weights is None else weights)
    return np.maximum(mix, UNSEEN) * (np.maximum(BAND_STARTS, 2)[:, None] > SEED_COUNTS)


class Cut(NamedTuple):
    """For each playlist, and then for each entry."""

    scenarios: np.ndarray
    holdouts: np.ndarray
    weights: np.ndarray
    """Under these, the playlists have the mix that was asked for."""
    shown: np.ndarray
    scored: np.ndarray


def cut(playlists: Baskets, counts: np.ndarray, mix: np.ndarray, rng: np.random.Generator) -> Cut:
    """Each playlist gets a scenario by the shares that the mix has in its band.

    The challenge hides only tracks that the dataset has, so one is scored if `counts` has it in another playlist too.
    """
    bounds = (mix.cumsum(axis=1) / mix.sum(axis=1, keepdims=True))[bands_of(playlists.sizes), :-1]
    scenarios = (rng.random((len(playlists), 1)) > bounds).sum(axis=1)
    shown = seeds_among(playlists, SEED_COUNTS[scenarios], AT_RANDOM[scenarios], rng)
    scored = ~shown & (counts > 1)[playlists.items]
    holdouts = playlists.where(scored).sizes
    lengths = SEED_COUNTS[scenarios] + holdouts
    weights = (mix / np.maximum(mix_of(lengths, scenarios), UNSEEN))[bands_of(lengths), scenarios]
    return Cut(scenarios, holdouts, weights * (holdouts > 0), shown, scored)


def seeds_among(playlists: Baskets, seeds: np.ndarray, at_random: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whether each entry is shown, given how many of each playlist's are and how they are chosen."""
    turn = playlists.places
    for row in np.flatnonzero(at_random):
        rng.shuffle(turn[playlists.span(row)])
    return turn < np.repeat(seeds, playlists.sizes)
