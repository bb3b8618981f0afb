import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from toolkit import Data, InputError, store
from toolkit.features import ngrams
from toolkit.features.cleaning import CleanText, StopWords
from toolkit.features.ngrams import Ngrams, Vocabularies, Vocabulary, products
from toolkit.features.topics import Discriminants, Topics
from toolkit.features.word_vectors import WordVectors
from toolkit.features.words import Words, text_columns, texts_of

TEXTS = ["The cat sat; the CAT ran.", "", "A café, a cat\nand the dog", "Ещё one dog sat"]
any_texts = st.lists(st.text("ab É,\n名", max_size=25), min_size=1, max_size=5)


def counted(view, texts):
    terms, counts = view.count(Words.of(texts))
    return [{term: n for term, n in zip(terms.to_pylist(), row, strict=True) if n} for row in counts.toarray()]


def two_subjects(rows=80):
    rng, y = np.random.default_rng(0), np.arange(rows) % 2
    words = [[f"{subject}{n}" for n in range(12)] for subject in ("farm", "court")]
    return Data.of({"text": [" ".join(rng.choice(words[one], 12)) for one in y]}, y)


@given(any_texts)
def test_word_ngrams_are_scikit_learns(texts):
    analyse = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 3)).build_analyzer()
    assert counted(Ngrams("word", (1, 3)), texts) == [Counter(analyse(text)) for text in texts]


@given(any_texts)
def test_character_ngrams_are_scikit_learns(texts):
    analyse = CountVectorizer(analyzer="char_wb", ngram_range=(2, 3)).build_analyzer()
    expected = [Counter(analyse(re.sub(r"\W", " ", text))) for text in texts]
    assert counted(Ngrams("char", (2, 3)), texts) == expected


def test_tfidf_is_scikit_learns_on_log_counts():
    vocabulary = Vocabulary(Ngrams(least_rows=2))
    fitted, new = vocabulary.fit_transform(Words.of(TEXTS)), ["dog unseen dog the", "unseen"]
    terms = vocabulary.terms.to_pylist()
    assert sorted(terms) == ["cat", "dog", "sat", "the"]
    counter = CountVectorizer(vocabulary=terms)
    theirs = TfidfTransformer().fit(counter.transform(TEXTS))
    for ours, texts in ((fitted, TEXTS), (vocabulary.transform(Words.of(new)), new)):
        np.testing.assert_allclose(ours.toarray(), theirs.transform(counter.transform(texts).log1p()).toarray(), 1e-6)


def test_views_can_favour_the_start():
    assert counted(Ngrams(first=2), ["a b c", "c b a"]) == [{"a": 1, "b": 1}, {"c": 1, "b": 1}]
    assert counted(Ngrams(fade=1), ["a b a"]) == [pytest.approx({"a": 1 + 1 / 3, "b": 1 / 2})]


def test_the_commonest_ngrams_are_kept_and_weights_share_out_the_product():
    views = Vocabularies([Ngrams(most=1, weight=0.25), Ngrams("char", (2, 2), weight=0.75)])
    x = views.fit_transform(Words.of(["ab cd", "ab cd", "ab"]))
    assert views.parts[0].terms.to_pylist() == ["ab"]
    np.testing.assert_allclose(products(x, x).diagonal(), 1, 1e-6)


def test_products_are_exact_in_any_number_of_blocks(monkeypatch):
    monkeypatch.setattr(ngrams, "DENSE_CELLS", 300)
    a, b = (sparse.random_array((rows, 50), density=0.04, format="csr", rng=rows) for rows in (7, 100))
    np.testing.assert_allclose(products(a, b), (a @ b.T).toarray())
    np.testing.assert_allclose(products(b, b), (b @ b.T).toarray())


def test_free_text_is_told_from_categories_and_gaps_are_empty():
    rows = pd.DataFrame({"town": ["New York", "Zomba"], "story": ["one two three four five", None], "n": [1, 2]})
    assert text_columns(rows, []) == ["story"]
    assert texts_of(rows, ["town", "story"]).tolist() == ["New York\none two three four five", "Zomba\n"]
    with pytest.raises(InputError, match="Name the text with `columns`"):
        text_columns(rows[["town", "n"]], [])


def test_slips_in_the_views_are_named():
    with pytest.raises(InputError, match="shortest n-gram first"):
        Ngrams(sizes=(3, 1))
    with pytest.raises(InputError, match="no n-gram in common"):
        Vocabularies([Ngrams()]).fit_transform(Words.of(["one", "two"]))


def test_markup_goes_and_comparisons_stay():
    text = 'A <b>big</b>&nbsp;day up/x.jpg 300w" alt="" />at http://a.b/c when 1 < 2 and 3 > 2'
    cleaned = CleanText().fit_transform(Data.of({"text": [text]})).rows["text"]
    assert Words.of(cleaned).lists() == [["a", "big", "day", "at", "when", "1", "2", "and", "3", "2"]]


def test_boilerplate_is_learnt_from_the_training_rows():
    step = CleanText(["text"], boilerplate=2).fit(Data.of({"text": ["One  Read more  two", "Three\nRead more"]}))
    new = pd.DataFrame({"text": ["Four  Read more  One", "Read more", None]})
    assert step.transform(new)["text"].tolist() == ["Four\nOne", "Read more", ""]


def test_stop_words_are_common_and_even_but_not_bursty():
    texts = [
        f"the word{n} of " + ("vote " * 6 if n % 2 else " ".join(f"w{n}x{k}" for k in range(6))) for n in range(20)
    ]
    step = StopWords().fit(Data.of({"text": texts}))
    assert step.words_ == ["the", "of"]
    assert step.transform(pd.DataFrame({"text": ["The vote, of course"]}))["text"].tolist() == ["vote course"]


@pytest.mark.parametrize(
    "step", [Topics(components=3), Topics(method="lda", components=2), WordVectors(size=8, sample=1.0)], ids=repr
)
def test_vectors_put_a_subjects_texts_together(step):
    data = two_subjects()
    x = step.fit_transform(data).rows.to_numpy()
    nearest = (np.square(x[:, None] - x).sum(axis=2) + 9 * np.eye(len(x))).argmin(axis=1)
    assert (data.y[nearest] == data.y).all()
    np.testing.assert_array_equal(replace(step).fit_transform(data).rows, x)
    assert np.isfinite(step.transform(pd.DataFrame({"text": [None, "unseen"]})).to_numpy()).all()


def test_a_corpus_is_learnt_once_for_all_folds(tmp_path):
    data = two_subjects()
    data = replace(data, tables={"all": data.rows})
    with store.caching_in(tmp_path):
        steps = [Topics(corpus="all", components=3, keep=True).fit(data.take(data.y == one)) for one in (0, 1)]
    assert len(list(tmp_path.glob("shared/*.pkl"))) == 1
    pd.testing.assert_frame_equal(*(step.transform(data.rows) for step in steps))
    assert list(steps[0].transform(data.rows)) == ["text", "topic 1", "topic 2", "topic 3"]
    with pytest.raises(InputError, match="Did you mean 'all'"):
        Topics(corpus="al").fit(data)


def test_discriminants_follow_scikit_learns():
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    x = rng.normal(size=(2000, 4)) @ (np.eye(4) + 0.3) + y[:, None] * [1, 0, 0, 2]
    ours = Discriminants().fit(data := Data.of(x, y)).transform(data.rows).to_numpy()
    np.testing.assert_allclose(
        ours[:, 1] - ours[:, 0], LinearDiscriminantAnalysis().fit(x, y).decision_function(x), atol=0.1
    )


def test_discriminants_of_noise_do_not_give_the_training_labels_away():
    data = Data.of(np.random.default_rng(0).normal(size=(100, 300)), np.arange(100) % 2)
    step = Discriminants()
    assert (step.fit_transform(data).rows.to_numpy().argmax(axis=1) == data.y).mean() < 0.65
    assert (step.transform(data.rows).to_numpy().argmax(axis=1) == data.y).mean() > 0.9
