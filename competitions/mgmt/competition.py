"""The MGMT download, and what a user may have derived from it."""

from dataclasses import astuple, dataclass, field
from pathlib import Path

import pandas as pd

from competitions.base import Competition
from competitions.mgmt.columns import FAULTY, ID_DIGITS, KEY, SERIES, TARGET, SeriesName
from competitions.mgmt.demo import write_demo
from toolkit.data import Data, Task
from toolkit.errors import InputError, listing
from toolkit.fingerprint import fingerprint
from toolkit.media.folders import absence_note, case_folders
from toolkit.metrics.catalogue import get_metric
from toolkit.permutation import permutation_test
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table, rows_for

TASK = Task("classification", (TARGET,), (0, 1))
OWN = "own_"
COINCIDENCE_CASES = 20


@dataclass
class Mgmt(Competition):
    """A row is a case with all its slices. Paths in the settings are absolute, or within the download."""

    demo_rows: int = 100
    features: str | None = None
    """Your own table, such as radiomics: a case's id, then its numbers. They become the columns `own_*`."""
    pictures: dict[SeriesName, str] = field(default_factory=dict)
    """For a series, a folder of slices named like `00002_110.jpg`, to use in place of its DICOM files."""

    metric = "auc"
    key = KEY

    @property
    def fingerprint(self) -> str:
        """Covers the user's files, which may lie outside the download."""
        places = [Path(place).expanduser() for place in filter(None, [self.features, *self.pictures.values()])]
        files = [file for place in places if place.is_absolute() for file in (place, *sorted(place.glob("*")))]
        return fingerprint(type(self), astuple(self), [file.stat().st_mtime_ns for file in files if file.exists()])

    def train(self, download: Download) -> Data:
        labels = _labels(download.path("train_labels.csv"))
        rows, media = self._inputs(download, "train", labels.index)
        for name, column in rows.items():
            if len(known := column.dropna()) > COINCIDENCE_CASES and known.eq(labels[TARGET][known.index]).all():
                raise InputError(
                    f"{self.features}: {name.removeprefix(OWN)!r} is the label itself. Remove that column."
                )
        data, has_input = Data(rows, TASK, labels, media=media), rows.join(media).notna().any(axis=1).to_numpy()
        if not has_input.any() and (self.features or self.pictures):
            raise InputError(f"No case of train_labels.csv is in your features or pictures. Name them by {KEY}.")
        return data.take(has_input) if has_input.any() else data

    def test(self, download: Download, task: Task) -> Data:
        ids = pd.Index(self.sample(download, task)[KEY].str.strip())
        rows, media = self._inputs(download, "test", _padded(ids))
        return Data(rows.set_axis(ids), task, media=media.set_axis(ids))

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        notes = []
        for side, ids in (("train", _labels(download.path("train_labels.csv")).index), ("test", _padded(test.ids))):
            rows, media = self._inputs(download, side, ids)
            notes += absence_note(media.bfill(axis=1).iloc[:, 0], f"MRI scan in {side}/")
            if self.features:
                notes += absence_note(rows.bfill(axis=1).iloc[:, 0], f"row for {side} in {Path(self.features).name}")
        for folder in self.pictures.values():
            notes += _selection_note(_place(download, folder), train)
        return notes

    def _inputs(self, download: Download, side: str, ids: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        rows = _own_table(_place(download, self.features)).reindex(ids) if self.features else pd.DataFrame(index=ids)
        media = {name: case_folders(download.find(side), ids, name) for name in SERIES}
        media |= {name: _pictures(_place(download, folder), ids) for name, folder in self.pictures.items()}
        return rows, pd.DataFrame(media)


def _padded(ids: pd.Index) -> pd.Index:
    """Tools that read ids as numbers lose the zeros that the folders have."""
    return ids.str.strip().str.removesuffix(".0").str.zfill(ID_DIGITS)


def _by_case(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    table = table.set_axis(_padded(table.index).rename(KEY))
    if not table.index.is_unique:
        raise InputError(f"{path.name} repeats the cases {listing(table.index[table.index.duplicated()])}. Keep one.")
    return table


def _labels(path: Path) -> pd.DataFrame:
    table = _by_case(read_table(path, key=KEY, numbers=[TARGET]), path)[[TARGET]]
    labels = rows_for(table.index.difference(FAULTY), table, path)
    if strangers := sorted(set(labels[TARGET]) - {0, 1}):
        raise InputError(f"{path.name}: {TARGET} must be 0 or 1, but has {listing(strangers)}. Mend those rows.")
    return labels.astype(int)


def _place(download: Download, name: str) -> Path:
    if not (path := download.root / Path(name).expanduser()).exists():
        raise InputError(f"There is no {name} in {download.name}. Give a path within it, or an absolute one.")
    return path


def _own_table(path: Path) -> pd.DataFrame:
    """Such tables often carry the label along, and it must not become a feature."""
    cells = read_table(path, spellings=[KEY, "ID", TARGET])
    key = next(name for name in (KEY, "ID", *cells.columns) if name in cells.columns)
    # A column that is mostly numbers must be all numbers, and one that is mostly words is no feature.
    are_numbers = cells.apply(pd.to_numeric, errors="coerce").count() * 2 > cells.count()
    if not (names := [name for name in cells.columns[are_numbers] if name not in (key, TARGET)]):
        raise InputError(f"{path.name} has no features. Put columns of numbers after the id.")
    return _by_case(read_table(path, key=key, numbers=names), path)[names].add_prefix(OWN)


def _picture_cases(folder: Path) -> pd.Index:
    return pd.Index([file.name.partition("_")[0] for file in folder.glob("[!.]*_*")], dtype="str")


def _pictures(folder: Path, ids: pd.Index) -> pd.Series:
    """A pattern for each case's files."""
    cases = _picture_cases(folder).unique()
    return pd.Series([str(folder / f"{case}_*") for case in cases], _padded(cases), "str").reindex(ids)


def _selection_note(folder: Path, train: Data) -> list[str]:
    """Slices that someone chose while knowing the labels can give those away, and their count often shows it."""
    counts = _padded(_picture_cases(folder)).value_counts().reindex(train.ids).dropna()
    pictured = train.take(train.ids.isin(counts.index))
    if pictured.labels[TARGET].nunique() < 2:
        return []
    chance = permutation_test(pictured, pictured.align(counts.to_numpy()), get_metric("auc"), out_of_fold=False)
    if chance.usual[0] <= chance.score <= chance.usual[1]:
        return []
    return [
        f"Doubt this score: the number of a case's pictures in {folder.name} gives an AUC of "
        f"{max(chance.score, 1 - chance.score):.2f} by itself, so they may have been chosen by label."
    ]


COMPETITION = Mgmt
