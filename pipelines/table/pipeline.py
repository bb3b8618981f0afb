"""What any table competition adds to the shared stages."""

from dataclasses import dataclass
from typing import Any

from pipelines.base import Pipeline
from pipelines.table.settling import settle
from pipelines.workspace import Workspace


@dataclass
class TablePipeline(Pipeline):
    def settle(self, space: Workspace) -> dict[str, Any]:
        return settle(space)


PIPELINE = TablePipeline
