"""The Pawpularity download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.base import Competition
from competitions.pawpularity.columns import FLAGS, HIGHEST, KEY, LOWEST, TARGET
from competitions.pawpularity.demo import write_demo
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.media.finding import match_pictures, pictures_in
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for
from toolkit.submissions import check_submission

TASK = Task("regression", (TARGET,))


@dataclass
class Pawpularity(Competition):
    demo_rows: int = 200

    metric = "rmse"
    key = KEY

    def train(self, download: Download) -> Data:
        table = read_table(path := download.path("train.csv"), key=KEY, numbers=[*FLAGS, TARGET])
        scores = rows_for(table.index, table[[TARGET]], path)
        if len(wrong := scores.index[~scores[TARGET].between(LOWEST, HIGHEST)]):
            raise InputError(f"{path.name}: {TARGET} must be from 1 to 100 for {listing(wrong)}. Mend those rows.")
        return Data(_flags(table, path), TASK, scores, media=_photos(download, "train", table.index))

    def test(self, download: Download, task: Task) -> Data:
        table = read_table(path := download.path("test.csv"), key=KEY, numbers=FLAGS)
        photos = _photos(download, "test", table.index)
        if photos.isna().all(axis=None) and _folders(download, "train"):
            raise InputError(f"{download.name} has a train folder, but no test photos. Add the download's test folder.")
        return Data(_flags(table, path), task, media=photos)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        return prediction.clip(LOWEST, HIGHEST)

    def check(self, path: Path, download: Download, task: Task) -> int:
        return check_submission(path, self.sample(download, task), bounds=(0, HIGHEST))


def _flags(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    flags = table[FLAGS]
    if (wrong := ~(flags.isin([0, 1]) | flags.isna()).to_numpy()).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"{path.name}: {FLAGS[column]} must be 0 or 1 for {table.index[row]!r}. Mend that cell.")
    return flags.astype("float32")


def _folders(download: Download, side: str) -> list[Path]:
    return [found] if (found := download.find(side)) and found.is_dir() else []


def _photos(download: Download, side: str, ids: pd.Index) -> pd.DataFrame:
    return match_pictures(ids.to_series(), pictures_in(_folders(download, side)))


COMPETITION = Pawpularity
