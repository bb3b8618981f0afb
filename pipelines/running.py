"""The `run` command, which does no work where nothing has changed."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines import winners
from pipelines.attempt import Attempt
from pipelines.console import Terminal
from pipelines.ledger.entries import adopt, record
from pipelines.publishing import PRIVATE
from pipelines.summary import Summary
from pipelines.workspace import DEMO_NOTE, Workspace, open_workspace
from toolkit.fingerprint import fingerprint
from toolkit.store import DAMAGED
from toolkit.workers import Deadline


def run(
    competition: str | Path,
    data: str | Path | None = None,
    out: str | Path | None = None,
    *,
    budget: float | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    started: float | None = None,
) -> Summary:
    """Run a built-in competition, or a config file. A budget counts from `started`, on the monotonic clock."""
    started, terminal = started or time.monotonic(), Terminal(quiet)
    with open_workspace(competition, data, out, preset, settings or {}) as space:
        if space.demo:
            terminal.say(DEMO_NOTE, "yellow")
        adopt(space.out)
        key, interrupted = _key(space), False
        if summary := _repeat(space, key):
            terminal.say("Nothing has changed since the last run here, so these are its results.")
        else:
            with space.workers() as workers:
                attempt = Attempt(space, workers, terminal, Deadline.after(budget, started), started)
                summary = attempt.make()
            summary.key, interrupted = _sealed(key, summary) if attempt.complete else "", attempt.interrupted
            summary.seconds = round(time.monotonic() - started, 2)
            summary.save(space.out / "summary.json")
        terminal.say(f"In the ledger as {record(space.out).name}.")
    terminal.results(summary)
    if interrupted:
        raise KeyboardInterrupt
    return summary


def _key(space: Workspace) -> str:
    parts, own_folds = space.assembly, Path(space.config.folds.file or "")
    objects = (
        parts.competition,
        parts.pipeline,
        parts.models,
        parts.stacker,
        parts.decision,
        parts.metric,
        parts.blend_metric,
    )
    folds = own_folds.read_bytes() if own_folds.is_file() else None
    config = space.config.model_dump(exclude_unset=True, exclude=PRIVATE)  # a pipeline may plan what is unset
    return fingerprint(run, config, objects, winners.stamp(space), space.download, space.demo, space.out, folds)


def _sealed(key: str, summary: Summary) -> str:
    """Covers the files too, so that one that was edited or removed is written again. The report may be rebuilt."""
    files = map(Path, summary.files[:-1])
    return fingerprint(key, [file.exists() if file.name == "report.html" else file.read_bytes() for file in files])


def _repeat(space: Workspace, key: str) -> Summary | None:
    with suppress(*DAMAGED):
        summary = Summary.load(space.out / "summary.json")
        if summary.key == _sealed(key, summary):
            return summary
    return None
