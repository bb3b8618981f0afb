"""The official metrics. A playlist's hidden tracks are a set."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from competitions.playlist.columns import ARTIST, LISTED, SCORED, TRACKS
from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric
from toolkit.retrieval.lists import ITEM, ranks_of
from toolkit.retrieval.metrics import Hits

ARTIST_CREDIT = 0.25
MEASURES: dict[str, Callable[[Hits], pd.Series]] = {
    "ndcg": partial(Hits.ndcg, depth=LISTED),
    "r_precision": Hits.r_precision,
    "clicks": partial(Hits.clicks, depth=LISTED),
}


def hits_of(data: Data, prediction: Prediction) -> Hits:
    return Hits.of(data.labels[data.labels[SCORED]], prediction)


def mean_of(data: Data, scores: pd.Series) -> float:
    """Over the playlists that have a score, by their weights."""
    weights = None if data.weights is None else data.weights[scores.index]
    return float(np.average(scores, weights=weights)) if len(scores) else np.nan


def _score(name: str, data: Data, prediction: Prediction) -> float:
    return mean_of(data, MEASURES[name](hits_of(data, prediction)))


def _with_artists(data: Data, prediction: Prediction) -> float:
    """R-precision, with a quarter of a hit for each wanted artist in the leading tracks, as on the leaderboard."""
    hits, artists = hits_of(data, prediction), data.tables[TRACKS][ARTIST]
    leading = prediction[ranks_of(prediction) < hits.wanted.reindex(prediction.index).to_numpy()]
    wanted, found = (
        pd.DataFrame({ITEM: artists.reindex(lines[ITEM].astype("str")).array}, lines.index).dropna()
        for lines in (data.labels[data.labels[SCORED]], leading)
    )
    matched = Hits.of(wanted, found)
    count = (matched.recall(LISTED) * matched.wanted).reindex(hits.wanted.index, fill_value=0)
    return mean_of(data, hits.r_precision() + ARTIST_CREDIT * count / hits.wanted)


NDCG = Metric("ndcg", partial(_score, "ndcg"), perfect=1.0)
R_PRECISION = Metric("r_precision", partial(_score, "r_precision"), perfect=1.0)
CLICKS = Metric("clicks", partial(_score, "clicks"), greater_is_better=False, perfect=0.0)
R_PRECISION_WITH_ARTISTS = Metric("r_precision_with_artists", _with_artists)
