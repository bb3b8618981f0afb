"""The helmet download. A row is one video, and a fold holds whole games."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from pydantic import PositiveInt

from competitions.base import Competition
from competitions.helmet.columns import DETECTIONS, FILE_BOX, KEY, PLAY, STILLS, TASK, TRACKING, VIDEO
from competitions.helmet.demo import write_demo
from competitions.helmet.scoring import WEIGHTED_ACCURACY
from competitions.helmet.submission import check_lines, submission_lines
from competitions.helmet.tables import (
    describe,
    read_detections,
    read_labels,
    read_stills,
    read_tracking,
    videos_and_frames,
)
from toolkit.boxes.frames import LABEL
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import read_submission, write_csv


@dataclass
class Helmet(Competition):
    demo_rows: int = 8
    """Training videos, two to a play."""
    demo_frames: PositiveInt = 180

    metric = WEIGHTED_ACCURACY
    key = KEY

    def train(self, download: Download) -> Data:
        truth = read_labels(download.path("train_labels.csv"))
        data = _videos(download, "train", truth.index.unique())
        tables = {**data.tables, **_stills(download, games := data.rows["gameKey"])}
        return replace(data, truth=truth, groups=games, tables=tables, stamp=download.stamp)

    def test(self, download: Download, task: Task) -> Data:
        keys = self.sample(download, task)[KEY].str.strip()
        with at(download.path(*self.sample_names).name):
            videos = videos_and_frames(keys)[0].unique()
        return _videos(download, "test", videos)

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_frames, self.demo_seed)

    def notes(self, download: Download, train: Data, test: Data) -> list[str]:
        absent = " or ".join(f"{part}/" for part, data in (("train", train), ("test", test)) if data.media is None)
        note = (
            f"There are no videos in {absent}, so helmets there are named from the supplied boxes and tracking alone."
        )
        return [note] * bool(absent)

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        columns = [KEY, LABEL, *FILE_BOX]
        sample = read_table(download.path(*self.sample_names), text=columns, exact=True)
        return sample[[name for name in sample.columns if name in columns]]

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        write_csv(path, lines := submission_lines(prediction, self.sample(download, test.task)))
        return len(lines)

    def check(self, path: Path, download: Download, task: Task) -> int:
        sample = self.sample(download, task)
        lines = read_submission(path, list(sample.columns))
        with at(path.name):
            check_lines(lines, sample[KEY])
        return len(lines)


def _videos(download: Download, part: str, videos: pd.Index) -> Data:
    rows, media = describe(videos), _files(download.find(part), videos)
    tracking = read_tracking(path := download.path(f"{part}_player_tracking.csv"))
    if len(untracked := pd.Index(rows[PLAY]).difference(tracking.index.unique())):
        raise InputError(
            f"{path.name} has no rows, or no ball_snap event, for the plays {listing(untracked)}. Add them."
        )
    tables, name = {TRACKING: tracking[tracking.index.isin(rows[PLAY])]}, f"{part}_baseline_helmets.csv"
    if media is None or download.find(name):
        tables[DETECTIONS] = read_detections(download.path(name))
        if len(unseen := videos.difference(tables[DETECTIONS].index.unique())):
            raise InputError(f"{name} has no boxes for {listing(unseen)}. Use files from one download.")
    return Data(rows, TASK, media=media, tables=tables)


def _files(folder: Path | None, videos: pd.Index) -> pd.DataFrame | None:
    if not (folder and any(folder.glob("*.mp4"))):
        return None
    paths = [folder / f"{video}.mp4" for video in videos]
    if absent := [path.name for path in paths if not path.is_file()]:
        raise InputError(f"{folder.name}/ lacks {listing(absent)}. Add them, or remove the folder to do without video.")
    return pd.DataFrame({VIDEO: list(map(str, paths))}, videos)


def _stills(download: Download, games: pd.Series) -> dict[str, pd.DataFrame]:
    """Every fold sees this table, so it keeps only stills of other games than the labelled videos'."""
    if not ((folder := download.find("images")) and (path := download.find("image_labels.csv"))):
        return {}
    boxes = read_stills(path)
    boxes = boxes[~boxes.index.str.replace(r"_.*", "", regex=True).isin(games.astype("str"))]
    return {STILLS: boxes.set_axis(f"{folder}/" + boxes.index)}


COMPETITION = Helmet
