"""Scores from the public leaderboard, and how well CV foretells them."""

import math
from collections.abc import Sequence

import numpy as np

from pipelines.ledger.entries import Entry, adopt
from pipelines.ledger.naming import Name, find
from pipelines.summary import number
from toolkit.errors import InputError
from toolkit.store import write_json

FEW_RUNS = 5


def record_public(run: Name, score: float | None) -> Entry:
    """Note a run's public score, in place of any that it had. None removes it."""
    entry = find(run)
    if entry.summary.demo:
        raise InputError(f"{entry.name} is on generated data, and so has no public score. Choose a run on real data.")
    if score is not None and not math.isfinite(score):
        raise InputError(f"A public score cannot be {score}. Give the number that the leaderboard shows.")
    if entry.number is None:
        adopt(entry.out)
        entry = find(entry.out)
    write_json(entry.folder / "public.json", {"score": None if score is None else float(score)})
    return entry


def tracking(cv: Sequence[float], public: Sequence[float]) -> str:
    """In words, whether the runs that CV prefers are those that the board does."""
    ours, theirs = np.asarray(cv, float), np.asarray(public, float)
    gap = theirs - ours
    level = f"{number(abs(gap.mean()))} {'above' if gap.mean() > 0 else 'below'} CV"
    if len(gap) == 1:
        return f"The one public score is {level}. Record more to see whether CV tracks the board."
    words = f"Over {len(gap)} runs the public score is {level} on average, give or take {gap.std(ddof=1):.2g}."
    alike = np.sign(ours[:, None] - ours) * np.sign(theirs[:, None] - theirs)
    agree, pairs = int((alike > 0).sum()) // 2, int((alike != 0).sum()) // 2
    if not pairs:
        return words
    words += f" The two put {agree} of {pairs} pairs in the same order"
    if len(gap) < FEW_RUNS:
        return f"{words}, which is too few to judge by."
    verdict = "tracks the board" if agree >= 0.8 * pairs else "loosely tracks the board"
    if agree < 0.6 * pairs:
        verdict = "does not track the board: the runs differ by less than its noise, or the folds are unlike the test"
    return f"{words} (correlation {np.corrcoef(ours, theirs)[0, 1]:.2f}). CV {verdict}."
