"""A finished run, opened again from its recipe and its cache. Nothing is trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pipelines.solving import Solution, solve
from pipelines.summary import Summary
from pipelines.workspace import Workspace, open_workspace
from toolkit.errors import InputError
from toolkit.store import DAMAGED
from toolkit.workers import Deadline


@contextmanager
def reopened(out: str | Path, data: str | Path | None = None) -> Iterator[tuple[Workspace, Solution, Summary]]:
    """The last run in `out`. `data` is its download, if that has moved."""
    out = Path(out).expanduser()
    try:
        summary = Summary.load(out / "summary.json")
    except DAMAGED:
        raise InputError(f"{out} holds no finished run. Give the OUT of one, such as runs/moa.") from None
    source = data or summary.data or out / "demo-data"
    with open_workspace(out / "recipe.yaml", source, out, None, {}, demo=summary.demo) as space:
        space, train, test = space.read()
        with space.workers() as workers:
            train, test = space.prepared(train, workers), space.prepared(test, workers)
        engine = space.engine(train, space.folds(train), test, deadline=Deadline(0))
        runs = {run.name: run for run in engine.run(space.assembly.models.items())}
        if not all(run.finished for run in runs.values()):
            replace(summary, key="").save(out / "summary.json")  # or that run would find nothing to do
            raise InputError(f"The data, the code or the cache has changed since the run in {out}. Run it again first.")
        yield space, solve(space.assembly, engine, test, {name: runs[name] for name in space.config.models}), summary
