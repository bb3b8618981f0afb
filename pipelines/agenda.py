"""Which models a run fits, and in what order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from pipelines.workspace import Workspace
from toolkit.engine import Engine
from toolkit.runs import Run


@dataclass
class Agenda:
    """The config's models, from the top. One that chooses as it goes keeps its choices in `space`, for the recipe."""

    space: Workspace
    engine: Engine
    runs: dict[str, Run] = field(default_factory=dict)
    """Those that have ended, finished or not."""

    blend_share: ClassVar[float] = 0.35
    """What each further model adds to the time that publishing one model takes."""

    def fit(self) -> Iterator[Run]:
        """Yield each run as it ends."""
        for run in self.engine.run(self.space.assembly.models.items()):
            self.runs[run.name] = run
            yield run

    @property
    def finished(self) -> dict[str, Run]:
        """In the config's order."""
        return {name: run for name in self.space.config.models if (run := self.runs.get(name)) and run.finished}

    @property
    def size(self) -> int | None:
        """How many models there are in all, if that is known."""
        return len(self.space.config.models)

    @property
    def complete(self) -> bool:
        """Whether another call would have nothing to add."""
        return len(self.finished) == self.size

    @property
    def never_worsens(self) -> bool:
        """Whether submissions are written along the way, each with a CV score at least as good as the last."""
        return False

    @property
    def notes(self) -> list[str]:
        if any(run.late for run in self.runs.values()):
            return ["Some models ran out of time. A later run on this OUT keeps any folds that they finished."]
        return []
