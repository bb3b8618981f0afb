"""The chest X-ray download. A normal picture's truth is one box of class 14, as the metric has it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from competitions.base import Competition
from competitions.xray.columns import ANSWER, CLASS, CLASSES, DICOM, KEY, NAMES, NORMAL, NORMAL_BOX, READER
from competitions.xray.demo import write_demo
from competitions.xray.strings import read_strings, write_strings
from toolkit.boxes.checking import check_boxes
from toolkit.boxes.frames import CORNERS, DETECTION, LABEL, SCORE, box_frame
from toolkit.boxes.fusion import fuse
from toolkit.boxes.precision import voc_map
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import check_submission, read_submission

OVERLAP = 0.4


@dataclass
class ChestXray(Competition):
    demo_rows: int = 160
    least_readers: PositiveInt = 1
    """How many of a picture's three radiologists must have drawn a finding for it to count."""

    metric = voc_map(OVERLAP, strict=True)
    key = KEY

    def train(self, download: Download) -> Data:
        table = read_table(path := download.path("train.csv"), text=[KEY, READER], numbers=[CLASS, *CORNERS])
        marks = box_frame(table[KEY], table[CORNERS], table[CLASS].map(dict(enumerate(CLASSES))))
        marks.loc[marks[LABEL] == NORMAL, CORNERS] = NORMAL_BOX
        with at(path.name):
            check_boxes(marks, CLASSES)
        ids = marks.index.unique()
        findings = agreed_findings(marks.assign(**{READER: table[READER].to_numpy()}), self.least_readers)
        truth = pd.concat([findings, normal_boxes(ids.difference(findings.index))])
        strata = pd.get_dummies(truth[LABEL]).groupby(level=0).any().loc[ids]
        data = Data(pd.DataFrame(index=ids), DETECTION, strata=strata, media=_files(download, "train", ids))
        return replace(data, truth=data.align(truth))

    def test(self, download: Download, task: Task) -> Data:
        ids = read_table(download.path(*self.sample_names), key=KEY).index
        return Data(pd.DataFrame(index=ids), task, media=_files(download, "test", ids))

    def demo(self, folder: Path) -> None:
        write_demo(folder, self.demo_rows, self.demo_seed)

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        return read_table(download.path(*self.sample_names), text=[KEY, ANSWER], exact=True)[[KEY, ANSWER]]

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        """A picture with no box at all is called normal, since its string may not be empty."""
        boxes = pd.concat([prediction, normal_boxes(test.ids.difference(prediction.index), 1.0)])
        check_boxes(boxes, CLASSES)
        return write_strings(boxes).to_frame(ANSWER)

    def check(self, path: Path, download: Download, task: Task) -> int:
        rows = check_submission(path, self.sample(download, task))
        with at(path.name):
            check_boxes(read_strings(read_submission(path, [KEY, ANSWER]).set_index(KEY)[ANSWER]), NAMES)
        return rows


def normal_boxes(ids: pd.Index, scores: float | np.ndarray | None = None) -> pd.DataFrame:
    return box_frame(ids, np.tile(NORMAL_BOX, (len(ids), 1)), NORMAL, scores)


def agreed_findings(marks: pd.DataFrame, least_readers: int) -> pd.DataFrame:
    """The readers' boxes fused, so that one lesion counts once."""
    readers = [own[own[LABEL] != NORMAL].assign(score=1.0) for _, own in marks.groupby(READER, dropna=False)]
    fused = fuse(readers, overlap=OVERLAP)
    return fused[np.rint(fused[SCORE] * len(readers)) >= least_readers].drop(columns=SCORE)


def _files(download: Download, side: str, ids: pd.Index) -> pd.DataFrame:
    present = {path.stem: str(path) for path in sorted(download.path(side).glob("[!.]*"))}
    paths = pd.Series(ids.map(present), ids, "str")
    if paths.isna().all():
        raise InputError(f"{download.name} has no file such as {side}/{ids[0]}.dicom. Unpack the X-rays there.")
    return paths.to_frame(DICOM)


COMPETITION = ChestXray
