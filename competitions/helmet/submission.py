"""The submission's lines and rules, and the 2020 list of impacts."""

import numpy as np
import pandas as pd

from competitions.helmet.columns import FILE_BOX, FRAME, HEIGHT, HIT, KEY, PLAYERS, SIZES, VIDEO, VIEW, WIDTH
from competitions.helmet.tables import describe, videos_and_frames
from toolkit.boxes.frames import LABEL, SCORE, corners_of, to_sizes, with_corners
from toolkit.errors import InputError


def legal(boxes: pd.DataFrame) -> pd.DataFrame:
    """In whole pixels inside the picture and, where the rules force a choice within a frame, the surer boxes."""
    corners = np.rint(corners_of(boxes)).clip(0, [WIDTH, HEIGHT, WIDTH, HEIGHT])
    lines = with_corners(boxes, corners).assign(**dict(zip(SIZES, to_sizes(corners).astype(int).T, strict=True)))
    lines = lines[(lines["width"] > 0) & (lines["height"] > 0)].rename_axis(VIDEO).reset_index()
    lines = lines.sort_values([VIDEO, FRAME, SCORE], ascending=[True, True, False], kind="stable")
    lines = lines.drop_duplicates([VIDEO, FRAME, LABEL]).drop_duplicates([VIDEO, FRAME, *SIZES])
    return lines.groupby([VIDEO, FRAME], sort=False).head(PLAYERS).set_index(VIDEO)


def submission_lines(boxes: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """The boxes of the sample's frames, in its order and spelling."""
    keys = sample[KEY].drop_duplicates()
    videos, frames = videos_and_frames(keys.str.strip())
    wanted = pd.DataFrame({KEY: keys.array, VIDEO: videos, FRAME: frames})
    return wanted.merge(legal(boxes).reset_index(), on=[VIDEO, FRAME])[list(sample.columns)]


def impact_lines(boxes: pd.DataFrame) -> pd.DataFrame:
    """A submission for the 2020 competition."""
    hits = legal(boxes[boxes[HIT]])
    lines = hits.join(describe(hits.index.unique())).reset_index(drop=True).assign(**{VIDEO: hits.index + ".mp4"})
    return lines[["gameKey", "playID", VIEW, VIDEO, FRAME, *FILE_BOX]]


def check_lines(lines: pd.DataFrame, frames: pd.Series) -> None:
    """Refuse a submission, read as text, that breaks a rule."""
    boxes = lines[SIZES].apply(pd.to_numeric, errors="coerce")
    left, top, width, height = boxes.to_numpy(float).T
    rules = {
        "is not in the sample. Remove it": ~lines[KEY].isin(frames),
        "has a box with no label. Name or remove it": lines[LABEL].fillna("").str.strip() == "",
        "has a box that is not four numbers. Fill it in": ~np.isfinite(boxes).all(axis=1),
        "has a box of negative size. Mend it": (width < 0) | (height < 0),
        f"has a box that leaves the {WIDTH} x {HEIGHT} picture. Clip it": (
            (left < 0) | (top < 0) | (left + width > WIDTH) | (top + height > HEIGHT)
        ),
        f"has more than {PLAYERS} boxes. Keep the surest": lines.groupby(KEY).cumcount() >= PLAYERS,
        "has a label twice. Keep one box for each": lines.duplicated([KEY, LABEL]),
        "has the same box twice. Keep one label for each": boxes.assign(**{KEY: lines[KEY]}).duplicated(),
    }
    for fault, is_wrong in rules.items():
        if is_wrong.any():
            raise InputError(f"the frame {lines[KEY].iloc[np.argmax(is_wrong)]!r} {fault}.")
