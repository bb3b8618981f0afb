"""What any competition with a picture to a row adds to the shared stages."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import NonNegativeInt

from pipelines.base import Pipeline
from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.errors import listing
from toolkit.media.duplicates import DISTANCE, surveyed
from toolkit.media.embeddings import Embedding, with_embeddings
from toolkit.media.files import media_of
from toolkit.media.folders import absence_note
from toolkit.models.base import Model, layers
from toolkit.models.vision import PictureModel
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers


@dataclass
class ImagePipeline(Pipeline):
    embeddings: dict[str, Embedding] = field(default_factory=dict)
    """Each adds the columns `NAME_0`, `NAME_1`..."""
    duplicates: bool = True
    """Keep near-duplicate pictures in one fold."""
    duplicate_bits: NonNegativeInt = DISTANCE
    """How many of a hash's 256 bits near-duplicates may differ in."""

    def prepare(self, data: Data, workers: Workers) -> Data:
        if not has_pictures(data):
            return data
        data = surveyed(data, workers, self.duplicate_bits if self.duplicates else None)
        return with_embeddings(data, self.embeddings, workers)

    def lacks(self, model: Model, data: Data) -> str:
        return "pictures" if not has_pictures(data) and any(map(self._uses_pictures, layers(model))) else ""

    def notes(self, solution: Solution) -> list[str]:
        notes = [*_gaps(solution.train, "training"), *_gaps(solution.test, "test")]
        if (copies := solution.train.tables.get("duplicates")) is not None and len(copies):
            notes.append(f"{len(copies):,} training pictures have a near-duplicate, and share its fold.")
        return notes

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.images.galleries import galleries

        return galleries(solution) if has_pictures(solution.train) else []

    def _uses_pictures(self, layer: Model) -> bool:
        patterns = [name for step in getattr(layer, "features", []) for name in getattr(step, "columns", [])]
        embedded = any(fnmatchcase(f"{name}_0", pattern) for name in self.embeddings for pattern in patterns)
        return embedded or isinstance(layer, PictureModel)


def has_pictures(data: Data) -> bool:
    return bool(media_of(data).notna().any(axis=None))


def _gaps(data: Data, side: str) -> list[str]:
    paths, unreadable = media_of(data).iloc[:, 0], data.tables.get("unreadable")
    if unreadable is None or unreadable.empty:
        return absence_note(paths, f"{side} picture")
    names = listing((Path(file).name for file in unreadable["file"]), 20)
    others = paths.drop(unreadable.index)
    absent = absence_note(others, f"{side} picture") if len(others) else []
    return [*absent, f"These {side} pictures cannot be read, so their rows count as having none: {names}."]


PIPELINE = ImagePipeline
