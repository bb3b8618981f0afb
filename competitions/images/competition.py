"""A folder of pictures and a table of labels, described by a few settings."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from competitions.base import Competition
from competitions.images.answers import Form, Submit, form_for
from competitions.images.demo import write_demo
from competitions.images.labels import default_targets, read_labels
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.media.finding import match_pictures, pictures_in, stem
from toolkit.metrics.catalogue import get_metric
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table

LABEL_NAMES = ("train.csv", "train*labels.csv", "labels.csv", "*train*.csv", "*labels*.csv")


@dataclass
class Images(Competition):
    demo_rows: int = 150
    labels: str = ""
    """The table of labels, if it is not called train.csv, labels.csv or the like."""
    id: str = ""
    """The id column, if it is not the first."""
    target: str | list[str] = ""
    """The label column or columns, if the sample submission does not name them and there is a choice."""
    kind: Literal["classification", "multilabel", "regression"] | None = None
    file: str = ""
    """The column that names each row's picture, if the id does not."""
    group: str = ""
    """A column, such as the patient, whose rows must share a fold."""
    columns: list[str] = field(default_factory=list)
    """Columns to learn from beside the picture. test.csv must have them too."""
    train_folder: str = ""
    test_folder: str = ""
    submit: Submit = "auto"

    metric = replace(get_metric("accuracy"), kinds=("classification", "multilabel"))
    sample_names = ("sample*submission*.csv", "submission_format.csv", "*sample*.csv")

    def train(self, download: Download) -> Data:
        path, sample = download.path(*[self.labels] if self.labels else LABEL_NAMES), self._sample_file(download)
        header = read_table(path, exact=True, spellings=self._named).columns
        key, described = self.id or header[0], [name for name in (self.file, self.group) if name]
        targets = self._targets or default_targets(path, header.drop([key, *self._named], errors="ignore"), sample)
        table, task = read_labels(path, key, targets, self.kind, described, self.columns)
        media = self._media(download, "train", table)
        groups = table[self.group].fillna(table.index.to_series()) if self.group else None
        return Data(table[self.columns], task, table[targets], groups=groups, media=media)

    def test(self, download: Download, task: Task) -> Data:
        table = self._test_table(download)
        return Data(table[self.columns], task, media=self._media(download, "test", table))

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        classes = pd.Series(train.task.classes, dtype="str")
        twins = classes[classes.str.normalize("NFKC").str.casefold().duplicated(keep=False)]
        return [f"{listing(twins)} count as different classes. If they are not, spell them alike."] * bool(len(twins))

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        return self._form(download, task).frame

    def check_download(self, download: Download, test: Data) -> None:
        self._form(download, test.task).check_rows(test)

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        return self._form(download, test.task).write(path, download, test, prediction)

    def check(self, path: Path, download: Download, task: Task) -> int:
        return self._form(download, task).check(path, download, task)

    @property
    def _targets(self) -> list[str]:
        return list(filter(None, [self.target] if isinstance(self.target, str) else self.target))

    @property
    def _named(self) -> list[str]:
        return list(filter(None, [self.id, self.file, self.group, *self._targets, *self.columns]))

    def _sample_file(self, download: Download, spellings: list[str] | None = None) -> pd.DataFrame | None:
        if not (path := download.find(*self.sample_names)):
            return None
        sample = read_table(path, exact=True, spellings=[*self._named, *(spellings or [])])
        key = self.id if self.id in sample else sample.columns[0]
        return sample[[key, *sample.columns.drop(key)]]

    def _form(self, download: Download, task: Task) -> Form:
        sample = self._sample_file(download, [*task.targets, *task.columns])
        ids = self._test_table(download).index.to_frame(index=False) if sample is None else sample
        return form_for(ids, task, self.submit)

    def _test_table(self, download: Download) -> pd.DataFrame:
        """The rows of test.csv, or else the sample's ids, or else a row for each picture in the test folder."""
        needs_table = self.file or self.columns
        if path := download.path("test.csv") if needs_table else download.find("test.csv"):
            key = self.id or read_table(path, exact=True).columns[0]
            table = read_table(path, key=key, text=[self.file] * bool(self.file), spellings=self.columns)
            if missing := [name for name in self.columns if name not in table]:
                raise InputError(f"{path.name} lacks {listing(missing)}. Take them out of data.columns.")
            return table
        if (sample := self._sample_file(download)) is not None:
            return pd.DataFrame(index=pd.Index(sample.iloc[:, 0].str.strip()))
        if not (names := [stem(path) for path in pictures_in(self._folders(download, "test"))]):
            raise InputError(
                f"{download.name} has nothing to predict. Add a sample_submission.csv, a test.csv, "
                "or a folder of pictures called test."
            )
        return pd.DataFrame(index=pd.Index(names, name=self.id or "id"))

    def _folders(self, download: Download, side: str) -> list[Path]:
        """The folder that the settings name, or those at the top or one level down whose names start with the side."""
        if name := self.train_folder if side == "train" else self.test_folder:
            if not (folder := download.root / name).is_dir():
                raise InputError(f"{download.name} has no folder {name}. Mend data.{side}_folder.")
            return [folder]
        levels = (sorted(download.root.glob(pattern)) for pattern in ("*/", "*/*/"))
        named = ([folder for folder in level if folder.name.lower().startswith(side)] for level in levels)
        return next(filter(None, named), [])

    def _media(self, download: Download, side: str, table: pd.DataFrame) -> pd.DataFrame:
        """A side with no folder of its own looks everywhere but in the other side's."""
        own, others = (self._folders(download, name) for name in (side, "test" if side == "train" else "train"))
        names = table[self.file] if self.file else table.index.to_series()
        media = match_pictures(names, pictures_in(own or [download.root], [download.ignore, *others]))
        if media.isna().all(axis=None):
            raise InputError(
                f"{download.name} has no {side} picture called {listing(names, 2)}. Set data.{side}_folder to "
                "their folder, or data.file to the column that names them."
            )
        return media


COMPETITION = Images
