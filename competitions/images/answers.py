"""What the submission of a user's own competition looks like."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from competitions.base import Competition
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.reading.download import Download
from toolkit.settings import at
from toolkit.submissions import join_to_sample

Submit = Literal["auto", "labels", "probabilities"]


@dataclass
class Form(Competition):
    """Writes and checks numbers or probabilities, in the shape of `frame`."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)

    def sample(self, download: Download, task: Task) -> pd.DataFrame:
        return self.frame

    def answers(self, test: Data, prediction: Prediction) -> pd.DataFrame:
        """A sample's lone column may be called otherwise than the label is."""
        answers, (_, first, *others) = super().answers(test, prediction), self.frame.columns
        is_renamed = not others and first not in answers and len(test.task.targets) == 1
        return answers.rename(columns={test.task.targets[0]: first}) if is_renamed else answers

    def check_rows(self, test: Data) -> None:
        with at("the sample submission"):
            join_to_sample(self.answers(test, test.align(np.zeros((len(test), len(test.task.columns))))), self.frame)


class LabelForm(Form):
    submits_labels = True


def form_for(sample: pd.DataFrame, task: Task, submit: Submit) -> Form:
    """`sample` holds the ids and, if the download has a sample submission, its other columns."""
    as_labels = submit == "labels" or (submit == "auto" and _wants_labels(sample.iloc[:, 1:], task))
    if sample.shape[1] == 1:
        columns = task.targets if as_labels or len(task.classes) == 2 else task.columns
        sample = sample.assign(**dict.fromkeys(columns, ""))
    return (LabelForm if as_labels else Form)(frame=sample)


def _wants_labels(cells: pd.DataFrame, task: Task) -> bool:
    if task.kind == "regression" or (task.classes and cells.shape[1] > 1):
        return False
    labels = [str(label) for label in task.classes or (0, 1)]
    if len(labels) > 2:
        return True
    if not cells.isin(labels).all(axis=None) and cells.apply(pd.to_numeric, errors="coerce").notna().all(axis=None):
        return False
    if pd.to_numeric(pd.Series(labels), errors="coerce").hasnans:
        return True
    raise InputError("The submission could hold labels or probabilities. Set data.submit to one of those words.")
