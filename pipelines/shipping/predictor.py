"""What a bundle runs: a run's way from test rows to a submission, with none of its training."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from competitions.base import Competition
from pipelines.base import Pipeline
from pipelines.solving import final_answers
from toolkit import store
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import Decision
from toolkit.ensembling import Weights
from toolkit.fits import mean_of, predict
from toolkit.means import Combine
from toolkit.portable import read_portable
from toolkit.reading.download import Download
from toolkit.stacking import on_predictions
from toolkit.workers import Workers, cores

PLACE = "predictor"


@dataclass(frozen=True)
class Member:
    places: list[str]
    """Its fitted models' folders in the bundle."""
    reads: tuple[str, ...] = ()
    """For a stack, the members whose predictions are its columns."""


@dataclass(frozen=True)
class Predictor:
    competition: Competition
    pipeline: Pipeline
    task: Task
    members: dict[str, Member]
    weights: Weights
    mean: Combine
    decision: Decision
    workers: int
    """As many as the run had, since the last digits of a prediction may depend on each one's threads."""

    def write(self, bundle: Path, data: Path, path: Path, count: int | None = None) -> int:
        """Write the submission for a download, and give its number of rows."""
        workers = Workers(min(self.workers, cores()) if count is None else count)
        with tempfile.TemporaryDirectory(prefix="compkit-") as scratch, workers, store.caching_in(Path(scratch)):
            workers.warm_up()
            download = Download.open(data, Path(scratch))
            test = self.competition.test(download, self.task)
            self.competition.check_download(download, test)
            test = self.pipeline.prepare(test, workers)
            predictions = self._predictions(self.weights, test, bundle, workers)
            answers = final_answers(test, predictions, self.weights, self.mean, self.decision)
            return self.competition.write(path, download, test, answers)

    def _predictions(self, names: Iterable[str], test: Data, bundle: Path, workers: Workers) -> dict[str, Prediction]:
        shared, cache, jobs = workers.share(test), store.cache_folder(), {}
        for name in names:
            member, rows = self.members[name], shared
            if member.reads:
                rows = workers.share(on_predictions(test, self._predictions(member.reads, test, bundle, workers)))
            jobs[name] = [workers.submit(_predict_with, bundle, place, rows, cache) for place in member.places]
        return {name: mean_of([job.result() for job in jobs.pop(name)], self.pipeline.combine) for name in list(jobs)}


def _predict_with(bundle: Path, place: str, rows: Callable[[], Data], cache: Path) -> Prediction:
    """A worker holds one fitted model at a time."""
    with store.caching_in(cache):
        return predict(read_portable(bundle / place, bundle), rows())
