"""The top-5 Tanimoto score. An answer has a line of 0s and 1s for each of a molecule's sentences."""

from functools import partial

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric

SENTENCES = 5


def best_jaccard(data: Data, answers: Prediction, sentences: int = SENTENCES) -> np.ndarray:
    """For each molecule, the best among its first sentences."""
    answers = data.align(answers)
    owners = data.ids.get_indexer(answers.index)
    said, true = answers.to_numpy() > 0.5, (data.y > 0)[owners]
    jaccard = np.count_nonzero(said & true, axis=1) / np.count_nonzero(said | true, axis=1).clip(min=1)
    counted = np.arange(len(owners)) - np.searchsorted(owners, owners) < sentences
    best = np.zeros(len(data))
    np.maximum.at(best, owners[counted], jaccard[counted])
    return best


def _mean(sentences: int, data: Data, answers: Prediction) -> float:
    return float(best_jaccard(data, answers, sentences).mean())


TOP_5 = Metric("top_5_TSS", partial(_mean, SENTENCES), kinds=("multilabel",), perfect=1.0)
TOP_2 = Metric("top_2_TSS", partial(_mean, 2), kinds=("multilabel",), perfect=1.0)
