"""Character n-grams of news articles, beside scikit-learn's and SciPy."""

import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.racing import Bench, Race, close
from competitions.news.competition import News
from toolkit import read_table
from toolkit.features import ngrams
from toolkit.features.words import Words


def _articles(bench: Bench) -> pd.Series:
    download = bench.opened(News(demo_rows=bench.count(1436, 20), demo_words=300).demo)
    return read_table(download.path("Train.csv"), text=["Text"])["Text"].fillna("")


def _tfidf(texts: pd.Series) -> sparse.csr_array:
    return ngrams.Vocabulary(ngrams.Ngrams("char", (4, 6))).fit_transform(Words.of(texts))


def tfidf(bench: Bench) -> Race:
    """Of 4 to 6 characters. The two split words and damp counts in their own ways, so results are not compared."""
    texts, peer = _articles(bench), TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 6), min_df=2)
    peers = {"scikit-learn": lambda: peer.fit_transform(texts).shape}
    return Race(f"{len(texts):,} articles", lambda: _tfidf(texts).shape, peers, None)


def products(bench: Bench) -> Race:
    x = _tfidf(_articles(bench))
    return Race(
        f"all pairs of {x.shape[0]:,} articles",
        lambda: ngrams.products(x, x)[::20],
        {"SciPy": lambda: (x @ x.T).toarray()[::20]},
        lambda ours, theirs: close(ours, theirs, 1e-4),
    )
