"""What a competition is."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.metrics.metric import Metric, hard_labels
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import check_submission, join_to_sample, write_submission


@dataclass
class Competition:
    """Fields are the settings under `data:` in a config. The defaults suit one answer per row and a sample file."""

    demo_rows: int = 1000
    demo_seed: int = 0

    metric: ClassVar[str | Metric]
    key: ClassVar[str]
    """The submission's id column."""
    sample_names: ClassVar[tuple[str, ...]] = ("sample_submission.csv",)
    submission_name: ClassVar[str] = "submission.csv"
    submits_labels: ClassVar[bool] = False
    """Whether a class or label is answered as such, rather than by its probability."""

    def settled(self, download: Download, metric: Metric | None) -> Self:
        """With the settings that follow from the download written out."""
        return self

    def train(self, download: Download) -> Data:
        """The labelled rows, with the groups or time that make a split honest."""
        raise NotImplementedError

    def task(self, download: Download) -> Task:
        """What is predicted. Override this where it is known without reading the training files."""
        return self.train(download).task

    def test(self, download: Download, task: Task) -> Data:
        """The rows to predict. This reads no training file."""
        raise NotImplementedError

    def demo(self, folder: Path) -> None:
        """Write generated data in the official layout."""
        raise InputError("This competition has no demo data. Give its download with --data.")

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        """What the user should know about the data, such as files that are absent."""
        return []

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        spellings = [*task.targets, *task.columns]
        sample = read_table(download.path(*self.sample_names), text=[self.key], exact=True, spellings=spellings)
        if sample.shape[1] < 2:
            raise InputError(f"{self.sample_names[0]} has no column besides {self.key!r}. Download it again.")
        return sample[[self.key, *sample.columns.drop(self.key)]]

    def check_download(self, download: Download, test: Data) -> None:
        """Refuse now, rather than after training, a sample that the test rows could not fill."""
        sample = self.sample(download, test.task)
        if test.task.kind != "custom":
            with at(download.path(*self.sample_names).name):
                join_to_sample(self.answers(test, test.align(np.zeros((len(test), len(test.task.columns))))), sample)

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        """A decided prediction under the submission's ids and column names."""
        task = test.task
        if self.submits_labels:
            return pd.DataFrame(hard_labels(task, prediction), prediction.index, task.targets)
        return prediction.assign(**{task.targets[0]: prediction.iloc[:, 1]}) if len(task.classes) == 2 else prediction

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        """Write the submission, and give its number of rows."""
        return write_submission(path, self.answers(test, prediction), self.sample(download, test.task))

    def check(self, path: Path, download: Download, task: Task) -> int:
        """Refuse a file that the platform would, or give its number of rows."""
        labels = [str(label) for label in task.classes or (0, 1)] if self.submits_labels and task.has_chances else []
        bounds = (0, 1) if task.has_chances else (-np.inf, np.inf)
        return check_submission(path, self.sample(download, task), labels, bounds)
