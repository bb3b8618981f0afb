"""The MoA download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.base import Competition
from competitions.moa.columns import CELLS, CONTROL, DOSE, DRUG, GENES, HOURS, KEY, KIND, TREATED
from competitions.moa.demo import MECHANISMS, write_demo
from toolkit.data import Data, Task
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for

# The competition's description spells the kinds otherwise than its files do.
KINDS = {TREATED: TREATED, "cp_vehicle": TREATED, CONTROL: CONTROL, "ctrl_vehicle": CONTROL}
DOSES = {"d1": "D1", "d2": "D2"}


@dataclass
class Moa(Competition):
    demo_rows: int = 3000
    frequent_drug_rows: int = 19
    """A drug with more rows than this is spread over all folds, since the test set has it too. Others stay whole."""

    metric = "logloss"
    key = KEY

    def train(self, download: Download) -> Data:
        rows = _signatures(download.path("train_features.csv"))
        scored = _labels(download.path("train_targets_scored.csv"), rows.index, MECHANISMS)
        unscored = download.find("train_targets_nonscored.csv")
        auxiliary = _labels(unscored, rows.index, []) if unscored else None
        groups = self._drugs(download.path("train_drug.csv"), rows.index)
        return Data(rows, Task("multilabel", tuple(scored.columns)), scored, auxiliary, groups=groups)

    def test(self, download: Download, task: Task) -> Data:
        return Data(_signatures(download.path("test_features.csv")), task)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        return ["There is no train_targets_nonscored.csv, so the nets learn the scored labels alone."] * (
            train.auxiliary is None
        )

    def _drugs(self, path: Path, ids: pd.Index) -> pd.Series:
        drugs = rows_for(ids, read_table(path, key=KEY, text=[DRUG])[[DRUG]], path)[DRUG]
        return drugs.mask(drugs.map(drugs.value_counts()) > self.frequent_drug_rows, ids.to_series())


def _signatures(path: Path) -> pd.DataFrame:
    numbers = [HOURS, *GENES, *CELLS]
    table = read_table(path, key=KEY, text=[KIND, DOSE], numbers=numbers)
    design = {name: _spelt(table[name], spellings, path) for name, spellings in ((KIND, KINDS), (DOSE, DOSES))}
    return pd.DataFrame(table[numbers].to_numpy(np.float32), table.index, numbers, copy=False).assign(**design)


def _spelt(column: pd.Series, spellings: dict[str, str], path: Path) -> pd.Series:
    official = column.str.lower().map(spellings)
    if official.hasnans:
        allowed, found = listing(dict.fromkeys(spellings.values())), listing(column[official.isna()].unique())
        raise InputError(f"{path.name}: {column.name} must be one of {allowed}, but has {found}. Mend those rows.")
    return official.astype("category")


def _labels(path: Path, ids: pd.Index, required: list[str]) -> pd.DataFrame:
    table = read_table(path, key=KEY, numbers=required)
    labels = rows_for(ids, table[required] if required else table, path)
    values = labels.to_numpy()
    if (wrong := (values != 0) & (values != 1)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(f"{path.name}: {labels.columns[column]} must be 0 or 1 for {ids[row]!r}. Mend that cell.")
    return pd.DataFrame(values.astype(np.int8), ids, labels.columns, copy=False)


COMPETITION = Moa
