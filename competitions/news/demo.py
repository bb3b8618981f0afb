"""Generated articles in the official layout, in a made-up language whose words are stems with affixes."""

import string
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.news.columns import KEY, TARGET, TEXT
from toolkit.submissions import write_csv

TOPICS = [
    *("POLITICS", "SOCIAL", "RELIGION", "LAW/ORDER", "SOCIAL ISSUES", "HEALTH", "ECONOMY", "FARMING", "SPORTS"),
    *("EDUCATION", "RELATIONSHIPS", "WILDLIFE/ENVIRONMENT", "OPINION/ESSAY", "LOCALCHIEFS", "CULTURE"),
    *("WITCHCRAFT", "MUSIC", "TRANSPORT", "ARTS AND CRAFTS", "FLOODING"),
]
SYLLABLES = [start + vowel for start in (*"bdfgklmnpstwyz", "ch", "dz", "mb", "nd", "ng", "th") for vowel in "aeiou"]
PREFIXES, SUFFIXES = ["", "", "a", "ku", "ma", "zi", "ada", "chi"], ["", "", "", "nso", "yo"]
STOP_WORDS, STEMS, TOPIC_STEMS, HEADLINE, SENTENCE = 25, 3000, 25, 6, 14
TEST_SHARE, STRAY_SHARE = 0.43, 0.15
MARKUP = ' uploads/picture.jpg" alt="" width="427" height="391" />'


def write_demo(folder: Path, rows: int, words: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + max(round(TEST_SHARE * rows), 1)
    language, topic = Language(rng), _zipf(rng, len(TOPICS), total, flatten=1.5)
    # The editors' topics overlap: some articles are mostly about another one.
    subject = np.where(rng.random(total) < STRAY_SHARE, rng.permutation(topic), topic)
    texts = [language.article(*about, words) for about in zip(subject, rng.permutation(topic), strict=True)]
    ids = ["ID_" + "".join(letters) for letters in rng.choice(list(string.ascii_letters), (total, 8))]
    articles = pd.DataFrame({KEY: ids, TEXT: texts, TARGET: np.array(TOPICS)[topic]})
    write_csv(folder / "Train.csv", articles[:rows].sort_values(KEY))
    write_csv(folder / "Test.csv", articles[rows:][[KEY, TEXT]].sort_values(KEY))
    write_csv(folder / "SampleSubmission.csv", articles[rows:][[KEY]].assign(**{TARGET: 0}))


def _zipf(rng: np.random.Generator, kinds: int, count: int, flatten: float = 1.0) -> np.ndarray:
    shares = 1 / (np.arange(kinds) + flatten)
    return rng.choice(kinds, count, p=shares / shares.sum())


class Language:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.stop_words = rng.choice(SYLLABLES, STOP_WORDS, replace=False)
        self.stems = np.array(["".join(parts) for parts in rng.choice(SYLLABLES, (STEMS, 3))])
        self.topic_stems = rng.choice(self.stems[100:], (len(TOPICS), TOPIC_STEMS))
        self.teasers = [" ".join(rng.choice(self.stems, 4)).capitalize() for _ in range(4)]

    def article(self, subject: int, aside: int, usual_length: int) -> str:
        """A headline, perhaps with teasers or the tail of a picture's tag, and then a sentence to a line."""
        words = self._words(subject, aside, HEADLINE + SENTENCE + round(usual_length * self.rng.lognormal(-0.3, 0.5)))
        lines = [" ".join(words[at : at + SENTENCE]).capitalize() for at in range(HEADLINE, len(words), SENTENCE)]
        litter = self.rng.choice(["", MARKUP, f"  {self.rng.choice(self.teasers)} "], p=[0.5, 0.1, 0.4])
        return f" {' '.join(words[:HEADLINE]).title()}{litter} " + ".\n ".join(lines) + ".\n"

    def _words(self, subject: int, aside: int, length: int) -> list[str]:
        rng, place = self.rng, np.arange(length)
        about = np.where(rng.random(length) < np.where(place < HEADLINE, 0.9, 0.6), subject, aside)
        topical = rng.random(length) < np.where(place < HEADLINE, 0.45, 0.15)
        own = rng.choice(self.stems, 5)  # names that this article repeats, and few others have
        general = np.where(rng.random(length) < 0.1, rng.choice(own, length), self.stems[_zipf(rng, STEMS, length, 20)])
        stems = np.where(topical, self.topic_stems[about, _zipf(rng, TOPIC_STEMS, length, 2)], general)
        content = rng.choice(PREFIXES, length) + stems + rng.choice(SUFFIXES, length)
        return np.where(rng.random(length) < 0.3, self.stop_words[_zipf(rng, STOP_WORDS, length)], content).tolist()
