"""Word vectors trained on the corpus itself, for languages that have none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from toolkit.distances import unit_rows
from toolkit.errors import InputError
from toolkit.features.ngrams import Ngrams, Vocabulary
from toolkit.features.topics import CorpusStep
from toolkit.features.words import Words


@dataclass
class WordVectors(CorpusStep):
    """Skip-gram word2vec. A text's vector is the TF-IDF mean of its words', less what all texts share."""

    size: PositiveInt = 96
    window: PositiveInt = 10
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat = 0.05
    negatives: PositiveInt = 5
    sample: PositiveFloat = 1e-4
    """Words with a larger share of the corpus than this are often skipped."""
    least_rows: PositiveInt = 2
    name: str = "vector"

    def learn(self, words: Words) -> Any:
        from gensim.models import Word2Vec

        vocabulary = Vocabulary(Ngrams(least_rows=self.least_rows))
        x, terms = vocabulary.fit_transform(words), vocabulary.terms.to_pylist()
        if not (known := set(terms)):
            raise InputError("The texts have no word in common. Check `columns`, or lower `least_rows`.")
        texts = [[word for word in text if word in known] for text in words.lists()]
        settings = {"alpha": self.learning_rate, "negative": self.negatives, "sample": self.sample, "seed": self.seed}
        # With more workers than one, the vectors differ from run to run.
        model = Word2Vec(
            texts,
            vector_size=self.size,
            window=self.window,
            epochs=self.epochs,
            sg=1,
            min_count=1,
            workers=1,
            **settings,
        )
        as_word_and_context = model.wv.vectors + model.syn1neg
        table = as_word_and_context[[model.wv.get_index(term) for term in terms]]
        return vocabulary, table, unit_rows(x @ table).mean(axis=0)

    def vectors(self, words: Words) -> np.ndarray:
        vocabulary, table, centre = self.learnt_
        return unit_rows(unit_rows(self.read(vocabulary, words) @ table) - centre)
