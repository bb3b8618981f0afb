"""Seconds and peak memory to infer, read, join and check a generated download: `long` or `wide`, and its folder."""

import resource
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.table.competition import Table
from toolkit.metrics.catalogue import get_metric
from toolkit.reading.download import Download
from toolkit.submissions import write_csv

rng = np.random.default_rng(0)


def grid(**levels: Iterable) -> pd.DataFrame:
    return pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)


def long(folder: Path) -> None:
    """3 million weekly sales, a composite id and two side tables."""
    weeks, shops = pd.date_range("2020-01-03", periods=130, freq="7D").strftime("%Y-%m-%d"), range(450)
    train, test = (grid(shop=shops, shelf=range(67), week=part) for part in (weeks[:100], weeks[100:]))
    ids, weather = (
        test["shop"].astype("str") + "_" + test["shelf"].astype("str") + "_" + test["week"],
        grid(shop=shops, week=weeks),
    )
    write_csv(folder / "train.csv", train.assign(sales=rng.normal(9000, 3000, len(train)).round(2)))
    write_csv(folder / "test.csv", test)
    write_csv(folder / "sample_submission.csv", pd.DataFrame({"id": ids, "sales": 0}))
    write_csv(
        folder / "weather.csv", weather.join(pd.DataFrame(rng.normal(size=(len(weather), 9)).round(3)).add_prefix("w"))
    )
    write_csv(folder / "shops.csv", grid(shop=shops).assign(size=rng.choice(["small", "large"], len(shops))))


def wide(folder: Path) -> None:
    """10,000 rows of 5,000 numbers."""
    rows = pd.DataFrame(rng.normal(size=(13_000, 5000)).round(4)).add_prefix("x").reset_index(names="id")
    write_csv(folder / "train.csv", rows[:10_000].assign(y=rng.normal(size=10_000)))
    write_csv(folder / "test.csv", rows[10_000:])


def measure(folder: Path) -> None:
    start, download = time.perf_counter(), Download.open(folder, folder / ".out")
    table = Table().settled(download, get_metric("mae"))
    train = table.train(download)
    table.check_download(download, table.test(download, train.task))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{train.rows.shape}: {time.perf_counter() - start:.1f} s, {peak:.1f} GB")


if __name__ == "__main__":
    if (folder := Path(sys.argv[2])).exists():
        measure(folder)
    else:
        folder.mkdir()
        {"long": long, "wide": wide}[sys.argv[1]](folder)
        print("Generated. Run this again to measure, in a process that has held nothing else.")
