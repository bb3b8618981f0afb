"""Any table competition. What its config leaves unsaid is inferred from the download."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from competitions.table.demo import write_demo
from competitions.table.description import Description
from competitions.table.form import Form
from competitions.table.inference import described
from competitions.table.rows import rows_to_predict, training_rows
from competitions.table.sheets import release, sample_sheet, sheet
from competitions.table.wording import notes_on
from toolkit.data import Data, Prediction, Task
from toolkit.metrics.metric import Metric
from toolkit.reading.download import Download
from toolkit.settings import at
from toolkit.submissions import write_csv


@dataclass
class Table(Description):
    """Once it is settled, predicting reads no training file."""

    metric = "auc"
    """The demo's. Real data must name its own."""

    def settled(self, download: Download, metric: Metric | None) -> Self:
        return described(self, download, metric)

    def train(self, download: Download) -> Data:
        table = self._whole(download)
        data = training_rows(table, download)
        release(download, table.train_file, table.labels_file)
        return data

    def test(self, download: Download, task: Task) -> Data:
        table = self._whole(download)
        data = rows_to_predict(table, download, task)
        if not table.sample_file:
            table._ids(download)  # while the file is held
        sides = [file for join in table.joins or [] for file in (join.file, join.test_file)]
        release(download, table.test_file, *sides)
        return data

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        table = self._whole(download)
        unasked = len(test) - len(sample_sheet(download, table.sample_file)) if table.sample_file else 0
        return notes_on(table, train.task, download.held.get(("unlabelled", table.train_file), 0), unasked)

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        """With no sample file, one is made of the test ids."""
        table = self._whole(download)
        if table.sample_file:
            return sample_sheet(download, table.sample_file).to_pandas()
        by_class = table.submit == "probabilities" and len(task.classes) != 2
        names = (
            task.columns if by_class else ["labels"] if table.submit == "top" and table.targets[1:] else table.targets
        )
        ids = table._ids(download)
        return pd.concat([ids, pd.DataFrame("", ids.index, names)], axis=1)

    def check_download(self, download: Download, test: Data) -> None:
        form = self._form(download, test.task)
        with at(form.table.sample_file or "the submission"):
            form.filled(test.align(np.zeros((len(test), len(test.task.columns)), np.float32)))

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        with at(path.name):
            frame = self._form(download, test.task).filled(test.align(prediction))
        write_csv(path, frame)
        return len(frame)

    def check(self, path: Path, download: Download, task: Task) -> int:
        return self._form(download, task).check(path)

    def _whole(self, download: Download) -> Self:
        return self if self.unused is not None else self.settled(download, None)

    def _form(self, download: Download, task: Task) -> Form:
        table = self._whole(download)
        return Form(table, task, table.sample(download, task))

    def _ids(self, download: Download) -> pd.DataFrame:
        if (key := ("ids", self.test_file, *self.keys)) not in download.held:
            test = sheet(download, self.test_file, self.names, self.keys)
            ids = test.select(self.keys).to_pandas() if self.keys else pd.DataFrame(range(len(test))).astype("str")
            download.held[key] = ids.set_axis(self.sample_id, axis=1)
        return download.held[key]


COMPETITION = Table
