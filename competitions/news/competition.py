"""The news download."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from competitions.base import Competition
from competitions.news.columns import CORPUS, KEY, TARGET, TEXT
from competitions.news.demo import write_demo
from toolkit.data import Data, Task
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for


@dataclass
class News(Competition):
    """The topics are taken from the data, which has one more than the competition's description."""

    demo_words: int = 150
    """The usual length of a generated article."""

    metric = "accuracy"
    key = KEY
    sample_names = ("SampleSubmission.csv",)
    submits_labels = True

    def train(self, download: Download) -> Data:
        path = download.path("Train.csv")
        table = read_table(path, key=KEY, text=[TEXT, TARGET])
        rows, topics = table[[TEXT]], rows_for(table.index, table[[TARGET]], path)
        # Validation and test articles are in the corpus alike, so what is learnt from it helps both alike.
        corpus = pd.concat([rows, _test_articles(download)], ignore_index=True)
        return Data(rows, Task.of(topics, "classification"), topics, tables={CORPUS: corpus})

    def test(self, download: Download, task: Task) -> Data:
        return Data(_test_articles(download), task)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_words, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        empty = sum(int(data.rows[TEXT].fillna("").eq("").sum()) for data in (train, test))
        return [f"{empty:,} of the articles have no text, so their topics are guesses."] * bool(empty)


def _test_articles(download: Download) -> pd.DataFrame:
    return read_table(download.path("Test.csv"), key=KEY, text=[TEXT])[[TEXT]]


COMPETITION = News
