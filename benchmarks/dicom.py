"""Loading 20 slices of a CT series, beside two pydicom loops. The files come from the page cache."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pydicom

from benchmarks.measuring import UnmeasuredError
from benchmarks.racing import Bench, Race
from competitions.dicom_demo import write_series
from toolkit.media.series import Series

COUNT = 20


def _in_order(folder: Path) -> list[pydicom.Dataset]:
    return sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda file: float(file.ImagePositionPatient[2]))


def _hounsfield(file: pydicom.Dataset) -> np.ndarray:
    return file.pixel_array * np.float32(file.RescaleSlope) + np.float32(file.RescaleIntercept)


def _spread(items: list) -> list:
    return [items[index] for index in np.linspace(0, len(items) - 1, COUNT).astype(int)]


def loop_decoding_all(folder: Path) -> np.ndarray:
    return np.stack(_spread([_hounsfield(file) for file in _in_order(folder)]))


def loop_decoding_the_chosen(folder: Path) -> np.ndarray:
    return np.stack([_hounsfield(file) for file in _spread(_in_order(folder))])


def _write(slices: int, folder: Path) -> None:
    stored = np.random.default_rng(0).integers(0, 4096, (slices, 512, 512), np.uint16)
    write_series(folder, stored, (0.8, 0.7, 0.7), modality="CT", RescaleSlope=1, RescaleIntercept=-1024)


def series(bench: Bench) -> Race:
    """A download's longest. The loops do not orient the slices, so results are not compared."""
    files = bench.opened(partial(_write, bench.count(400, COUNT))).root.rglob("*.dcm")
    if not (lengths := Counter(file.parent for file in files)):
        raise UnmeasuredError("skipped: the download has no .dcm files")
    ((folder, length),) = lengths.most_common(1)
    peers = {"pydicom, decoding all": loop_decoding_all, f"pydicom, decoding {COUNT}": loop_decoding_the_chosen}
    return Race(
        f"{COUNT} of {length:,} slices",
        lambda: Series.open(folder).read(COUNT).voxels,
        {name: partial(loop, folder) for name, loop in peers.items()},
        None,
    )
