"""What the fibrosis pipeline adds to the shared stages."""

from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd
from pydantic import PositiveInt

from competitions.fibrosis.columns import SCAN
from competitions.fibrosis.metric import MAE, MSE, R2
from pipelines.base import Pipeline
from pipelines.fibrosis.forecasting import Forecaster, mean_forecast
from pipelines.fibrosis.lungs import MEASURES, Lungs
from pipelines.fibrosis.nets import weekly_errors
from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.media.decoding import decode_once, skipped_note
from toolkit.models.base import Model, layers
from toolkit.models.needs import named_columns
from toolkit.models.vision import PictureModel
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers

HERE = "pipelines.fibrosis"


@dataclass
class FibrosisPipeline(Pipeline):
    decoded: PositiveInt = 32
    """How many slices of a scan are decoded and measured."""
    slices: PositiveInt = 12
    size: PositiveInt = 64
    """The nets get this many slices of the lungs, at this many pixels a side."""
    weekly_errors: bool = False
    """Give the `weekly` models' errors as the course report took them, beside that of predicting zeros."""

    models: ClassVar = {
        "constant": f"{HERE}.rates:Constant",
        "median_rate": f"{HERE}.rates:MedianRate",
        "decline_rate": f"{HERE}.rates:DeclineRate",
        "per_visit": f"{HERE}.rates:PerVisit",
        "laplace": f"{HERE}.linear:Laplace",
        "quantiles": f"{HERE}.linear:Quantiles",
        "mixed_effects": f"{HERE}.linear:MixedEffects",
        "quantile_net": f"{HERE}.nets:QuantileNet",
        "weekly": f"{HERE}.nets:Weekly",
        "lenet": f"{HERE}.nets:LeNet",
    }
    steps: ClassVar = {"clip_outliers": f"{HERE}.outliers:ClipOutliers"}
    decisions: ClassVar = {"confidence": f"{HERE}.confidence:ScaledConfidence"}
    metrics: ClassVar = {name: f"competitions.fibrosis.metric:{name.upper()}" for name in ("r2", "mae", "mse")}
    combine = staticmethod(mean_forecast)

    def prepare(self, data: Data, workers: Workers) -> Data:
        assert data.media is not None
        cases = decode_once(data.media[SCAN], Lungs(self.decoded, self.slices, self.size), workers)
        files = cases.files.reindex(columns=["lungs", "preview"])
        rows = data.rows.join(cases.facts.reindex(columns=MEASURES))
        return replace(data, rows=rows, media=files[["lungs"]], tables={"scans": files.assign(skipped=cases.skipped)})

    def lacks(self, model: Model, data: Data) -> str:
        if data.rows[MEASURES].notna().any(axis=None):
            return ""
        sees_pictures = any(isinstance(layer, PictureModel) for layer in layers(model))
        return "CT scans" if sees_pictures or any(name.startswith("ct_") for name in named_columns(model)) else ""

    def wrap(self, model: Model) -> Model:
        if not any(isinstance(layer, Forecaster) for layer in layers(model)):
            raise InputError("this model does not forecast weeks. Make it the `model:` of decline_rate or per_visit.")
        return model

    def notes(self, solution: Solution) -> list[str]:
        return skipped_note(*(data.tables["scans"]["skipped"] for data in (solution.train, solution.test)))

    def figures(self, solution: Solution) -> dict[str, float]:
        figures: dict[str, float] = {}
        if solution.cross_fitted is not None:
            figures |= {metric.name: metric(solution.validated, solution.cross_fitted) for metric in (R2, MAE, MSE)}
            figures |= weekly_errors(solution.validated, solution.runs) if self.weekly_errors else {}
        volumes = pd.concat([data.rows["ct_volume"] for data in (solution.train, solution.test)]).dropna()
        if len(volumes):
            figures |= {f"{name} lung volume, ml": volumes.agg(name) for name in ("min", "median", "max")}
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.fibrosis.exploration import explore

        return explore(solution)


PIPELINE = FibrosisPipeline
