"""What a benchmark is given, what it gives back, and how its sides are raced."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import Job, Measure, UnmeasuredError, of_call
from competitions.base import Competition
from toolkit.data import Data
from toolkit.extras import install_advice
from toolkit.reading.download import Download

OURS, WARM_UP_SCALE = "compkit", 0.005
INSTALL = {
    # AutoGluon's own requirements would replace this project's pandas.
    "autogluon": "pip install --no-deps --target FOLDER autogluon.core autogluon.common autogluon.features,"
    " and put FOLDER on PYTHONPATH",
    "ensemble_boxes": "pip install ensemble-boxes",
    "iterstrat": "pip install iterative-stratification",
    "pycocotools": "pip install pycocotools",
    "statsmodels": "pip install statsmodels",
}


@dataclass(frozen=True)
class Bench:
    scratch: Path
    scale: float = 1.0
    """Times the real size, for generated data."""
    download: Path | None = None
    """The user's own, which is taken whole."""
    limit: float = 600.0
    """Seconds for one job."""

    def count(self, real: int, least: int = 1) -> int:
        return max(round(real * self.scale), least)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def opened(self, generate: Callable[[Path], object]) -> Download:
        """The user's download, or else what this writes into a folder."""
        if not self.download:
            generate(folder := self.folder())
        return Download.open(self.download or folder, self.scratch / "unpacked")

    def train(self, competition: Competition) -> Data:
        return competition.train(self.opened(competition.demo))


def close(ours: Any, theirs: Any, within: float = 1e-6) -> bool:
    return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, rtol=within, atol=within, equal_nan=True)


@dataclass(frozen=True)
class Race:
    """Inputs are made before the clock starts. A peer imports its library within its job, so that it may be absent."""

    inputs: str
    ours: Job
    peers: Mapping[str, Job] = field(default_factory=dict)
    agree: Callable[[Any, Any], bool] | None = close
    """Of our result and a peer's. None where the two jobs are alike, but not the same."""


@dataclass(frozen=True)
class Line:
    part: str
    inputs: str
    side: str
    measure: Measure | None = None
    note: str = ""
    failed: bool = False


def unmeasured(part: str, inputs: str, side: str, error: Exception) -> Line:
    if isinstance(error, ModuleNotFoundError):
        advice = INSTALL.get((error.name or "").partition(".")[0]) or install_advice(error)
        return Line(part, inputs, side, note=f"skipped: {error.name} is not installed. {advice}")
    failed = not isinstance(error, UnmeasuredError)
    return Line(part, inputs, side, note=f"FAILED: {error}" if failed else str(error), failed=failed)


def raced(part: str, build: Callable[[Bench], Race], bench: Bench) -> Iterator[Line]:
    """Our line, and then each peer's."""
    race, small = build(bench), build(replace(bench, scale=WARM_UP_SCALE, download=None))
    ours, result = of_call(race.ours, small.ours, bench.limit)
    yield Line(part, race.inputs, OURS, ours)
    for name, job in race.peers.items():
        try:
            measure, theirs = of_call(job, small.peers[name], bench.limit)
        except Exception as error:
            yield unmeasured(part, race.inputs, name, error)
            continue
        differ = race.agree is not None and not race.agree(result, theirs)
        verdict = "RESULTS DIFFER" if differ else "results agree" if race.agree else "results not compared"
        yield Line(part, race.inputs, name, measure, f"{measure.seconds / ours.seconds:.1f} x ours; {verdict}", differ)
