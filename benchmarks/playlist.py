"""Time and memory of the default playlist preset, on playlists that are generated into FOLDER once, untimed.

    python benchmarks/playlist.py whole FOLDER PLAYLISTS CHALLENGE
    python benchmarks/playlist.py stages FOLDER PLAYLISTS CHALLENGE

`whole` is a cold run. Its memory is the peak of the sum of all its processes' resident sizes. `stages` gives the
processor time of the parts that grow with the number of playlists, and the peak of the one process that runs them.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from competitions.playlist.competition import Playlist
from competitions.playlist.demo import write_demo
from pipelines.playlist.catalogue import Catalogue
from pipelines.playlist.features import Candidates
from pipelines.playlist.library import Library
from pipelines.playlist.models import Ranked
from toolkit.reading.download import Download
from toolkit.store import atomically

QUERIES = 200


def generated(folder: Path, playlists: int, challenge: int) -> Path:
    if not (download := folder / f"{playlists}-{challenge}").exists():
        with atomically(download) as partial:
            partial.mkdir()
            write_demo(partial, playlists, challenge, seed=0)
            (partial / "audio_features.csv").unlink()
    return download


def resident(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(own.memory_info().rss for own in [process, *process.children(recursive=True)])
    return 0


def whole(download: Path) -> None:
    with tempfile.TemporaryDirectory(dir=download.parent) as out:
        command = [Path(sys.executable).with_name("compkit"), "run", "playlist", "--data", download, "--out", out]
        start, run, peak = time.monotonic(), psutil.Popen(command), 0
        while run.poll() is None:
            peak = max(peak, resident(run))
            time.sleep(0.25)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
        seconds, written = time.monotonic() - start, sum(file.stat().st_size for file in Path(out).rglob("*"))
    print(f"{seconds:.0f} s, {peak / 1e9:.2f} GB of memory, {written / 1e9:.2f} GB written")


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = sum(os.times()[:4])  # with the workers that have ended
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{name}: {sum(os.times()[:4]) - start:.1f} s, peak so far {peak:.2f} GB", flush=True)


def stages(folder: Path) -> None:
    rules, download, catalogue, model = Playlist(), Download(folder, folder.name), Catalogue(), Ranked()
    with stage("parse and cut"):
        train = rules.train(download)
    with stage("number"):
        playlists = catalogue.learn(train)
    with stage(f"a library of {len(playlists.entries.items):,} entries and {playlists.entries.width:,} tracks"):
        library = Library(playlists, model.neighbours, model.factors, model.word2vec)
    queries = catalogue.queries(rules.test(download, train.task)).take(np.arange(QUERIES))
    with stage(f"candidates and features of {QUERIES} queries"):
        for near in library.surroundings(queries):
            Candidates(library, near, near.candidates(model.candidates)).features()


if __name__ == "__main__":
    mode, place, *sizes = sys.argv[1:]
    {"whole": whole, "stages": stages}[mode](generated(Path(place), *map(int, sizes)))
