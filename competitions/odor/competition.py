"""The Learning to Smell download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.base import Competition
from competitions.odor.demo import write_demo
from competitions.odor.metric import SENTENCES, TOP_5
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for
from toolkit.settings import at
from toolkit.submissions import check_submission, join_to_sample, read_submission

KEY, SENTENCE, PREDICTIONS = "SMILES", "SENTENCE", "PREDICTIONS"


@dataclass
class Odor(Competition):
    demo_rows: int = 1500

    metric = TOP_5
    key = KEY

    def train(self, download: Download) -> Data:
        path, vocabulary = download.path("train.csv"), _vocabulary(download.path("vocabulary.txt"))
        table = read_table(path, key=KEY, text=[SENTENCE])
        sentences = rows_for(table.index, table[[SENTENCE]], path)[SENTENCE]
        with at(path.name):
            truth = _word_flags(sentences, vocabulary)
        return Data(_molecules(table.index), Task("multilabel", tuple(vocabulary)), truth)

    def test(self, download: Download, task: Task) -> Data:
        return Data(_molecules(read_table(download.path("test.csv"), key=KEY).index), task)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        extra = download.find("train-additional.csv")
        return [f"{extra.name} is not used. To learn from it, add its rows to train.csv."] if extra else []

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        return read_table(download.path(*self.sample_names), text=[KEY, PREDICTIONS], exact=True)[[KEY, PREDICTIONS]]

    def check_download(self, download: Download, test: Data) -> None:
        sample = self.sample(download, test.task)
        with at(download.path(*self.sample_names).name):
            join_to_sample(pd.DataFrame({PREDICTIONS: ""}, test.ids), sample)

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        if len(prediction) != SENTENCES * len(test):
            raise InputError("Each molecule needs five sentences. Set `decision` to expected_jaccard or top_words.")
        words = np.array(test.task.targets)
        sentences = pd.Series([",".join(words[said]) for said in prediction.to_numpy() > 0.5], prediction.index)
        return sentences.groupby(level=0, sort=False).agg(";".join).to_frame(PREDICTIONS)

    def check(self, path: Path, download: Download, task: Task) -> int:
        rows, vocabulary = check_submission(path, self.sample(download, task)), set(task.targets)
        for smiles, answer in read_submission(path, [KEY, PREDICTIONS]).itertuples(index=False):
            if (count := answer.count(";") + 1) != SENTENCES:
                raise InputError(f"{path.name}: {smiles!r} has {count} sentences. Give five, joined by ';'.")
            if strangers := sorted(set(answer.replace(";", ",").split(",")) - vocabulary):
                raise InputError(
                    f"{path.name}: {smiles!r} has {listing(strangers)}, which vocabulary.txt lacks. "
                    "Join its words by ',' with no spaces, and leave no sentence empty."
                )
        return rows


def _molecules(ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"smiles": ids}, ids)


def _vocabulary(path: Path) -> list[str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").lower().splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path.name}: this is not UTF-8 text. Save it as UTF-8, with one word a line.") from None
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def _word_flags(sentences: pd.Series, vocabulary: list[str]) -> pd.DataFrame:
    """A sentence is a set: some repeat a word."""
    words = sentences.str.lower().str.split(",").explode().str.strip()
    words = words[words != ""]
    if (unknown := (columns := pd.Index(vocabulary).get_indexer(words)) < 0).any():
        raise InputError(
            f"vocabulary.txt lacks {listing(words[unknown].unique())}, first used for {words.index[unknown][0]!r}. "
            "Join words by ',', and use files from one download."
        )
    flags = np.zeros((len(sentences), len(vocabulary)), np.int8)
    flags[sentences.index.get_indexer(words.index), columns] = 1
    return pd.DataFrame(flags, sentences.index, vocabulary)


COMPETITION = Odor
