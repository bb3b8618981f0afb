"""What any table competition adds to the shared stages."""

from dataclasses import dataclass
from typing import Any

from pipelines.agenda import Agenda
from pipelines.base import Pipeline
from pipelines.table.features import LISTS
from pipelines.table.planning import planned
from pipelines.table.portfolio import Portfolio
from pipelines.table.settling import settle
from pipelines.table.shape import Shape
from pipelines.workspace import Workspace
from toolkit.data import Data
from toolkit.engine import Engine


@dataclass
class TablePipeline(Pipeline):
    portfolio: bool = True
    """Choose more models than the config names."""

    feature_lists = LISTS
    imports = ("lightgbm", "toolkit.features.categories", "toolkit.models.wrappers")

    def settle(self, space: Workspace) -> dict[str, Any]:
        return settle(space)

    def plan(self, space: Workspace, train: Data, test: Data) -> dict[str, Any]:
        return planned(space.config, Shape.of(train, test, space.assembly.metric), train, test, self.portfolio)

    def agenda(self, space: Workspace, engine: Engine) -> Agenda:
        if not (self.portfolio and engine.test is not None):
            return Agenda(space, engine)
        return Portfolio(space, engine, shape=Shape.of(engine.data, engine.test, space.assembly.metric))


PIPELINE = TablePipeline
