"""One pool of worker processes, started once. Any job can be stopped, and a worker that dies costs only its job."""

import math
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Self, TypeVar

import cloudpickle
import pandas as pd

from toolkit.extras import naming_extras
from toolkit.processes import Process, WorkerDiedError, outcome
from toolkit.store import read_object, write_object

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 27), "MALLOC_TRIM_THRESHOLD_": str(1 << 29)}
"""glibc otherwise returns each of a net's activations to the kernel, and pays page faults to get it back."""
FOLDER_VARIABLE = "COMPKIT_SHARED"
T = TypeVar("T")


def cores() -> int:
    """How many threads this process should use. In a worker, that is its share of the machine."""
    if share := os.environ.get("OMP_NUM_THREADS"):
        return int(share)
    import joblib

    return joblib.cpu_count()


@dataclass
class Deadline:
    """A moment on the monotonic clock, less the seconds kept back for what must follow."""

    at: float = math.inf
    reserve: float = 0.0

    @classmethod
    def after(cls, seconds: float | None, start: float | None = None) -> Self:
        return cls(math.inf if seconds is None else (start or time.monotonic()) + seconds)

    @property
    def left(self) -> float:
        return self.at - self.reserve - time.monotonic()


class Workers:
    """Runs jobs side by side, sharing the cores out. With a count of 0, jobs run in this process.

    Cancelling a job's future stops the job, even if it has started. A job whose worker dies gets one more try.
    """

    def __init__(self, count: int | None = None, threads: int | None = None) -> None:
        self.count = self._most_at_once = cores() if count is None else count
        self.threads = threads or max(cores() // max(self.count, 1), 1)
        self._scratch = tempfile.TemporaryDirectory(prefix="compkit-", ignore_cleanup_errors=True)
        self.folder = Path(self._scratch.name)
        self._minders: ThreadPoolExecutor | None = None
        """Threads that each wait on a process of their own."""
        self._processes: dict[int, Process] = {}
        self._pending: set[Future] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_up(self, *modules: str) -> None:
        """Start the processes now, so that these imports overlap with whatever the caller does next."""
        for _ in range(self.count):
            self.submit(_import, modules)

    def share(self, value: T) -> Callable[[], T]:
        """A light handle for a large value, which each worker then reads once."""
        if not self.count:
            return lambda: value
        write_object(path := self.folder / uuid.uuid4().hex, value)
        self._hand_out(path)
        return partial(_read_once, path.name)

    def need_media(self, media: pd.DataFrame, cache: Path | None = None) -> None:
        """Say that later jobs read these paths, and exchange files through `cache`. Local workers always can."""

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._start(partial(self._run, partial(job, *arguments)))

    def submit_writing(self, job: Callable[[Path, Path], T], folder: Path, cache: Path) -> Future[T]:
        """For a job that takes these two folders. What it leaves in the first is there, wherever it ran."""
        return self.submit(job, folder, cache)

    def stop(self) -> None:
        """Kill whatever is running. The next job starts new processes."""
        for future in list(self._pending):
            future.cancel()
        if self._minders:
            self._minders.shutdown()
        self._minders = None
        while self._processes:
            self._processes.popitem()[1].close()

    def close(self) -> None:
        self.stop()
        self._scratch.cleanup()

    def _hand_out(self, file: Path) -> None:
        """Local workers read it where it is."""

    def _start(self, work: Callable[[Future], T]) -> Future[T]:
        future: Future[T] = Future()  # never marked as running, so that it can still be cancelled
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        if self.count:
            self._minders = self._minders or ThreadPoolExecutor(self._most_at_once)
            self._minders.submit(_settle, future, work)
        else:
            _settle(future, work)
        return future

    def _run(self, task: Callable[[], T], future: Future) -> T:
        if not self.count:
            with naming_extras():
                return task()
        pickled = cloudpickle.dumps(task)
        with suppress(WorkerDiedError):
            return outcome(self._ask(pickled, future))
        return outcome(self._ask(pickled, future))

    def _ask(self, task: bytes, future: Future) -> bytes:
        if future.cancelled():
            raise WorkerDiedError("its worker was stopped")
        process = self._processes.get(minder := threading.get_ident())
        if not (process and process.alive):
            settings = dict.fromkeys(THREAD_VARIABLES, str(self.threads)) | {FOLDER_VARIABLE: str(self.folder)}
            process = self._processes[minder] = Process(settings | KEEP_FREED_MEMORY, str(self.folder))
        future.add_done_callback(lambda done: process.kill() if done.cancelled() else None)
        return process.ask(task)


def _settle(future: Future[T], work: Callable[[Future], T]) -> None:
    with suppress(InvalidStateError):  # it was cancelled meanwhile
        try:
            if not future.done():
                future.set_result(work(future))
        except Exception as error:
            future.set_exception(error)


def _import(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)


@lru_cache(maxsize=2)
def _read_once(name: str) -> Any:
    return read_object(Path(os.environ[FOLDER_VARIABLE], name))
