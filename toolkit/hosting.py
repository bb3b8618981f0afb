"""The far side of a cluster. Each Dask worker hosts a pool of our own processes, which can be killed and can crash."""

from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any

from distributed import Reschedule, Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker

from toolkit.parcels import Parcel
from toolkit.store import atomically
from toolkit.workers import Workers

TICK = 0.1


@dataclass
class Host(WorkerPlugin):
    """One client's pool. A Dask worker's threads are taken to be its cores."""

    threads: int

    def setup(self, worker: Worker) -> None:
        self.workers = Workers(slots(worker.state.nthreads, self.threads), self.threads)

    def teardown(self, worker: Worker) -> None:
        self.workers.close()


@dataclass
class Delivery(WorkerPlugin):
    """A shared value. As a plugin it goes once to each worker, including those that join later."""

    client: str
    file: str
    content: bytes

    def setup(self, worker: Worker) -> None:
        with atomically(_pool(worker, self.client).folder / self.file) as partial:
            partial.write_bytes(self.content)
        self.content = b""


@dataclass
class Sweeper(SchedulerPlugin):
    """Removes a client's pools and data when it leaves, be it by crashing."""

    client: str

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(client)
            for name in [name for name in scheduler.worker_plugins if name.startswith(client)]:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


def slots(cores: int, threads: int) -> int:
    """How many jobs of so many threads a worker runs at once."""
    return max(cores // threads, 1)


def carry_out(client: str, parcel: Parcel) -> bytes:
    """The Dask task. Dask cannot stop one that has started, so it looks out for being cancelled."""
    worker = get_worker()
    state, job = worker.state.tasks[worker.get_current_task()], _pool(worker, client).submit(parcel.answer)
    while not (job.done() or wait([job], TICK).done):
        if state.state == "cancelled":
            job.cancel()
    if job.cancelled():
        raise Reschedule  # if it is still wanted, this worker is shutting down
    return job.result()


def _pool(worker: Worker, client: str) -> Workers:
    host: Any = worker.plugins[client]
    return host.workers
