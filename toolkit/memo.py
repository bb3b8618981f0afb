"""A file of results by text, which the workers of a run fill in between them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import filelock

from toolkit import store

T = TypeVar("T")


def remembered(
    path: Path | None,
    wanted: Iterable[str],
    work: Callable[[list[str]], Iterable[T]],
    read: Callable[[Path], dict[str, T]] = store.read_object,
) -> dict[str, T]:
    """The results for at least these texts. `work` gets only those that the file lacks, once each and in order."""
    if path is None:
        return _completed({}, wanted, work)
    known: dict[str, T] = {}
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")):
        with suppress(*store.DAMAGED):
            known = read(path)
        if (results := _completed(known, wanted, work)) is not known:
            store.write_object(path, results)
    return results


def _completed(known: dict[str, T], wanted: Iterable[str], work: Callable[[list[str]], Iterable[T]]) -> dict[str, T]:
    new = sorted(set(wanted) - known.keys())
    return known | dict(zip(new, work(new), strict=True)) if new else known
