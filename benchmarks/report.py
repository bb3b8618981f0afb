"""What the report adds to a run, and how often its checks cry wolf. All the data is generated.

python benchmarks/report.py time [ROWS COLUMNS]       seconds, imports included, and the page's size
python benchmarks/report.py alarms [TABLES]           findings on clean tables of random shape
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit import Data, Task, make_folds

SHAPES = [(1_000, 20), (100_000, 20), (1_000_000, 20), (3_000_000, 20), (2_000, 5_000)]


def clean_table(rows: int, width: int, kind: str, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    makers = [
        lambda: rng.standard_normal(rows, np.float32),
        lambda: rng.lognormal(0, 2, rows).round(1),
        lambda: rng.zipf(1.4, rows) % 5000,
        lambda: 1 * (rng.random(rows) < rng.uniform(0.005, 0.5)),
        lambda: np.where(rng.random(rows) < 0.4, np.nan, rng.normal(size=rows)),
    ]
    x = pd.DataFrame({f"x{n}": makers[n % len(makers)]() for n in range(width - 1)})
    x["colour"] = pd.Categorical.from_codes(rng.integers(0, 4, rows), ["red", "green", "blue", "grey"])
    share = (x["x0"] + rng.normal(0, 0.7, rows)).rank(pct=True).to_numpy()
    y = {
        "binary": lambda: 1 * (share > 0.5),
        "rare": lambda: 1 * (share > 0.97),
        "multiclass": lambda: (share**2 * 6.99).astype(int),
        "regression": lambda: 1 / (1.001 - share),
        "multilabel": lambda: 1 * (share[:, None] + rng.normal(0, 0.2, (rows, 20)) > np.linspace(0.6, 1.4, 20)),
    }[kind]()
    return x, pd.DataFrame(y).add_prefix("y")


def alarms(tables: int = 2000) -> None:
    from toolkit.findings.survey import data_findings

    found: Counter[str] = Counter()
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        rows, width = (int(np.exp(rng.uniform(*np.log(ends)))) for ends in ((40, 10_000), (3, 100)))
        x, y = clean_table(rows, width, ["binary", "rare", "multiclass", "regression", "multilabel"][seed % 5], rng)
        cut = int(rows * rng.uniform(0.4, 0.95))
        for finding in data_findings(Data.of(x[:cut], y[:cut]), x[cut:]):
            print(f"seed {seed}, {rows} x {width}: {finding}")
            found[finding.kind] += 1
    print(f"{found.total()} findings on {tables:,} clean tables: {dict(found)}")


def timed(rows: int, width: int) -> None:
    """Two stored predictions stand for the models, so that only the report takes time."""
    from pipelines.assembly import Assembly
    from pipelines.config import Config
    from pipelines.reporting import explore, write_report
    from pipelines.solving import Solution
    from pipelines.summary import ModelLine, Summary
    from pipelines.workspace import Workspace
    from toolkit import Decision, Run, arithmetic_mean, get_metric
    from toolkit.fits import Fit

    rng, metric = np.random.default_rng(0), get_metric("auc")
    x, y = clean_table(rows + rows // 4, width, "binary", rng)
    x, y = (part.set_axis(part.index.astype(str)) for part in (x, y))
    train, test = Data.of(x[:rows], y[:rows]), Data(x[rows:], Task.of(y))
    folds, runs = make_folds(train), {}
    for name in ("first", "second"):
        chances = train.align(1 / (1 + np.exp(rng.normal(0, 0.3, rows) - 2 * train.rows["x0"].to_numpy())))
        fits = {n: Fit(Path(), chances.iloc[valid], None, 0, {}) for n, (_, valid) in enumerate(folds)}
        runs[name] = Run(name, None, train, folds, arithmetic_mean, [], fits)
    oof, weights = arithmetic_mean([run.oof for run in runs.values()], [1, 1]), dict.fromkeys(runs, 0.5)
    solution = Solution(train, test, folds, metric, runs, weights, Decision(), oof, oof, oof)
    scores = {
        name: [metric(part, run.fits[n].valid) for n, part in enumerate(solution.parts)] for name, run in runs.items()
    }
    lines = {name: ModelLine(float(np.mean(own)), own) for name, own in scores.items()}
    cv = metric(solution.validated, oof)
    summary = Summary("table", "auc", cv, [cv - 0.02, cv + 0.02], 0, True, False, len(test), "", lines, [], {}, [], [])
    (assembly := Assembly(Config(competition="table"))).check()
    with tempfile.TemporaryDirectory() as out:
        space, start = Workspace(assembly, None, Path(out), True), time.perf_counter()
        explored, middle = explore(space, train, test, folds), time.perf_counter()
        write_report(space, solution, summary, explored)
        seconds = f"data {middle - start:.2f} s, models and page {time.perf_counter() - middle:.2f} s"
        print(
            f"{rows:,} x {width:,}: {seconds}, {Path(out, 'report.html').stat().st_size / 1e3:.0f} kB", *summary.notes
        )


if __name__ == "__main__":
    task, *numbers = sys.argv[1], *map(int, sys.argv[2:])
    if task == "alarms":
        alarms(*numbers)
    elif numbers:
        timed(*numbers)
    else:
        for shape in SHAPES:
            subprocess.run([sys.executable, __file__, task, *map(str, shape)], check=True)
