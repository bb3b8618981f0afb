"""Work on the videos themselves: pictures for a detector to learn from, its boxes, and what boxes look like."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from competitions.helmet.columns import FRAME, SNAP_FRAME, STILLS, VIDEO, VIEW
from pipelines.helmet.teams import KIT_COLOURS, kit_looks
from toolkit.boxes.frames import CORNERS, DETECTION, LABEL, box_frame, corners_of
from toolkit.data import Data
from toolkit.errors import InputError, listing
from toolkit.media.video import read_frames
from toolkit.store import atomically


def pictures(data: Data, per_video: int, views: Collection[str], folder: Path) -> Data | None:
    """The stills, and frames of the labelled videos from the snap on, which are saved in `folder`."""
    parts = []
    if STILLS in data.tables:
        stills = data.tables[STILLS]
        view = stills.index.str.extract(r"_([A-Za-z]+)_frame\d+\.\w+$", expand=False)
        parts.append(stills[view.isna() | view.isin(list(views))])
    if data.media is not None and per_video:
        for video, path in data.media.loc[data.rows[VIEW].isin(list(views)), VIDEO].items():
            parts.append(_saved_frames(Path(path), data.labels[data.labels.index == video], per_video, folder))
    if not sum(map(len, parts)):
        return None
    boxes = pd.concat(parts)[[*CORNERS, LABEL]].rename_axis("image")
    paths = boxes.index.unique()
    if absent := [Path(path).name for path in paths if not Path(path).is_file()]:
        raise InputError(
            f"images/ lacks {listing(absent)}, which image_labels.csv names. Add them, or remove their rows."
        )
    return Data(pd.DataFrame(index=paths), DETECTION, boxes, media=paths.to_frame(), stamp=data.stamp)


def _saved_frames(path: Path, truth: pd.DataFrame, count: int, folder: Path) -> pd.DataFrame:
    from PIL import Image

    frames, files = np.unique(truth[FRAME][truth[FRAME] >= SNAP_FRAME]), {}
    wanted = {int(part[len(part) // 2]) for part in np.array_split(frames, count) if len(part)}
    for frame, picture in read_frames(path, wanted):
        files[frame] = str(file := folder / f"{path.stem}_{frame}.jpg")
        if not file.exists():
            with atomically(file) as partial:
                Image.fromarray(picture).save(partial, quality=95)
    shown = truth[truth[FRAME].isin(list(files))]
    return box_frame(shown[FRAME].map(files).to_numpy(str), corners_of(shown), "helmet")


def detect(detector: Any, path: str, every: int = 1) -> pd.DataFrame:
    """A fitted detector's boxes in the first frame, every `every` frames from there, and the last."""
    found = [detector.detect([picture]).assign(**{FRAME: frame}) for frame, picture in read_frames(path, every=every)]
    return pd.concat(found).drop(columns=LABEL)


def looks_of(boxes: pd.DataFrame, path: str) -> np.ndarray:
    """A box in a frame that the video lacks has no colours."""
    lines, corners = boxes.groupby(FRAME).indices, corners_of(boxes)
    looks = np.zeros((len(boxes), KIT_COLOURS), np.float32)
    for frame, picture in read_frames(path, lines):
        looks[lines[frame]] = kit_looks(picture, corners[lines[frame]])
    return looks
