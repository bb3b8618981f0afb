"""What a pipeline adds to the shared stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from toolkit.data import Data, Prediction
from toolkit.engine import Engine
from toolkit.means import arithmetic_mean
from toolkit.models.base import Model
from toolkit.reporting.parts import Plot
from toolkit.uncertainty import interval
from toolkit.workers import Workers

if TYPE_CHECKING:
    from pipelines.agenda import Agenda
    from pipelines.solving import Solution
    from pipelines.workspace import Workspace


@dataclass
class Pipeline:
    """Fields are the settings under `pipeline:` in a config. Every hook is optional."""

    models: ClassVar[dict[str, str]] = {}
    """Short names of its own models, to import paths. A custom task must name its own `constant`."""
    steps: ClassVar[dict[str, str]] = {}
    decisions: ClassVar[dict[str, str]] = {}
    metrics: ClassVar[dict[str, str]] = {}
    feature_lists: ClassVar[tuple[str, ...]] = ()
    """The names of those that `plan` adds, which a config may use."""
    imports: ClassVar[tuple[str, ...]] = ()
    """Modules for the workers to import while the data is read."""

    def settle(self, space: "Workspace") -> dict[str, Any]:
        """New values for the config's keys that follow from the download, such as which column is the id."""
        return {}

    def plan(self, space: "Workspace", train: Data, test: Data) -> dict[str, Any]:
        """New values for the config's keys that follow from the rows, such as which models suit them."""
        return {}

    def agenda(self, space: "Workspace", engine: Engine) -> "Agenda":
        """What chooses the models to fit."""
        from pipelines.agenda import Agenda

        return Agenda(space, engine)

    def prepare(self, data: Data, workers: Workers) -> Data:
        """Label-free work on each row, such as embeddings. It runs once, outside the folds, on train and on test."""
        return data

    def lacks(self, model: Model, data: Data) -> str:
        """What this model needs and the prepared training data has none of, such as "scans". It is then left out."""
        return ""

    def groupings(self, data: Data) -> dict[str, pd.Series]:
        """Other groups of the training rows, by name. The blend is also scored on folds that keep those whole."""
        return {}

    def wrap(self, model: Model) -> Model:
        """What every model of this competition needs around it."""
        return model

    @staticmethod
    def combine(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
        """How the predictions of folds, seeds and models become one."""
        return arithmetic_mean(predictions, weights)

    def notes(self, solution: "Solution") -> list[str]:
        """Sentences for the end of the run and the top of the report."""
        return []

    def figures(self, solution: "Solution") -> dict[str, float]:
        """Numbers of its own, for the summary and for claims."""
        return {}

    def interval(self, solution: "Solution") -> tuple[float, float] | None:
        """How far the CV score might move. It is asked for after `figures`, and only where there is a score."""
        return interval(solution.validated, solution.cross_fitted, solution.metric)

    def extras(self, solution: "Solution", out: Path) -> list[Path]:
        """Write any files of its own into `out`, once, after the submission. Gives their paths."""
        return []

    def plots(self, solution: "Solution") -> list[Plot]:
        return []
