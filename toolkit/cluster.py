"""Workers on other machines, through Dask. They need share no disk with this one, except for media."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import pandas as pd

from toolkit.errors import InputError
from toolkit.extras import naming_extras
from toolkit.parcels import Parcel, in_scratch, packed, unpack
from toolkit.processes import WorkerDiedError, outcome
from toolkit.store import WriteError, write_text
from toolkit.workers import Workers

with naming_extras():
    import distributed

    from toolkit import hosting

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 60
"""How long jobs wait on a cluster that has no workers."""
LOOK_SECONDS = 0.5
MOST_AT_ONCE = 1024
MEDIA_SAMPLE = 20
GO_ON = "The same command goes on from its finished folds."
T = TypeVar("T")


class Cluster(Workers):
    """A Dask scheduler's workers. `count` follows them as they come and go.

    A job gets as many threads as it would among `local` workers here, since other threads round sums differently.
    """

    def __init__(self, address: str, local: int | None = None) -> None:
        super().__init__(local)
        self.address, self._most_at_once = address, MOST_AT_ONCE
        self._paths: list[Path] = []
        self._mark: Path | None = None
        """A file in the cache, which shows that a worker sees the very same folder."""
        self._closed = threading.Event()
        self._client = _connect(address)
        try:
            self._settle_in()
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def need_media(self, media: pd.DataFrame, cache: Path | None = None) -> None:
        sample = media.iloc[:: max(len(media) // MEDIA_SAMPLE, 1)].stack().dropna()
        places = (path if path.exists() else path.parent for path in map(Path, sample))  # it may be a pattern
        self._paths += filter(Path.exists, places)
        if cache and not self._mark:
            self._mark = cache.resolve() / f".{self._client.id}"
            write_text(self._mark, "")
            self._paths.append(self._mark)

    def submit_writing(self, job: Callable[[Path, Path], T], folder: Path, cache: Path) -> Future[T]:
        def work(future: Future) -> T:
            seen = cache.resolve() if self._mark else None
            result, files = self._run(partial(in_scratch, job, packed(folder), seen), future)
            unpack(files, folder)
            return result

        return self._start(work)

    def close(self) -> None:
        self._closed.set()
        super().close()
        if self._mark:
            self._mark.unlink(missing_ok=True)
        with suppress(OSError):
            self._client.close(CONNECT_SECONDS)

    def _settle_in(self) -> None:
        with self._reaching():
            self._client.register_plugin(hosting.Sweeper(self._client.id), self._client.id)
            self._client.register_plugin(hosting.Host(self.threads), self._client.id)
            self.count = max(self._slots(), 1)

    def _hand_out(self, file: Path) -> None:
        delivery = hosting.Delivery(self._client.id, file.name, file.read_bytes())
        file.unlink()
        with self._reaching():
            self._client.register_plugin(delivery, f"{self._client.id}-{file.name}")

    def _run(self, task: Callable[[], T], future: Future) -> T:
        parcel, ended = Parcel.of(task, self._paths), threading.Event()
        with self._reaching():
            remote = self._client.submit(hosting.carry_out, self._client.id, parcel, pure=False)
            try:
                for either in (remote, future):
                    either.add_done_callback(lambda _: ended.set())
                ended.wait()
                if future.done():
                    raise WorkerDiedError("its worker was stopped")
                reply = remote.result()
            finally:
                remote.release()  # which cancels it, if it has not ended
        return outcome(reply)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise WorkerDiedError("every Dask worker that tried it died") from None
        except ModuleNotFoundError as error:
            raise InputError(f"A machine of {self.address} has no {error.name}. Install compkit on each.") from None
        except WriteError:
            raise
        except (OSError, CancelledError, distributed.client.ClosedClientError):
            raise InputError(f"Lost the scheduler at {self.address}. {GO_ON}") from None

    def _slots(self) -> int:
        return sum(hosting.slots(cores, self.threads) for cores in self._client.nthreads().values())

    def _watch(self) -> None:
        """Dask would let jobs wait for ever."""
        last_seen = time.monotonic()
        while not self._closed.wait(LOOK_SECONDS):
            with suppress(Exception):  # jobs that are under way report a lost scheduler
                if slots := self._slots():
                    self.count, last_seen = slots, time.monotonic()
            if time.monotonic() - last_seen > PATIENCE_SECONDS:
                error = InputError(f"{self.address} has no workers. Start some with `dask worker`. {GO_ON}")
                for future in list(self._pending):
                    with suppress(InvalidStateError):
                        future.set_exception(error)


def _connect(address: str) -> "distributed.Client":
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        fix = "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786."
        raise InputError(f"No Dask scheduler answers at {address}. {fix}") from None
