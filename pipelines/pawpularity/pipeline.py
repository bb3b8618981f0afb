"""What the Pawpularity pipeline adds to that of any image competition."""

from dataclasses import dataclass
from typing import ClassVar

from competitions.pawpularity.columns import FLAGS, HIGHEST, TARGET
from pipelines.images.pipeline import ImagePipeline
from pipelines.solving import Solution
from toolkit.data import Data, Prediction
from toolkit.metrics.catalogue import get_metric
from toolkit.metrics.metric import Metric
from toolkit.reporting.parts import Plot


def _scaled_rmse(data: Data, prediction: Prediction) -> float:
    return get_metric("rmse")(data, prediction) / HIGHEST


SCALED_RMSE = Metric("RMSE / 100", _scaled_rmse, greater_is_better=False, perfect=0.0)


@dataclass
class PawpularityPipeline(ImagePipeline):
    models: ClassVar = {"svr": "pipelines.pawpularity.svr:Svr"}
    metrics: ClassVar = {"scaled_rmse": "pipelines.pawpularity.pipeline:SCALED_RMSE"}

    def figures(self, solution: Solution) -> dict[str, float]:
        runs = {name: run for name, run in solution.runs.items() if run.folds}
        return {f"R² of {name}": run.score(get_metric("r2")) for name, run in runs.items()}

    def plots(self, solution: Solution) -> list[Plot]:
        from toolkit.reporting import plots

        train, scores = solution.train, solution.train.labels[TARGET]
        samples = {"true": scores.to_numpy(float)}
        if solution.cross_fitted is not None:
            samples["cross-fitted"] = solution.cross_fitted[TARGET].to_numpy()
        lifts = train.rows[FLAGS].apply(lambda flag: scores[flag == 1].mean() - scores[flag == 0].mean()).dropna()
        return [
            Plot("Scores", plots.densities({TARGET: samples})),
            Plot("What each flag is worth", plots.bars(lifts.to_dict(), "mean score with the flag, less that without")),
            *super().plots(solution),
        ]


PIPELINE = PawpularityPipeline
