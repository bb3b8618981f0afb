"""Between chances and logits. Columns are `exclusive` if they are classes, and not if they are labels."""

import numpy as np
from scipy.special import expit, log_expit, log_softmax, logit, softmax

FLOOR = 1e-6


def logits_of(chances: np.ndarray, exclusive: bool = False) -> np.ndarray:
    return np.log(chances.clip(FLOOR)) if exclusive else logit(chances.clip(FLOOR, 1 - FLOOR))


def chances_of(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    return softmax(logits, axis=1) if exclusive else expit(logits)


def surprise(logits: np.ndarray, truth: np.ndarray, exclusive: bool) -> np.ndarray:
    """Each cell's part of the log loss, for a truth of zeros and ones."""
    return -truth * log_softmax(logits, axis=1) if exclusive else -log_expit(logits * (2 * truth - 1))


def shares(chances: np.ndarray) -> np.ndarray:
    """Rows that sum to 1."""
    return chances / chances.sum(axis=1, keepdims=True)
