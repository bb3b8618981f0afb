"""One pool of worker processes, started once, that can be stopped at a deadline."""

import math
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

import joblib
from joblib.externals.loky import process_executor

from toolkit.store import read_object, write_object

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 27), "MALLOC_TRIM_THRESHOLD_": str(1 << 29)}
"""glibc otherwise returns each of a net's activations to the kernel, and pays page faults to get it back."""
T = TypeVar("T")


def cores() -> int:
    """How many threads this process should use. In a worker, that is its share of the machine."""
    return int(os.environ.get("OMP_NUM_THREADS") or joblib.cpu_count())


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
    """Runs jobs side by side, sharing the cores out. With a count of 0, jobs run in this process."""

    def __init__(self, count: int | None = None) -> None:
        self.count = cores() if count is None else count
        self._folder = tempfile.TemporaryDirectory(prefix="compkit-")
        self._pool: process_executor.ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    def warm_up(self) -> None:
        """Start the processes now, so that their imports overlap with whatever the caller does next."""
        for _ in range(self.count):
            self.submit(int)

    def share(self, value: T) -> Callable[[], T]:
        """A light handle for a large value, which each worker then reads once."""
        if not self.count:
            return lambda: value
        descriptor, name = tempfile.mkstemp(dir=self._folder.name)
        os.close(descriptor)
        write_object(Path(name), value)
        return lambda: _read_once(name)

    def submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        if not self.count:
            future: Future[T] = Future()
            try:
                future.set_result(job(*arguments))
            except Exception as error:
                future.set_exception(error)
            return future
        if self._pool is None:
            threads = dict.fromkeys(THREAD_VARIABLES, str(max(cores() // self.count, 1)))
            start = {"initializer": _start_worker, "initargs": (os.getpid(), self._folder.name)}
            self._pool = process_executor.ProcessPoolExecutor(self.count, env=threads | KEEP_FREED_MEMORY, **start)
        return self._pool.submit(job, *arguments)

    def stop(self) -> None:
        """Kill whatever is running. The next job starts new processes."""
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


@lru_cache(maxsize=2)
def _read_once(name: str) -> Any:
    return read_object(Path(name))


def _start_worker(parent: int, folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize  # or loky takes importing torch for a leak, and restarts
    threading.Thread(target=_exit_with, args=(parent, folder), daemon=True).start()


def _exit_with(parent: int, folder: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
