"""One worker process, which takes pickled tasks through a pipe. It can be killed, or die, without harming another."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from traceback import format_exception
from typing import Any

import cloudpickle

from toolkit.extras import naming_extras

# The parent decides what Ctrl-C means.
START = """import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); _, parent, folder, *sys.path = sys.argv
from toolkit.processes import serve; serve(int(parent), folder)"""


class WorkerDiedError(RuntimeError):
    """The process ended in the middle of a task."""


class InWorkerError(Exception):
    """Holds the traceback of an error from a worker, as its cause."""


class Process:
    """If this process's parent dies, it removes `folder` and ends."""

    def __init__(self, environment: Mapping[str, str], folder: str) -> None:
        command, pipe = [sys.executable, "-c", START, str(os.getpid()), folder, *sys.path], subprocess.PIPE
        self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, env={**os.environ, **environment})
        self._killed = False

    @property
    def alive(self) -> bool:
        return not self._killed and self._child.poll() is None

    def ask(self, task: bytes) -> bytes:
        """What `answer` gives for this pickled function, over there."""
        assert self._child.stdin and self._child.stdout
        try:
            pickle.dump(task, self._child.stdin)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise WorkerDiedError(f"its worker {_ending(self._child.returncode)}") from None

    def kill(self) -> None:
        """With whatever it has started. Any thread may call this."""
        import psutil

        if self.alive:
            self._killed = True
            with suppress(psutil.NoSuchProcess):
                for descendant in psutil.Process(self._child.pid).children(recursive=True):
                    descendant.kill()
            self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:  # shuts the pipes, and waits
            pass


def _ending(status: int) -> str:
    if status >= 0:
        return f"ended with status {status}"
    return "was killed, perhaps for want of memory" if status == -9 else f"crashed ({signal.strsignal(-status)})"


def answer(task: Callable[[], Any]) -> bytes:
    """Call a function, and pickle its result or its error for `outcome` to open."""
    try:
        with naming_extras():
            return cloudpickle.dumps((task(), None))
    except Exception as error:
        trace = "".join(format_exception(error))
        with suppress(Exception):
            pickle.loads(reply := cloudpickle.dumps((error, trace)))  # not every error survives pickling
            return reply
        return cloudpickle.dumps((RuntimeError(f"{type(error).__name__}: {error}"), trace))


def outcome(reply: bytes) -> Any:
    value, trace = pickle.loads(reply)
    if trace:
        raise value from InWorkerError(f"\n{trace}")
    return value


def serve(parent: int, folder: str) -> None:
    tasks, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a model prints must stay out of the pipe
    (watcher := threading.Thread(target=_end_with, args=(parent, folder), daemon=True)).start()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            reply = answer(partial(_call, pickle.load(tasks)))
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
    watcher.join(1)  # the pipe shuts just before the parent is seen to be gone


def _call(task: bytes) -> Any:
    return pickle.loads(task)()


def _end_with(parent: int, folder: str) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
