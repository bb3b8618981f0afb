"""The music download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.base import Competition
from competitions.music.demo import write_demo
from competitions.music.tree import TREE, official_tree, read_tree
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for
from toolkit.submissions import write_submission

# Each file's name ends in a random suffix, and train_y.category.csv is another file.
TRAIN_SCORES, TEST_SCORES = ("train_X_*.csv", "train_X.csv"), ("test_X_*.csv", "test_X.csv")
LABELS = "train_y_*.csv", "train_y.csv"


@dataclass
class Music(Competition):
    """There is no sample file: a submission has the test file's ids, under its first column's name, and y's tags."""

    demo_rows: int = 10_000

    metric = "f1_weighted"
    submits_labels = True

    def train(self, download: Download) -> Data:
        tree, path = official_tree(), download.path(*LABELS)
        labels = read_table(path, key=0, numbers=list(tree.index))
        tags = [name for name in labels.columns if name in tree.index]
        rows = _scores(download.path(*TRAIN_SCORES), tags)
        truth = rows_for(rows.index, labels[tags], path)
        _refuse_unless((truth == 0) | (truth == 1), path, "0 or 1")
        truth = pd.DataFrame(truth.to_numpy(np.int8), rows.index, tags, copy=False)
        supplement = download.find("mewo-labels.csv")
        tables = {TREE: read_tree(supplement, tags) if supplement else tree.loc[tags]}
        return Data(rows, Task("multilabel", tuple(tags)), truth, tables=tables)

    def test(self, download: Download, task: Task) -> Data:
        return Data(_scores(download.path(*TEST_SCORES), list(task.targets)), task)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        return _sample(self.test(download, task))

    def check_download(self, download: Download, test: Data) -> None:
        """The sample is made from the test rows, so they cannot disagree."""

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        return write_submission(path, self.answers(test, prediction), _sample(test))


def _sample(test: Data) -> pd.DataFrame:
    return pd.DataFrame(
        np.zeros((len(test), len(test.task.targets)), np.int8), test.ids, test.task.columns
    ).reset_index()


def _scores(path: Path, tags: list[str]) -> pd.DataFrame:
    """A score for each tag, and whatever other scores there are."""
    table = read_table(path, key=0, numbers=tags, spellings=official_tree()["category"].unique().tolist())
    if len(words := table.select_dtypes(exclude="number").columns):
        raise InputError(f"{path.name}: {words[0]} must hold scores, but has text. Mend that column, or remove it.")
    scores = pd.DataFrame(table.to_numpy(np.float32), table.index, table.columns, copy=False)
    _refuse_unless((scores >= 0) & (scores <= 1), path, "a score from 0 to 1")
    return scores


def _refuse_unless(right: pd.DataFrame, path: Path, rule: str) -> None:
    if not right.to_numpy().all():
        row, column = np.argwhere(~right.to_numpy())[0]
        raise InputError(
            f"{path.name}: {right.columns[column]} must be {rule} for {right.index[row]!r}. Mend that cell."
        )


COMPETITION = Music
