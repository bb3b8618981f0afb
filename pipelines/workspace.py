"""A run's surroundings: its config, its download or demo data, and its output folder."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import filelock
import numpy as np

from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import config_path
from toolkit import store
from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.extras import naming_extras
from toolkit.fingerprint import fingerprint, forget_sources
from toolkit.folds import Folds, make_folds
from toolkit.reading.by_id import read_folds
from toolkit.reading.download import Download
from toolkit.settings import at
from toolkit.validation import open_workers
from toolkit.workers import Workers, cores

DEMO_NOTE = "DEMO: this run is on generated data. Its scores say nothing about the real competition."
GENERATED = ".generated"
"""The file that marks a folder of demo data."""


@dataclass(frozen=True)
class Workspace:
    assembly: Assembly
    download: Download
    out: Path
    demo: bool

    @property
    def config(self) -> Config:
        return self.assembly.config

    @property
    def cache(self) -> Path:
        return self.out / "cache"

    def with_config(self, **changes: Any) -> Self:
        return replace(self, assembly=Assembly(self.config.model_copy(update=changes))) if changes else self

    def workers(self) -> Workers:
        """No more than there are folds, so that a large machine gives each fold several threads."""
        folds = self.config.folds
        jobs = (len(self.config.models) or cores()) if folds.holdout else folds.count * folds.repeats
        count = min(cores(), jobs) if self.config.workers is None else self.config.workers
        return open_workers(count, self.config.cluster)

    def read(self) -> tuple[Self, Data, Data]:
        """The training and test rows, and this workspace with all that follows from them written into its config."""
        space = self.with_config(**self.assembly.pipeline.settle(self))
        train, competition = space.labelled(), space.assembly.competition
        test = competition.test(space.download, train.task)
        competition.check_download(space.download, test)
        space = space.with_config(**space.assembly.pipeline.plan(space, train, test))
        space.assembly.check_suits(train)
        return space, replace(train, gap=space.config.folds.gap), test

    def labelled(self) -> Data:
        with store.caching_in(self.cache):
            data = replace(self.assembly.competition.train(self.download), gap=self.config.folds.gap)
        self.assembly.metric.check(data.task)
        if self.config.sample:
            data = data.take(
                np.sort(np.random.default_rng(self.config.seed).permutation(len(data))[: self.config.sample])
            )
        return data

    def prepared(self, data: Data, workers: Workers) -> Data:
        if data.media is not None:
            workers.need_media(data.media, self.cache)
            data = replace(data, stamp=self.download.stamp)
        with store.caching_in(self.cache):
            return self.assembly.pipeline.prepare(data, workers)

    def folds(self, data: Data) -> Folds:
        plan = self.config.folds
        if plan.file:
            return read_folds(Path(plan.file), data)
        options = plan.model_dump(include={"repeats", "stratify", "holdout", "horizon"})
        return make_folds(data, plan.count, seed=self.config.seed, **options)

    def engine(self, train: Data, folds: Folds, test: Data | None, **options: Any) -> Engine:
        combine, refit = self.assembly.pipeline.combine, self.config.refit
        return Engine(train, folds, test, cache=self.cache, combine=combine, refit=refit, **options)


@contextmanager
def open_workspace(
    competition: str | Path,
    data: str | Path | None,
    out: str | Path | None,
    preset: str | None,
    settings: Mapping[str, Any],
    demo: bool = False,
) -> Iterator[Workspace]:
    """Data comes from `data`, else `data/<competition>`, else it is generated. An OUT serves one run at a time."""
    forget_sources()
    path = config_path(str(competition), preset)
    assembly = Assembly(Config.load(path, settings))
    with at(path.name):
        assembly.check()
    name = assembly.config.name_at(path)
    if data is None:
        data = usual_data(name)
    elif not str(data).strip() or not Path(data).expanduser().exists():
        raise InputError(f"{str(data)!r} does not exist. Give the folder or zip of the competition's download.")
    folder = Path(out or Path("runs", name if data else f"{name}-demo")).expanduser()
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    try:
        lock = _lock(folder).acquire()
    except filelock.Timeout:
        raise InputError(f"Another run is using {folder}. Wait for it, or choose another OUT.") from None
    with lock, naming_extras():
        download = Download.open(data or _demo(assembly, folder), folder)
        yield Workspace(assembly, download, folder, demo=demo or data is None)


def usual_data(name: str) -> Path | None:
    return next((place for place in (Path("data", name), Path("data", f"{name}.zip")) if place.exists()), None)


def _lock(out: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(out / "cache" / "lock", blocking=False)


def is_busy(out: Path) -> bool:
    """Whether a run has this OUT and its cache."""
    try:
        with _lock(out):
            return False
    except filelock.Timeout:
        return True


def _demo(assembly: Assembly, out: Path) -> Path:
    with suppress(*store.DAMAGED):
        if store.read_json(out / "summary.json").get("demo") is False:
            raise InputError(f"{out} holds a run on real data, which a demo would replace. Give DATA, or another OUT.")
    folder, key = out / "demo-data", fingerprint(assembly.competition)
    marker = folder / GENERATED
    if not marker.exists() or marker.read_text() != key:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        assembly.competition.demo(folder)
        marker.write_text(key)
    return folder
