"""The submission: a prediction laid out as the sample is, and the check of any file against it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from competitions.table.description import Description
from competitions.table.ids import key_of
from toolkit.data import Prediction, Task
from toolkit.errors import InputError, listing
from toolkit.reading.layout import spelt_as
from toolkit.submissions import check_submission, check_values, join_to_sample, read_submission

EXAMPLE_ROWS, EXAMPLE_SHARE = 10, 0.1
NO_SAMPLE = "--set 'data.sample_file=\"\"'"


def columns_for(answers: Sequence[str], known: Sequence[str]) -> list[str] | None:
    """Which class or target each of the sample's columns stands for: `Status_C` for C, and `1` for Class_1."""
    if set(spelt := spelt_as(answers, known)) <= set(known):
        return spelt
    for ours in (known, _bare(known)):
        names = dict(zip(map(_squeezed, ours), known, strict=True))
        for theirs in (answers, _bare(answers)):
            if len(names) == len(known) and all(_squeezed(name) in names for name in theirs):
                return [names[_squeezed(name)] for name in theirs]
    return None


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_]+|(?<=\d)\.0+$", "", name).casefold()


def _bare(names: Sequence[str]) -> list[str]:
    """Without the words that they all start or end with."""
    start = re.sub(r"(?<=[\W_])[^\W_]+$|\d+$", "", _common_start(names))
    end = re.sub(r"^[^\W_]+", "", _common_start([name[::-1] for name in names])[::-1])
    return [name.removeprefix(start).removesuffix(end) for name in names]


def _common_start(names: Sequence[str]) -> str:
    first, last = min(names), max(names)
    return next((first[:end] for end in range(len(first)) if first[end] != last[end]), first)


def _asked_for(answers: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """A sample may list only the test rows that are scored. One of a handful of rows may only show the format."""
    if len(ids) >= len(answers):
        return answers
    if len(ids) <= EXAMPLE_ROWS and len(ids) < EXAMPLE_SHARE * len(answers):
        raise InputError(
            f"it lists only {len(ids)} of the {len(answers):,} test rows, as an example would. "
            f"To answer them all, give {NO_SAMPLE}."
        )
    return answers[answers.index.astype("str").isin(ids)]


@dataclass(frozen=True)
class Form:
    table: Description
    task: Task
    sample: pd.DataFrame

    @property
    def answer_names(self) -> list[str]:
        return list(self.sample.columns.drop(self.table.sample_id or []))

    def answers(self, prediction: Prediction) -> pd.DataFrame:
        """Under the sample's column names."""
        check_values(prediction)  # or a gap would pass for the first label
        names, task, submit = self.answer_names, self.task, self.table.submit
        if self._lists:
            prediction = pd.DataFrame({names[0]: self._listed(prediction.to_numpy())}, prediction.index)
        elif submit == "labels":
            prediction = pd.DataFrame(self._labels(prediction), prediction.index, task.targets)
        elif len(task.classes) == 2 and len(names) == 1:
            prediction = prediction.iloc[:, 1:]
        if len(names) == prediction.shape[1] == 1:
            return prediction.set_axis(names, axis=1)
        return self._by_name(prediction)

    @property
    def labels(self) -> list[str]:
        """With any spaces that the sample has around its own, as in ` >50K`."""
        labels = self.table.grades or (self.task.columns if self.task.classes else ["0", "1"])
        shown = self.sample[self.answer_names[0]].iloc[0]
        return [shown.replace(shown.strip(), label) for label in labels] if shown.strip() in labels else labels

    @property
    def _lists(self) -> bool:
        """Whether an answer is several labels in one cell."""
        in_one_cell = self.table.submit == "labels" and len(self.answer_names) == 1
        return self.table.submit == "top" or (self.table.lists_labels and in_one_cell)

    def _listed(self, values: np.ndarray) -> list[str]:
        is_top = self.table.submit == "top"
        chosen = np.argsort(-values, axis=1, kind="stable")[:, : self.table.top] if is_top else values > 0.5
        labels = np.array(self.task.columns, object)
        return [" ".join(labels[row]) for row in chosen]

    def _labels(self, prediction: Prediction) -> np.ndarray:
        values = prediction.to_numpy()
        if self.table.grades and not self.task.classes:
            grades = np.array(self.table.grades, float)
            positions = np.searchsorted((grades[1:] + grades[:-1]) / 2, values)
        else:
            positions = values.argmax(axis=1) if self.task.classes else (values > 0.5).astype(np.int8)
        return np.array(self.labels, object)[positions]

    def _by_name(self, prediction: Prediction) -> pd.DataFrame:
        names, known = self.answer_names, list(prediction.columns)
        if chosen := columns_for(names, known):
            return prediction[chosen].set_axis(names, axis=1)
        if self.task.classes and self.table.submit == "probabilities" and (present := columns_for(known, names)):
            return prediction.set_axis(present, axis=1).reindex(columns=names, fill_value=0.0)  # unseen in training
        raise InputError(
            f"its columns {listing(names)} do not fit {self.table.submit} for {listing(known)}. "
            "Check --target and --metric, or set data.submit."
        )

    def filled(self, prediction: Prediction) -> pd.DataFrame:
        answers, keys = self.answers(prediction), (self.table.sample_id or [])[: len(self.table.keys)]
        if keys:
            ids = key_of(pa.table({name: self.sample[name] for name in keys}), keys, self.table.id_separator)
            wanted = pd.concat([ids.to_pandas().rename("\0"), self.sample[self.answer_names]], axis=1)
            answers = join_to_sample(_asked_for(answers, wanted["\0"]), wanted)
        elif len(answers) != len(self.sample):
            raise InputError(
                f"it has {len(self.sample):,} rows, for {len(answers):,} test rows. Use files from one download."
            )
        given = self.sample[self.table.sample_id or []]
        return pd.concat([given, answers[self.answer_names].set_axis(given.index)], axis=1)[self.sample.columns]

    def check(self, path: Path) -> int:
        submit, keys, labels = self.table.submit, self.table.sample_id, self.labels
        if self._lists:
            cells = read_submission(path, list(self.sample.columns))[self.answer_names[0]]
            if strangers := set(cells.str.split().explode().dropna()) - set(self.task.columns):
                raise InputError(f"{path.name}: {listing(sorted(strangers))} are not among the labels.")
            return check_submission(path, self.sample, set(cells), keys=keys)
        bounds = (0, 1) if submit == "probabilities" else (-np.inf, np.inf)
        return check_submission(path, self.sample, labels if submit == "labels" else (), bounds, keys)
