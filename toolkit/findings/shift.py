"""How train and test differ: column by column, and by adversarial validation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, rel_entr

from toolkit.errors import listing
from toolkit.findings import columns
from toolkit.findings.finding import FALSE_ALARMS, SURE, Finding, percent
from toolkit.findings.sample import Sample
from toolkit.metrics.scores import auc

BINS, LEVELS, CELLS = 10, 30, 32
"""A column's cells are its deciles or its commonest levels, then one for the rest and one for gaps."""
LEAST_ROWS, LEAST_EXPECTED, LEAST_DISTANCE, LEAST_AUC, GRAVE_AUC = 20, 5, 0.1, 0.56, 0.8
REFERENCES, REFERENCE_MARGIN = 12, 2.0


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
    def of(cls, sample: Sample, units: np.ndarray | None = None, time: np.ndarray | None = None) -> Self | None:
        """`units` and `time` are those of the sample's training rows. None, where a side has too few rows."""
        is_test = np.arange(len(sample.rows)) >= sample.size
        if (smaller := min(sample.size, int(is_test.sum()))) < LEAST_ROWS or not sample.names:
            return None
        names, cells = _cells(sample, int(np.clip(smaller // 15, 2, BINS)))
        counts = _counts(cells, is_test)
        distances = _distances(counts)
        guilty = (distances >= LEAST_DISTANCE) & (_chances(counts) < FALSE_ALARMS / len(names))
        if by_design := units is not None or time is not None:
            held = _held_out(sample, units, time)
            usual = np.max([_distances(_counts(cells[:, : sample.size], mask)) for mask in held], axis=0)
            guilty &= distances > REFERENCE_MARGIN * usual + LEAST_DISTANCE
        score = _adversarial_auc(cells[guilty] if by_design and guilty.any() else cells, is_test)
        ranked = pd.Series(distances, names).sort_values(ascending=False, kind="stable")
        blamed = ranked.index[ranked.index.isin(np.array(names, object)[guilty])].tolist()
        differs = bool(blamed) or (not by_design and beats_chance(score, is_test))
        return cls(score, ranked, blamed, differs, by_design)

    def findings(self, explained: Collection[str] = ()) -> list[Finding]:
        """`explained` names columns whose difference another finding is about."""
        blamed = [name for name in self.blamed if name.partition(": ")[0] not in explained and name not in explained]
        if not self.differs or (self.blamed and not blamed):
            return []
        evidence = f"A model tells test rows from training rows with AUC {self.auc:.2f}, where 0.5 is chance."
        if blamed:
            shares = ", ".join(f"{name!r} ({percent(self.distances[name])})" for name in blamed[:5])
            evidence += f" To blame, with the share of test rows that lie where train's do not: {shares}"
            evidence += f" and {len(blamed) - 5:,} more." if len(blamed) > 5 else "."
        else:
            evidence += f" No column does it alone. Those that differ most are {listing(self.distances.index[:3])}."
        evidence += " That is far more than held-out training rows differ by." * self.by_design
        return [differing(self.auc, evidence, blamed)]


def differing(score: float, evidence: str, blamed: list[str]) -> Finding:
    step = "Look for a change of units or of source. Drop or rescale those columns, or validate on rows most like test."
    return Finding(
        "shift", "grave" if score >= GRAVE_AUC else "warning", "Train and test differ", evidence, step, blamed
    )


def beats_chance(score: float, is_test: np.ndarray) -> bool:
    """Out of fold, luck counts twice, so the variance is twice that of the rank-sum test."""
    variance = 2 * (len(is_test) + 1) / (12.0 * is_test.sum() * (~is_test).sum())
    return bool(score >= LEAST_AUC and score - 0.5 > SURE * np.sqrt(variance))


def _cells(sample: Sample, bins: int) -> tuple[list[str], np.ndarray]:
    """(columns, rows), cut without regard to the side. Dates and texts add what may differ when they do not."""
    cells = (sample.ranks * bins).astype(np.int8)
    for column in np.flatnonzero(sample.is_category):
        codes = pd.factorize(sample.values[column])[0]
        counts = np.bincount(codes)
        place = np.argsort(np.argsort(-counts, kind="stable"))
        cells[column] = np.where((place < LEVELS) & (counts >= 2 * LEAST_EXPECTED), place, LEVELS)[codes]
    cells[~np.isfinite(sample.values)] = CELLS - 1
    parts = {f"{name}: day of the month": sample.rows[name].dt.day for name in sample.rows.columns[sample.is_date]}
    parts |= {f"{name}: length": sample.rows[name].astype(str).str.len() for name in sample.free_text}
    if not parts:
        return sample.names, cells
    more = (columns.midranks(columns.as_matrix(pd.DataFrame(parts))) * bins).astype(np.int8)
    return [*sample.names, *parts], np.vstack([cells, more])


def _slots(cells: np.ndarray) -> np.ndarray:
    return cells + CELLS * np.arange(len(cells))[:, None]


def _counts(cells: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(sides, columns, cells)"""
    slots = _slots(cells) + second * (len(cells) * CELLS)
    return np.bincount(slots.ravel(), minlength=2 * len(cells) * CELLS).reshape(2, len(cells), CELLS)


def _distances(counts: np.ndarray) -> np.ndarray:
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.abs(shares[0] - shares[1]).sum(axis=1) / 2


def _g_statistics(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With their degrees of freedom. Each small cell is allowed one more, as it makes the statistic's tail longer."""
    expected = counts.sum(axis=0) * counts.sum(axis=2, keepdims=True) / counts.sum(axis=(0, 2))[:, None]
    used = counts.any(axis=0)
    small = used & (expected.min(axis=0) < LEAST_EXPECTED)
    return 2 * rel_entr(counts, expected).sum(axis=(0, 2)), np.maximum(used.sum(axis=1) - 1 + small.sum(axis=1) / 2, 1)


def _chances(counts: np.ndarray) -> np.ndarray:
    statistics, freedom = _g_statistics(counts)
    return chdtrc(freedom, statistics.clip(0))


def _held_out(sample: Sample, units: np.ndarray | None, time: np.ndarray | None) -> Iterator[np.ndarray]:
    """Sets of training rows that are held out as test is: as large, and of whole units or one stretch of time."""
    share, rng = min(len(sample.test) / len(sample.train), 1 / 3), np.random.default_rng(0)
    step = np.unique(units if time is None else time, return_inverse=True)[1]  # type: ignore[arg-type]
    steps = step.max() + 1
    length = max(int(share * steps), 1)
    for start in np.linspace(0, steps - length, REFERENCES).astype(int):
        place = rng.permutation(steps)[step] if time is None else step
        yield (place >= start) & (place < start + length)


def _adversarial_auc(cells: np.ndarray, is_test: np.ndarray) -> float:
    """Naive Bayes on the cells, fitted on half the rows and scored on the others, both ways round.

    A column counts by how far its difference exceeds noise, so that thousands of idle ones do not drown a few.
    """
    odd, scores = np.arange(len(is_test)) % 2 == 1, []
    for half in (odd, ~odd):
        counts = _counts(cells[:, half], is_test[half])
        statistics, freedom = _g_statistics(counts)
        trust = np.maximum(1 - freedom / np.maximum(statistics, 1e-9), 0) ** 2
        smoothed = (
            counts + 2 * (counts.sum(axis=0) + 1) / half.sum() * BINS * counts.sum(axis=2, keepdims=True) / half.sum()
        )
        odds = np.diff(np.log(smoothed / smoothed.sum(axis=2, keepdims=True)), axis=0)[0] * trust[:, None]
        scores.append(auc(is_test[~half], odds.ravel()[_slots(cells[:, ~half])].sum(axis=0)))
    return float(np.mean(scores))
