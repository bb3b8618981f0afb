"""What the MoA pipeline adds to the shared stages."""

from dataclasses import dataclass
from typing import ClassVar

from pipelines.base import Pipeline
from pipelines.moa.controls import TreatedOnly
from pipelines.solving import Solution
from toolkit.models.base import Model
from toolkit.reporting.parts import Plot


@dataclass
class MoaPipeline(Pipeline):
    models: ClassVar = {"rounded": "pipelines.moa.baselines:Rounded", "zeros": "pipelines.moa.baselines:Zeros"}

    def wrap(self, model: Model) -> Model:
        return TreatedOnly(model)

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.moa.exploration import explore

        return explore(solution.train, solution.test)


PIPELINE = MoaPipeline
