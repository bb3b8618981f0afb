"""What the ledger costs, in processor seconds, on generated data: python benchmarks/ledger.py [ROWS] [RUNS]"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipelines.ledger import entries, leaderboard
from pipelines.publishing import CROSS_FITTED, FOLDS, ORIGIN, labels_key, prediction_path
from pipelines.summary import Summary
from toolkit import Data, Folds, get_metric, interval
from toolkit.comparison import compare
from toolkit.store import write_frame, write_json

MODELS = 5


def timed(what: str, job: Callable[[], Any]) -> None:
    start = time.process_time()
    job()
    print(f"{what:<50}{time.process_time() - start:6.2f} s")


def leave_run(out: Path, number: int) -> None:
    Summary("mine", "rmse", number, None, 1, False, False, 1, "", {}, [], {}, [], ["submission.csv"]).save(
        out / "summary.json"
    )
    write_json(out / ORIGIN, {"greater_is_better": False})
    (out / "submission.csv").write_text(str(number))
    models = "".join(f"  m{n}: {{use: lightgbm, rounds: {number // (n + 1)}, leaves: 31}}\n" for n in range(MODELS))
    (out / "recipe.yaml").write_text(f"competition: mine\nmodels:\n{models}")


def large_run(out: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    data = Data.of(pd.DataFrame(index=pd.RangeIndex(rows).astype("str")), rng.random(rows))
    folds = Folds.from_column(pd.Series(np.arange(rows) % 5, data.ids))
    one, other = (data.align(rng.random(rows)) for _ in range(2))
    leave_run(out, 0)
    folds.save(out / FOLDS)
    for model in range(MODELS):
        write_frame(prediction_path(out, f"m{model}", "oof"), one)
    entries.record(out)
    leave_run(out, 1)
    timed(
        f"record a run of {rows:,} rows",
        lambda: (labels_key(data), write_frame(out / CROSS_FITTED, one), entries.record(out)),
    )
    timed("its interval", lambda: interval(data, one, get_metric("rmse")))
    timed("compare two", lambda: compare(data, one, other, "rmse", folds))


def many_runs(out: Path, runs: int) -> None:
    for number in range(runs):
        leave_run(out, number)
        entries.add(out, out)
    leave_run(out, runs)
    timed(f"record one more after {runs} runs", lambda: entries.record(out))
    timed("list them", lambda: leaderboard(out))


if __name__ == "__main__":
    rows, runs = [*map(int, sys.argv[1:]), *[3_000_000, 500][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        large_run(Path(scratch, "large"), rows)
        many_runs(Path(scratch, "many"), runs)
