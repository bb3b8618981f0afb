"""Generated walks through generated malls, with the faults that real traces have."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from competitions.indoor.columns import FLOOR, KEY, X, Y
from competitions.indoor.malls import FLOORS, Mall

TICK_MS, SCAN_MS, REMEMBERED_MS = 20, 2000, 20_000
FIRST_DAY = 1_570_000_000_000
WEAKEST, STEP_METRES = -90, 0.68
PATHS_PER_BLOCK = 12


def write_demo(folder: Path, paths: int, sites: int, seed: int) -> None:
    """`paths` for training, and a quarter as many for test."""
    rng, ids = np.random.default_rng(seed), []
    across = max(round(np.sqrt(paths / sites / PATHS_PER_BLOCK)), 1)
    malls = [Mall((across + 1, across), rng) for _ in range(sites)]
    for mall in malls:
        for name in FLOORS:
            mall.write_plan(folder / "metadata" / mall.id / name)
    for number in range(paths + max(paths // 4, sites)):
        mall, name, path = malls[number % sites], list(FLOORS)[number // sites % len(FLOORS)], rng.bytes(12).hex()
        walker, is_training = Walker(mall, FLOORS[name], rng), number < paths
        file = (folder / "train" / mall.id / name if is_training else folder / "test") / f"{path}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(walker.trace(is_training).encode())
        ids += [] if is_training else [f"{mall.id}_{path}_{time:013d}" for time in walker.times]
    sample = pd.DataFrame({KEY: sorted(ids), FLOOR: 0, X: 75.0, Y: 75.0})
    sample.to_csv(folder / "sample_submission.csv", index=False)


class Walker:
    """One walk, with the phone held flat and facing forwards. Times are milliseconds."""

    def __init__(self, mall: Mall, floor: int, rng: np.random.Generator) -> None:
        self.mall, self.floor, self.rng = mall, floor, rng
        self.route, self.speed = mall.route(floor, int(rng.integers(2, 7)), rng), rng.uniform(1.1, 1.4)
        self.times = np.r_[0, np.cumsum(np.abs(np.diff(self.route))) / self.speed * 1000].astype(int) + 7
        self.clock = FIRST_DAY + int(rng.integers(10**9))

    def trace(self, is_training: bool) -> str:
        """A test trace has no waypoints and counts from zero, but its last-seen times keep the real clock."""
        start = self.clock * is_training
        records = [*self._motion(), *self._radio(), (5, "DIST1\t1.0\t2.0\t3.0")]
        if is_training:
            records += [
                (t, f"WAYPOINT\t{at.real:.5f}\t{at.imag:.5f}") for t, at in zip(self.times, self.route, strict=True)
            ]
        written = np.argsort([time for time, _ in records] + self.rng.uniform(0, 100, len(records)))
        endings = np.where(self.rng.random(len(records)) < 0.002 * is_training, "", "\n").tolist()
        lines = (f"{start + records[n][0]:013d}\tTYPE_{records[n][1]}{endings[n]}" for n in written.tolist())
        head = f"#\tstartTime:{start:013d}\n#\tSiteID:{self.mall.id}\tSiteName:示例商场\n"
        return f"{head}{''.join(lines)}\n#\tendTime:{start + self.times[-1]:013d}\n"

    def _motion(self) -> Iterator[tuple[int, str]]:
        rng, ticks = self.rng, np.arange(0, self.times[-1] + 200, TICK_MS)
        legs = np.diff(self.route)
        turns = np.column_stack([self.times[:-1] + 300, self.times[1:] - 300]).ravel()
        yaw = np.interp(ticks, turns, np.unwrap(np.angle(legs / 1j) + rng.normal(0, 0.06, len(legs))).repeat(2))
        compass = np.angle(np.exp(1j * (yaw + rng.normal(0.1, 0.08) + 0.15 * np.sin(ticks / 2500 + rng.uniform(0, 6)))))
        cadence, flat = self.speed / STEP_METRES / rng.normal(1, 0.04), np.zeros(len(ticks))
        sensors = {
            "ACCELEROMETER": (flat, flat, 9.8 + 2.5 * np.sin(2 * np.pi * cadence * ticks / 1000), 0.2),
            "GYROSCOPE": (flat, flat, np.gradient(yaw, TICK_MS / 1000), 0.02),
            "MAGNETIC_FIELD": (32 * np.sin(compass), 32 * np.cos(compass), flat - 35, 0.6),
            "ROTATION_VECTOR": (flat, flat, np.sin(compass / 2), 0.0005),
        }
        for kind, (*axes, noise) in sensors.items():
            values = rng.normal(np.column_stack(axes), noise).tolist()
            for tick, (x, y, z) in zip(ticks.tolist(), values, strict=True):
                fields = f"{x:.7f}\t{y:.7f}\t{z:.7f}"
                yield tick, f"{kind}\t{fields}\t3"
                if kind != "ROTATION_VECTOR":
                    yield tick, f"{kind}_UNCALIBRATED\t{fields}\t0.0\t0.0\t0.0\t3"

    def _radio(self) -> Iterator[tuple[int, str]]:
        """A scan repeats what earlier ones heard, until that is forgotten."""
        mall, rng = self.mall, self.rng
        heard: dict[str, tuple[int, int]] = {}
        for scan in range(SCAN_MS, self.times[-1], SCAN_MS):
            time = scan - 1000
            rssi = rng.normal(mall.strengths(self.floor, np.interp(time, self.times, self.route)), 4).astype(int)
            for n in np.flatnonzero((rssi >= WEAKEST) & (rng.random(len(rssi)) < 0.8)):
                if mall.is_beacon[n]:
                    yield time, f"BEACON\t{mall.id}\t0\t0\t-56\t{rssi[n]}\t9.5\t{mall.names[n]}\t{self.clock + time}"
                else:
                    heard[mall.names[n]] = rssi[n], time + int(rng.integers(-700, 700))
            for name, (strength, seen) in heard.items():
                if scan - seen < REMEMBERED_MS:
                    yield scan, f"WIFI\tshop {name[:3]}\t{name}\t{strength}\t2437\t{self.clock + seen}"
