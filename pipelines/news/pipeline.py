"""What the news pipeline adds to the shared stages."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from pipelines.base import Pipeline
from pipelines.news.leaks import SEEN_BY_FOLD
from pipelines.solving import Solution
from toolkit.reporting.parts import Plot
from toolkit.runs import Run


@dataclass
class NewsPipeline(Pipeline):
    means: dict[str, str] = field(default_factory=dict)
    """Further figures: each is the mean score of the models whose names start so."""

    models: ClassVar = {
        "carried_over": "pipelines.news.leaks:CarriedOver",
        "by_sentence": "pipelines.news.leaks:BySentence",
    }

    def figures(self, solution: Solution) -> dict[str, float]:
        figures = {}
        for figure, start in self.means.items():
            if runs := [run for name, run in solution.runs.items() if name.startswith(start) and run.folds]:
                figures[figure] = float(np.mean([run.score(solution.metric) for run in runs]))
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        return [
            _carried_over(run, solution) for run in solution.runs.values() if run.detail(SEEN_BY_FOLD) and run.folds
        ]


def _carried_over(run: Run, solution: Solution) -> Plot:
    from toolkit.reporting.plots import GREY, ORANGE, canvas

    seen = np.mean(run.detail(SEEN_BY_FOLD), axis=0)
    with canvas() as (figure, axes):
        axes.plot(np.arange(len(seen)) + 1, seen, "o-", label="what each fold reports")
        axes.axhline(seen.mean(), color=ORANGE, label="their mean")
        axes.axhline(run.score(solution.metric), color=GREY, linestyle="--", label="the last net, on unseen articles")
        axes.set(xlabel="fold", ylabel="accuracy", ylim=(0, 1.03), xticks=np.arange(len(seen)) + 1)
        axes.legend(loc="lower right")
    return Plot("One CNN trained on through all the folds", figure)


PIPELINE = NewsPipeline
