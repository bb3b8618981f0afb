"""A model of the portfolio at one size, with what suits the metric around it, and its predicted cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipelines.config import ModelChoice
from pipelines.table import costs
from pipelines.table.features import columns_kept, most_crosses
from pipelines.table.shape import Shape
from toolkit.features import history
from toolkit.features.categories import MOST_ADDED

MOST_CELLS, FEWEST_ROWS = 120_000_000, 20_000
HISTORY_COLUMNS, FOUND_COLUMNS = 16, 12


class Size(NamedTuple):
    choice: ModelChoice
    seconds: float
    """For one fold."""
    rows: int


@dataclass
class Sizer:
    shape: Shape
    folds: int

    @property
    def rows(self) -> int:
        """In a training fold."""
        if self.shape.has_time:
            return min(self.shape.rows, history.MOST_ROWS) if self.shape.is_series else self.shape.rows
        return math.ceil(self.shape.rows * (1 - 1 / max(self.folds, 2)))

    def columns(self, features: str) -> int:
        """About how many a model gets behind this list of steps."""
        shape, found = self.shape, FOUND_COLUMNS * features.startswith("searched")
        keys = shape.codes + most_crosses(shape, features) + found // 2 if features not in ("plain", "native") else 0
        means = 0 if features == "counted" else min(keys * shape.outputs, MOST_ADDED)
        return columns_kept(shape) + found + keys + means + HISTORY_COLUMNS * shape.has_time

    def samples(self, width: int, most: float = math.inf) -> Iterator[int]:
        """As many rows of this width as memory allows, and then fewer and fewer."""
        yield (rows := int(min(self.rows, MOST_CELLS / (width + 20), most)))
        while (rows := rows // 2) >= FEWEST_ROWS:
            yield rows

    def sized(self, features: str, rows: int, seconds: float, **settings: Any) -> Size:
        """`seconds` is the model's own cost. A quantile, unlike a mean, is the same on any scale."""
        shape = self.shape
        if shape.is_series:
            power = 2 if shape.quantile is None else 1
            settings = {"use": "forecast", "power": power, "most_rows": rows, "model": settings}
        elif rows < self.rows:
            settings["train_rows"] = rows
        if shape.metric == "rmsle" or (shape.is_skewed and shape.quantile and not shape.is_series):
            settings["target_scale"] = "log1p"
        featured = self.rows if shape.is_series else rows
        seconds += costs.features(shape, featured, columns_kept(shape), most_crosses(shape, features))
        seconds += costs.search(shape, featured, columns_kept(shape)) if features.startswith("searched") else 0
        return Size(ModelChoice.model_validate({**settings, "features": features}), seconds, rows)
