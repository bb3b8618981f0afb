"""The passion fruit download, and its submission of a row for each box."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import NonNegativeFloat

from competitions.base import Competition
from competitions.passionfruit.columns import BOX, CLASS, CLASSES, CONFIDENCE, HEADER, KEY, SUBMITTED_CORNERS
from competitions.passionfruit.demo import write_demo
from toolkit.boxes.checking import check_boxes
from toolkit.boxes.frames import CORNERS, DETECTION, LABEL, SCORE, box_frame, from_sizes
from toolkit.boxes.precision import voc_map
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.media.finding import match_pictures, pictures_in
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import read_submission, write_csv


@dataclass
class PassionFruit(Competition):
    demo_rows: int = 60
    least_side: NonNegativeFloat = 4
    """A true box with a side shorter than this is a slip of the mouse, and is left out."""

    metric = voc_map(0.5)
    key = KEY

    def train(self, download: Download) -> Data:
        table = read_table(path := download.path("Train.csv"), text=[KEY, CLASS], numbers=BOX)
        table = table.drop_duplicates([KEY, CLASS, *BOX])
        boxes = box_frame(table[KEY], from_sizes(table[BOX]), table[CLASS].str.lower())
        with at(path.name):
            check_boxes(boxes, CLASSES)
        ids, strata = boxes.index.unique(), boxes[LABEL].groupby(level=0, sort=False).first()
        truth = boxes[(table[BOX[2:]] >= self.least_side).all(axis=1).to_numpy()]
        return Data(pd.DataFrame(index=ids), DETECTION, truth, strata=strata, media=_photos(download, "Train", ids))

    def test(self, download: Download, task: Task) -> Data:
        ids = _test_ids(download)
        return Data(pd.DataFrame(index=ids), task, media=_photos(download, "Test", ids))

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def check_download(self, download: Download, test: Data) -> None:
        """Test.csv says all that the sample would."""

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        """A photo in which nothing was found still gets a row, which ranks last."""
        empty = test.ids.difference(prediction.index)
        boxes = test.align(pd.concat([prediction, box_frame(empty, [[0, 0, 1, 1]] * len(empty), CLASSES[0], 0)]))
        check_boxes(boxes, CLASSES)
        corners = {name: boxes[ours].round(1) for name, ours in SUBMITTED_CORNERS.items()}
        return pd.DataFrame({CLASS: boxes[LABEL], CONFIDENCE: boxes[SCORE].round(8), **corners})

    def write(self, path: Path, download: Download, test: Data, prediction: Prediction) -> int:
        answers = self.answers(test, prediction)
        write_csv(path, answers.reset_index(names=KEY))
        return len(answers)

    def check(self, path: Path, download: Download, task: Task) -> int:
        cells, ids = read_submission(path, HEADER), _test_ids(download)
        numbers = cells[HEADER[2:]].apply(pd.to_numeric, errors="coerce").rename(columns=SUBMITTED_CORNERS)
        boxes = box_frame(cells[KEY], numbers[CORNERS], cells[CLASS], numbers[CONFIDENCE])
        with at(path.name):
            check_boxes(boxes, CLASSES)
            if len(strangers := boxes.index.difference(ids)):
                raise InputError(f"the ids {listing(strangers)} are not in Test.csv. Use files from one download.")
            if len(absent := ids.difference(boxes.index)):
                raise InputError(f"the ids {listing(absent)} have no row. Give each a box, if only of confidence 0.")
        return len(boxes)


def _test_ids(download: Download) -> pd.Index:
    return read_table(download.path("Test.csv"), key=KEY).index


def _photos(download: Download, side: str, ids: pd.Index) -> pd.DataFrame:
    folder = download.path(f"{side}_Images")
    photos = match_pictures(ids.to_series(), pictures_in([folder]))
    if photos.isna().all(axis=None):
        raise InputError(f"{folder.name} has no photo named in {side}.csv. Unpack the photos into {side}_Images.")
    return photos


COMPETITION = PassionFruit
