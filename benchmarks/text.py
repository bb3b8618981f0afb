"""Character n-grams beside scikit-learn's, on generated articles or on a CSV's text column.

python benchmarks/text.py [FILE COLUMN]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from competitions.news.demo import write_demo
from toolkit import read_table
from toolkit.features.ngrams import Ngrams, Vocabulary, products
from toolkit.features.words import Words


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main(path: Path, column: str) -> None:
    texts = read_table(path, text=[column])[column].fillna("")
    ours, theirs = Vocabulary(Ngrams("char", (4, 6))), TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 6), min_df=2)
    x = ours.fit_transform(Words.of(texts))
    jobs = {
        "TF-IDF of 4 to 6 characters": (
            lambda: ours.fit_transform(Words.of(texts)),
            lambda: theirs.fit_transform(texts),
        ),
        "products of all rows": (lambda: products(x, x), lambda: (x @ x.T).toarray()),
    }
    print(f"{len(texts):,} texts, CPU seconds")
    for name, (own, peer) in jobs.items():
        print(f"{name}: ours {seconds(own):.2f}, scikit-learn and SciPy {seconds(peer):.2f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]), sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as folder:
            write_demo(Path(folder), 1500, 300, 0)
            main(Path(folder, "Train.csv"), "Text")
