"""The earthquake download."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from competitions.base import Competition
from competitions.earthquake.columns import FEATURES, GRADES, KEY, LETTERS, TARGET
from competitions.earthquake.demo import write_demo
from toolkit.data import Data, Task
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for

TASK = Task("classification", (TARGET,), GRADES)


@dataclass
class Earthquake(Competition):
    """Test buildings come from the same places as training ones, so plain stratified folds are honest."""

    demo_rows: int = 6000

    metric = "f1_micro"
    key = KEY
    sample_names = ("submission_format.csv",)
    submits_labels = True

    def train(self, download: Download) -> Data:
        rows, path = _buildings(download.path("train_values.csv")), download.path("train_labels.csv")
        grades = rows_for(rows.index, read_table(path, key=KEY, numbers=[TARGET])[[TARGET]], path)
        if strangers := sorted(set(grades[TARGET]) - set(GRADES)):
            raise InputError(f"{path.name}: {TARGET} must be 1, 2 or 3, but has {listing(strangers)}. Mend those rows.")
        return Data(rows, TASK, grades.astype(int))

    def test(self, download: Download, task: Task) -> Data:
        return Data(_buildings(download.path("test_values.csv")), task)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)


def _buildings(path: Path) -> pd.DataFrame:
    rows = read_table(path, key=KEY, text=LETTERS, numbers=[name for name in FEATURES if name not in LETTERS])
    letters = {name: rows[name].str.lower().astype("category") for name in LETTERS}
    return rows[FEATURES].astype({name: "float32" for name in FEATURES if name not in LETTERS}).assign(**letters)


COMPETITION = Earthquake
