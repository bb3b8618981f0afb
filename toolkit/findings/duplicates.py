"""Rows that are copies of each other, across folds or between train and test."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.errors import listing
from toolkit.findings import columns
from toolkit.findings.finding import Finding, Severity, percent
from toolkit.findings.sample import Sample
from toolkit.folds import Folds

MOST_ROWS, MOST_CELLS, FIRST_COLUMNS = 100_000, 2_000_000, 12
LEAST_SHARE, LEAST_ROWS, GRAVE_SHARE = 0.005, 4, 0.05
BEYOND_CHANCE = 100
"""A few categories give equal rows by chance. Copies are this many times commoner than that."""
SELECTIVE = 1e-3


@dataclass(frozen=True)
class Copies:
    """The rows that have a copy. Of a large table, whole families are drawn, each with the chance `rate`."""

    positions: np.ndarray
    """Test's rows follow train's."""
    families: np.ndarray
    rate: float
    compared: list[str]
    """The columns, where that is not all of them."""

    @classmethod
    def of(cls, sample: Sample) -> Self:
        """Whole rows, or else free text alone where that finds more."""
        whole = cls._by(sample, [sample.names[n] for n in np.argsort(sample.repetition, kind="stable")], [])
        if not whole._beyond_chance(sample):
            whole = cls(whole.positions[:0], whole.families[:0], 1.0, [])
        texts = [cls._by(sample, sample.free_text, sample.free_text)] if sample.free_text else []
        return max([whole, *texts], key=lambda copies: len(copies.positions) / copies.rate)

    @classmethod
    def _by(cls, sample: Sample, names: list[str], compared: list[str]) -> Self:
        """Ever more columns on ever fewer rows. Rows are thinned by their content, so copies stay together."""
        count, rate = len(sample.train) + len(sample.test), 1.0
        positions, keys = np.arange(count), np.zeros(count, np.uint64)
        stages = [_selective(sample, names)] * (count > MOST_ROWS) + [names[:FIRST_COLUMNS], names]
        for number, stage in enumerate(stages):
            if number and (step := 1 + len(positions) * len(stage) // MOST_CELLS) > 1:
                positions, rate = positions[pd.util.hash_array(keys + np.uint64(1)) % step == 0], rate / step
            keys = _keys(sample, positions, stage)
            step = 1 + len(positions) // MOST_ROWS
            positions, keys, rate = positions[kept := keys % step == 0], keys[kept], rate / step
            positions, keys = positions[repeated := pd.Index(keys).duplicated(keep=False)], keys[repeated]
            if not len(positions) or len(stage) == len(names):
                break
        return cls(positions, pd.factorize(keys)[0], rate, compared)

    def _beyond_chance(self, sample: Sample) -> bool:
        sizes, count = np.bincount(self.families), len(sample.train) + len(sample.test)
        seen = (sizes * (sizes - 1.0)).sum() / self.rate / count**2
        coarse = sample.repetition * sample.size > 2
        # Coarse columns that repeat exactly alike are one column under two names, as a code and its meaning are.
        by_chance = np.prod(np.unique(sample.repetition[coarse])) * np.prod(sample.repetition[~coarse])
        return bool(len(sample.names) > 1 and seen > BEYOND_CHANCE * by_chance)

    def units(self, sample: Sample) -> np.ndarray | None:
        """For each of the sample's training rows, a number that only its copies share."""
        if not len(self.positions):
            return None
        lines = sample.rows.columns.isin(self.compared or sample.names)
        return pd.factorize(_hashes(sample.values[lines, : sample.size]))[0]


def _selective(sample: Sample, names: list[str]) -> list[str]:
    """The few columns, quick ones first, that tell most rows apart."""
    places = sample.rows.columns.get_indexer(names)
    places = places[np.argsort(sample.is_category[places] | (sample.repetition[places] > 0.5), kind="stable")]
    needed = 1 + np.count_nonzero(np.cumprod(sample.repetition[places]) > SELECTIVE)
    return [sample.names[place] for place in places[: min(needed, FIRST_COLUMNS)]]


def _keys(sample: Sample, positions: np.ndarray, names: list[str]) -> np.ndarray:
    sides, split = [sample.train.rows, sample.test.rows], np.searchsorted(positions, len(sample.train))
    wanted = positions[:split], positions[split:] - len(sample.train)
    frames = [side[names].iloc[own] for side, own in zip(sides, wanted, strict=True) if len(own)]
    return _hashes(columns.as_matrix(columns.joined(frames))) if frames else np.array([], np.uint64)


def _hashes(matrix: np.ndarray) -> np.ndarray:
    keys = np.zeros(matrix.shape[1], np.uint64)
    for line in matrix:
        keys = pd.util.hash_array(keys + line.view(np.uint64))
    return keys


def duplicate_rows(sample: Sample, copies: Copies, folds: Folds) -> list[Finding]:
    in_train = copies.positions < len(sample.train)
    rows, families = copies.positions[in_train], copies.families[in_train]
    shared = int(np.isin(copies.families[~in_train], families).sum())
    straddling = 0
    for fold in folds.repeats[0] if folds and len(rows) else ():
        trained, held = (np.isin(rows, side, kind="table") for side in folds.splits[fold])
        straddling += int(np.isin(families[held], families[trained]).sum())
    of_test, of_valid = (
        n / copies.rate / max(size, 1) for n, size in ((shared, len(sample.test)), (straddling, len(folds.validated)))
    )
    same = f"the same {listing(copies.compared, 3)} as" if copies.compared else "every column equal to"
    found = []
    if straddling >= LEAST_ROWS and of_valid >= LEAST_SHARE:
        evidence = (
            f"{_count(straddling, copies, of_valid)} validation rows have {same} a row that their fold trains on."
        )
        evidence += f" Of the test rows, {percent(of_test)} have such a copy." * bool(len(sample.test))
        evidence += _disagreement(sample, rows, families)
        found.append(_across_folds(evidence, of_valid - of_test, copies))
    if shared >= LEAST_ROWS and of_test >= LEAST_SHARE:
        evidence = f"{_count(shared, copies, of_test)} test rows have {same} a training row."
        step = "See whether the copies' labels can be trusted, and whether the rules let you answer with them."
        found.append(Finding("shared rows", "warning", "Test shares rows with train", evidence, step, copies.compared))
    return found


def _across_folds(evidence: str, excess: float, copies: Copies) -> Finding:
    step = "Copies flatter CV, unless test has as many. Drop them, or keep each set of copies in one fold with --group."
    severity: Severity = "grave" if excess >= GRAVE_SHARE else "warning"
    return Finding("duplicates", severity, "Duplicate rows lie across folds", evidence, step, copies.compared)


def _count(rows: int, copies: Copies, share: float) -> str:
    return f"{rows:,} ({percent(share)})" if copies.rate == 1 else f"About {percent(min(share, 1))} of the"


def _disagreement(sample: Sample, rows: np.ndarray, families: np.ndarray) -> str:
    if sample.train.truth is None:
        return ""
    answers = pd.Series(_hashes(sample.train.y[rows].reshape(len(rows), -1).T.astype(float))).groupby(families)
    split, sets = (answers.nunique() > 1).sum(), (answers.size() > 1).sum()
    return f" The target differs within {split:,} of {sets:,} sets of copies." * bool(split)
