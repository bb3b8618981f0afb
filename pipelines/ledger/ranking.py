"""The `leaderboard` command."""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.ledger.differences import differences
from pipelines.ledger.entries import RUNS, Entry
from pipelines.ledger.naming import entries_under, outs_under
from pipelines.ledger.public import tracking
from pipelines.summary import number
from toolkit.errors import InputError
from toolkit.reporting.parts import Table
from toolkit.submissions import write_csv

COLUMNS = ["board", "folds", "rank", "run", "cv", "low", "high", "public", "seconds", "finished", "tuned", "differs"]
MOST_CHANGES, RELATIVES = 4, 60
"""A run is described by its closest relative among so many before it."""


def leaderboard(*outs: str | Path) -> pd.DataFrame:
    """A row for each run in these OUTs, or under runs/. Runs are ranked only within one `board` and `folds`."""
    entries, rows = entries_under(outs), []
    for title, board in boards(entries).items():
        changes = {entry: _description(entry, board[:place]) for place, entry in enumerate(board)}
        for folds, ranking in enumerate(rankings(board), 1):
            for rank, entry in enumerate(ranking, 1):
                rows.append([title, folds, rank, *_figures(entry), changes[entry]])
    rows += [["Damaged", 1, None, entry.name, *[None] * 6, False, entry.fault] for entry in entries if entry.fault]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[4:9], float) | {"rank": "Int64"})


def boards(entries: list[Entry]) -> dict[str, list[Entry]]:
    """The runs on each set of labels and metric, oldest first, under a title."""
    entries = sorted((entry for entry in entries if not entry.fault), key=lambda entry: entry.facts["time"])
    labels = {entry.summary.folds: key for entry in entries if (key := entry.facts.get("labels"))}
    found, titled = defaultdict(list), dict[str, list[Entry]]()
    for entry in entries:
        summary = entry.summary  # a run from before the ledger has no key: its folds at least stand for its ids
        data = entry.facts.get("labels") or labels.get(summary.folds) or summary.data or summary.folds
        found[summary.competition, summary.demo, entry.scoring, data].append(entry)
    for board in found.values():
        summary = board[0].summary
        title = f"{Path(summary.competition).name}, {summary.metric}{' (generated data)' * summary.demo}"
        titled[f"{title}, as in {board[0].name}" if title in titled else title] = board
    return titled


def rankings(board: list[Entry]) -> list[list[Entry]]:
    """The runs on each set of folds, best first."""
    by_folds, sign = defaultdict(list), _sign(board)
    for entry in board:
        by_folds[entry.summary.folds].append(entry)

    def shortfall(entry: Entry) -> float:
        return math.inf if (cv := entry.summary.cv) is None or math.isnan(cv) else -sign * cv

    return [sorted(alike, key=shortfall) for alike in by_folds.values()]


def _sign(board: list[Entry]) -> int:
    """Runs from before the ledger did not store it."""
    known = [entry.facts["greater_is_better"] for entry in board if "greater_is_better" in entry.facts]
    if known:
        return 1 if known[0] else -1
    return Assembly(Config.load(board[-1].folder / "recipe.yaml")).metric.sign if len(board) > 1 else 1


def _figures(entry: Entry) -> list[Any]:
    summary, finished = entry.summary, datetime.fromisoformat(entry.facts["time"]).astimezone()
    span, when = summary.cv_interval or (None, None), f"{finished:%Y-%m-%d %H:%M}"
    return [entry.name, summary.cv, *span, entry.public, summary.seconds, when, summary.tuned]


def _description(entry: Entry, earlier: list[Entry]) -> str:
    if entry.facts["kind"] != "run":
        return f"{entry.facts['kind']} of {_brief(entry.facts['sources'])}"
    relatives = [other for other in earlier[::-1][:RELATIVES] if other.facts["kind"] == "run"]
    if not relatives:
        return _brief(entry.models)
    changes, nearest = min(((differences(o.recipe, entry.recipe), o) for o in relatives), key=lambda pair: len(pair[0]))
    if len({one.facts.get("download") for one in (entry, nearest)} - {None}) > 1:
        changes.insert(0, "other data files")
    if not changes and entry.summary.cv != nearest.summary.cv:
        changes.append("other code")
    like = f"as {nearest.number or 1 if nearest.out == entry.out else nearest.name}"
    return f"{like}, but {_brief(changes)}" if changes else like


def _brief(items: list[str]) -> str:
    return ", ".join(items[:MOST_CHANGES]) + f" and {len(items) - MOST_CHANGES} more" * (len(items) > MOST_CHANGES)


def shown(frame: pd.DataFrame) -> Iterator[Table | str]:
    """A leaderboard as tables, each board's followed by how CV tracks its public scores."""
    for title, board in frame.groupby("board", sort=False):
        header = ["run", "CV", "95% interval", "public", "seconds", "finished", "config"]
        for _, alike in board.groupby("folds"):
            which = f", on the folds of {alike['run'].iloc[0]}" if board["folds"].max() > 1 else ""
            yield Table(f"{title}{which}", header, [_cells(row) for row in alike.itertuples()])
        if words := _tracking(board):
            yield words


def tracking_beside(entry: Entry) -> str:
    """How CV tracks the public scores on this run's board, in its OUT and under runs/."""
    frame = leaderboard(entry.out, *[RUNS] * any(outs_under(RUNS)))
    return _tracking(frame[frame["board"].isin(frame["board"][frame["run"] == entry.name])])


def _tracking(board: pd.DataFrame) -> str:
    scored = board.dropna(subset=["cv", "public"])
    return tracking(scored["cv"].tolist(), scored["public"].tolist()) if len(scored) else ""


def _cells(row: Any) -> list[str]:
    cv, low, high, public = ("" if pd.isna(one) else number(one) for one in (row.cv, row.low, row.high, row.public))
    seconds, finished = ("", "") if pd.isna(row.seconds) else (f"{row.seconds:.0f}", row.finished[5:])
    return [row.run, cv + " tuned" * row.tuned, low and f"{low} to {high}", public, seconds, finished, row.differs]


def save_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path} is not the name of a CSV file. Give one such as leaderboard.csv.")
    texts = {name: frame[name].str.replace(r"^(\s*[-+=@])", r"'\1", regex=True) for name in ("board", "run", "differs")}
    write_csv(path, frame.assign(**texts))
