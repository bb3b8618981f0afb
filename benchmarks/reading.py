"""Reading a wide table beside pandas, and indoor traces beside a loop over their lines, from the page cache."""

from functools import partial

import pandas as pd

from benchmarks.indoor import line_loop
from benchmarks.parts import ROWS
from benchmarks.racing import Bench, Race
from competitions.indoor.demo import write_demo
from competitions.moa.competition import Moa
from pipelines.indoor.walks import parse_trace
from toolkit import read_table


def table_file(bench: Bench) -> Race:
    path = bench.opened(Moa(demo_rows=bench.count(ROWS, 100)).demo).path("train_features.csv")
    read_csv = partial(pd.read_csv, path, index_col=Moa.key)

    def sums(table: pd.DataFrame) -> pd.Series:
        return table[::100].sum(numeric_only=True)

    peers = {"pandas": lambda: sums(read_csv()), "pandas, with pyarrow": lambda: sums(read_csv(engine="pyarrow"))}
    return Race(f"{path.stat().st_size / 1e6:,.0f} MB of CSV", lambda: sums(read_table(path, key=Moa.key)), peers)


def traces(bench: Bench) -> Race:
    """Ours also mends them and finds the steps."""
    download = bench.opened(lambda folder: write_demo(folder, bench.count(80, 24), 1, 0))
    files = sorted(download.root.rglob("*.txt"))
    return Race(
        f"{len(files):,} traces, {sum(file.stat().st_size for file in files) / 1e6:,.0f} MB",
        lambda: sum(1 for _ in map(parse_trace, files)),
        {"a loop over lines": lambda: sum(1 for _ in map(line_loop, files))},
        None,
    )
