"""The gzipped submission: a team line, then a pid and 500 tracks a line."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from competitions.playlist.columns import LISTED, SEEDS, URI
from toolkit.data import Data, Prediction
from toolkit.errors import InputError, listing
from toolkit.retrieval.lists import ITEM
from toolkit.settings import at
from toolkit.store import atomically

TEAM_INFO = "team_info"
Cells = list[str]


def write_lists(path: Path, team: str, email: str, test: Data, prediction: Prediction) -> None:
    """The same lists always give the same bytes: the gzip header has no name and no time."""
    tracks = _tracks_by_pid(prediction)
    lines = ([pid, *tracks.get(pid, [])] for pid in map(str, test.ids))
    with (
        at(path.name),
        atomically(path) as partial,
        partial.open("wb") as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) as packed,
    ):
        packed.write(f"{TEAM_INFO},{team},{email}\n".encode())
        for cells in _checked(lines, test):
            packed.write(f"{','.join(cells)}\n".encode())


def check_lists(path: Path, test: Data) -> int:
    """Refuse what the platform would, or give the number of playlists."""
    with at(path.name):
        try:
            with gzip.open(path, "rt", encoding="utf-8") as file:
                real = (line for line in map(str.strip, file) if line and not line.startswith("#"))
                lines = ([cell.strip() for cell in line.split(",")] for line in real)
                if len(team := next(lines, [])) != 3 or team[0] != TEAM_INFO or not all(team):
                    raise InputError(f"the first line must be {TEAM_INFO},<team name>,<email>.")
                return sum(1 for _ in _checked(lines, test))
        except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
            raise InputError(f"this is not gzipped UTF-8 text ({error}). Give the whole .csv.gz file.") from None


def _tracks_by_pid(lines: pd.DataFrame) -> dict[str, Cells]:
    codes, uris = pd.factorize(lines[ITEM])
    spelt = uris.to_numpy(object)
    return {str(pid): spelt[codes[own]].tolist() for pid, own in lines.groupby(level=0).indices.items()}


def _checked(lines: Iterable[Cells], test: Data) -> Iterator[Cells]:
    seeds, waiting, is_uri = _tracks_by_pid(test.tables[SEEDS]), set(map(str, test.ids)), re.compile(URI).fullmatch
    for cells in lines:
        pid, *tracks = cells
        if pid not in waiting:
            raise InputError(f"the pid {pid[:40]!r} comes twice, or is not in the challenge set. Give each one line.")
        if len(tracks) != LISTED or len(distinct := set(tracks)) != LISTED:
            counts = f"{len(tracks)} tracks, {len(set(tracks))} of them distinct"
            raise InputError(f"playlist {pid} has {counts}. It must have exactly {LISTED} distinct tracks.")
        if not all(map(is_uri, tracks)):
            odd = listing((track[:60] for track in tracks if not is_uri(track)), 2)
            raise InputError(f"playlist {pid} has {odd}. A track must be spotify:track: and 22 letters or digits.")
        if shown := sorted(distinct.intersection(seeds.get(pid, ()))):
            raise InputError(f"playlist {pid} has its own seeds {listing(shown, 2)}. Leave them out.")
        waiting.remove(pid)
        yield cells
    if waiting:
        raise InputError(f"there is no line for the playlists {listing(sorted(waiting))}. Give each one line.")
