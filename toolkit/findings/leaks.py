"""Columns, ids and row order that give the target away."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from toolkit.errors import listing
from toolkit.findings import likeness
from toolkit.findings.columns import standardised
from toolkit.findings.finding import Finding, percent
from toolkit.findings.sample import MOST_ROWS, Sample, target_of

LEAK_OF_LABELS, LEAK_OF_NUMBERS = 0.94, 0.98
"""Above the best columns of iris and wine, and below a copy of the target with one label in 100 wrong."""
LEAST_PAIRS, MOST_TARGETS_IN_FULL, MOST_CLASSES, RUN = 30, 3, 8, 200


def explained(values: np.ndarray, target: np.ndarray, units: np.ndarray | None = None) -> np.ndarray:
    """For each column, the share of the target's variance that it explains alone, in any shape of relation.

    Rows are sorted by the column, and each is compared with the next, unless both belong to one unit.
    """
    order = np.argsort(values, axis=1)
    apart = np.ones_like(order[:, 1:], bool) if units is None else np.diff(units[order], axis=1) != 0
    jumps = sum(np.sum(np.diff(line[order], axis=1) ** 2, axis=1, where=apart) for line in target)
    pairs, variance = apart.sum(axis=1), target.var(axis=1).sum()
    if not variance:
        return np.zeros(len(values))
    least = np.ptp(target) ** 2 * (len(np.unique(target[0])) == 2)  # a rare label needs many rows to convince
    return np.where(pairs >= LEAST_PAIRS, 1 - np.maximum(jumps, least) / (2 * variance * np.maximum(pairs, 1)), 0)


def leaking_columns(sample: Sample, units: np.ndarray | None, exempt: Collection[str] = ()) -> list[Finding]:
    """Dates are exempt, as a smooth series follows its date honestly."""
    bar = LEAK_OF_NUMBERS if sample.train.task.kind == "regression" else LEAK_OF_LABELS
    leaks: dict[str, tuple[float, str]] = {}
    for name, target, suspects in _suspects(sample):
        values = sample.values[suspects, : sample.size]
        for line in np.flatnonzero(sample.is_category[suspects]):
            values[line] = _by_mean(values[line], target[0])
        for column, share in zip(suspects, explained(values, target, units), strict=True):
            if share >= bar and not sample.is_date[column] and sample.names[column] not in exempt:
                leaks[sample.names[column]] = float(share), name
    if not leaks:
        return []
    names = sorted(leaks, key=lambda column: -leaks[column][0])
    share, name = leaks[names[0]]
    title = f"{listing(names, 3)} {'leak' if len(names) > 1 else 'leaks'} the target"
    evidence = (
        f"{names[0]!r} alone explains {percent(share)} of the variance of {name!r}, which honest columns seldom do."
    )
    step = "Find out whether it is known before the target is, and filled in alike for the test rows. If not, drop it."
    return [Finding("leak", "grave", title, evidence, step, names)]


def _by_mean(codes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Categories in the order of their mean target. Small ones stay in no order, as theirs would be the rows' own."""
    level = pd.factorize(codes)[0]
    sizes = np.bincount(level)
    place = np.argsort(np.where(sizes >= LEAST_PAIRS, np.bincount(level, target) / sizes, np.inf), kind="stable")
    return np.argsort(place)[level]


def _suspects(sample: Sample) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each target's name and lines, and the columns to try. Of many labels, each tries the column most like it."""
    task, target, everything = sample.train.task, sample.target, np.arange(len(sample.names))
    if not len(target) or not len(everything):
        return
    if task.classes:
        yield task.targets[0], _few_lines(target), everything
    elif len(target) <= MOST_TARGETS_IN_FULL:
        yield from ((name, line[None], everything) for name, line in zip(task.targets, target, strict=True))
    else:
        nearest = np.abs(target @ standardised(sample.ranks[:, : sample.size]).T).argmax(axis=1)
        yield from zip(task.targets, target[:, None], nearest[:, None], strict=True)


def _few_lines(classes: np.ndarray) -> np.ndarray:
    """Two classes need one line. Many are mixed at random, which keeps the distances between them."""
    if len(classes) <= MOST_CLASSES:
        return classes[:1] if len(classes) == 2 else classes
    return np.random.default_rng(0).normal(size=(MOST_CLASSES, len(classes))).astype(np.float32) @ classes


def telling_order(sample: Sample, units: np.ndarray | None) -> list[Finding]:
    """With units, one row stands for each, since a group's rows lie together and are alike by design."""
    if not len(sample.target):
        return []
    train = sample.train
    spread = sample.drawn if units is None else sample.drawn[np.unique(units, return_index=True)[1]]
    by_row = np.sort(spread) if units is not None else _runs(len(train))
    by_id = spread[np.argsort(_id_keys(train.ids[spread]), kind="stable")]
    if _ids_are_text_column(sample):  # such as a molecule's formula, which the models read
        orders = {"Row order predicts": by_row}
    elif (np.diff(by_id) > 0).all():
        orders = {"Row order predicts" if train.ids.name is None else "The ids and row order predict": by_row}
    else:
        orders = {"Row order predicts": by_row, "The ids predict": by_id}
    found = {subject: likeness.along(target_of(train, order)) for subject, order in orders.items()}
    return [_order_finding(sample, name, one.share, orders[name] is by_row) for name, one in found.items() if one.sure]


def _ids_are_text_column(sample: Sample) -> bool:
    few = sample.train.rows.iloc[:LEAST_PAIRS]
    return any(few[name].tolist() == few.index.tolist() for name in sample.rows.columns[sample.is_category])


def _runs(count: int) -> np.ndarray:
    """All the positions or, of too many, evenly spread runs, which keep neighbours together."""
    if count <= MOST_ROWS:
        return np.arange(count)
    return (np.linspace(0, count - RUN, MOST_ROWS // RUN).astype(int)[:, None] + np.arange(RUN)).ravel()


def _id_keys(ids: pd.Index) -> np.ndarray:
    """Places in natural order: 9 before 10, and row_9 before row_10."""
    text = pd.Series(ids.map(str) if ids.nlevels > 1 else ids.astype(str))
    parts = pd.DataFrame({"stem": text.str.rstrip("0123456789"), "length": text.str.len(), "text": text})
    return np.argsort(parts.sort_values(["stem", "length", "text"]).index)


def _order_finding(sample: Sample, subject: str, share: float, by_row: bool) -> Finding:
    evidence = f"A row's place in that order explains {percent(share)} of the target's variance."
    lines = zip(sample.names, sample.values[:, : sample.size], sample.is_category, strict=True)
    keys = [name for name, values, kind in lines if by_row and likeness.runs_with(values, sample.drawn, kind)]
    step = (
        "If the order is time, declare it with --time; if neighbours share a source, declare that with --group. "
        "Use the id as a feature only if the test rows' ids lie among these."
    )
    if keys:
        evidence += f" The rows are sorted by {listing(keys, 3)}, which the models see already."
    kind = "order" if by_row else "ids"
    return Finding(kind, "note" if keys else "warning", f"{subject} the target", evidence, step, keys)
