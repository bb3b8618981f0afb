"""What the helmet pipeline adds to the shared stages."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt

from competitions.helmet.columns import FRAME_RATE, HIT, IMPACT, VIDEO
from competitions.helmet.scoring import SHARE_NAMED, impact_f1
from competitions.helmet.submission import impact_lines
from pipelines.base import Pipeline
from pipelines.detection import DetectionPipeline
from pipelines.helmet.annotation import annotated
from pipelines.helmet.collisions import LEAST_IMPACTS, Impacts, rule_hits
from pipelines.helmet.models import Helmets, combine
from pipelines.solving import Solution
from toolkit.boxes.frames import corners_of
from toolkit.boxes.overlap import area
from toolkit.data import Data, Prediction
from toolkit.decisions import cross_fit
from toolkit.media.video import write_video
from toolkit.models.base import Model, layers
from toolkit.reporting.parts import Plot
from toolkit.submissions import write_csv
from toolkit.tuning.nested import Tuned

LEAST_GAMES_TO_TUNE = 4
"""Two on each side of a fold."""


@dataclass
class HelmetPipeline(Pipeline):
    annotate: NonNegativeInt = 0
    """How many of the test videos to write again, with names and impacts drawn on them."""

    models: ClassVar = DetectionPipeline.models | {
        "helmets": "pipelines.helmet.models:Helmets",
        "constant": "pipelines.helmet.models:Placeholder",
    }
    decisions: ClassVar = {
        "impacts": "pipelines.helmet.collisions:Impacts",
        "impacts_by_rule": "pipelines.helmet.collisions:ByRule",
    }
    metrics: ClassVar = {"share_named": "competitions.helmet.scoring:SHARE_NAMED"}
    combine = staticmethod(combine)

    def lacks(self, model: Model, data: Data) -> str:
        if data.media is None and any(isinstance(layer, Helmets) and layer.model for layer in layers(model)):
            return "videos"
        is_scarce = isinstance(model, Tuned) and data.rows["gameKey"].nunique() < LEAST_GAMES_TO_TUNE
        return "enough games to tune on" if is_scarce else ""

    def notes(self, solution: Solution) -> list[str]:
        is_scarce = solution.train.labels[IMPACT].sum() < LEAST_IMPACTS
        notes = ["The labels hold too few impacts to learn from, so collisions are found by the rule."] * int(is_scarce)
        if self.annotate and solution.test.media is None:
            notes.append("There is no test video to annotate.")
        return notes

    def figures(self, solution: Solution) -> dict[str, float]:
        figures = {"median helmet area": float(np.median(area(corners_of(solution.train.labels))))}
        if (answers := solution.cross_fitted) is not None:
            figures["share of helmets named right"] = SHARE_NAMED(solution.validated, answers)
            if len(impacts := solution.validated.labels[solution.validated.labels[IMPACT]]):
                learned = cross_fit(Impacts(), solution.train, solution.folds, answers, solution.metric)
                figures["impact F1, by rule"] = impact_f1(impacts, answers[rule_hits(answers)])
                figures["impact F1, learned"] = impact_f1(impacts, learned[learned[HIT]])
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.helmet import pictures

        plots, test, answers = [], solution.test, _decided(solution)
        if (held := solution.cross_fitted) is not None and len(held):
            plots.append(Plot("Through the play, out of fold", pictures.accuracy_over_time(solution.validated, held)))
            plots.append(
                Plot("True and predicted boxes, out of fold", pictures.true_and_found(solution.validated, held))
            )
        if len(answers) and test.media is None:
            plots.append(Plot("Boxes in the test videos", pictures.true_and_found(test, answers)))
        elif len(answers) and test.media is not None:
            video = answers.index[0]
            plots.append(
                Plot(f"Names in {video}", pictures.named_frame(test.media[VIDEO][video], answers.loc[[video]]))
            )
        return plots

    def extras(self, solution: Solution, out: Path) -> list[Path]:
        answers, files = _decided(solution), [out / "impacts.csv"]
        write_csv(files[0], impact_lines(answers))
        for video, path in [] if solution.test.media is None else solution.test.media[VIDEO][: self.annotate].items():
            files.append(out / "annotated" / f"{video}.mp4")
            write_video(files[-1], annotated(path, answers[answers.index == video]), FRAME_RATE)
        return files


def _decided(solution: Solution) -> Prediction:
    """A config that names no decision still gets its impacts."""
    answers = solution.prediction
    return answers if HIT in answers else Impacts().decide(solution.test, answers)


PIPELINE = HelmetPipeline
