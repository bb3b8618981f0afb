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
        findings, units, time = [], sample.groups, _declared_time(sample)
        is_table, found = train.task.kind != "custom", None
        if is_table and (found := ignored_time(sample, folds)):
            findings, time = [found.finding], found.values
        elif is_table and (found := ignored_groups(sample, folds)):
            findings, units = [found.finding], np.unique(found.values, return_inverse=True)[1]
        findings += gaps_over_time(sample) if time is not None else []
        explained = [name for finding in findings for name in finding.columns]
        shift = Shift.of(sample, units, time) if units is not None or time is not None else None
        if is_table and train.media is None and sample.names:  # with media, equal columns are not equal rows
            findings += duplicate_rows(sample, copies := Copies.of(sample), folds)
            units = copies.units(sample) if units is None else units
        shift = shift or Shift.of(sample, units if _has_grave_copies(findings) else None)
        findings = [
            *leaking_columns(sample, units, [*(found.finding.columns if found else ()), *_clocks(sample, time)]),
            *findings,
        ]
        findings += shift.findings(sample, explained) if shift else []
        findings += telling_order(sample, units) if time is None else []
        return cls(sample, worst_first(findings), shift)


def _has_grave_copies(findings: list[Finding]) -> bool:
    return any(finding.kind == "duplicates" and finding.severity == "grave" for finding in findings)


def _declared_time(sample: Sample) -> np.ndarray | None:
    time = sample.train.time
    return None if time is None else pd.factorize(time.iloc[sample.drawn], sort=True)[0]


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
