"""The `prune` command. Nothing else removes a run."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from pipelines.ledger.entries import Entry, entries_in, latest
from pipelines.ledger.naming import Name, entries_under, picks
from pipelines.ledger.ranking import boards, rankings
from pipelines.workspace import is_busy
from toolkit.errors import InputError


def all_but_best(*outs: str | Path, keep: int) -> list[Entry]:
    """The runs that are not among the `keep` best of their ranking, an OUT's latest, or scored in public."""
    if keep < 1:
        raise InputError("Keep one run or more. To remove a whole OUT, delete its folder.")
    entries = entries_under(outs)
    newest = {latest(out) for out in {entry.out for entry in entries}}
    rest = (entry for board in boards(entries).values() for ranking in rankings(board) for entry in ranking[keep:])
    return [entry for entry in rest if entry not in newest and entry.public is None]


def removable(runs: Iterable[Name]) -> list[Entry]:
    chosen = picks(runs)
    newest = [latest(out) for out in {pick.entry.out for pick in chosen}]
    for entry, model in chosen:
        if model:
            raise InputError(f"Only whole runs can be pruned. Leave out ':{model}'.")
        if entry in newest:
            raise InputError(f"{entry.name} is the latest run in {entry.out}, and stays. Name others, or give --keep.")
        if is_busy(entry.out):
            raise InputError(f"Another run is using {entry.out}. Prune it afterwards.")
    return list(dict.fromkeys(pick.entry for pick in chosen))


def prune(*runs: Name) -> list[Entry]:
    """Remove these runs, and the cached fits that only they used. Blends that were made of them stay whole."""
    doomed = removable(runs)
    for out in {entry.out for entry in doomed}:
        kept = {fit for entry in entries_in(out) if entry not in doomed for fit in _fits(entry)}
        unused = {fit for entry in doomed if entry.out == out for fit in _fits(entry)} - kept
        for folder in out.glob("cache/fits/*"):
            if folder.name in unused:
                shutil.rmtree(folder)
    for entry in doomed:
        (entry.folder / "entry.json").unlink()
        shutil.rmtree(entry.folder)
        entry.folder.mkdir()
    return doomed


def _fits(entry: Entry) -> list[str]:
    return [] if entry.fault else entry.facts.get("fits", [])
