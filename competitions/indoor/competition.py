"""The indoor download. Only the sites that the sample submission asks about are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from competitions.base import Competition
from competitions.indoor import columns
from competitions.indoor.columns import ASKED, FLOOR, FOLDER, KEY, PATH, PLANS, SITE, TIME, TRACE, X, Y
from competitions.indoor.demo import write_demo
from competitions.indoor.metric import POSITION_ERROR, floors
from competitions.indoor.plans import floor_number
from competitions.indoor.traces import LONGEST_SECONDS, read_waypoints, start_of
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.media.files import file_stamp
from toolkit.reading.download import Download
from toolkit.store import shared
from toolkit.submissions import read_submission

TASK = Task("custom", tuple(columns.LINE))


@dataclass
class Indoor(Competition):
    """A row is a path, and its truth is its waypoints. The times of those are known, as they are in test."""

    demo_rows: int = 96
    demo_sites: PositiveInt = 2

    metric = POSITION_ERROR
    key = KEY

    def train(self, download: Download) -> Data:
        sites = self._asked(download)[SITE].unique()
        found = _traces(download, sites)
        found = found[found[FLOOR].notna()].astype({FLOOR: int})
        truth = _waypoints(found)
        found = found[found.index.isin(truth.index)]
        if absent := [site for site in sites if site not in set(found[SITE])]:
            raise InputError(
                f"The sample asks about the sites {listing(absent)}, but no train/SITE/FLOOR/PATH.txt of theirs has "
                "waypoints. Add them from the download."
            )
        return Data(
            found[[SITE]],
            TASK,
            truth,
            strata=found[SITE] + "/" + found[FLOOR].astype("str"),
            media=found[[TRACE]],
            tables={ASKED: truth[[TIME]], PLANS: _plans(download, sites)},
        )

    def test(self, download: Download, task: Task) -> Data:
        asked = self._asked(download)
        rows = asked.loc[~asked.index.duplicated(), [SITE]]
        files = {file.stem: file for file in _text_files(download.path("test"))}
        if absent := [f"{path}.txt" for path in rows.index if path not in files]:
            raise InputError(f"The sample asks about {listing(absent)}, which test/ lacks. Add them from the download.")
        starts = pd.Series([start_of(files[path]) for path in rows.index], rows.index)
        seconds = (asked[TIME] - starts[asked.index].to_numpy()) / 1000
        if (far := seconds.abs() > LONGEST_SECONDS).any():
            raise InputError(
                f"The sample's ids {listing(asked[KEY][far])} are hours away from their traces' records. "
                "Use files from one download."
            )
        media = pd.DataFrame({TRACE: [str(files[path]) for path in rows.index]}, rows.index)
        return Data(rows, task, media=media, tables={ASKED: asked[[KEY]].assign(**{TIME: seconds})})

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_sites, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        found = _traces(download, test.rows[SITE].unique())
        unused = found[~found.index.isin(train.tables[ASKED].index)]
        mapped = train.tables[PLANS].set_index([SITE, FLOOR]).index
        unmapped = found.dropna().set_index([SITE, FLOOR]).index.unique().difference(mapped)
        left_out = f"Left out, for want of waypoints or of a floor named like F1, 1F or B1: {listing(unused.index)}."
        no_map = f"{len(unmapped)} of the floors have no map in metadata/, so their walls are not used."
        return [left_out] * bool(len(unused)) + [no_map] * bool(len(unmapped))

    def check_download(self, download: Download, test: Data) -> None:
        if absent := [name for name in (FLOOR, X, Y) if name not in self.sample(download, test.task)]:
            raise InputError(f"{self.sample_names[0]} has no column {listing(absent)}. Download it again.")

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        ids = pd.Index(test.align(test.tables[ASKED])[KEY])
        return prediction[[X, Y]].round(4).assign(**{FLOOR: floors(prediction)}).set_axis(ids)

    def check(self, path: Path, download: Download, task: Task) -> int:
        rows = super().check(path, download, task)
        cells = read_submission(path, list(self.sample(download, task).columns))
        if len(wrong := cells[pd.to_numeric(cells[FLOOR]) % 1 != 0]):
            first = wrong.iloc[0]
            raise InputError(f"{path.name}: floor is {first[FLOOR]!r} for {first[KEY]!r}. It must be a whole number.")
        return rows

    def _asked(self, download: Download) -> pd.DataFrame:
        """The sample's ids and their parts, indexed by path, and in order of path and time."""
        ids = self.sample(download, TASK)[KEY].str.strip()
        parts = ids.str.extract(rf"^(?P<{SITE}>[^_]+)_(?P<{PATH}>.+)_(?P<{TIME}>[0-9]{{1,13}})$")
        if len(wrong := ids[parts[TIME].isna()]):
            raise InputError(f"{self.sample_names[0]}: {listing(wrong)} should be SITE_PATH_TIME. Download it again.")
        if len(repeated := ids[ids.duplicated()]):
            raise InputError(f"{self.sample_names[0]}: the ids {listing(repeated)} repeat. Keep one row for each.")
        return parts.assign(**{KEY: ids}).astype({TIME: "int64"}).sort_values([PATH, TIME]).set_index(PATH)


def _text_files(folder: Path) -> list[Path]:
    return sorted(folder.rglob("[!.]*.[tT][xX][tT]"))


def _traces(download: Download, sites: Iterable[str]) -> pd.DataFrame:
    root = download.path("train")
    found = [
        (file.stem, site, floor_number(file.parent.name), str(file))
        for site in sorted(sites)
        for file in _text_files(root / site)
    ]
    return pd.DataFrame(found, columns=[PATH, SITE, FLOOR, TRACE]).set_index(PATH)


def _waypoints(traces: pd.DataFrame) -> pd.DataFrame:
    key = read_waypoints, [file_stamp(file) for file in traces[TRACE]]
    found = shared(key, lambda: [read_waypoints(Path(file)) for file in traces[TRACE]])
    owners = traces.iloc[np.repeat(np.arange(len(traces)), [len(rows) for rows in found])]
    truth = pd.DataFrame(np.vstack([np.empty((0, 3)), *found]), owners.index, [TIME, X, Y])
    if (far := (truth[[X, Y]].abs() > columns.LARGEST_METRES).any(axis=1)).any():
        raise InputError(
            f"{owners[TRACE][far].iloc[0]} has a waypoint over {columns.LARGEST_METRES:,} m from the map's corner. "
            "Download it again, or remove it."
        )
    return truth.assign(**{FLOOR: owners[FLOOR].to_numpy()})[columns.LINE]


def _plans(download: Download, sites: Iterable[str]) -> pd.DataFrame:
    root = download.find("metadata")
    folders = [(site, folder) for site in sorted(sites) for folder in sorted((root / site).glob("*/"))] if root else []
    found = [(site, floor_number(folder.name), str(folder)) for site, folder in folders]
    plans = pd.DataFrame(found, columns=[SITE, FLOOR, FOLDER]).dropna().astype({FLOOR: int})
    return plans.drop_duplicates([SITE, FLOOR], ignore_index=True)


COMPETITION = Indoor
