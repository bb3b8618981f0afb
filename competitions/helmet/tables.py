"""The download's tables, read into box frames under each video's name."""

from pathlib import Path

import numpy as np
import pandas as pd

from competitions.helmet.columns import FRAME, FRAME_RATE, IMPACT, KEY, PLAY, SIDELINE, SIZES, SNAP_FRAME, VIDEO, VIEW
from toolkit.boxes.frames import CORNERS, LABEL, SCORE, box_frame, from_sizes
from toolkit.errors import InputError, listing
from toolkit.reading.tables import read_table
from toolkit.settings import at

FLAGS = {"isDefinitiveImpact": IMPACT, "isSidelinePlayer": SIDELINE}
TRUTHS = {"true": True, "1": True, "1.0": True, "yes": True, "false": False, "0": False, "0.0": False, "no": False}
NAME = r"^(?P<game>\d+)_(?P<number>\d+)_(?P<view>[A-Za-z]+)"


def videos_and_frames(keys: pd.Series) -> tuple[pd.Index, np.ndarray]:
    """`57910_001164_Sideline_1` is frame 1 of `57910_001164_Sideline`."""
    codes, distinct = pd.factorize(keys.fillna(""))
    parts = pd.Series(distinct).str.extract(rf"{NAME}_(?P<frame>\d+)$")
    if parts["frame"].hasnans:
        wrong = listing(distinct[parts["frame"].isna()])
        raise InputError(f"{KEY} must be like '57910_001164_Sideline_1', but is {wrong}. Mend those rows.")
    names = _play_names(parts["game"], parts["number"]) + "_" + parts["view"].str.capitalize()
    return pd.Index(names.array.take(codes), name=VIDEO), parts["frame"].astype(int).to_numpy()[codes]


def _play_names(games: pd.Series, numbers: pd.Series) -> pd.Series:
    """A play's number is padded in file names, and not in tables."""
    return games.astype(int).astype("str") + "_" + numbers.astype(int).astype("str").str.zfill(6)


def describe(videos: pd.Index) -> pd.DataFrame:
    """A row for each video, with what its name tells."""
    parts = videos.to_series().str.extract(NAME)
    numbers = {"gameKey": parts["game"].astype(int), "playID": parts["number"].astype(int)}
    return pd.DataFrame({**numbers, VIEW: parts["view"], PLAY: _play_names(parts["game"], parts["number"])})


def read_labels(path: Path) -> pd.DataFrame:
    table = read_table(path, text=[KEY, LABEL, *FLAGS], numbers=SIZES)
    with at(path.name):
        flags = {ours: _flags(table[theirs]) for theirs, ours in FLAGS.items()}
        return _in_order(_boxes(table).assign(**{LABEL: _filled(table, [LABEL])[LABEL].str.upper().array}, **flags))


def read_detections(path: Path) -> pd.DataFrame:
    table = read_table(path, text=[KEY], numbers=[*SIZES, "conf"])
    with at(path.name):
        if not _filled(table, ["conf"])["conf"].between(0, 1).all():
            raise InputError("conf must be from 0 to 1. Rescale it.")
        return _in_order(_boxes(table).assign(**{SCORE: table["conf"].to_numpy(float)}))


def read_stills(path: Path) -> pd.DataFrame:
    """Under each picture's file name. All kinds of helmet are one label."""
    table = read_table(path, text=["image"], numbers=SIZES)
    with at(path.name):
        return box_frame(_filled(table, ["image"])["image"].array, _corners(table), "helmet")


def read_tracking(path: Path) -> pd.DataFrame:
    """Under each play's name, with the time as a video's frame number, which may be negative and need not be whole."""
    table = read_table(path, text=["player", "time", "event"], numbers=["gameKey", "playID", "x", "y", "o"])
    with at(path.name):
        _filled(table, ["gameKey", "playID", "player", "time"])
        plays, times = _play_names(table["gameKey"], table["playID"]), _times(table["time"])
        snaps = times.where(table["event"].str.lower() == "ball_snap").groupby(plays).transform("min")
        frames = (times - snaps).dt.total_seconds() * FRAME_RATE + SNAP_FRAME
    moves = table[["x", "y", "o"]].astype(float).assign(player=table["player"].str.upper(), **{FRAME: frames})
    return moves.set_axis(pd.Index(plays, name=PLAY)).dropna(subset=["x", "y", FRAME])


def _times(cells: pd.Series) -> pd.Series:
    times = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce")
    if times.hasnans:
        wrong = listing(cells[times.isna()], 1)
        raise InputError(f"time must be like '2019-09-08T21:13:09.299Z', but is {wrong}. Use the file as downloaded.")
    return times


def _boxes(table: pd.DataFrame) -> pd.DataFrame:
    videos, frames = videos_and_frames(table[KEY])
    return pd.DataFrame(_corners(table), videos, CORNERS).assign(**{FRAME: frames})


def _corners(table: pd.DataFrame) -> np.ndarray:
    sizes = _filled(table, SIZES).to_numpy(float)
    if (wrong := (sizes[:, 2:] < 0).any(axis=1) | np.isinf(sizes).any(axis=1)).any():
        raise InputError(f"row {wrong.argmax() + 1} has a box of negative or endless size. Mend or remove it.")
    return from_sizes(sizes)


def _in_order(boxes: pd.DataFrame) -> pd.DataFrame:
    return boxes.sort_values([VIDEO, FRAME], kind="stable")


def _filled(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    if (gaps := table[columns].isna().to_numpy()).any():
        row, column = np.argwhere(gaps)[0]
        raise InputError(f"row {row + 1} has no {columns[column]}. Fill it in, or remove the row.")
    return table[columns]


def _flags(cells: pd.Series) -> np.ndarray:
    flags = cells.str.lower().map(TRUTHS)
    if flags.hasnans:
        raise InputError(
            f"{cells.name} must be True or False, but has {listing(cells[flags.isna()].unique())}. Mend it."
        )
    return flags.to_numpy(bool)
