"""The fibrosis download."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.base import Competition
from competitions.fibrosis import columns
from competitions.fibrosis.columns import AGE, FVC, PATIENT, PERCENT, SCAN, SCORED, SEX, SMOKING, WEEK, WEEKS
from competitions.fibrosis.demo import write_demo
from competitions.fibrosis.metric import LAPLACE
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.media.folders import absence_note, case_folders
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import join_to_sample

TASK = Task("custom", (WEEK, FVC, SCORED))
PLAUSIBLE_ML = (100, 20_000)


@dataclass
class Fibrosis(Competition):
    """A row is a patient's first visit, which is all that test has. Later visits are truth; the last three score."""

    demo_rows: int = 120

    metric = LAPLACE
    key = columns.KEY

    def train(self, download: Download) -> Data:
        visits = _visits(download.path("train.csv"))
        rows, later = _first_visits(visits), _later_visits(visits)
        if later.empty:
            raise InputError("train.csv has no patient with a second visit. Give the whole table.")
        rows = rows[rows.index.isin(later.index)]
        late_change = later.loc[later[SCORED], FVC].groupby(PATIENT).mean() - rows[FVC]
        return Data(rows, TASK, later, strata=late_change, media=_scans(download, "train", rows.index))

    def test(self, download: Download, task: Task) -> Data:
        rows = _first_visits(_visits(download.path("test.csv")))
        return Data(rows, task, media=_scans(download, "test", rows.index))

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        notes = [
            note
            for side, data in (("train", train), ("test", test))
            for note in absence_note(_scans(download, side, data.ids)[SCAN], f"CT scan in {side}/")
        ]
        if count := test.ids.isin(train.ids).sum():
            notes.append(
                f"{count} of the {len(test)} test patients are in train.csv too: a score on them says nothing."
            )
        return notes

    def check_download(self, download: Download, test: Data) -> None:
        blank = every_week(test).assign(**{FVC: 0.0, columns.CONFIDENCE: 0.0})
        with at(download.path(*self.sample_names).name):
            join_to_sample(self.answers(test, blank), self.sample(download, test.task))

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        ids = prediction.index + "_" + prediction[WEEK].astype("str").to_numpy()
        return prediction[[FVC, columns.CONFIDENCE]].set_axis(ids).round(1)


def every_week(data: Data) -> pd.DataFrame:
    """The lines that a prediction has."""
    return pd.DataFrame({WEEK: np.tile(WEEKS, len(data))}, data.ids.repeat(len(WEEKS)))


def _scans(download: Download, side: str, ids: pd.Index) -> pd.DataFrame:
    return case_folders(download.find(side), ids).to_frame(SCAN)


def _visits(path: Path) -> pd.DataFrame:
    """Indexed by patient, and in order of patient and week."""
    visits = read_table(path, text=[PATIENT, SEX, SMOKING], numbers=[WEEK, FVC, PERCENT, AGE])
    rules = {
        PATIENT: (visits[PATIENT].notna(), "filled in"),
        WEEK: (visits[WEEK].isin(WEEKS), f"a whole number from {WEEKS[0]} to {WEEKS[-1]}"),
        FVC: (visits[FVC].between(*PLAUSIBLE_ML), "a lung capacity in millilitres"),
    }
    with at(path.name):
        for name, (right, rule) in rules.items():
            if not right.all():
                row = right.argmin()
                raise InputError(f"{name} is {visits[name].iloc[row]} in row {row + 1}. It must be {rule}.")
        words = {SEX: _spelt(visits[SEX], columns.SEXES), SMOKING: _spelt(visits[SMOKING], columns.HABITS)}
    visits = visits.assign(**words).astype({WEEK: int, FVC: float, PERCENT: float, AGE: float})
    return visits.sort_values([PATIENT, WEEK]).set_index(PATIENT)[columns.FIRST_VISIT]


def _spelt(cells: pd.Series, known: Sequence[str]) -> pd.Series:
    spelt = cells.str.casefold().map({word.casefold(): word for word in known}).astype("str")
    if len(strangers := cells[spelt.isna()].dropna().unique()):
        raise InputError(f"{cells.name} has {listing(strangers)}. Write one of {listing(known)}.")
    return spelt


def _first_visits(visits: pd.DataFrame) -> pd.DataFrame:
    """Of two readings in the first week only one counts, since a test patient has only one."""
    return visits[~visits.index.duplicated()]


def _later_visits(visits: pd.DataFrame) -> pd.DataFrame:
    """Readings in the same week are averaged. `Percent` gives FVC away, and so is left behind."""
    later = visits[visits[WEEK] > visits[WEEK].groupby(PATIENT).transform("min")]
    later = later.groupby([PATIENT, WEEK])[FVC].mean().reset_index(WEEK)
    return later.assign(**{SCORED: later.groupby(PATIENT).cumcount(ascending=False) < columns.SCORED_VISITS})


COMPETITION = Fibrosis
