"""How train and test differ: column by column, and by adversarial validation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.errors import listing
from toolkit.findings import histograms
from toolkit.findings.finding import FALSE_ALARMS, SURE, Finding, percent
from toolkit.findings.sample import DAY, Sample

LEAST_ROWS, LEAST_DISTANCE, LEAST_AUC, GRAVE_AUC = 20, 0.1, 0.56, 0.8
REFERENCES, REFERENCE_MARGIN, LEAST_GAP = 12, 2.0, 0.3


@dataclass(frozen=True)
class Shift:
    auc: float
    """Of a model that tells test rows from training rows, on rows that it has not seen."""
    distances: pd.Series
    """For each column, largest first, the share of test rows that would have to move for the two sides to match."""
    blamed: list[str]
    differs: bool
    by_design: bool = False
    """Whether groups or time make any held-out rows differ, so that only more than that counts."""

    @classmethod
    def of(
        cls,
        sample: Sample,
        units: np.ndarray | None = None,
        time: np.ndarray | None = None,
        exempt: Collection[str] = (),
    ) -> Self | None:
        """`units` and `time` are those of the sample's training rows, and `exempt` columns are known to differ.

        None, where a side has too few rows.
        """
        is_test = np.arange(len(sample.rows)) >= sample.size
        if (smaller := min(sample.size, int(is_test.sum()))) < LEAST_ROWS or not sample.names:
            return None
        names, cells = histograms.cut(sample, smaller)
        counts = histograms.count(cells, is_test)
        distances = histograms.distances(counts)
        guilty = (distances >= LEAST_DISTANCE) & (histograms.chances(counts) < FALSE_ALARMS / len(names))
        guilty &= np.array([name.removesuffix(DAY) not in exempt for name in names])
        if by_design := units is not None or time is not None:
            held = _held_out(sample, units, time)
            usual = np.max(
                [histograms.distances(histograms.count(cells[:, : sample.size], mask)) for mask in held], axis=0
            )
            guilty &= distances > REFERENCE_MARGIN * usual + LEAST_DISTANCE
        score = histograms.adversarial_auc(cells[guilty] if by_design and guilty.any() else cells, is_test)
        ranked = pd.Series(distances, names).sort_values(ascending=False, kind="stable")
        blamed = ranked.index[ranked.index.isin(np.array(names, object)[guilty])].tolist()
        differs = bool(blamed) or (not by_design and beats_chance(score, is_test))
        return cls(score, ranked, blamed, differs, by_design)

    def findings(self, sample: Sample) -> list[Finding]:
        if not self.differs:
            return []
        blamed = self.blamed
        evidence = f"A model tells test rows from training rows with AUC {self.auc:.2f}, where 0.5 is chance."
        if blamed:
            shares = ", ".join(f"{name!r} ({percent(self.distances[name])})" for name in blamed[:5])
            evidence += f" To blame, with the share of rows that would have to move: {shares}"
            evidence += f" and {len(blamed) - 5:,} more." if len(blamed) > 5 else "."
            evidence += _ranges(sample, blamed[0])
        else:
            evidence += f" No column does it alone. Those that differ most are {listing(self.distances.index[:3])}."
        evidence += " Held-out training rows differ far less." * self.by_design
        if blamed and all(name.endswith(DAY) for name in blamed):
            step = "Keep the day of the month from the models, and hold out runs of days as long as test's."
            return [
                Finding("shift", "warning", "Train and test are different days of the month", evidence, step, blamed)
            ]
        return [differing(self.auc, evidence, blamed)]


def _ranges(sample: Sample, name: str) -> str:
    column = sample.rows[name] if name in sample.rows else sample.derived[name]
    if column.dtype.kind not in "iuf":
        return ""
    sides = [side.dropna() for side in (column.iloc[: sample.size], column.iloc[sample.size :])]
    spans = [
        "{:.4g} to {:.4g}".format(*side.quantile([0.01, 0.99], interpolation="nearest")) if len(side) else ""
        for side in sides
    ]
    return f" {name!r} runs from {spans[0]} in train, and from {spans[1]} in test." * (
        all(spans) and len(set(spans)) > 1
    )


def differing(score: float, evidence: str, blamed: list[str]) -> Finding:
    step = "Look for a change of units or of source. Drop or rescale those columns, or validate on rows most like test."
    return Finding(
        "shift", "grave" if score >= GRAVE_AUC else "warning", "Train and test differ", evidence, step, blamed
    )


def beats_chance(score: float, is_test: np.ndarray) -> bool:
    """Out of fold, luck counts twice, so the variance is twice that of the rank-sum test."""
    variance = 2 * (len(is_test) + 1) / (12.0 * is_test.sum() * (~is_test).sum())
    return bool(score >= LEAST_AUC and score - 0.5 > SURE * np.sqrt(variance))


def _held_out(sample: Sample, units: np.ndarray | None, time: np.ndarray | None) -> Iterator[np.ndarray]:
    """Sets of training rows that are held out as test is: as large, and of whole units or one stretch of time."""
    share, rng = min(len(sample.test) / len(sample.train), 1 / 3), np.random.default_rng(0)
    step = np.unique(np.asarray(units if time is None else time), return_inverse=True)[1]
    steps = step.max() + 1
    length = max(int(share * steps), 1)
    for start in np.linspace(0, steps - length, REFERENCES).astype(int):
        place = rng.permutation(steps)[step] if time is None else step
        yield (place >= start) & (place < start + length)


def gaps_over_time(sample: Sample) -> list[Finding]:
    """With time, values drift by design, but a column that starts or stops being filled in is still news."""
    if (smaller := min(sample.size, len(sample.test))) < LEAST_ROWS:
        return []
    least = max(LEAST_GAP, SURE * np.sqrt(0.5 / smaller))
    if not len(shares := sample.gaps[(sample.gaps["train"] - sample.gaps["test"]).abs() >= least]):
        return []
    each = [f"{name!r} {percent(train)} and {percent(test)}" for name, train, test in shares.head(8).itertuples()]
    evidence = f"The share of gaps in train and in test: {'; '.join(each)}{'; and more' * (len(shares) > 8)}."
    step = (
        "A gap then stands for a period. Fill the gaps, drop the columns, or trust the folds that are most like test."
    )
    return [Finding("gaps", "warning", "Train and test have different gaps", evidence, step, shares.index.tolist())]
