"""Time parsing indoor traces, beside a loop over their lines: python benchmarks/indoor.py [FOLDER]

With no folder, it generates 100 traces. Files come from the page cache. Parsing includes finding the steps.
"""

import sys
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.indoor.demo import write_demo
from competitions.indoor.traces import read_waypoints
from pipelines.indoor.walks import parse_trace
from toolkit.media.decoding import decode_once
from toolkit.workers import Workers

REPEATS = 3
SENSORS = {f"TYPE_{name}" for name in ("ACCELEROMETER", "GYROSCOPE", "MAGNETIC_FIELD", "ROTATION_VECTOR")}


def line_loop(path: Path) -> dict[str, np.ndarray]:
    """It reads the same numbers, but mends nothing and finds no steps."""
    rows = defaultdict(list)
    for fields in (line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")[:-1]):
        if len(fields) == 6 and fields[1] in SENSORS:
            rows[fields[1]].append([int(fields[0]), *map(float, fields[2:5])])
        elif len(fields) == 7 and fields[1] == "TYPE_WIFI":
            rows[fields[1]].append([int(fields[0]), hash(fields[3]), int(fields[4]), int(fields[6])])
    return {kind: np.array(own) for kind, own in rows.items()}


def into_a_cache(files: list[Path], workers: Workers) -> None:
    with tempfile.TemporaryDirectory() as cache:
        decode_once(pd.Series(files), parse_trace, workers, Path(cache))


def compare(files: list[Path]) -> None:
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    print(f"{len(files)} traces, {megabytes:.0f} MB")
    with Workers() as workers:
        jobs: dict[str, Callable[[], object]] = {
            "a loop over lines, one core": lambda: [line_loop(file) for file in files],
            "compkit, one core": lambda: [parse_trace(file) for file in files],
            f"compkit, into the cache, {workers.count} cores": lambda: into_a_cache(files, workers),
            "waypoints alone, one core": lambda: [read_waypoints(file) for file in files],
        }
        for name, job in jobs.items():
            print(f"{name:36}{megabytes / min(timeit.repeat(job, number=1, repeat=REPEATS)):7.0f} MB/s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 1:
            write_demo(Path(scratch), 80, 1, 0)
        compare(sorted(Path(sys.argv[1] if len(sys.argv) > 1 else scratch).rglob("*.txt")))
