"""What the ledger costs: for a run of many rows, and after many runs."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

import toolkit as tk
from benchmarks.racing import Bench, Race
from pipelines.ledger import entries, leaderboard
from pipelines.publishing import CROSS_FITTED, FOLDS, ORIGIN, labels_key, prediction_path
from pipelines.summary import Summary
from toolkit.comparison import compare
from toolkit.store import write_frame, write_json

MODELS, ROWS, RUNS = 5, 3_000_000, 500


def leave_run(out: Path, number: int) -> None:
    Summary("mine", "rmse", number, None, 1, False, False, 1, "", {}, [], {}, [], ["submission.csv"]).save(
        out / "summary.json"
    )
    write_json(out / ORIGIN, {"greater_is_better": False})
    (out / "submission.csv").write_text(str(number))
    models = "".join(f"  m{n}: {{use: lightgbm, rounds: {number // (n + 1)}, leaves: 31}}\n" for n in range(MODELS))
    (out / "recipe.yaml").write_text(f"competition: mine\nmodels:\n{models}")


def _large(bench: Bench) -> tuple[tk.Data, tk.Folds, pd.DataFrame, pd.DataFrame]:
    rng, rows = np.random.default_rng(0), bench.count(ROWS)
    data = tk.Data.of(pd.DataFrame(index=pd.RangeIndex(rows).astype("str")), rng.random(rows))
    folds = tk.Folds.from_column(pd.Series(np.arange(rows) % 5, data.ids))
    return data, folds, data.align(rng.random(rows)), data.align(rng.random(rows))


def recording(bench: Bench) -> Race:
    (data, folds, one, _), out, numbers = _large(bench), bench.folder(), itertools.count(1)
    leave_run(out, 0)
    folds.save(out / FOLDS)
    for model in range(MODELS):
        write_frame(prediction_path(out, f"m{model}", "oof"), one)
    entries.record(out)

    def record() -> None:
        leave_run(out, next(numbers))
        labels_key(data)
        write_frame(out / CROSS_FITTED, one)
        entries.record(out)

    return Race(f"a run of {len(data):,} rows", record)


def listing(bench: Bench) -> Race:
    out, runs = bench.folder(), bench.count(RUNS)
    for number in range(runs):
        leave_run(out, number)
        entries.add(out, out)
    return Race(f"{runs:,} runs", lambda: len(leaderboard(out)))


def interval(bench: Bench) -> Race:
    data, _, one, _ = _large(bench)
    return Race(f"{len(data):,} rows", lambda: tk.interval(data, one, tk.get_metric("rmse")))


def comparison(bench: Bench) -> Race:
    data, folds, one, other = _large(bench)
    return Race(f"{len(data):,} rows", lambda: compare(data, one, other, "rmse", folds).better)
