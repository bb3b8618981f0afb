"""What is kept of a trace: its steps, radio readings and magnetic field. Never its waypoints, floor or clock."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from competitions.indoor.columns import ASKED, TIME
from competitions.indoor.traces import Fields, read_records
from pipelines.indoor.steps import NO_STEPS, Steps, find_steps
from toolkit.data import Data
from toolkit.media.decoding import Decoded
from toolkit.media.dicom import Unreadable

SCAN_SECONDS = 2.0
NOTHING: dict[str, np.ndarray] = {
    "steps": NO_STEPS,
    "readings": np.empty((3, 0), np.float32),
    "transmitters": np.empty(0, np.uint64),
    "field": np.empty((4, 0), np.float32),
}
"""The arrays of a parsed trace."""


class Readings(NamedTuple):
    """An array each, with an entry for each access point or beacon in each scan."""

    scan: np.ndarray
    """Its time."""
    rssi: np.ndarray
    age: np.ndarray
    """Seconds between this reading and the scan's newest. Last-seen times serve for nothing else."""
    transmitter: np.ndarray
    """A hash of its address."""


class Walk(NamedTuple):
    steps: Steps
    readings: Readings
    field: np.ndarray
    """The magnetometer's times, x, y and z."""
    asked: np.ndarray
    """The times at which it must be placed."""


def parse_trace(path: Path) -> Decoded:
    records = read_records(path)
    acceleration, rotation, gyroscope = (
        records.of(sensor).series(0, 1, 2) for sensor in ("ACCELEROMETER", "ROTATION_VECTOR", "GYROSCOPE")
    )
    wifi, access_points = _wifi(records.of("WIFI"))
    blips, beacons = _beacons(records.of("BEACON"), np.unique(wifi[0]))
    if not (len(acceleration) or len(access_points) or len(beacons)):
        raise Unreadable(f"{path.name} has no tab-separated TYPE_WIFI, TYPE_BEACON or TYPE_ACCELEROMETER record.")
    return Decoded(
        {
            "steps": find_steps(acceleration, rotation, gyroscope),
            "readings": np.hstack([wifi, blips], dtype=np.float32),
            "transmitters": np.r_[access_points, beacons],
            "field": np.ascontiguousarray(records.of("MAGNETIC_FIELD", every=10).series(0, 1, 2).T, np.float32),
        }
    )


def walks_of(data: Data) -> list[Walk]:
    """From the cache. A trace that gave nothing is a walk with no steps or readings."""
    assert data.media is not None
    asked = data.align(data.tables[ASKED])[TIME].groupby(level=0, sort=False)
    walks = []
    for files, (_, times) in zip(data.media[list(NOTHING)].to_numpy(), asked, strict=True):
        steps, readings, transmitters, field = NOTHING.values() if pd.isna(files[0]) else map(np.load, files)
        scan, rssi, age = readings
        walks.append(Walk(Steps(*steps), Readings(scan, rssi, age, transmitters), field, times.to_numpy()))
    return walks


def _wifi(fields: Fields) -> tuple[np.ndarray, np.ndarray]:
    """A reading that has lost its last-seen time counts as fresh."""
    (time, rssi, seen), names = _named(fields, 1, 2, 4)
    scans, scan = np.unique(time, return_inverse=True)
    newest = np.full(len(scans), np.nan)
    np.fmax.at(newest, scan, seen)
    return np.array([time, rssi, np.nan_to_num(newest[scan] - seen) / 1000]), names


def _beacons(fields: Fields, scans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each joins the next Wi-Fi scan. In a trace with none, the beacons make scans of their own."""
    (time, rssi), names = _named(fields, 6, 4)
    scans = scans if len(scans) else np.unique(np.ceil(time / SCAN_SECONDS)) * SCAN_SECONDS
    scan = scans[np.searchsorted(scans, time).clip(max=len(scans) - 1)]
    return np.array([scan, rssi, np.abs(scan - time)]), names


def _named(fields: Fields, address: int, rssi: int, *others: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and hashed addresses of the records that have a time, an address and an RSSI."""
    numbers, addresses = fields.numbers(rssi, *others), fields.text(address).dictionary_encode()
    known = np.array([name.lower().hex() for name in addresses.dictionary.to_pylist()], object)
    which = addresses.indices.fill_null(-1).to_numpy()
    whole = np.isfinite(numbers[:, :2]).all(axis=1) & (numbers[:, 1] < 0) & (which >= 0)
    return numbers[whole].T, pd.util.hash_array(known, categorize=False)[which[whole]]
