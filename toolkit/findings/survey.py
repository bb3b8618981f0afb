"""Every check that needs only the data and its folds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.findings.duplicates import Copies, duplicate_rows
from toolkit.findings.finding import Finding, worst_first
from toolkit.findings.leaks import leaking_columns, telling_order
from toolkit.findings.sample import Sample
from toolkit.findings.shift import Shift, gaps_over_time
from toolkit.findings.structure import ignored_groups, ignored_time
from toolkit.folds import Folds, make_folds

LEAST_ROWS = 20


@dataclass(frozen=True)
class Survey:
    sample: Sample
    findings: list[Finding]
    shift: Shift | None = None

    @classmethod
    def of(cls, train: Data, test: Data | None, folds: Folds) -> Self:
        """Groups, time and copies come first: once found, they are allowed for, so that one fault is told once."""
        sample = Sample.of(train, test)
        if len(train) < LEAST_ROWS:
            return cls(sample, [])
        ignored, units, time = _structure(sample, folds)
        repeated, copies = _copies(sample, folds)
        late = [] if time is None else gaps_over_time(sample)
        lopsided = any(finding.severity == "grave" for finding in repeated)  # train has copies that test has not
        exempt = _columns_of(ignored + late) + _group_names(sample)
        shift = Shift.of(sample, copies if units is None and lopsided else units, time, exempt)
        units = copies if units is None else units
        findings = leaking_columns(sample, units, _columns_of(ignored) + _clocks(sample, time)) + ignored + repeated
        findings += shift.findings(sample) if shift else []
        findings += telling_order(sample, units) if time is None else late
        return cls(sample, worst_first(findings), shift)


def _structure(sample: Sample, folds: Folds) -> tuple[list[Finding], np.ndarray | None, np.ndarray | None]:
    """What the folds ignore, and then the sample's groups and time, whether declared or found."""
    if sample.train.task.kind != "custom":
        if found := ignored_time(sample, folds):
            return [found.finding], sample.groups, found.values
        if found := ignored_groups(sample, folds):
            return [found.finding], np.unique(found.values, return_inverse=True)[1], None
    return [], sample.groups, _declared_time(sample)


def _copies(sample: Sample, folds: Folds) -> tuple[list[Finding], np.ndarray | None]:
    """With media or a custom task, rows with equal columns need not be equal."""
    if sample.train.task.kind == "custom" or sample.train.media is not None or not sample.names:
        return [], None
    return duplicate_rows(sample, copies := Copies.of(sample), folds), copies.units(sample)


def _columns_of(findings: list[Finding]) -> list[str]:
    return [name for finding in findings for name in finding.columns]


def _declared_time(sample: Sample) -> np.ndarray | None:
    time = sample.train.time
    return None if time is None else pd.factorize(time.iloc[sample.drawn], sort=True)[0]


def _group_names(sample: Sample) -> list[str]:
    """The columns that only name the declared group."""
    if (groups := sample.groups) is None:
        return []
    order, values = np.argsort(groups), sample.ranks[:, : sample.size]
    steady = ((np.diff(values[:, order], axis=1) != 0) == (np.diff(groups[order]) != 0)).all(axis=1) & sample.is_whole
    return [sample.names[line] for line in np.flatnonzero(steady) if len(np.unique(values[line])) > groups.max()]


def _clocks(sample: Sample, time: np.ndarray | None) -> list[str]:
    """The columns that only count the time."""
    if time is None:
        return []
    rising = (np.diff(sample.ranks[:, np.argsort(time)], axis=1) >= 0).all(axis=1)
    return sample.rows.columns[rising].tolist()


def data_findings(train: Data, test: Data | pd.DataFrame | None = None, folds: Folds | None = None) -> list[Finding]:
    """What is wrong with these rows or their folds, worst first. The folds are by default those of `make_folds`."""
    if test is not None and not isinstance(test, Data):
        test = Data(Data.of(test).rows, train.task)
    return Survey.of(train, test, make_folds(train) if folds is None else folds).findings
