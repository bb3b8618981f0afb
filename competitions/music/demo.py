"""Generated tracks in the official layout. The tagger hears each tag through noise, and is not calibrated."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from competitions.music.tree import CATEGORY, official_tree
from toolkit.submissions import write_csv

KEY, STYLES, TEST_SHARE = "ChallengeID", 12, 47 / 110


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, tree, total = np.random.default_rng(seed), official_tree(), rows + max(round(TEST_SHARE * rows), 1)
    category, categories = pd.factorize(tree[CATEGORY], sort=True)

    def noise(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32)

    # Tags go together within a category, and through styles that cut across categories.
    styles = noise(total, STYLES)
    kinds = styles @ noise(STYLES, len(categories)) * (0.5 / STYLES**0.5) + 0.85 * noise(total, len(categories))
    fit = 0.65 * kinds[:, category] + styles @ noise(STYLES, len(tree)) * (0.45 / STYLES**0.5)
    fit += 0.6 * noise(total, len(tree))
    base = rng.normal(-5.8, 1.5, len(tree)).astype(np.float32)
    labels = expit(base + 2.2 * fit) > rng.random(fit.shape, np.float32)
    heard = base + 0.3 + 0.5 * noise(len(tree)) + rng.uniform(1.1, 1.8, len(tree)) * (fit + 0.6 * noise(*fit.shape))
    logits = np.hstack([heard, 1.5 * (kinds + 0.5 * noise(*kinds.shape)) - 2])
    ids = pd.DataFrame({KEY: rng.permutation(total)})
    scores = ids.join(pd.DataFrame(expit(logits).round(6), columns=[*tree.index, *categories]))
    write_csv(folder / "train_X_demo.csv", scores[:rows])
    write_csv(folder / "train_y_demo.csv", ids.join(pd.DataFrame(labels.astype(np.int8), columns=tree.index))[:rows])
    write_csv(folder / "test_X_demo.csv", scores[rows:])
    write_csv(folder / "mewo-labels.csv", tree.T.rename_axis("").reset_index())
