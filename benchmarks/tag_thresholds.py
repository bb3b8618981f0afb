"""The music pipeline's method beside one shared threshold, on the real tags of CAL500 (the Mulan collection's CSV).

    python benchmarks/tag_thresholds.py cal500.csv

A first model, from audio features to tags and categories, plays the tagger. In each fold it is trained on the
training rows alone: those get its out-of-fold scores, and the validation rows the mean of its inner models'.
The second model and the thresholds are then cross-fitted as in a run, but never see a validation row's tags.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from competitions.music.tree import CATEGORY, TREE
from pipelines.music.baselines import OwnScores
from pipelines.music.logistic import TagLogistic
from pipelines.music.thresholds import HalfF1
from toolkit import Data, Estimator, Kernel, LabelThresholds, get_metric, make_folds, read_table
from toolkit.decisions import AboveThresholds, Decision
from toolkit.models.base import Model

REPEATS, F1 = 3, get_metric("f1_weighted")
TAGGERS = {
    "kernel": Kernel(alpha=2.0),
    "forest": Estimator("extra_trees", params={"n_estimators": 30, "min_samples_leaf": 3}),
}
SHARED = "scores, one shared threshold"
METHODS: dict[str, tuple[Model, Decision]] = {
    "scores, at 0.5": (OwnScores(), AboveThresholds()),
    SHARED: (OwnScores(), LabelThresholds(shrink=np.inf)),
    "scores, each tag's best threshold": (OwnScores(), LabelThresholds(shrink=0)),
    "scores, half_f1": (OwnScores(), HalfF1()),
    "tag_logistic, one shared threshold": (TagLogistic(), LabelThresholds(shrink=np.inf)),
    "tag_logistic, each tag's best threshold": (TagLogistic(), LabelThresholds(shrink=0)),
    "tag_logistic, half_f1": (TagLogistic(), HalfF1()),
}


def category_of(tag: str) -> str:
    """CAL500's names start with their kind, and those of absent qualities with NOT."""
    kind = re.match(r"(NOT-)?(Genre-Best|Genre|Instrument|Song|Usage|Vocals|Emotion)", tag)
    return f"any {kind.group() if kind else 'Emotion'}"


def out_of_fold(model: Model, train: Data, held: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
    inner, outer = [], []
    for rows, valid in make_folds(train, 4):
        model.fit(train.take(rows))
        inner.append(model.predict(train.take(valid).unlabelled()))
        outer.append(model.predict(held.unlabelled()))
    return train.align(pd.concat(inner)), sum(outer) / len(outer)


def answers(tagger: Model, audio: Data, tags: Data, train: np.ndarray, valid: np.ndarray) -> dict[str, pd.DataFrame]:
    scores = out_of_fold(tagger, audio.take(train), audio.take(valid))
    known, held = (tags.take(rows).with_rows(own) for rows, own in zip((train, valid), scores, strict=True))
    found, chances = {}, {}
    for name, (model, decision) in METHODS.items():
        if (kind := type(model)) not in chances:
            chances[kind] = out_of_fold(model, known, held)
        decision.fit(known, chances[kind][0], F1)
        found[name] = decision.decide(held, chances[kind][1])
    return found


def main(path: Path) -> None:
    table = read_table(path)
    labels = table.loc[:, table.isin([0, 1]).all()]
    tree = pd.DataFrame({CATEGORY: labels.columns.map(category_of)}, labels.columns)
    features = table.drop(columns=labels.columns)
    audio = Data.of(features, labels.join(labels.T.groupby(tree[CATEGORY]).max().T))
    tags = replace(Data.of(features, labels), tables={TREE: tree})
    for tagger, model in TAGGERS.items():
        scores = []
        for seed in range(REPEATS):
            folds = [answers(model, audio, tags, *split) for split in make_folds(tags, 5, seed=seed)]
            scores.append({name: F1(tags, pd.concat([fold[name] for fold in folds])) for name in METHODS})
        runs = pd.DataFrame(scores)
        gains = runs.sub(runs[SHARED], axis=0)
        columns = {"weighted F1": runs.mean(), "least gain": gains.min(), "most gain": gains.max()}
        print(f"\nFirst model: {tagger}\n{pd.DataFrame(columns).round(4)}", flush=True)
    print(f"\nEvery tag for every track: {F1(tags, np.ones(labels.shape)):.4f}")


if __name__ == "__main__":
    with threadpool_limits(1):  # the matrices are too small to share out
        main(Path(sys.argv[1]))
