"""What is predicted: which columns, as what kind of task, and answered in what form."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.description import Description, Kind, Submit
from competitions.table.files import D
from competitions.table.form import columns_for
from competitions.table.truth import distinct_labels, numbers_or_none
from toolkit.data import MOST_INFERRED_CLASSES
from toolkit.errors import InputError, listing, unknown
from toolkit.metrics.metric import Metric
from toolkit.reading.layout import plain, spelt_as

MOST_CLASSES, MOST_NEGATIVE = 10_000, 0.05
KAPPAS = ("qwk", "kappa", "linear_kappa")
ON_LABELS = ("f1_samples", "subset_accuracy", "hamming", "zero_one", "profit")
AFFIRMING = re.compile(r"^(t|yes|true|pos|positive|present|presence)$|^>")
DENYING = re.compile(r"^(false|neg|negative|absent|absence|none|normal|benign|healthy)$|^(no|not|non)\b|^<")


def with_target(table: D, train: pa.Table, spare: list[str], answers: list[str]) -> D:
    """`spare` are the training columns that the test rows lack, and `answers` the sample's columns to fill."""
    if table.target:
        if missing := [name for name in table.target if name not in train.column_names]:
            raise InputError(f"--target: {unknown('column', missing[0], spare or train.column_names)}")
        return table
    if answers and set(named := spelt_as(answers, train.column_names)) <= set(train.column_names):
        return replace(table, target=named)
    if len(answers) > 1:
        by_class = [name for name in spare if _has_classes(train[name], answers)]
        if not by_class and (named := columns_for(answers, spare) or []):
            return replace(table, target=named)
        spare = by_class or spare
    if len(spare) == 1:
        return replace(table, target=spare)
    choices = f"It could be any of {listing(spare, 8)}" if spare else f"{table.test_file} has every training column"
    raise InputError(f"Cannot tell what to predict. {choices}. Name it with --target.")


def _has_classes(cells: pa.ChunkedArray, answers: list[str]) -> bool:
    """Whether the sample has a column for each of its values."""
    if not 1 < len(pc.unique(cells)) <= 2 * len(answers):
        return False
    return bool(columns_for(distinct_labels(cells), answers))


def with_kind(table: D, train: pa.Table, sample: pa.Table | None, metric: Metric | None) -> D:
    """`sample` holds only the columns to fill."""
    table = replace(table, kind=table.kind or _kind(table, train, sample, metric))
    labels = distinct_labels(train[table.targets[0]]) if table.kind == "classification" else []
    if table.kind == "classification" and not 1 < len(labels) <= MOST_CLASSES:
        raise InputError(
            f"{table.targets[0]} takes {len(labels):,} values, so they cannot be classes. Check --target and --metric."
        )
    table = replace(table, submit=table.submit or _submit(table, labels, sample, metric))
    if table.submit != "labels" and (table.kind == "regression") != (table.submit == "numbers"):
        raise InputError(
            f"A {table.kind} task cannot be submitted as {table.submit}. Check --metric, data.kind and data.submit."
        )
    clipped = table.clipped or bool(metric and metric.name == "rmsle" and _has_stray_negatives(table, train))
    return replace(table, top=_top(metric) or table.top, clipped=clipped)


def _has_stray_negatives(table: Description, train: pa.Table) -> bool:
    """More than a few mean that the metric is wrong, or that the target is a logarithm already."""
    columns = {name: cells for name in table.targets if (cells := numbers_or_none(train[name])) is not None}
    shares = {name: pc.mean(pc.less(cells, 0)).as_py() or 0 for name, cells in columns.items()}
    if signed := [name for name, share in shares.items() if share > MOST_NEGATIVE]:
        raise InputError(
            f"rmsle needs a target of 0 or more, but {signed[0]} is negative in {shares[signed[0]]:.0%} of the rows. "
            "Check --metric, or count those as 0 with --set data.clipped=true."
        )
    return any(shares.values())


def with_labels(table: D, train: pa.Table, sample: pa.Table | None, metric: Metric | None) -> D:
    """Settles `grades` and `positive`, from targets that are spelt as they were typed."""
    labels = distinct_labels(train[table.targets[0]]) if table.is_spelt else []
    if table.kind == "regression" and table.is_spelt:
        if table.targets[1:] or numbers_or_none(train[table.targets[0]]) is None:
            raise InputError("Only one target, of numbers, can be grades. Mend data.submit or data.kind.")
        return replace(table, grades=labels, positive="")
    positive = _settled_positive(table, labels, sample, metric) if len(labels) == 2 else ""
    return replace(table, grades=_ordered_words(table, train, labels, metric), positive=positive)


def _ordered_words(table: Description, train: pa.Table, labels: list[str], metric: Metric | None) -> list[str]:
    """A weighted kappa needs the order of the classes, which the alphabet does not give."""
    if table.grades and sorted(table.grades) == sorted(labels):
        return table.grades
    needs_order = metric and metric.name in ("qwk", "linear_kappa") and len(labels) > 2
    if needs_order and numbers_or_none(train[table.targets[0]]) is None:
        raise InputError(
            f"Cannot tell the order of {listing(labels)}. List them all, as in --set 'data.grades=[low, high]'."
        )
    return []


def _settled_positive(table: Description, labels: list[str], sample: pa.Table | None, metric: Metric | None) -> str:
    answers = sample.column_names if sample else table.targets
    if table.positive:
        if (positive := spelt_as([table.positive], labels)[0]) not in labels:
            raise InputError(f"data.positive: {unknown('class', table.positive, labels)}")
        return positive
    is_lone_chance = table.submit == "probabilities" and len(answers) == 1
    matters = metric and (is_lone_chance or metric.name in ("f1", "average_precision", "profit"))
    if not (positive := _positive(labels, [*answers, *table.targets])) and matters:
        raise InputError(f"Cannot tell which of {listing(labels)} is positive. Name it with --set data.positive=LABEL.")
    return positive


def _kind(table: Description, train: pa.Table, sample: pa.Table | None, metric: Metric | None) -> Kind:
    kinds = metric.kinds if metric else ()
    if kinds == ("regression",) or table.submit == "numbers":
        return "regression"
    columns = [numbers_or_none(train[name]) for name in table.targets]
    if len(columns) > 1:
        return "multilabel" if kinds or all(map(_are_flags, columns)) else "regression"
    if columns[0] is None and (kinds == ("multilabel",) or _top(metric)) and _has_spaces(train[table.targets[0]]):
        return "multilabel"
    if columns[0] is None or (sample is not None and sample.num_columns > 1):
        return "classification"
    values = pc.unique(columns[0]).drop_null().to_numpy()
    are_grades = len(values) > 2 and not (values % 1).any()
    if metric and metric.name in KAPPAS and are_grades:
        return "regression"
    is_few = len(values) <= 2 or (table.submit and len(values) <= MOST_INFERRED_CLASSES)
    return "classification" if kinds or is_few else "regression"


def _are_flags(cells: pa.ChunkedArray | None) -> bool:
    return cells is not None and set(pc.unique(cells).drop_null().to_pylist()) <= {0, 1}


def _has_spaces(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring(cells, " ")).as_py())


def _top(metric: Metric | None) -> int:
    """The k of `map@k`, or 0."""
    return int(metric.name[len("map@") :]) if metric and metric.name.lower().startswith("map@") else 0


def _submit(table: Description, labels: list[str], sample: pa.Table | None, metric: Metric | None) -> Submit:
    if _top(metric):
        return "top"
    if labels and sample is not None and sample.num_columns > 1:
        return "probabilities"
    if metric and (metric.of_confusion or metric.name in ON_LABELS):
        return "labels"
    if table.kind == "regression":
        return "numbers"
    if (metric and metric.kinds) or sample is None or not labels:
        return "probabilities"
    shown = distinct_labels(sample[0])
    if any(len(parts := cell.split()) > 1 and set(parts) <= set(labels) for cell in shown):
        return "top"
    return "labels" if len(labels) > 2 or (set(shown) <= set(labels) and labels != ["0", "1"]) else "probabilities"


def _positive(labels: list[str], names: Sequence[str]) -> str:
    """The larger number, the label that a column is named after, or the one that says yes where the other says no."""
    if (numbers := numbers_or_none(pa.chunked_array([labels]))) is not None and not numbers.null_count:
        return labels[int(numbers.to_numpy().argmax())]
    words = [plain(label) for label in labels]
    for own, other, label in ((words[0], words[1], labels[0]), (words[1], words[0], labels[1])):
        if AFFIRMING.search(own) and not AFFIRMING.search(other):
            return label
        if (DENYING.search(other) and not DENYING.search(own)) or other in (f"un{own}", f"dis{own}", f"non{own}"):
            return label
    said = f" {plain(' '.join(names))} "
    named = [label for label in labels if f" {plain(label)} " in said]
    return named[0] if len(named) == 1 else ""
