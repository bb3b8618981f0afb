"""What the chest X-ray pipeline adds to that of any detection competition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from pydantic import NonNegativeInt, PositiveInt

from competitions.xray.columns import NORMAL
from pipelines.detection import DetectionPipeline
from pipelines.solving import Solution
from pipelines.xray.pixels import SKIPPED, decoded, with_pixels
from pipelines.xray.screening import NORMAL_ACCURACY, FindingsOnly, NormalOrNot, fuse_by_role
from toolkit.boxes.frames import LABEL
from toolkit.data import Data, Prediction
from toolkit.media.decoding import skipped_note
from toolkit.models.base import Model, layers
from toolkit.models.detectors import BoxModel
from toolkit.models.typical import TypicalBoxes
from toolkit.workers import Workers


@dataclass
class XrayPipeline(DetectionPipeline):
    side: PositiveInt = 256
    """Each X-ray is decoded once, to a square of this side."""
    pixels: NonNegativeInt = 0
    """Adds the columns `pixel_0`, `pixel_1`... of a square of this side."""
    duplicates: bool = False
    """All chests look alike to a perceptual hash."""

    steps: ClassVar = {"coefficients": "pipelines.xray.pixels:Coefficients"}
    decisions: ClassVar = {"screen": "pipelines.xray.screening:Screen"}
    metrics: ClassVar = DetectionPipeline.metrics | {"normal_accuracy": "pipelines.xray.screening:NORMAL_ACCURACY"}

    def prepare(self, data: Data, workers: Workers) -> Data:
        data = super().prepare(decoded(data, self.side, workers), workers)
        return with_pixels(data, self.pixels, workers) if self.pixels else data

    def wrap(self, model: Model) -> Model:
        """Whatever is not a detector is taken for a classifier."""
        finds_boxes = any(isinstance(layer, BoxModel | TypicalBoxes) for layer in layers(model))
        return FindingsOnly(model) if finds_boxes else NormalOrNot(model)

    @staticmethod
    def combine(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
        return fuse_by_role(predictions, weights)

    def notes(self, solution: Solution) -> list[str]:
        skipped = skipped_note(*(data.tables[SKIPPED][SKIPPED] for data in (solution.train, solution.test)))
        return [*super().notes(solution), *skipped]

    def figures(self, solution: Solution) -> dict[str, float]:
        """A classifier's mAP covers one class of fifteen, and so says little."""
        runs = {name: run for name, run in solution.runs.items() if run.folds and (run.oof[LABEL] == NORMAL).any()}
        accuracies = {f"Normal or not, accuracy of {name}": run.score(NORMAL_ACCURACY) for name, run in runs.items()}
        return super().figures(solution) | accuracies


PIPELINE = XrayPipeline
