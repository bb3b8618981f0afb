"""The report's pictures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from competitions.helmet.columns import FRAME, FRAME_RATE, HEIGHT, SIDELINE, SNAP_FRAME, VIDEO, WIDTH
from competitions.helmet.scoring import named_right
from pipelines.helmet.annotation import annotated
from toolkit.boxes.drawing import draw_boxes
from toolkit.data import Data, Prediction
from toolkit.media.video import read_frames
from toolkit.reporting.plots import canvas

SHOWN, TURF = 2, (40, 70, 45)


def _busy_frame(lines: pd.DataFrame) -> pd.DataFrame:
    return lines[lines[FRAME] == lines[FRAME].iloc[len(lines) // 2]]


def true_and_found(data: Data, prediction: Prediction) -> Figure:
    """The middle frame of the first videos, on plain turf where there is no video."""
    pictures, found, truth = {}, [], []
    for video in prediction.index.unique()[:SHOWN]:
        lines = _busy_frame(prediction[prediction.index == video])
        name = f"{video}, frame {(frame := int(lines[FRAME].iloc[0]))}"
        frames = {} if data.media is None else dict(read_frames(str(data.media.at[video, VIDEO]), {frame}))
        pictures[name] = frames.get(frame, np.full((HEIGHT, WIDTH, 3), TURF, np.uint8))
        found.append(lines.rename({video: name}))
        if data.truth is not None:
            truth.append(data.truth[(data.truth.index == video) & (data.truth[FRAME] == frame)].rename({video: name}))
    return draw_boxes(pictures, pd.concat(found), pd.concat(truth) if truth else None, least=0, columns=1)


def named_frame(path: str, lines: pd.DataFrame) -> Figure:
    with canvas(3.2) as (figure, axes):
        for picture in annotated(path, lines, {int(_busy_frame(lines)[FRAME].iloc[0])}):
            axes.imshow(picture)
        axes.set_axis_off()
        figure.subplots_adjust(0, 0, 1, 1)
    return figure


def accuracy_over_time(data: Data, prediction: Prediction) -> Figure:
    truth = data.labels[~data.labels[SIDELINE]]
    seconds = ((truth[FRAME].to_numpy() - SNAP_FRAME) / FRAME_RATE * 4).round() / 4
    shares = pd.Series(named_right(truth, prediction)).groupby(seconds).mean()
    with canvas(2.2) as (figure, axes):
        axes.plot(shares.index, shares, marker=".")
        axes.set(xlabel="seconds after the snap", ylabel="share named right")
    return figure
