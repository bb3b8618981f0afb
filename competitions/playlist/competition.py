"""The Million Playlist Dataset. A row is a playlist, cut into one of the challenge's scenarios."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from competitions.base import Competition
from competitions.playlist import scenarios
from competitions.playlist.columns import (
    AUDIO,
    HOLDOUTS,
    LISTED,
    PID,
    SCENARIO,
    SCORED,
    SEEDS,
    TASK,
    TITLE,
    TRACKS,
)
from competitions.playlist.demo import write_demo
from competitions.playlist.reading import Contents, read_playlists, read_slices
from competitions.playlist.scoring import NDCG
from competitions.playlist.submission import check_lists, write_lists
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.retrieval.baskets import Baskets
from toolkit.retrieval.lists import ITEM

SLICES, CHALLENGE, AUDIO_FILE = "mpd.slice.*.json", "challenge_set.json", "audio_features.csv"
NO_EMAIL = "nobody@example.com"
Cell = Annotated[str, Field(pattern=r"^[^,\s][^,\r\n]*$", coerce_numbers_to_str=True)]


@dataclass
class Playlist(Competition):
    team: Cell = "compkit"
    email: Cell = NO_EMAIL
    """For the submission's first line, so neither may have a comma."""
    cut_seed: NonNegativeInt = 0
    """Decides each training playlist's scenario and random seeds."""
    demo_rows: Annotated[int, Field(ge=100)] = 600
    demo_challenge: PositiveInt = 100
    """How many playlists the demo's challenge set has."""

    metric = NDCG
    key = PID
    submission_name = "submission.csv.gz"

    def task(self, download: Download) -> Task:
        return TASK

    def train(self, download: Download) -> Data:
        """Scenarios and weights follow the challenge set's, so that CV estimates the score on that."""
        challenge, contents = self.test(download, TASK), read_slices(_slices(download))
        shown = challenge.tables[SEEDS].groupby(level=0).size().reindex(challenge.ids, fill_value=0)
        if len(contents.tracks) < (needed := LISTED + shown.max()):
            found = f"The slices have {len(contents.tracks)} distinct tracks"
            raise InputError(f"{found}, and {LISTED} that are not seeds may take {needed}. Add more slices.")
        mix = scenarios.mix_of((shown + challenge.rows[HOLDOUTS]).to_numpy(), challenge.rows[SCENARIO].cat.codes)
        return _cut(contents, mix, _audio(download), np.random.default_rng(self.cut_seed))

    def test(self, download: Download, task: Task) -> Data:
        contents = read_playlists(download.path(CHALLENGE))
        playlists, seeds = contents.playlists, contents.lines()
        if len(unsized := playlists.index[~(playlists[HOLDOUTS] >= 0)]):
            raise InputError(f"{CHALLENGE} has no {HOLDOUTS} for {listing(unsized)}. Say how many tracks each hides.")
        rows = _rows(playlists[TITLE], playlists[HOLDOUTS], scenarios.scenarios_of(playlists, seeds))
        return Data(rows, TASK, tables={SEEDS: seeds, TRACKS: contents.tracks})

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_challenge, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        return ["Set data.team and data.email before you submit: they are the first line."] * (self.email == NO_EMAIL)

    def check_download(self, download: Download, test: Data) -> None:
        """The challenge set says all that the sample does."""

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        write_lists(path, self.team, self.email, test, prediction)
        return len(test)

    def check(self, path: Path, download: Download, task: Task) -> int:
        return check_lists(path, self.test(download, task))


def _slices(download: Download) -> list[Path]:
    folder = download.find("data") or download.root
    names = {path: path.name.casefold().removesuffix(".gz") for path in sorted(folder.glob("*"))}
    if not (paths := [path for path, name in names.items() if fnmatchcase(name, SLICES)]):
        raise InputError(f"{download.name} has no data/{SLICES}. Put the dataset's data folder beside {CHALLENGE}.")
    return paths


def _audio(download: Download) -> dict[str, pd.DataFrame]:
    path = download.find(AUDIO_FILE)
    return {AUDIO: read_table(path, key="track_uri")} if path else {}


def _rows(titles: pd.Series, holdouts: pd.Series | np.ndarray, chosen: np.ndarray) -> pd.DataFrame:
    scenario = pd.Categorical.from_codes(chosen, dtype=scenarios.NAMES)
    return pd.DataFrame({TITLE: titles, HOLDOUTS: np.asarray(holdouts, int), SCENARIO: scenario})


def _cut(contents: Contents, mix: np.ndarray, tables: dict[str, pd.DataFrame], rng: np.random.Generator) -> Data:
    playlists, lines = contents.playlists, contents.lines()
    sizes = lines.groupby(level=0).size().reindex(playlists.index, fill_value=0).to_numpy()
    whole = Baskets(contents.entries[ITEM].to_numpy(), sizes, len(contents.tracks))
    cut = scenarios.cut(whole, np.bincount(whole.items), mix, rng)
    titled = scenarios.TITLED[cut.scenarios]
    rows = _rows(playlists[TITLE].where(titled, ""), cut.holdouts, cut.scenarios)
    return Data(
        rows,
        TASK,
        truth=lines.assign(**{SCORED: cut.scored})[~cut.shown],
        auxiliary=playlists[[TITLE]],
        strata=rows[SCENARIO],
        weights=pd.Series(cut.weights, rows.index),
        tables={SEEDS: lines[cut.shown], TRACKS: contents.tracks, **tables},
    )


COMPETITION = Playlist
