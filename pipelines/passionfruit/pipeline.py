"""What the passion fruit pipeline adds to that of any detection competition."""

from dataclasses import dataclass
from typing import ClassVar

from pipelines.detection import DetectionPipeline
from pipelines.passionfruit.baselines import swapped
from pipelines.solving import Solution
from toolkit.boxes.frames import strongest


@dataclass
class PassionFruitPipeline(DetectionPipeline):
    models: ClassVar = DetectionPipeline.models | {
        "diagnosed": "pipelines.passionfruit.diagnosis:Diagnosed",
        "one_box": "pipelines.passionfruit.baselines:OneBox",
    }

    def figures(self, solution: Solution) -> dict[str, float]:
        if (found := solution.cross_fitted) is None:
            return {}
        mistakes = {"mAP with one box a photo": strongest(found, 1), "mAP with x and y swapped": swapped(found)}
        costs = {name: solution.metric(solution.validated, boxes) for name, boxes in mistakes.items()}
        return super().figures(solution) | costs


PIPELINE = PassionFruitPipeline
