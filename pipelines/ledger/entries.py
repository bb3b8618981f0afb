"""What a finished run leaves for good: a numbered folder under OUT/ledger, laid out like the top of an OUT."""

import filecmp
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import yaml

from pipelines.publishing import CROSS_FITTED, FOLDS, ORIGIN, prediction_path
from pipelines.summary import Summary
from toolkit.data import Prediction
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.store import DAMAGED, read_frame, read_json, write_json

Kind = Literal["run", "blend", "import"]
RUNS, LEDGER = Path("runs"), "ledger"
LOOK_BACK = 20
"""How many earlier entries are searched for a file that a new one can share."""


@dataclass(frozen=True)
class Entry:
    """One run. With no number, it is the top of an OUT that has no ledger yet."""

    out: Path
    number: int | None = None

    @property
    def folder(self) -> Path:
        return self.out if self.number is None else self.out / LEDGER / str(self.number)

    @cached_property
    def name(self) -> str:
        """Such as moa/12, for the twelfth run in runs/moa."""
        short = out = self.out.resolve()
        if Path.cwd() in out.parents:
            short = out.relative_to(Path.cwd())
        if RUNS.resolve() in out.parents and not entries_in(within := out.relative_to(RUNS.resolve())):
            short = within
        return (short / str(self.number or 1)).as_posix()

    @cached_property
    def summary(self) -> Summary:
        return self._read(Summary.load, self.folder / "summary.json")

    @cached_property
    def recipe(self) -> dict[str, Any]:
        return self._read(lambda path: yaml.load(path.read_bytes(), yaml.CSafeLoader), self.folder / "recipe.yaml")

    @property
    def submission(self) -> Path:
        return self.folder / Path(self.summary.files[0]).name

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Its `kind`, `time` and `sources`, and what `ORIGIN` says of its data."""
        if self.number is None:
            return _facts(self.out, "run", ())
        return self._read(read_json, self.folder / "entry.json")

    @property
    def scoring(self) -> str:
        """Its metric, with any settings."""
        choice = self.recipe.get("metric") or {}
        return f"{self.summary.metric} {sorted(item for item in choice.items() if item[0] != 'use')}"

    @cached_property
    def fault(self) -> str:
        """Why it cannot be listed, if it cannot."""
        try:
            _ = self.summary, self.recipe, self.facts, self.public
        except InputError as error:
            return str(error)
        return ""

    @property
    def public(self) -> float | None:
        path = self.folder / "public.json"
        return self._read(read_json, path)["score"] if path.exists() else None

    @cached_property
    def folds(self) -> Folds:
        return self._read(Folds.load, self.folder / FOLDS)

    @property
    def models(self) -> list[str]:
        return [name for name, line in self.summary.models.items() if line.status == "finished"]

    def prediction(self, model: str, side: Literal["oof", "test"]) -> Prediction:
        return self._read(read_frame, prediction_path(self.folder, model, side))

    def cross_fitted(self) -> Prediction | None:
        """The answers that `cv` is the score of, where they were kept."""
        path = self.folder / CROSS_FITTED
        return self._read(read_frame, path) if path.exists() else None

    def _read(self, read: Callable[[Path], Any], path: Path) -> Any:
        try:
            return read(path)
        except (*DAMAGED, KeyError, TypeError, yaml.YAMLError):
            raise InputError(f"{path} is missing or damaged. Run it again, or prune {self.name}.") from None


def entries_in(out: Path) -> list[Entry]:
    """Oldest first."""
    whole = [Entry(out, number) for number in _numbers(out) if (out / LEDGER / str(number) / "entry.json").exists()]
    return whole or [Entry(out)] * all((out / name).is_file() for name in ("summary.json", "recipe.yaml"))


def latest(out: Path) -> Entry:
    """The run whose files are at the top of `out`. Blends and imports do not replace those."""
    entries = entries_in(out)
    return next((entry for entry in reversed(entries) if entry.fault or entry.facts["kind"] == "run"), entries[-1])


def adopt(out: Path) -> Entry | None:
    """Give an entry to a run that has none, before anything replaces its files."""
    if entries_in(out) != [Entry(out)]:
        return None
    with suppress(InputError):  # its summary is damaged
        if Entry(out).submission.is_file():
            return add(out, out)
    return None


def record(out: Path) -> Entry:
    """The entry of the run at the top of `out`: a new one, unless it only repeats the last."""
    if entries_in(out) != [Entry(out)]:
        with suppress(InputError, OSError):
            if _repeats(Entry(out), last := latest(out)):
                return last
    return add(out, out)


def add(out: Path, source: Path, kind: Kind = "run", sources: Sequence[str] = ()) -> Entry:
    """A new entry in `out`, of the files in `source`."""
    submission, earlier = Entry(source).submission, [Entry(out, number) for number in _numbers(out)[-LOOK_BACK:]]
    (entry := _claim(out)).folder.joinpath(ORIGIN).parent.mkdir()
    for file in (submission, source / "summary.json", source / "recipe.yaml"):
        shutil.copyfile(file, entry.folder / file.name)  # not linked, since people edit these in place
    for file in (*source.glob(FOLDS), *source.glob("predictions/*.parquet")):
        name = file.relative_to(source)
        link(_twin(file, [other.folder / name for other in earlier]), entry.folder / name)
    write_json(entry.folder / "entry.json", _facts(source, kind, sources))  # last: without it, there is no entry
    return entry


def _numbers(out: Path) -> list[int]:
    """All that were ever given out. A pruned run leaves its empty folder, so that its name is never another's."""
    return sorted(int(folder.name) for folder in out.glob(f"{LEDGER}/*") if folder.name.isdecimal())


def _claim(out: Path) -> Entry:
    while True:
        entry = Entry(out, max(_numbers(out), default=0) + 1)
        with suppress(FileExistsError):  # a blend and a run may finish together
            entry.folder.mkdir(parents=True)
            return entry


def _twin(file: Path, earlier: list[Path]) -> Path:
    """Most experiments change one model, and so can share their other files with an earlier entry."""
    return next((other for other in earlier[::-1] if other.is_file() and filecmp.cmp(file, other, shallow=False)), file)


def link(file: Path, place: Path) -> None:
    try:
        os.link(file, place)
    except OSError:  # another disk, or one that has no hard links
        shutil.copyfile(file, place)


def _facts(source: Path, kind: Kind, sources: Sequence[str]) -> dict[str, Any]:
    finished = datetime.fromtimestamp((source / "summary.json").stat().st_mtime, UTC)
    facts = {"kind": kind, "time": finished.isoformat(), "sources": list(sources)}
    with suppress(*DAMAGED):
        facts |= read_json(source / ORIGIN)
    return facts


def _repeats(new: Entry, old: Entry) -> bool:
    def results(entry: Entry) -> tuple:
        exact = [entry.summary.cv, *(entry.summary.models[name].cv for name in entry.models)]
        scores = [score and f"{score:.7g}" for score in exact]  # sums of cached predictions may run in another order
        return entry.recipe, entry.summary.folds, list(entry.models), scores, entry.facts.get("download")

    return results(new) == results(old) and filecmp.cmp(new.submission, old.submission, shallow=False)
