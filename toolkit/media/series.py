"""A folder of DICOM slices: ordered from the headers alone, then decoded only where needed."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np

from toolkit.media.dicom import Unreadable, is_inverted, number, numbers, read_values, reading
from toolkit.media.volumes import Span, Volume, edges_around

if TYPE_CHECKING:
    from pydicom import Dataset

AXIAL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
THICKNESS, SPACING, INSTANCE = 0x00180050, 0x00180088, 0x00200013
POSITION, ORIENTATION, LOCATION = 0x00200032, 0x00200037, 0x00201041
PLACING_TAGS = (THICKNESS, SPACING, INSTANCE, POSITION, ORIENTATION, LOCATION)
T = TypeVar("T")


class Header(NamedTuple):
    path: Path
    tags: dict[int, tuple[float, ...]]

    @property
    def orientation(self) -> tuple[float, ...]:
        given = self.tags.get(ORIENTATION, ())
        return given if len(given) == 6 and any(given[:3]) and any(given[3:]) else AXIAL

    def first(self, tag: int) -> float:
        return self.tags.get(tag, (np.nan,))[0]


class Slice(NamedTuple):
    path: Path
    position: float
    values: np.ndarray
    pixel: np.ndarray


@dataclass(frozen=True, eq=False)
class Series:
    files: list[Path]
    positions: np.ndarray
    """Millimetres along `directions[0]`, rising."""
    directions: np.ndarray
    """Unit vectors along the slices, the rows and the columns, as (head, back, left)."""
    thickness: float
    skipped: list[str] = field(default_factory=list)
    """A sentence for each file left out so far."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Slices are placed by position, else by slice location, else by instance number, else by file number."""
        headers, skipped = _read_headers(folder)
        headers, strays = _majority(headers, lambda header: tuple(round(value) for value in header.orientation))
        skipped += [f"{header.path} lies in another plane than its series." for header in strays]
        across, down = np.reshape(headers[0].orientation, (2, 3))
        normal = np.cross(across, down)
        normal *= np.sign(normal[np.abs(normal).argmax()])
        thickness = next((abs(mm) for mm in map(headers[0].first, (SPACING, THICKNESS)) if abs(mm) > 0), 1.0)
        places = _places(headers, normal, thickness)
        positions, kept = np.unique(places.round(3), return_index=True)
        positions, kept = positions[~np.isnan(positions)], kept[~np.isnan(positions)]
        for index in np.setdiff1d(np.arange(len(headers)), kept):
            fault = "has no position" if np.isnan(places[index]) else "repeats the position of another slice"
            skipped.append(f"{headers[index].path} {fault}.")
        directions = np.array([normal, down, across])[:, ::-1]
        return cls([headers[index].path for index in kept], positions, directions, thickness, skipped)

    @property
    def is_axial(self) -> bool:
        return bool(np.abs(self.directions[0]).argmax() == 0)

    def read(self, count: int | None = None, span: Span | None = None, pixel: float = 0.0) -> Volume:
        """Decode all slices, or `count` spread evenly, within `span` of `positions`.

        Pixels are averaged, slice by slice, to at most `pixel` millimetres. An unreadable slice gives way to a
        neighbour. A tilted series is turned to the nearest axes, and keeps its tilt.
        """
        slices = [found for choices in self._choices(count, span) if (found := self._first_readable(choices, pixel))]
        if not slices:
            raise Unreadable(f"No slice of {self.files[0].parent} can be read. {self.skipped[-1]}")
        slices, strays = _majority(slices, lambda found: found.values.shape)
        self.skipped.extend(f"{found.path} has another size than its series." for found in strays)
        voxels = np.stack([found.values for found in slices])
        depth = np.array([found.position for found in slices])
        plane = ((np.arange(side) + 0.5) * mm for side, mm in zip(voxels.shape[1:], slices[0].pixel, strict=True))
        return _upright(Volume(voxels, (depth, *plane), self.thickness), self.directions)

    def _choices(self, count: int | None, span: Span | None) -> list[np.ndarray]:
        """For each slice wanted, the files that could stand for it, nearest first."""
        edges = edges_around(self.positions, self.thickness)
        low, high = span or (edges[0], edges[-1])
        inside = np.flatnonzero((self.positions >= low) & (self.positions <= high))
        if not len(inside):
            return [np.argsort(np.abs(self.positions - (low + high) / 2))]
        if count is None or count >= len(inside):
            return list(inside[:, None])
        wanted = low + (np.arange(count) + 0.5) * (high - low) / count
        distances = np.abs(self.positions[inside, None] - wanted)
        by_distance = np.argsort(distances.min(axis=1), kind="stable")
        return [inside[by_distance][distances.argmin(axis=1)[by_distance] == place] for place in range(count)]

    def _first_readable(self, choices: np.ndarray, pixel: float) -> Slice | None:
        for index in choices:
            try:
                return Slice(self.files[index], self.positions[index], *_read_slice(self.files[index], pixel))
            except Unreadable as error:
                self.skipped.append(str(error))
        return None


def _read_headers(folder: Path) -> tuple[list[Header], list[str]]:
    headers, skipped = [], []
    for path in sorted(folder.glob("[!.]*"), key=lambda path: (file_number(path), path.name)):
        try:
            headers.append(_read_header(path))
        except Unreadable as error:
            skipped.append(str(error))
    if not headers:
        raise Unreadable(f"{folder} holds no DICOM file that can be read.")
    return headers, skipped


def _read_header(path: Path) -> Header:
    """The few numbers that place a slice. They are text in every encoding, and slow for pydicom to convert."""
    from pydicom.filereader import read_partial

    with reading(path), path.open("rb") as file:
        found = read_partial(file, lambda tag, *_: int(tag) > LOCATION, specific_tags=PLACING_TAGS)  # type: ignore[arg-type]
        texts = {int(tag): element.value for tag, element in found.items() if isinstance(element.value, bytes)}
    return Header(path, {tag: values for tag, text in texts.items() if (values := _decimals(text))})


def _decimals(text: bytes) -> tuple[float, ...]:
    """A tag that does not hold numbers is as good as absent."""
    try:
        values = tuple(map(float, text.rstrip(b"\0").split(b"\\")))
    except ValueError:
        return ()
    return values if math.isfinite(sum(values)) else ()


def file_number(path: Path) -> int:
    return int(digits[-1]) if (digits := re.findall(r"\d+", path.stem)) else 0


def _majority(items: list[T], key: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    keys = [key(item) for item in items]
    [(usual, _)] = Counter(keys).most_common(1)
    pairs = list(zip(items, keys, strict=True))
    return [item for item, own in pairs if own == usual], [item for item, own in pairs if own != usual]


def _places(headers: list[Header], normal: np.ndarray, thickness: float) -> np.ndarray:
    """Millimetres along the normal, by the best tag that tells most slices apart. Numbering runs from the head."""
    corners = [corner if len(corner := h.tags.get(POSITION, ())) == 3 else (np.nan,) * 3 for h in headers]
    candidates = (
        np.array(corners) @ normal,
        np.array([header.first(LOCATION) for header in headers]),
        np.array([header.first(INSTANCE) for header in headers]) * -thickness,
    )
    usable = (places for places in candidates if 2 * len(np.unique(places[np.isfinite(places)])) >= len(headers))
    return next(usable, np.arange(len(headers)) * -thickness)


def _read_slice(path: Path, pixel: float) -> tuple[np.ndarray, np.ndarray]:
    values, tags = read_values(path)
    if is_inverted(tags) and tags.get("Modality") != "CT":  # Hounsfield units mean the same however they are shown
        values = _brightest(tags) - values
    own = given if len(given := numbers(tags, "PixelSpacing")) == 2 and given.all() else np.ones(2)
    down, across = np.clip(pixel // own, 1, values.shape).astype(int)
    if down * across > 1:
        rows, columns = values.shape[0] // down * down, values.shape[1] // across * across
        values = np.add.reduce([values[row:rows:down] for row in range(down)]) / np.float32(down * across)
        values = np.add.reduce([values[:, column:columns:across] for column in range(across)])
    return values, own * (down, across)


def _brightest(tags: "Dataset") -> float:
    stored = 2 ** (tags.BitsStored - tags.PixelRepresentation) - 1
    return stored * (number(tags, "RescaleSlope") or 1) + (number(tags, "RescaleIntercept") or 0)


def _upright(scanned: Volume, directions: np.ndarray) -> Volume:
    order = max(permutations(range(3)), key=lambda order: np.abs(directions[order, range(3)]).sum())
    turned = Volume(scanned.voxels.transpose(order), tuple(scanned.centres[axis] for axis in order), scanned.thickness)
    return turned.flipped(*np.flatnonzero(directions[order, range(3)] < 0))
