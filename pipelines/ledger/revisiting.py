"""An entry's rows, read again from its download. No model is built or loaded, so old entries outlive their code."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.ledger.entries import Entry
from pipelines.ledger.naming import Pick
from pipelines.publishing import labels_key
from pipelines.solving import STACK, Solution, solve_predictions
from pipelines.workspace import Workspace, is_busy
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.extras import naming_extras
from toolkit.folds import Folds
from toolkit.reading.download import Download
from toolkit.settings import at

NO_MODELS: dict[str, Any] = {
    "models": {"constant": "constant"},
    "features": {},
    "blend.models": [],
    "blend.stack": None,
    "claims": [],
}


@dataclass(frozen=True)
class Visit:
    entry: Entry
    space: Workspace
    train: Data
    test: Data

    def folds(self, entry: Entry) -> Folds:
        """Another entry's folds on these rows, once it is known to be on this very data."""
        if entry.summary.cv is None:
            raise InputError(f"{entry.name} has no out-of-fold predictions: its data allows no honest split.")
        if entry != self.entry and not self.is_data_of(entry):
            raise InputError(f"{entry.name} and {self.entry.name} are on different data. Choose runs on the same.")
        with at(entry.name):
            return entry.folds.on(self.train)

    def is_data_of(self, entry: Entry) -> bool:
        """The same ids and labels, in any order."""
        rows, ids = self.train, entry.folds.ids
        if not ids.equals(rows.ids):
            if len(ids) != len(rows) or (positions := rows.ids.get_indexer(ids)).min() < 0:
                return False
            rows = rows.take(positions)
        return entry.facts.get("labels") in (None, labels_key(rows))

    def members(self, pick: Pick) -> list[str]:
        """The model that was named, or else those that its run could blend."""
        if pick.model is not None:
            return [pick.model]
        allowed = pick.entry.recipe.get("blend", {}).get("models") or pick.entry.models
        # With forward folds, a run's stack has no predictions for the first.
        is_whole = self.train.time is None or pick.entry.facts["kind"] != "run"
        return [name for name in pick.entry.models if (is_whole if name == STACK else name in allowed)]

    def predictions(self, entry: Entry, model: str, validated: Data) -> tuple[Prediction, Prediction]:
        """A model's out-of-fold and test predictions, in these rows' order."""
        oof, test = entry.prediction(model, "oof"), entry.prediction(model, "test")
        with at(f"{entry.name}:{model}"):
            return _in_order(validated, oof, "validated"), _in_order(self.test, test, "test")

    def deciding_as(self, entry: Entry) -> Self:
        """With another entry's own way to blend, calibrate and decide."""
        theirs = Config.load(entry.folder / "recipe.yaml", NO_MODELS)
        stages = {name: getattr(theirs, name) for name in ("blend", "calibration", "decision")}
        return replace(self, space=self.space.with_config(**stages))

    def solve(self, folds: Folds, members: Mapping[str, tuple[Prediction, Prediction]]) -> Solution:
        oofs, tests = ({name: pair[side] for name, pair in members.items()} for side in (0, 1))
        return solve_predictions(self.space.assembly, self.train, self.test, folds, oofs, tests)


def _in_order(data: Data, prediction: Prediction, side: str) -> Prediction:
    lines, is_table = data.align(prediction), data.task.kind != "custom"
    if len(lines) != len(prediction) or (is_table and len(lines) != len(data)):
        raise InputError(f"its predictions are for other {side} rows. Leave it out, or run it again on this data.")
    return lines.set_axis(data.ids) if is_table else lines  # many members then share one index


@contextmanager
def revisit(entry: Entry, data: str | Path | None = None, settings: Mapping[str, Any] = {}) -> Iterator[Visit]:
    """`data` is its download, if that has moved."""
    source = Path(data or entry.summary.data or entry.out / "demo-data").expanduser()
    if not (data or source.exists()):
        raise InputError(f"The data of {entry.name} is no longer at {source}. Say where it is with --data.")
    assembly = Assembly(Config.load(entry.folder / "recipe.yaml", NO_MODELS | dict(settings)))
    with tempfile.TemporaryDirectory(prefix="compkit-") as scratch, naming_extras():
        # No lock is taken, which would turn a run away. But a zip must not be unpacked over one that is in use.
        download = Download.open(source, Path(scratch) if source.is_file() and is_busy(entry.out) else entry.out)
        space, train, test = Workspace(assembly, download, entry.out, entry.summary.demo).read()
        with space.workers() as workers:
            visit = Visit(entry, space, space.prepared(train, workers), space.prepared(test, workers))
        if not visit.is_data_of(entry):
            raise InputError(f"{source} has other ids or labels than {entry.name} had. Give its own data with --data.")
        yield visit
