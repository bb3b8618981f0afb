"""Time loading 20 slices of a CT series, beside a pydicom loop: python benchmarks/dicom.py [FOLDER]

With no folder, it writes 400 uncompressed slices of 512 x 512. Everything runs on one core, from the page cache.
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pydicom

from competitions.dicom_demo import write_series
from toolkit.media.series import Series

COUNT, REPEATS = 20, 7


def ours(folder: Path) -> np.ndarray:
    return Series.open(folder).read(COUNT).voxels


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


def compare(folder: Path) -> None:
    loaders = (ours, loop_decoding_all, loop_decoding_the_chosen)
    best = [min(timeit.repeat(partial(load, folder), number=1, repeat=REPEATS)) for load in loaders]
    for load, seconds in zip(loaders, best, strict=True):
        print(f"{load.__name__:26}{1000 * seconds:7.0f} ms{seconds / best[0]:7.1f} x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) == 1:
            stored = np.random.default_rng(0).integers(0, 4096, (400, 512, 512), np.uint16)
            write_series(Path(scratch), stored, (0.8, 0.7, 0.7), modality="CT", RescaleSlope=1, RescaleIntercept=-1024)
        compare(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
