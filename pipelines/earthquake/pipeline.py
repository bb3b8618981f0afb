"""What the earthquake pipeline adds to the shared stages."""

from dataclasses import dataclass

import pandas as pd

from competitions.earthquake.columns import REGIONS, TARGET
from pipelines.base import Pipeline
from pipelines.solving import Solution
from toolkit.reporting.parts import Plot


@dataclass
class EarthquakePipeline(Pipeline):
    def plots(self, solution: Solution) -> list[Plot]:
        from toolkit.reporting.plots import canvas

        train = solution.train
        shares = pd.crosstab(train.rows[REGIONS[0]], train.labels[TARGET], normalize="index")
        shares = shares.sort_values(shares.columns[-1])
        with canvas() as (figure, axes):
            axes.stackplot(range(len(shares)), shares.to_numpy().T, labels=shares.columns, step="mid")
            axes.set(xlabel="regions, least damaged first", ylabel="share of buildings", xticks=[], ylim=(0, 1))
            axes.legend(title="grade", loc="center left", bbox_to_anchor=(1, 0.5))
        return [Plot("Damage by region", figure)]


PIPELINE = EarthquakePipeline
