"""An entry's rows, read again from its download. No model is built or loaded, so old entries outlive their code."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import filelock

from pipelines.config import Config
from pipelines.ledger.entries import Entry
from pipelines.ledger.naming import Pick
from pipelines.publishing import labels_key
from pipelines.solving import STACK, Solution, solve_predictions
from pipelines.workspace import Workspace, open_workspace
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.settings import at

NO_MODELS = {"models": {"constant": "constant"}, "features": {}, "blend.models": [], "blend.stack": None, "claims": []}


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
        if not self.is_data_of(entry):
            raise InputError(f"{entry.name} and {self.entry.name} are on different data. Choose runs on the same.")
        with at(entry.name):
            return entry.folds.on(self.train)

    def is_data_of(self, entry: Entry) -> bool:
        ids = entry.folds.ids
        has_ids = ids.equals(self.train.ids) or (len(ids) == len(self.train) and ids.isin(self.train.ids).all())
        in_its_order = self.train.take(self.train.ids.get_indexer(ids)) if has_ids else None
        return in_its_order is not None and entry.facts.get("labels") in (None, labels_key(in_its_order))

    def members(self, pick: Pick) -> list[str]:
        """The model that was named, or else those that its run could blend."""
        if pick.model is not None:
            return [pick.model]
        allowed = pick.entry.recipe.get("blend", {}).get("models") or pick.entry.models
        own = [name for name in pick.entry.models if name in allowed and name != STACK]
        # With forward folds, a stack has no predictions for the first.
        return own + [STACK] * (STACK in pick.entry.models and self.train.time is None)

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
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory())) if is_busy(entry.out) else entry.out
        opened = open_workspace(entry.folder / "recipe.yaml", source, home, None, NO_MODELS | dict(settings))
        space, train, test = stack.enter_context(opened).read()
        with space.workers() as workers:
            visit = Visit(entry, space, space.prepared(train, workers), space.prepared(test, workers))
        if not visit.is_data_of(entry):
            raise InputError(f"{source} has other ids or labels than {entry.name} had. Give its own data with --data.")
        yield visit


def is_busy(out: Path) -> bool:
    """Whether a run has this OUT and its cache."""
    try:
        with filelock.FileLock(out / "cache" / "lock", blocking=False):
            return False
    except filelock.Timeout:
        return True
