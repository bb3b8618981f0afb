"""Support vector regression on thousands of embedding columns."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat

from toolkit.data import Data, Prediction
from toolkit.models.matrices import Dense
from toolkit.subsets import spans

BLOCK_ROWS = 1024


@dataclass
class Svr:
    """scikit-learn's SVR, on a Gaussian kernel made by one matrix product. libsvm's own takes a pair at a time."""

    C: PositiveFloat = 20.0
    gamma: PositiveFloat = 0.5
    """Times one over the number of columns."""
    epsilon: NonNegativeFloat = 8.0
    """Errors within this many points are free. A wide margin draws the fit from the median towards the mean."""

    space: ClassVar = {
        "C": {"low": 2.0, "high": 200.0, "log": True},
        "gamma": {"low": 0.05, "high": 2.0, "log": True},
        "epsilon": {"low": 0.0, "high": 20.0},
    }

    def fit(self, data: Data) -> Self:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVR

        self.encode_ = Dense(data.rows)
        x, y = self.encode_(data.rows), data.y[:, 0]
        self.kernel_ = partial(rbf_kernel, gamma=self.gamma / x.shape[1])
        gram = self.kernel_(x)
        svr = SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon).fit(gram, y, data.w)
        self.vectors_, self.weights_ = x[svr.support_], svr.dual_coef_[0]
        # The scores are skewed, and RMSE wants their mean, where SVR's own intercept is nearer their median.
        self.offset_ = np.average(y - gram[:, svr.support_] @ self.weights_.astype(np.float32), weights=data.w)
        return self

    def predict(self, data: Data) -> Prediction:
        x, scores = self.encode_(data.rows), np.full(len(data), self.offset_)
        for block in spans(len(x), BLOCK_ROWS) if len(self.vectors_) else ():
            scores[block] += self.kernel_(x[block], self.vectors_) @ self.weights_
        return data.align(scores)
