"""Time and group columns that the folds ignore.

The sign of both is the same: test is split off from train by the column, and validation rows are not.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from toolkit.findings import columns, likeness
from toolkit.findings.finding import SURE, Finding, Severity, percent
from toolkit.findings.sample import MOST_ROWS, Sample
from toolkit.folds import Folds
from toolkit.subsets import drawn_from

TIME_WORDS = {"date", "datetime", "time", "timestamp", "day", "week", "month", "quarter", "year", "period", "era"}
GROUP_WORDS = {"id", "group", "patient", "subject", "user", "customer", "person", "session", "speaker", "player"}
LATER_SHARE, LEAST_TEST_ROWS, LEAST_LEVELS, LEAST_SEEN, MOST_SUSPECTS = 0.95, 10, 4, 0.3, 3


class Found(NamedTuple):
    finding: Finding
    values: np.ndarray
    """The column's, for the sample's training rows."""


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)}


def ignored_time(sample: Sample, folds: Folds) -> Found | None:
    """A date, or a number that is named or sorted like a time, in which the test rows come after the training rows."""
    if sample.train.time is not None or not folds:
        return None
    for column in _later_in_test(sample):
        name, values = sample.names[column], sample.values[column, : sample.size]
        drift = likeness.along(sample.target[:, np.argsort(values, kind="stable")])
        sorted_so = drift.sure and likeness.runs_with(values, sample.drawn, False)
        named = sample.is_date[column] or _words(name) & TIME_WORDS
        is_time = (named or sorted_so) and not _words(name) & GROUP_WORDS
        if is_time and (len(sample.test) or drift.sure) and not _forward(sample, values, folds):
            return Found(_time_finding(name, bool(len(sample.test)), drift), values)
    return None


def _later_in_test(sample: Sample) -> np.ndarray:
    """Dates first, then the finest. With no test rows, every date."""
    train, test = np.hsplit(sample.values, [sample.size])
    if not test.shape[1]:
        return np.flatnonzero(sample.is_date)
    last = np.max(train, axis=1, where=np.isfinite(train), initial=-np.inf, keepdims=True)
    later = ((test >= last) & np.isfinite(test)).mean(axis=1) >= LATER_SHARE
    mostly_earlier = (train < last).mean(axis=1) >= 0.5
    found = np.flatnonzero(later & mostly_earlier & ~sample.is_category & (test.shape[1] >= LEAST_TEST_ROWS))
    return found[np.lexsort((sample.repetition[found], ~sample.is_date[found]))]


def _forward(sample: Sample, values: np.ndarray, folds: Folds) -> bool:
    """Whether the user's own folds respect this time."""
    trained, held = (values[np.isin(sample.drawn, side, kind="table")] for side in folds.splits[0])
    return bool(trained.max(initial=-np.inf) <= held.min(initial=np.inf))


def _time_finding(name: str, has_test: bool, drift: likeness.Likeness) -> Finding:
    evidence = f"The test rows come after the training rows in {name!r}, but folds" if has_test else "Folds"
    evidence += " train on rows that are later than those they validate."
    evidence += f" The target moves with it, by {percent(drift.share)} of its variance." * drift.sure
    step = f"Declare it with --time {name}, so that every fold predicts forward."
    severity: Severity = "grave" if has_test and drift.sure else "warning"
    return Finding("time", severity, f"{name!r} looks like a time that the folds ignore", evidence, step, [name])


def ignored_groups(sample: Sample, folds: Folds) -> Found | None:
    """A column whose values validation rows have met in training, and test rows have not."""
    if not folds or sample.train.time is not None:
        return None
    for column, values in list(_group_suspects(sample))[:MOST_SUSPECTS]:
        order = np.argsort(values, kind="stable")
        alike = likeness.of_neighbours(sample.target[:, order], _same(values[order]))
        of_valid, of_test = _met(sample, column, folds)
        if of_valid >= LEAST_SEEN and (of_test < of_valid / 2 if len(sample.test) else alike.sure):
            return Found(_group_finding(sample, column, of_valid, of_test, alike), values)
    return None


def _same(ordered: np.ndarray) -> np.ndarray:
    return (ordered[1:] == ordered[:-1]) & np.isfinite(ordered[1:])


def _group_suspects(sample: Sample) -> Iterator[tuple[int, np.ndarray]]:
    """Those named like a group first, then the finest. A date stands for its day."""
    named = np.array([bool(_words(name) & GROUP_WORDS) for name in sample.names], bool)
    possible = sample.is_date | (sample.is_whole & (sample.repetition > 0) & (sample.repetition < 1.5 / LEAST_LEVELS))
    for column in np.lexsort((sample.repetition, ~(named | sample.is_date))):
        if possible[column] and sample.names[column] not in sample.free_text:
            train, test = np.split(np.floor(sample.values[column]), [sample.size])
            if _strange_to_test(train, test, sample.groups) if len(test) else named[column]:
                yield column, train


def _strange_to_test(train: np.ndarray, test: np.ndarray, groups: np.ndarray | None) -> bool:
    """If the sides were alike, a test row would find its value in train as often as a training row finds it again."""
    independent = min(len(train), len(test)) if groups is None else (groups.max() + 1) * min(len(test) / len(train), 1)
    train, test = train[np.isfinite(train)], test[np.isfinite(test)]
    if min(len(train), len(test)) < LEAST_TEST_ROWS:
        return False
    levels, counts = np.unique(train, return_counts=True)
    again = 1 - np.count_nonzero(counts == 1) / len(train)
    found = np.count_nonzero(levels.take(levels.searchsorted(test), mode="clip") == test) / len(test)
    pooled = (again + found) / 2
    return bool(found < again / 2 and again - found > SURE * np.sqrt(3 * pooled * (1 - pooled) / independent))


def _met(sample: Sample, column: int, folds: Folds) -> tuple[float, float]:
    """On all the training rows: the shares of validation rows and of test rows whose value was trained on."""
    name, (trained, held), count = sample.names[column], folds.splits[0], len(sample.train)
    probes = sample.test.rows.filter([name]).iloc[drawn_from(len(sample.test), MOST_ROWS)]
    both = columns.joined([sample.train.rows[[name]], probes])
    values = np.floor(columns.as_matrix(columns.with_dates(both))[0])
    pairs = (values[held[drawn_from(len(held), MOST_ROWS)]], values[trained]), (values[count:], values[:count])
    known = [(own[np.isfinite(own)], others) for own, others in pairs]
    of_valid, of_test = (pd.Index(own).isin(pd.unique(others)).sum() / max(len(own), 1) for own, others in known)
    return float(of_valid), float(of_test)


def _group_finding(sample: Sample, column: int, of_valid: float, of_test: float, alike: likeness.Likeness) -> Finding:
    name, is_date = sample.names[column], sample.is_date[column]
    title = f"The days of {name!r} look like groups" if is_date else f"{name!r} looks like a group"
    unit = "day" if is_date else repr(name)
    evidence = f"{percent(of_valid)} of validation rows share their {unit} with a row that their fold trains on"
    evidence += (
        f", but {percent(of_test)} of test rows share theirs with any training row." if len(sample.test) else "."
    )
    evidence += f" Rows that share it have like targets (correlation {alike.share:.2f})." * alike.sure
    step = "Add a column for the day, and declare it with --group" if is_date else f"Declare it with --group {name}"
    severity: Severity = "grave" if alike.sure and len(sample.test) else "warning"
    return Finding(
        "group",
        severity,
        f"{title} that the folds ignore",
        evidence,
        f"{step}, so that CV is as hard as the test.",
        [name],
    )
