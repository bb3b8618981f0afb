"""What the music pipeline adds to the shared stages."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pipelines.base import Pipeline
from pipelines.music.baselines import OwnScores
from pipelines.solving import Solution
from toolkit.decisions import cross_fit
from toolkit.label_thresholds import LabelThresholds
from toolkit.reporting.parts import Plot


@dataclass
class MusicPipeline(Pipeline):
    models: ClassVar = {
        "tag_logistic": "pipelines.music.logistic:TagLogistic",
        "own_scores": "pipelines.music.baselines:OwnScores",
        "by_class": "pipelines.music.baselines:ByClass",
        "tag_nets": "pipelines.music.baselines:TagNets",
    }
    steps: ClassVar = {"logits": "pipelines.music.logistic:Logits"}
    decisions: ClassVar = {
        "half_f1": "pipelines.music.thresholds:HalfF1",
        "grid_thresholds": "pipelines.music.thresholds:GridThresholds",
    }

    def figures(self, solution: Solution) -> dict[str, float]:
        """What the tagger scores with no model of ours."""
        if not solution.folds:
            return {}
        train, metric, scores = solution.train, solution.metric, OwnScores().predict(solution.train)
        shared = cross_fit(LabelThresholds(shrink=math.inf), train, solution.folds, scores, metric)
        return {"the tagger's scores with one shared threshold, cross-fitted": metric(solution.validated, shared)}

    def plots(self, solution: Solution) -> list[Plot]:
        from toolkit.reporting.plots import canvas

        if (thresholds := getattr(solution.decision, "thresholds_", None)) is None:
            return []
        with canvas() as (figure, axes):
            axes.semilogx(solution.validated.y.sum(axis=0).clip(1), thresholds, "o", alpha=0.55, markersize=4)
            axes.set(xlabel="training tracks with the tag", ylabel="threshold")
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_formatter("")
        return [Plot("Each tag's threshold", figure)]


PIPELINE = MusicPipeline
