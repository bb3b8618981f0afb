import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

from toolkit import Constant, Data, InputError, get_metric, store
from toolkit.features.ngrams import Ngrams
from toolkit.features.text_embeddings import EmbedText
from toolkit.models.margins import MarginChances
from toolkit.models.text_kernel import BIAS, TextKernel
from toolkit.models.text_linear import NaiveBayesSvm, TextBayes, TextLinear
from toolkit.models.text_nets import TextCNN, Transformer
from toolkit.settings import changed, create
from toolkit.tuning import spaces
from toolkit.tuning.settings import default_space

SUBJECTS, FILLERS = ["maize", "judge", "goal"], ["the", "of", "and", "day", "town", "said"]
MODELS = {
    "linear": TextLinear(),
    "logistic": TextLinear("logistic"),
    "bayes": TextBayes(),
    "nbsvm": NaiveBayesSvm(),
    "kernel": TextKernel(),
    "kernel in parts": TextKernel(most_rows=50),
    "cnn": TextCNN(epochs=6, embedding=16, filters=32, learning_rate=0.02),
}
every_model = pytest.mark.parametrize("name", MODELS)


def stories(kind="multiclass", rows=120, seed=0, before=0):
    """One word, somewhere after the first `before`, tells the subject."""
    rng = np.random.default_rng(seed)
    subject, words = rng.integers(3, size=rows), rng.choice(FILLERS, (rows, before + 5)).astype(object)
    words[np.arange(rows), before + rng.integers(5, size=rows)] = np.array(SUBJECTS)[subject]
    y = {
        "multiclass": np.array(SUBJECTS)[subject],
        "binary": subject == 1,
        "multilabel": pd.DataFrame({"p": subject == 0, "q": subject < 2, "never": False}).astype(int),
        "regression": 100.5 + 10 * subject,
    }[kind]
    return Data.of({"story": [" ".join(row) for row in words], "noise": rng.normal(size=rows)}, y)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    import torch
    import transformers

    folder, words = tmp_path_factory.mktemp("bert"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *SUBJECTS, *FILLERS]
    transformers.BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=32, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in MODELS
        for kind in ("binary", "multiclass", "multilabel", "regression")
        if kind != "regression" or name not in ("logistic", "bayes", "nbsvm")
    ],
)
def test_learns_every_kind_of_task(name, kind):
    train, test = stories(kind), stories(kind, seed=1)
    prediction = pickle.loads(pickle.dumps(copy.deepcopy(MODELS[name]).fit(train))).predict(test.unlabelled())
    metric = get_metric("rmse" if kind == "regression" else "logloss")
    assert list(prediction.columns) == train.task.columns
    assert metric(test, prediction) < 0.7 * metric(test, Constant().fit(train).predict(test))


@every_model
def test_is_repeatable_and_copes_with_empty_texts_and_a_missing_class(name):
    data = stories()
    train, odd = data.take(data.y != 1), data.with_rows(data.rows.assign(story=[None, "", "名前!"] * 40))
    first, second = (copy.deepcopy(MODELS[name]).fit(train) for _ in range(2))
    pd.testing.assert_frame_equal(first.predict(data), second.predict(data))
    assert first.predict(data).iloc[:, 1].mean() < 0.15
    np.testing.assert_allclose(first.predict(odd).sum(axis=1), 1, atol=1e-5)


@every_model
def test_a_rows_answer_does_not_depend_on_the_others(name):
    data = stories()
    model, longer = copy.deepcopy(MODELS[name]).fit(data), data.rows.copy()
    longer.iloc[1, 0] *= 4
    alone = model.predict(data.take(np.array([0])))
    np.testing.assert_allclose(model.predict(data.with_rows(longer))[:1], alone, atol=1e-5)


@every_model
def test_has_a_space_of_its_own_settings(name):
    corner = next(spaces.grid(spaces.distributions(default_space(MODELS[name]))))
    assert changed(MODELS[name], corner) != MODELS[name]


@pytest.mark.parametrize("model", [TextLinear(), TextKernel()], ids=["linear", "kernel"])
def test_other_columns_are_used_unless_left_out(model):
    train, test = (Data.of(data.rows, data.rows["noise"] > 0) for data in (stories(), stories(seed=1)))
    assert get_metric("auc")(test, model.fit(train).predict(test)) > 0.95
    assert get_metric("auc")(test, replace(model, others=0).fit(train).predict(test)) < 0.7


def test_the_kernel_is_scikit_learns_weighted_kernel_ridge():
    data = replace(data := stories("regression"), weights=pd.Series(np.resize([0.5, 1.5], len(data))))
    model = TextKernel(others=0, alpha=0.7).fit(data)
    x = model.machines_[0][0][0].toarray()
    kernel, mean = x @ x.T + BIAS, np.average(data.y[:, 0], weights=data.w)
    theirs = KernelRidge(0.7, kernel="precomputed").fit(kernel, data.y - mean, data.w).predict(kernel) + mean
    np.testing.assert_allclose(model.predict(data), theirs, atol=1e-3)


def test_the_curve_finds_the_slope_on_whole_groups():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3))
    data = Data.of(scores, (2 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1), groups=np.arange(5000) // 50)

    def held_out(split):
        assert not set(split.train // 50) & set(split.valid // 50)
        return scores[split.valid]

    assert np.exp(MarginChances(data, held_out, 0, slope=8.0).shape[0]) == pytest.approx(2, rel=0.15)


def test_views_come_from_yaml_and_a_misspelt_setting_is_refused():
    assert create(TextKernel, {"ngrams": [{"unit": "char", "sizes": [2, 3]}]}).ngrams == (Ngrams("char", (2, 3)),)
    with pytest.raises(InputError, match="ngrams cannot be"):
        create(TextKernel, {"ngrams": [{"size": 3}]})
    with pytest.raises(InputError, match="needs classes or labels"):
        NaiveBayesSvm().fit(stories("regression"))


def test_the_transformer_reads_beyond_its_first_chunk(backbone):
    train, test = stories(before=8), stories(seed=1, before=8)
    model = Transformer(backbone=backbone, length=8, epochs=8, learning_rate=0.005, mixed_precision=False)
    scores = [
        get_metric("accuracy")(test, pickle.loads(pickle.dumps(replace(model, chunks=chunks).fit(train))).predict(test))
        for chunks in (1, 3)
    ]
    assert scores[0] < 0.5 < 0.9 < scores[1]


def test_frozen_embeddings_are_token_means_and_each_text_is_encoded_once(backbone, tmp_path, monkeypatch):
    import transformers

    from toolkit.neural import encoders

    data, asked, embed = Data.of({"story": ["the judge of the town said", "goal", None]}), [], encoders.embed
    monkeypatch.setattr(encoders, "embed", lambda name, texts, *rest: asked.extend(texts) or embed(name, texts, *rest))
    step = EmbedText(["story"], backbone, length=16).fit(data)
    with store.caching_in(tmp_path):
        step.transform(data.rows[:1])
        ours = step.transform(data.rows).to_numpy()
    assert sorted(asked) == ["", "goal", "the judge of the town said"]
    tokens = transformers.AutoTokenizer.from_pretrained(backbone)("goal", return_tensors="pt")
    mean = transformers.AutoModel.from_pretrained(backbone)(**tokens).last_hidden_state[0].mean(dim=0).detach()
    np.testing.assert_allclose(ours[1], mean / mean.norm(), atol=1e-5)


def test_a_backbone_that_cannot_serve_is_named(backbone, tmp_path):
    with pytest.raises(InputError, match="Cannot load the backbone"):
        Transformer(backbone=str(tmp_path)).fit(stories())
    with pytest.raises(InputError, match="reads from 8 to 32 tokens"):
        Transformer(backbone=backbone, length=64).fit(stories())
