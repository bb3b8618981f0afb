"""The course report's treatment of outliers."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from pydantic import PositiveFloat

from toolkit.data import Data
from toolkit.features.step import Step, matching_numbers


@dataclass
class ClipOutliers(Step):
    """Draws values in to this many interquartile ranges beyond the quartiles. Flags are left as they are."""

    ranges: PositiveFloat = 1.5

    def fit(self, data: Data) -> Self:
        numbers = data.rows[matching_numbers(data.rows, [])]
        low, high = (numbers.loc[:, numbers.nunique() > 2].quantile(share) for share in (0.25, 0.75))
        self.low_, self.high_ = low - self.ranges * (high - low), high + self.ranges * (high - low)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**{name: rows[name].clip(low, self.high_[name]) for name, low in self.low_.items()})
