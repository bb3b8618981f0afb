"""The helmet model, from boxes or video to named helmets with their collisions, and how its predictions combine."""

import copy
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from competitions.helmet.columns import DETECTIONS, FRAME, IMPACT, PLAY, TRACKING, VIDEO
from pipelines.helmet import footage
from pipelines.helmet.collisions import CHANCE, LEAST_IMPACTS, RULE, Collisions, Share
from pipelines.helmet.naming import Naming
from toolkit.boxes.frames import CORNERS, LABEL, SCORE, box_frame
from toolkit.boxes.fusion import fuse
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.store import cache_folder, shared
from toolkit.tracking import Tracker

COLUMNS = [FRAME, *CORNERS, LABEL, SCORE, RULE, CHANCE]


@dataclass
class Helmets(Naming):
    model: Any = None
    """A detector. Without one, or without video, the supplied boxes are named."""
    views: tuple[Literal["Endzone", "Sideline"], ...] = ("Endzone", "Sideline")
    frames_per_video: NonNegativeInt = 8
    """The detector learns from the stills, and from this many frames of each training video of these views."""
    detect_every: PositiveInt = 1
    """It sees one frame in this many. Boxes for the rest are interpolated."""
    least_score: Share = 0.05
    use_looks: bool = True
    """Whether colours help to track and to tell the teams apart, where there is video."""
    collisions: Collisions = field(default_factory=Collisions)
    impact_videos: NonNegativeInt = 1000
    """How many training videos the collision score may learn from. Each must be named first."""

    space: ClassVar = {
        **{f"tracker.{name}": entry for name, entry in Tracker.space.items()},
        "paths.box_worth": {"low": 4.0, "high": 10.0},
        "paths.switch_cost": {"low": 0.0, "high": 5.0},
        "team_weight": {"low": 0.0, "high": 6.0},
    }

    def fit(self, data: Data) -> Self:
        self.model_, self.key_ = self._fit_detector(data)
        impacts = data.labels[data.labels[IMPACT]]
        taught = data.take(np.arange(min(len(data), self.impact_videos) if len(impacts) >= LEAST_IMPACTS else 0))
        self.collisions.fit([(lines, impacts[impacts.index == video]) for video, lines in self._named(taught)])
        return self

    def predict(self, data: Data) -> Prediction:
        parts = [self.collisions.mark(lines)[COLUMNS] for _, lines in self._named(data)]
        return pd.concat(parts) if parts else _no_boxes(data.ids[:0], [])

    def _fit_detector(self, data: Data) -> tuple[Any, str]:
        if self.model is None:
            return None, ""
        with tempfile.TemporaryDirectory(prefix="compkit-") as scratch:
            folder = (cache_folder() or Path(scratch)) / "frames" / data.stamp
            if (pictures := footage.pictures(data, self.frames_per_video, self.views, folder)) is None:
                return None, ""
            key = fingerprint(self.model, pictures)
            return shared(key, partial(_fitted, self.model, pictures)), key

    def _named(self, data: Data) -> Iterator[tuple[str, pd.DataFrame]]:
        """Naming needs no labels, so each video's is kept for all the folds and models that see the same boxes."""
        naming = Naming(**{name: getattr(self, name) for name in Naming.__dataclass_fields__})
        for video, play in data.rows[PLAY].items():
            path = None if data.media is None else str(data.media.at[video, VIDEO])
            boxes, tracking = self._boxes(data, video, path), data.tables[TRACKING].loc[[play]]
            if len(boxes := boxes[boxes[SCORE] >= self.least_score]):
                job = partial(_name, naming, boxes, tracking, path if self.use_looks else None)
                lines = shared((job, data.stamp), job)
                if len(lines):
                    yield video, lines.set_axis(pd.Index([video] * len(lines), name=VIDEO))

    def _boxes(self, data: Data, video: str, path: str | None) -> pd.DataFrame:
        if self.model_ is not None and path:
            key = footage.detect, self.key_, path, self.detect_every, data.stamp
            return shared(key, partial(footage.detect, self.model_, path, self.detect_every))
        if DETECTIONS not in data.tables:
            raise InputError(
                "There are no supplied boxes (*_baseline_helmets.csv). Add them, or use the gpu preset's detector."
            )
        return data.tables[DETECTIONS].loc[video:video]


def _fitted(detector: Any, pictures: Data) -> Any:
    (detector := copy.deepcopy(detector)).fit(pictures)
    return detector


def _name(naming: Naming, boxes: pd.DataFrame, tracking: pd.DataFrame, path: str | None) -> pd.DataFrame:
    return naming.name(boxes, tracking, footage.looks_of(boxes, path) if path else None)


@dataclass
class Placeholder:
    """The sample's answer, a one-pixel box for each video: the score to beat."""

    def fit(self, data: Data) -> Self:
        return self

    def predict(self, data: Data) -> Prediction:
        return _no_boxes(data.ids, np.tile([1, 1, 2, 2], (len(data), 1)))


def _no_boxes(videos: pd.Index, corners: Any) -> Prediction:
    return box_frame(videos, corners, "H22", 0.0).assign(**{FRAME: 1, RULE: 0.0, CHANCE: 0.0})[COLUMNS]


def combine(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    """A player's boxes in a frame are fused, and the one with most votes stays. Collision scores are averaged."""
    if len(predictions) == 1 or not sum(map(len, predictions)):
        return predictions[0]
    lines, sizes = pd.concat(predictions), list(map(len, predictions))
    helmet = lines.groupby([lines.index, FRAME, LABEL]).ngroup().to_numpy()
    numbered = lines.set_axis(helmet)
    ends = np.cumsum(sizes)
    fused = fuse(
        [numbered.iloc[end - size : end] for end, size in zip(ends, sizes, strict=True)], weights, overlap=0.35
    )
    best = fused.sort_values(SCORE, ascending=False, kind="stable").groupby(level=0).head(1).sort_index()
    shares = np.repeat(np.divide(weights, sum(weights)), sizes)
    means = {name: np.bincount(helmet, shares * lines[name].to_numpy()) for name in (RULE, CHANCE)}
    first = lines.iloc[np.unique(helmet, return_index=True)[1]]
    return first.assign(**{name: best[name].to_numpy() for name in (*CORNERS, SCORE)}, **means)
