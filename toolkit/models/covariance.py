"""A kernel that learns how much each column matters."""

import numpy as np
from scipy.linalg import lapack

from toolkit.distances import squared_distances

RATE, MOMENTUM, MEMORY = 0.2, 0.7, 0.95
PULL = 5.0
"""Towards equal scales: the precision of a normal prior on each column's log scale."""
LEAST_NOISE = 2e-3


class Covariance:
    """A rough (Laplace) and a smooth (Gaussian) part on one distance, a linear part, and noise.

    The distance and the linear part each have a scale for every column. All is kept as logs, in one vector.
    """

    def __init__(self, x: np.ndarray) -> None:
        self.width = x.shape[1]
        unit = -np.log(max(float(x.var(axis=0).sum()), 1e-6)) / 2
        self.logs = np.r_[np.zeros(2 * self.width), unit - 0.7, unit - 1, np.log([0.5, 0.5, 0.25])]

    @property
    def noise(self) -> float:
        return float(np.exp(self.logs[-1])) + LEAST_NOISE

    def place(self, x: np.ndarray) -> np.ndarray:
        """Where rows lie, for the distance."""
        return x * np.exp(self.logs[: self.width] + self.logs[-5]).astype(np.float32)

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        rough, smooth, _ = self._parts(a, b)
        rough += smooth
        rough += self._sloped(a) @ self._sloped(b).T
        return rough

    def learn(self, x: np.ndarray, y: np.ndarray, steps: int, batch: int, rng: np.random.Generator) -> None:
        """Adam on the marginal likelihood of batches of rows."""
        mean, square, rows = np.zeros_like(self.logs), np.zeros_like(self.logs), len(x)
        for step in range(1, steps + 1):
            chosen = rng.choice(rows, min(rows, batch), replace=False)
            slope = self._slope(x[chosen], y[chosen])
            slope[: 2 * self.width] -= PULL * min(batch / rows, 1) * self.logs[: 2 * self.width]
            mean, square = mean + (1 - MOMENTUM) * (slope - mean), square + (1 - MEMORY) * (slope**2 - square)
            size = np.sqrt(square / (1 - MEMORY**step))
            # Columns with next to no slope would otherwise wander as fast as those with a clear one.
            size[: 2 * self.width] += size[: 2 * self.width].mean() / 2
            self.logs += RATE * min(1, 2 - 2 * (step - 1) / steps) * mean / (1 - MOMENTUM**step) / (size + 1e-9)

    def _sloped(self, x: np.ndarray) -> np.ndarray:
        return x * np.exp(self.logs[self.width : 2 * self.width] + self.logs[-4]).astype(np.float32)

    def _parts(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        smooth = squared_distances(self.place(a), self.place(b))
        distances = np.sqrt(smooth)
        rough = np.float32(self.logs[-3]) - distances
        smooth *= -0.5
        smooth += np.float32(self.logs[-2])
        np.maximum(smooth, -40, out=smooth)  # numbers that underflow are many times slower
        return np.exp(rough, out=rough), np.exp(smooth, out=smooth), distances

    def _slope(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Of the log likelihood, summed over the targets."""
        (rough, smooth, distances), places, sloped = self._parts(x, x), self.place(x), self._sloped(x)
        factor = factorised(rough + smooth + sloped @ sloped.T, np.full(len(x), self.noise))
        inverse = np.tril(lapack.spotri(factor, lower=True)[0])
        inverse += np.tril(inverse, -1).T
        solved = inverse @ y
        pull = (solved @ solved.T - y.shape[1] * inverse) / 2
        bend = -pull * (rough / np.maximum(distances, 0.02) + smooth)
        np.fill_diagonal(bend, 0)
        scales = 2 * (bend.sum(axis=1) @ np.square(places) - (places * (bend @ places)).sum(axis=0))
        slopes = 2 * (sloped * (pull @ sloped)).sum(axis=0)
        sizes = np.vdot(pull, rough), np.vdot(pull, smooth), np.trace(pull) * (self.noise - LEAST_NOISE)
        return np.r_[scales, slopes, scales.sum(), slopes.sum(), sizes].astype(np.float64)


def factorised(kernel: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor with this noise on the diagonal, and with more if float32 needs it."""
    for boost in 4.0 ** np.arange(8):
        kernel[np.diag_indices(len(kernel))] += boost * noise
        factor, failed = lapack.spotrf(kernel.T, lower=True, clean=False)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the kernel is not positive definite")
