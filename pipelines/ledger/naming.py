"""From what the user types to entries."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from pipelines.ledger.entries import LEDGER, RUNS, Entry, entries_in, latest
from toolkit.errors import InputError, listing, unknown

Name: TypeAlias = str | int | Path | Entry
DEPTH = 3
"""How far below a folder its OUTs are looked for."""


class Pick(NamedTuple):
    """A run, or one of its models."""

    entry: Entry
    model: str | None = None

    @property
    def name(self) -> str:
        return self.entry.name + f":{self.model}" * (self.model is not None)


def find(run: Name, beside: Path | None = None) -> Entry:
    """A run by name: `moa/12`, an OUT for its latest run, or a number where only one OUT can be meant."""
    if isinstance(run, Entry):
        return run
    text = str(run).strip()
    if text.isdecimal() and (beside or not any(map(entries_in, _places(text)))):
        return _numbered([beside] if beside else list(outs_under(RUNS)), int(text))
    for place in _places(text):
        if place.name.isdecimal() and place.parent.name == LEDGER and (place / "entry.json").exists():
            return Entry(place.parent.parent, int(place.name))
        if entries_in(place):
            return latest(place)
        if place.name.isdecimal() and entries_in(place.parent):
            return _numbered([place.parent], int(place.name))
    raise InputError(f"There is no run {text!r}. Give an OUT, or a name from `compkit leaderboard`, such as moa/3.")


def picks(names: Iterable[Name]) -> list[Pick]:
    """Each may end in `:model`. A bare number is in the OUT of the run before it."""
    found: list[Pick] = []
    for name in names:
        is_whole = not isinstance(name, str) or any(place.exists() for place in _places(name))
        run, _, model = (name, "", "") if is_whole else str(name).partition(":")
        entry = find(run, found[-1].entry.out if found else None)
        if model and model not in entry.models:
            raise unknown(f"model in {entry.name}", model, entry.models)
        found.append(Pick(entry, model or None))
    return found


def entries_under(folders: Iterable[str | Path]) -> list[Entry]:
    """All the runs in these OUTs or folders of OUTs, oldest first. With none, those under runs/."""
    outs: dict[Path, Path] = {}
    for folder in list(folders) or [RUNS]:
        found = next(filter(None, (list(outs_under(place)) for place in _places(str(folder)))), None)
        if not found:
            raise InputError(f"{folder} holds no finished run. Give the OUT of one, such as runs/moa.")
        outs |= {out.resolve(): out for out in found}
    return [entry for out in outs.values() for entry in entries_in(out)]


def outs_under(folder: Path, depth: int = DEPTH) -> Iterator[Path]:
    if is_out := bool(entries_in(folder)):
        yield folder
    for inner in sorted(folder.glob("[!.]*/")) if depth else ():
        if not (is_out and inner.name in (LEDGER, "cache", "demo-data")):
            yield from outs_under(inner, depth - 1)


def _places(text: str) -> list[Path]:
    return [Path(text).expanduser(), RUNS / text] if text else []


def _numbered(outs: list[Path], number: int) -> Entry:
    found = [entry for out in outs for entry in entries_in(out) if (entry.number or 1) == number]
    if len(found) > 1:
        raise InputError(f"Run {number} could be {listing(entry.name for entry in found)}. Give its whole name.")
    if not found:
        where = outs[0] if len(outs) == 1 else RUNS
        raise InputError(f"There is no run {number} in {where}. Choose one from `compkit leaderboard`.")
    return found[0]
