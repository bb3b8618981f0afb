"""A generated mall: blocks of shops between corridors, the marks that surveyors walk between, and transmitters."""

import json
from pathlib import Path

import numpy as np

from competitions.indoor.plans import IMAGE, INFO, SHAPES

FLOORS = {"B1": -1, "F1": 0, "2F": 1}
MARKS_PER_BLOCK, SPACING, CORRIDOR = 3, 7.0, 4.0
BLOCK = MARKS_PER_BLOCK * SPACING
ACCESS_POINTS_PER_BLOCK, BEACONS_PER_FLOOR = 6, 3
DEGREES_PER_METRE, CORNER = 1e-5, (10.0, 50.0)


class Mall:
    """Positions are complex, and a mark is named by its column and row."""

    def __init__(self, blocks: tuple[int, int], rng: np.random.Generator) -> None:
        self.id, self.blocks = rng.bytes(12).hex(), blocks
        self.size = np.array(blocks) * BLOCK + CORRIDOR
        lattice = np.ndindex(*(count * MARKS_PER_BLOCK + 1 for count in blocks))
        in_corridors = [mark for mark in lattice if 0 in np.mod(mark, MARKS_PER_BLOCK)]
        self.marks = {
            floor: {
                mark: (SPACING * np.array(mark) + CORRIDOR / 2 + rng.uniform(-1.3, 1.3, 2)) @ [1, 1j]
                for mark in in_corridors
            }
            for floor in FLOORS.values()
        }
        each = ACCESS_POINTS_PER_BLOCK * blocks[0] * blocks[1] + BEACONS_PER_FLOOR
        self.storeys = np.repeat(list(FLOORS.values()), each)
        self.is_beacon = np.tile(np.arange(each) < BEACONS_PER_FLOOR, len(FLOORS))
        self.transmitters = rng.uniform(0, self.size, (len(self.storeys), 2)) @ [1, 1j]
        self.names = [rng.bytes(20).hex() for _ in self.storeys]
        self.power = rng.normal(-32, 4, len(self.storeys))
        self.ripples = rng.normal(0, 0.15, (len(self.storeys), 2)) @ [1, 1j]

    def route(self, floor: int, legs: int, rng: np.random.Generator) -> np.ndarray:
        """From mark to mark, never straight back."""
        marks = self.marks[floor]
        route = [list(marks)[rng.integers(len(marks))]]
        for _ in range(legs):
            x, y = route[-1]
            around = (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)
            onward = [mark for mark in around if mark in marks and mark not in route[-2:]]
            route.append(onward[rng.integers(len(onward))])
        return np.array([marks[mark] for mark in route])

    def strengths(self, floor: int, at: complex) -> np.ndarray:
        """Each transmitter's RSSI, shadowed in a pattern of its own."""
        loss = 32 * np.log10(np.hypot(np.abs(at - self.transmitters), 2)) + 14 * np.abs(floor - self.storeys)
        return self.power - loss + 4 * np.sin((self.ripples * at).real + self.power)

    def write_plan(self, folder: Path) -> None:
        from PIL import Image, ImageDraw

        folder.mkdir(parents=True)
        rooms = [np.r_[BLOCK * np.array(at) + CORRIDOR, BLOCK * np.add(at, 1)] for at in np.ndindex(self.blocks)]
        shapes: list[dict] = [{"type": "MultiPolygon", "coordinates": [[_ring(np.r_[0, 0, self.size])]]}]
        shapes += [{"type": "Polygon", "coordinates": [_ring(room)]} for room in rooms]
        features = [{"type": "Feature", "geometry": shape, "properties": {}} for shape in shapes]
        (folder / SHAPES).write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        (folder / INFO).write_text(json.dumps({"map_info": {"height": self.size[1], "width": self.size[0]}}))
        image = Image.new("RGB", (int(4 * self.size[0]), int(4 * self.size[1])), "white")
        for room in rooms:
            ImageDraw.Draw(image).rectangle((4 * room).tolist(), "lightblue")
        image.save(folder / IMAGE)


def _ring(box: np.ndarray) -> list[list[float]]:
    return (box[[[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]] * DEGREES_PER_METRE + CORNER).tolist()
