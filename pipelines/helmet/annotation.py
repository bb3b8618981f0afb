"""Named helmets and claimed impacts, drawn on their video."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from competitions.helmet.columns import FRAME, HIT
from competitions.helmet.scoring import FRAME_SLACK
from toolkit.boxes.frames import CORNERS, LABEL
from toolkit.media.video import read_frames

HOME_COLOUR, VISITOR_COLOUR, IMPACT_COLOUR = "#ffd23f", "#5ce1ff", "#ff2a2a"


def annotated(path: str, lines: pd.DataFrame, wanted: Collection[int] | None = None) -> Iterator[np.ndarray]:
    """An impact stays marked for a few frames either side, or it would pass unseen."""
    from PIL import Image, ImageDraw, ImageFont

    font, by_frame = ImageFont.load_default(13), lines.groupby(FRAME).indices
    boxes, hits = list(lines[[LABEL, *CORNERS]].itertuples(index=False)), lines[lines[HIT]]
    for frame, pixels in read_frames(path, wanted):
        draw = ImageDraw.Draw(picture := Image.fromarray(pixels))
        struck = set(hits[LABEL][np.abs(hits[FRAME].to_numpy() - frame) <= FRAME_SLACK])
        for label, *corners in (boxes[line] for line in by_frame.get(frame, [])):
            colour = HOME_COLOUR if label.startswith("H") else VISITOR_COLOUR
            draw.rectangle(corners, None, *((IMPACT_COLOUR, 3) if label in struck else (colour, 1)))
            draw.text((corners[0], corners[1] - 2), label, colour, font, "lb", stroke_width=1, stroke_fill="black")
        yield np.asarray(picture)
