"""What the indoor pipeline adds to the shared stages."""

from dataclasses import dataclass, replace
from typing import ClassVar

from competitions.indoor.columns import FOLDER, PLANS, TRACE
from competitions.indoor.metric import DISTANCE, FLOOR_ACCURACY
from pipelines.base import Pipeline
from pipelines.indoor.floors import CLEARANCE, draw_floor
from pipelines.indoor.locating import BySite, Constant, Locator
from pipelines.indoor.snapping import Snap
from pipelines.indoor.walks import NOTHING, parse_trace
from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.media.decoding import decode_once, skipped_note
from toolkit.models.base import Model, layers
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers

HERE, SKIPPED = "pipelines.indoor", "skipped"


@dataclass
class IndoorPipeline(Pipeline):
    models: ClassVar = {
        "constant": f"{HERE}.locating:Constant",
        "grid": f"{HERE}.grid:Grid",
        "neighbours": f"{HERE}.neighbours:Neighbours",
        "recurrent": f"{HERE}.recurrent:Recurrent",
        "per_floor": f"{HERE}.per_floor:PerFloor",
        "least_squares": f"{HERE}.fusion:LeastSquares",
    }
    decisions: ClassVar = {"snap": f"{HERE}.snapping:Snap"}
    metrics: ClassVar = {name: f"competitions.indoor.metric:{name.upper()}" for name in ("distance", "floor_accuracy")}

    def prepare(self, data: Data, workers: Workers) -> Data:
        """The parsed arrays take the place of the trace, whose records and folder hold the truth."""
        assert data.media is not None
        cases = decode_once(data.media[TRACE], parse_trace, workers)
        tables = {**data.tables, SKIPPED: cases.skipped.to_frame(SKIPPED)}
        if PLANS in tables:
            drawn = decode_once(tables[PLANS][FOLDER], draw_floor, workers)
            tables[PLANS] = tables[PLANS].join(drawn.files.reindex(columns=[CLEARANCE]))
        return replace(data, media=cases.files.reindex(columns=list(NOTHING)), tables=tables)

    def wrap(self, model: Model) -> Model:
        if not any(isinstance(layer, Locator | Constant) for layer in layers(model)):
            raise InputError("this model does not place paths. Make it the `model:` of per_floor.")
        return BySite(model)

    def notes(self, solution: Solution) -> list[str]:
        return skipped_note(*(data.tables[SKIPPED][SKIPPED] for data in (solution.train, solution.test)))

    def figures(self, solution: Solution) -> dict[str, float]:
        if solution.cross_fitted is None:
            return {}
        figures = {own.name: own(solution.validated, solution.cross_fitted) for own in (DISTANCE, FLOOR_ACCURACY)}
        if isinstance(solution.decision, Snap):
            names = "snapped to a waypoint within, metres", "snapped to a corridor within, metres"
            figures |= dict(zip(names, solution.decision.radii_, strict=True))
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.indoor.pictures import explore

        return explore(solution)


PIPELINE = IndoorPipeline
