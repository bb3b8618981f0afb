"""One DICOM file, as measured values or as the picture that a viewer would show."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from toolkit.errors import InputError

if TYPE_CHECKING:
    from pydicom import Dataset


class Unreadable(InputError):
    """A file or folder that gives no pixels. Whoever reads many of them names it and goes on."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Damaged files make pydicom and its decoders raise almost anything, and warn of every tag that is off."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Unreadable, ImportError, MemoryError):
        raise
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        reason = "it is not DICOM" if "DICM" in reason else re.split(r"\n|\. | - ", reason)[0].rstrip(".:")
        raise Unreadable(f"{path} cannot be read: {reason}.") from None


def read_values(path: Path) -> tuple[np.ndarray, "Dataset"]:
    """A file's pixels in their own unit (Hounsfield for CT) as float32, and its tags."""
    from pydicom import dcmread
    from pydicom.pixels import apply_modality_lut, pixel_array

    with reading(path):
        tags = dcmread(path)
        stored = pixel_array(tags)
        if stored.ndim != 2:
            raise ValueError("it holds colour or several frames, not one grey image")
        if tags.get("ModalityLUTSequence"):
            return apply_modality_lut(stored, tags).astype(np.float32), tags
        values = stored.astype(np.float32)
        values *= number(tags, "RescaleSlope") or 1
        values += number(tags, "RescaleIntercept") or 0
        return values, tags


def read_picture(path: Path) -> np.ndarray:
    """What a viewer shows, from 0 (black) to 1: rescaled, through the VOI LUT or window, then MONOCHROME1 inverted."""
    values, tags = read_values(path)
    with reading(path):
        shown = _values_of_interest(values, tags)
    return 1 - shown if is_inverted(tags) else shown


def is_inverted(tags: "Dataset") -> bool:
    return tags.get("PhotometricInterpretation") == "MONOCHROME1"


def numbers(tags: "Dataset", name: str) -> np.ndarray:
    """A tag's values: none if it is absent, empty or not a number."""
    try:
        values = np.array(tags.get(name), float, ndmin=1)
    except ValueError:
        return np.empty(0)
    return values if np.isfinite(values).all() else np.empty(0)


def number(tags: "Dataset", name: str) -> float | None:
    return float(values[0]) if len(values := numbers(tags, name)) else None


def window(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 at `low` and below, 1 at `high` and above. A window of no width is a threshold, so a blank stays black."""
    if high <= low:
        return (values > low).astype(np.float32)
    return np.clip((values - np.float32(low)) / np.float32(high - low), 0, 1)


def as_bytes(shown: np.ndarray) -> np.ndarray:
    return np.rint(shown * 255).astype(np.uint8)


def _values_of_interest(values: np.ndarray, tags: "Dataset") -> np.ndarray:
    from pydicom.pixels import apply_voi

    centre, width = number(tags, "WindowCenter"), number(tags, "WindowWidth")
    if tags.get("VOILUTSequence"):
        values = apply_voi(np.rint(values).astype(np.int32), tags).astype(np.float32)
    elif centre is not None and width:
        width = abs(width)  # some scanners write it negative
        match tags.get("VOILUTFunction"):
            case "SIGMOID":
                return (1 + np.tanh(2 * (values - centre) / width)) / 2
            case "LINEAR_EXACT":
                return window(values, centre - width / 2, centre + width / 2)
            case _:
                return window(values, centre - width / 2, centre + width / 2 - 1)
    return window(values, values.min(), values.max())
