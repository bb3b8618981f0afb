"""The time and peak memory of a function or a command, each in a process of its own."""

import ctypes
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import psutil

Job = Callable[[], Any]
MOST_REPEATS, REPEAT_SECONDS = 5, 1.0
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Measure:
    seconds: float
    cpu_seconds: float
    megabytes: float


class UnmeasuredError(Exception):
    """Why a job has no figures, where that is no fault of the job's."""


def of_call(job: Job, warm_up: Job, limit: float) -> tuple[Measure, Any]:
    """Its figures and result. A fork inherits the inputs, so memory is what the job needs on top of them.

    `warm_up` pays for imports and compilation. A quick job is repeated, and its best time counts.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    scratch = tempfile.TemporaryDirectory(prefix="compkit-bench-", ignore_cleanup_errors=True)
    child = multiprocessing.get_context("fork").Process(target=_serve, args=(job, warm_up, sender, scratch.name))
    child.start()
    sender.close()
    try:
        if not receiver.poll(limit):
            raise _too_slow(limit)
        outcome = receiver.recv()
    except EOFError:
        raise RuntimeError("its process died, perhaps for want of memory") from None
    finally:
        _end(child.pid)
        child.join()
        scratch.cleanup()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _serve(job: Job, warm_up: Job, sender: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch  # it is killed, so it cannot tidy up itself
    try:
        with redirect_stdout(None):
            warm_up()
            sender.send(_repeated(job))
    except Exception as error:
        sender.send(error)


def _repeated(job: Job) -> tuple[Measure, Any]:
    with suppress(AttributeError):  # glibc keeps freed memory, which the job could then use unseen
        ctypes.CDLL(None).malloc_trim(0)
    held, times = psutil.Process().memory_info().rss, []
    while len(times) < MOST_REPEATS and sum(seconds for seconds, _ in times) < REPEAT_SECONDS:
        start, cpu_start = time.perf_counter(), time.process_time()
        outcome = job()
        times.append((time.perf_counter() - start, time.process_time() - cpu_start))
        if len(times) == 1:
            result, peak = outcome, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES
    return Measure(*min(times), max(peak - held, 0) / 1e6), result


def of_command(command: Sequence[Any], limit: float) -> Measure:
    """From start to exit, imports included. Memory is summed over its workers too."""
    with tempfile.TemporaryFile("w+") as errors:
        start, cpu_start, peak, pause = time.perf_counter(), _children_seconds(), 0, 0.0
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        try:
            while not _ends_within(process, pause):
                if (now := time.perf_counter()) - start > limit:
                    raise _too_slow(limit)
                peak = max(peak, _memory_of(process.pid))
                pause = max(20 * (time.perf_counter() - now), 0.02)  # so that looking costs the command little
        finally:
            if process.poll() is None:
                _end(process.pid)
                process.wait()
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(errors.read().strip().rpartition("\n")[2] or f"exit status {process.returncode}")
    return Measure(time.perf_counter() - start, _children_seconds() - cpu_start, peak / 1e6)


def _ends_within(process: subprocess.Popen, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _children_seconds() -> float:
    return (times := os.times()).children_user + times.children_system


def _family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process := psutil.Process(pid), *process.children(recursive=True)]
    return []


def _memory_of(pid: int) -> int:
    """Where the system can tell, a page that several processes share counts once."""
    total = 0
    for process in _family(pid):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total


def _end(pid: int) -> None:
    for process in _family(pid):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _too_slow(limit: float) -> UnmeasuredError:
    return UnmeasuredError(f"stopped after {limit:g} s (see --limit)")
