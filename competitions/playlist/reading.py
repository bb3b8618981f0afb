"""The JSON files, as frames. Each slice is parsed once, side by side with others, and kept as Parquet."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from competitions.playlist.columns import ALBUM, ARTIST, ARTIST_NAME, HOLDOUTS, NAME, PID, POSITION, TITLE, URI
from toolkit import store
from toolkit.errors import InputError, listing
from toolkit.fingerprint import fingerprint
from toolkit.media.files import file_stamp
from toolkit.retrieval.lists import ITEM
from toolkit.settings import at
from toolkit.workers import Workers

TEXTS = ("track_uri", NAME, "artist_uri", ARTIST_NAME, ALBUM)
TRACK = pa.struct({POSITION: pa.int32(), **dict.fromkeys(TEXTS, pa.string())})
PLAYLIST = pa.struct({PID: pa.int64(), TITLE: pa.string(), HOLDOUTS: pa.int32(), "tracks": pa.list_(TRACK)})
MOST_BYTES, SLICES_AT_ONCE = 2**30, 24
FEW_SLICES = 8
"""So few are parsed before a worker has started."""


class Contents(NamedTuple):
    playlists: pd.DataFrame
    """By pid."""
    entries: pd.DataFrame
    """By pid too, in order: the `item` as a position in `tracks`, and its `pos`. A repeated track is there once."""
    tracks: pd.DataFrame

    def lines(self) -> pd.DataFrame:
        """The entries, with their tracks as URIs."""
        return self.entries.assign(**{ITEM: pd.Categorical.from_codes(self.entries[ITEM], self.tracks.index)})


def read_playlists(path: Path) -> Contents:
    """A slice or the challenge set."""
    with at(path.name):
        found = _parsed(path)
        if found.field(PID).null_count or found.field("tracks").null_count:
            raise InputError("a playlist has no pid, or no list of tracks. Download it again.")
        pids, lists = pd.Index(found.field(PID).to_numpy(), name=PID), found.field("tracks")
        if not pids.is_unique:
            raise InputError(f"the pids {listing(pids[pids.duplicated()].unique())} repeat. Keep one playlist each.")
        columns = {TITLE: found.field(TITLE).fill_null(""), HOLDOUTS: found.field(HOLDOUTS).cast(pa.float32())}
        playlists = pa.table({**columns, "size": lists.value_lengths()}).to_pandas().set_axis(pids)
        return Contents(playlists, *_entries_and_tracks(lists, pids))


def _parsed(path: Path) -> pa.StructArray:
    if path.stat().st_size > MOST_BYTES:
        raise InputError("this is over 1 GB. Split it into slices of some thousands of playlists.")
    try:
        with pa.input_stream(path) as stream:
            found = pa.array(json.loads(stream.read())["playlists"], PLAYLIST)
    except (ValueError, OSError) as error:
        raise InputError(f"cannot be read as playlists in JSON ({error}). Download it again.") from None
    except (KeyError, TypeError, OverflowError) as error:
        raise InputError(f"its 'playlists' are absent or not as published ({error}). Download it again.") from None
    if not len(found) or found.null_count:
        raise InputError("its 'playlists' are empty. Download it again.")
    return found


def _entries_and_tracks(lists: pa.ListArray, pids: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    flat = lists.flatten()
    if flat.field("track_uri").null_count or flat.field(POSITION).null_count:
        raise InputError("a track has no track_uri, or no pos. Download it again.")
    items = flat.field("track_uri").dictionary_encode().indices.to_numpy()
    entries = pd.DataFrame({"row": lists.value_parent_indices(), ITEM: items, POSITION: flat.field(POSITION)})
    entries = entries.sort_values(["row", POSITION], kind="stable").drop_duplicates(["row", ITEM])
    tracks = pa.Table.from_struct_array(flat.take(np.unique(items, return_index=True)[1])).to_pandas()
    if len(odd := tracks["track_uri"][~tracks["track_uri"].str.fullmatch(URI)]):
        raise InputError(f"{listing(odd)} must be spotify:track: and 22 letters or digits. Download it again.")
    tracks[ARTIST] = tracks["artist_uri"].fillna(tracks[ARTIST_NAME])
    tracks = tracks.set_index("track_uri")[[NAME, ARTIST, ARTIST_NAME, ALBUM]]
    return entries[[ITEM, POSITION]].set_axis(pids[entries["row"]]), tracks


def read_slices(paths: Sequence[Path]) -> Contents:
    """All the slices as one. Only a few at a time have their tracks' names in memory."""
    tracks, parts = pd.DataFrame(), []
    with Workers(0 if len(paths) <= FEW_SLICES else None) as workers:
        for start in range(0, len(paths), SLICES_AT_ONCE):
            some = paths[start : start + SLICES_AT_ONCE]
            jobs = [workers.submit(_read_once, path, store.cache_folder()) for path in some]
            tracks, renumbered = _merged(tracks, [job.result() for job in jobs])
            parts += renumbered
    playlists, entries = (pd.concat(frames) for frames in zip(*parts, strict=True))
    if not (pids := playlists.index).is_unique:
        raise InputError(f"The pids {listing(pids[pids.duplicated()].unique())} are in two slices. Keep one of each.")
    order = tracks.index.argsort()  # so that a track's number says nothing of which playlists have it
    entries[ITEM] = np.argsort(order).astype(np.int32)[entries[ITEM]]
    return Contents(playlists, entries, tracks.iloc[order])


def _merged(known: pd.DataFrame, slices: list[Contents]) -> tuple[pd.DataFrame, list[tuple[pd.DataFrame, ...]]]:
    """The known tracks followed by the new, and each slice's playlists and entries under that numbering."""
    tables = [known, *(part.tracks for part in slices)]
    together = pd.concat([table for table in tables if len(table)] or tables[1:])
    numbers = together.index.factorize()[0].astype(np.int32)
    pieces = np.split(numbers, np.cumsum([len(table) for table in tables])[:-1])[1:]
    renumbered: list[tuple[pd.DataFrame, ...]] = [
        (part.playlists, part.entries.assign(**{ITEM: piece[part.entries[ITEM]]}))
        for part, piece in zip(slices, pieces, strict=True)
    ]
    return together.iloc[np.unique(numbers, return_index=True)[1]], renumbered


def _read_once(path: Path, cache: Path | None) -> Contents:
    if cache is None:
        return read_playlists(path)
    key = fingerprint(read_playlists, file_stamp(path))
    files = [cache / "slices" / f"{key}-{name}.parquet" for name in Contents._fields]
    with suppress(*store.DAMAGED):
        return Contents(*map(store.read_frame, files))
    for file, frame in zip(files, contents := read_playlists(path), strict=True):
        store.write_frame(file, frame)
    return contents
