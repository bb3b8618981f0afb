"""What was inferred, in a few lines."""

from competitions.table.description import Description, Join
from competitions.table.form import NO_SAMPLE
from toolkit.data import Task
from toolkit.errors import listing
from toolkit.reading.dates import ORDERS


def notes_on(table: Description, task: Task, unlabelled: int, unasked: int) -> list[str]:
    files = ", ".join(filter(None, [table.train_file, table.labels_file, table.test_file, table.sample_file]))
    ids = f"Rows are named by {listing(table.keys)}" if table.keys else "Rows are answered in their order"
    dates = [name for name, kind in table.features.items() if kind in ORDERS]
    dated = f", with dates in {listing(dates)}" * bool(dates)
    joined = "; ".join(map(_join, table.joins or []))
    gaps = "; ".join(f"{listing(words)} in {name}" for name, words in list(table.gaps.items())[:5])
    unused = "; ".join(f"{listing(names)} ({why})" for why, names in (table.unused or {}).items())
    return [
        f"Read {files}. {ids}. Columns to learn from: {len(table.features):,}{dated}.",
        f"Predicting {listing(table.targets)}: {_task(task)}, submitted as {_form(table, task)}.",
        *_split(table),
        *[f"Joined {joined}."] * bool(joined),
        *[f"Read as missing: {gaps}."] * bool(gaps),
        *[f"Unused: {unused}."] * bool(unused),
        *[f"Training rows with no target, left out: {unlabelled:,}."] * bool(unlabelled),
        *[f"The sample lacks {unasked:,} of the test rows. To answer those too, give {NO_SAMPLE}."] * (unasked > 0),
        *["Targets below 0 count as 0, as rmsle needs."] * table.clipped,
    ]


def _split(table: Description) -> list[str]:
    whole = f"day of {table.group!r}" if table.columns.get(table.group or "") in ORDERS else repr(table.group)
    return [
        *[f"Folds run forward in {table.time!r}. For shuffled ones, give --set data.time=off."] * bool(table.time),
        *[f"Each {whole} stays in one fold. For shuffled folds, give --set data.group=off."] * bool(table.held_group),
        *[f"The test rows go on with the same {table.group!r}, so folds do not hold it out."] * table.group_lasts,
    ]


def _join(join: Join) -> str:
    return f"{'counts and means of ' * join.summarise}{join.file} on {', '.join(join.keys)}"


def _task(task: Task) -> str:
    return f"{len(task.classes):,} classes" if task.classes else task.kind


def _form(table: Description, task: Task) -> str:
    if table.submit == "top":
        return f"the {table.top} likeliest labels"
    if table.submit == "probabilities" and table.positive:
        return f"probabilities, with {table.positive!r} as the positive class"
    return "whole grades" if table.grades and table.kind == "regression" else str(table.submit)
