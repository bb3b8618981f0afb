"""Real DICOM files from generated pixels, for demo data and tests."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

Compression = Literal["none", "rle", "jpeg2000"]
Plane = Literal["axial", "coronal", "sagittal"]

STORAGE = {"CT": "1.2.840.10008.5.1.4.1.1.2", "MR": "1.2.840.10008.5.1.4.1.1.4", "DX": "1.2.840.10008.5.1.4.1.1.1.1"}
AXES = {"axial": (0, 1, 2), "coronal": (1, 0, 2), "sagittal": (2, 0, 1)}
"""Which of (head, back, left) the slices, the rows and the columns run along."""


def write_dicom(
    path: Path,
    stored: np.ndarray,
    *,
    modality: Literal["CT", "MR", "DX"] = "DX",
    bits: int | None = None,
    monochrome1: bool = False,
    compression: Compression = "none",
    **tags: Any,
) -> None:
    """Write 8- or 16-bit integer pixels. `tags` are DICOM keywords, and those that are None are left out.

    With `monochrome1` the pixels are stored inverted, so that the file shows the same picture.
    JPEG 2000 needs at least 32 pixels a side.
    """
    from pydicom import Dataset, uid

    bits = bits or 8 * stored.itemsize
    if monochrome1:
        stored = (2 ** (bits - (stored.dtype.kind == "i")) - 1 - stored).astype(stored.dtype)
    file = Dataset()
    for name, value in {"Modality": modality, "SOPClassUID": STORAGE[modality], **tags}.items():
        if value is not None:
            setattr(file, name, value)
    file.SOPInstanceUID = uid.generate_uid(entropy_srcs=list(path.parts[-3:]))
    shown_as = "MONOCHROME1" if monochrome1 else "MONOCHROME2"
    file.set_pixel_data(np.ascontiguousarray(stored), shown_as, bits, generate_instance_uid=False)
    if compression != "none":
        syntax = {"rle": uid.RLELossless, "jpeg2000": uid.JPEG2000Lossless}[compression]
        file.compress(syntax, generate_instance_uid=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path, enforce_file_format=True)


def write_series(
    folder: Path,
    stored: np.ndarray,
    spacing: Sequence[float],
    *,
    plane: Plane = "axial",
    name: str = "{}.dcm",
    numbers: Iterable[int] | None = None,
    **options: Any,
) -> None:
    """Write a volume whose axes, `spacing` millimetres apart, run to the head, the back and the left.

    `numbers` gives each slice's file and instance number; by default they count down the first axis of the plane.
    `options` go to `write_dicom`, and override the tags set here.
    """
    axes = AXES[plane]
    slices, steps = stored.transpose(axes), np.eye(3)[list(axes), ::-1]
    if plane != "axial":  # these are shown with the head at the top
        slices, steps[1] = slices[:, ::-1], -steps[1]
    between, *pixel = (round(float(spacing[axis]), 4) for axis in axes)
    for index, number in enumerate(range(len(slices), 0, -1) if numbers is None else numbers):
        tags = {
            "InstanceNumber": int(number),
            "ImagePositionPatient": (steps[0] * index * between).round(4).tolist(),
            "ImageOrientationPatient": [*steps[2].tolist(), *steps[1].tolist()],
            "PixelSpacing": pixel,
            "SliceThickness": between,
        }
        write_dicom(folder / name.format(number), slices[index], **(tags | options))
