"""Collisions: each helmet's encounter with its nearest neighbour, the report's rule, and a learned score."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from competitions.helmet.columns import FRAME, FRAME_RATE, HIT, IMPACT
from competitions.helmet.scoring import FRAME_SLACK, best_boxes, impact_f1
from pipelines.helmet.timeline import SPOT, VELOCITY
from toolkit.boxes.frames import LABEL, SCORE, corners_of
from toolkit.boxes.groups import first_largest, members, stretches
from toolkit.boxes.overlap import paired_iou
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.metrics.metric import Metric

RULE, CHANCE = "by_rule", "impact_chance"
SPAN = 4
"""Frames over which a helmet's velocity is measured, before a frame and after it."""
NEAR = 2.5
"""Helmet sizes within which another helmet must be for the learned score to consider an impact."""
LEAST_IMPACTS, FRAMES_APART = 10, 12
Share = Annotated[float, Field(ge=0, le=1)]


def encounters(lines: pd.DataFrame) -> pd.DataFrame:
    """A row for each labelled box of one video, in frame order. Lengths are in helmet sizes and times in seconds.

    A label may be a bare track number. Without the players' tracking data, headings come from the picture.
    """
    corners, frames = corners_of(lines), lines[FRAME].to_numpy()
    centre, size = corners @ [0.5, 0.5j, 0.5, 0.5j], np.maximum(corners @ [-0.5, -0.5, 0.5, 0.5], 1)
    other, crowd = _neighbours(frames, centre, size)
    (earlier, before), (later, after) = (_motion(lines, centre, size, span) for span in (-SPAN, SPAN))
    gap, towards = _polar((centre[other] - centre) / size)
    gap[other == np.arange(len(other))] = np.inf
    has_field = SPOT[0] in lines
    spot, heading = (lines[part].to_numpy() @ [1, 1j] for part in (SPOT, VELOCITY)) if has_field else (centre, before)
    distance, line = _polar(spot[other] - spot)
    measures = {
        "overlap": paired_iou(corners, corners[other]) * np.isfinite(gap),
        "opposition": np.abs(np.angle(heading * heading[other].conj(), deg=True)),
        "approach": ((heading - heading[other]) * line.conj()).real,
        "closing_before": ((before - before[other]) * towards.conj()).real,
        "closing_after": ((after - after[other]) * towards.conj()).real,
        "jolt": np.abs(after - before),
        "recoil": ((before - after) * towards.conj()).real,
        "joint_jolt": np.abs(after - before - (after - before)[other]),
        "speed": np.abs(before),
        "upright": np.abs(towards.imag),
        "crowd": crowd,
        "score": lines[SCORE].to_numpy(),
        "frame": frames,
    }
    gap = gap.clip(max=4 * NEAR)
    measures |= {"gap": gap, "gap_before": gap[earlier] - gap, "gap_after": gap[later] - gap}
    if has_field:
        team = lines[LABEL].str[0].to_numpy()
        measures |= {"field_gap": distance, "field_speed": np.abs(heading), "opponents": team != team[other]}
    return pd.DataFrame(measures, dtype=np.float32)


def _polar(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.abs(points), np.exp(1j * np.angle(points))


def _neighbours(frames: np.ndarray, centre: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each box's nearest in its frame (itself if it is alone), and how many are near."""
    starts, lengths = stretches(frames)
    own, others = members(np.repeat(starts, lengths), counts := np.repeat(lengths, lengths))
    gaps = np.where(own == others, np.inf, np.abs(centre[own] - centre[others]) / size[own])
    return others[first_largest(-gaps, counts)], np.bincount(own, gaps < NEAR)


def _motion(lines: pd.DataFrame, centre: np.ndarray, size: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """The same label's box about `span` frames away, and the velocity between them, less the camera's own."""
    frames = lines[FRAME].to_numpy()
    places = pd.factorize(lines[LABEL])[0] * (frames.max() + 2 * SPAN + 1) + frames
    order = np.argsort(places, kind="stable")
    end = (
        np.searchsorted(places[order], places + span, "right") - 1
        if span > 0
        else np.searchsorted(places[order], places + span)
    )
    steps = frames[reached := order[end]] - frames
    pace = (centre[reached] - centre) / np.where(steps, steps, np.inf)
    pan = pd.DataFrame(np.c_[pace.real, pace.imag]).groupby(frames).transform("median").to_numpy() @ [1, 1j]
    return reached, (pace - pan) * (steps != 0) / size * FRAME_RATE


def peaks(lines: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """Which positive values are their helmet's largest for some frames around. Of equals, the first."""
    chosen = np.flatnonzero(values > 0)
    some = lines.iloc[chosen]
    helmet = some.groupby([some.index, LABEL], sort=False).ngroup().to_numpy()
    places = helmet * (some[FRAME].to_numpy().max(initial=0) + 2 * FRAMES_APART) + some[FRAME].to_numpy()
    chosen, places = chosen[np.argsort(places, kind="stable")], np.sort(places)
    first, last = (
        np.searchsorted(places, places - FRAMES_APART),
        np.searchsorted(places, places + FRAMES_APART, "right"),
    )
    rivals = members(first, last - first)[1]
    is_peak = np.zeros(len(values), bool)
    is_peak[chosen] = rivals[first_largest(values[chosen][rivals], last - first)] == np.arange(len(chosen))
    return is_peak


@dataclass
class Collisions:
    overlap: Share = 0.05
    """The rule: two boxes overlap by more than this IoU, while their players move towards each other..."""
    opposition: Annotated[float, Field(ge=0, le=180)] = 120
    """...with headings at least this many degrees apart."""
    rounds: PositiveInt = 120
    """Of the boosted trees that give the learned score."""

    def by_rule(self, met: pd.DataFrame) -> np.ndarray:
        is_closing = (met["opposition"] >= self.opposition) & (met["approach"] > 0)
        return ((met["overlap"] > self.overlap) & is_closing).to_numpy()

    def fit(self, videos: list[tuple[pd.DataFrame, pd.DataFrame]]) -> Self:
        """From each video's labelled boxes and true impacts. With too few of those, the rule stands in."""
        self.trees_ = None
        if sum(len(impacts) for _, impacts in videos) >= LEAST_IMPACTS:
            from sklearn.ensemble import HistGradientBoostingClassifier

            examples = [_examples(lines, impacts) for lines, impacts in videos if len(lines)]
            if examples and (met := pd.concat(examples))[IMPACT].nunique() == 2:
                options = {"max_leaf_nodes": 8, "l2_regularization": 10.0, "max_features": 0.5, "early_stopping": False}
                trees = HistGradientBoostingClassifier(max_iter=self.rounds, random_state=0, **options)
                self.trees_ = trees.fit(met.drop(columns=IMPACT), met[IMPACT])
        return self

    def mark(self, lines: pd.DataFrame) -> pd.DataFrame:
        """One video's labelled boxes, with whether each meets the rule and its chance of being near an impact."""
        met = encounters(lines)
        rule, is_near = self.by_rule(met).astype(float), (met["gap"] < NEAR).to_numpy()
        chance = rule.copy() if self.trees_ is None else np.zeros(len(met))
        if self.trees_ is not None and is_near.any():
            chance[is_near] = self.trees_.predict_proba(met[is_near])[:, 1]
        return lines.assign(**{RULE: rule, CHANCE: chance})


def _examples(lines: pd.DataFrame, impacts: pd.DataFrame) -> pd.DataFrame:
    """A helmet counts as struck for two frames either side of its impact. The next few frames are left out."""
    struck = lines.iloc[(found := best_boxes(impacts, lines))[found >= 0]]
    apart = np.abs(lines[FRAME].to_numpy()[:, None] - struck[FRAME].to_numpy())
    is_same = lines[LABEL].to_numpy(object)[:, None] == struck[LABEL].to_numpy(object)
    apart = np.where(is_same, apart, np.inf).min(axis=1, initial=np.inf)
    met = encounters(lines).assign(**{IMPACT: apart <= FRAME_SLACK // 2})
    return met[(met["gap"] < NEAR) & (met[IMPACT] | (apart > FRAME_SLACK))]


def rule_hits(prediction: Prediction) -> np.ndarray:
    """The first frame of each stretch in which the rule holds."""
    return peaks(prediction, (prediction[RULE].to_numpy() >= 0.5).astype(float))


@dataclass
class Impacts(Decision):
    """Claims an impact where a helmet's chance peaks above a threshold, which is chosen for the best F1."""

    threshold: Share = 0.15
    """Used until it is fitted, and where there are no impacts to fit it on."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        impacts, claims = data.labels[data.labels[IMPACT]], prediction[peaks(prediction, prediction[CHANCE].to_numpy())]
        if len(impacts) and len(claims):
            ranks = (len(impacts) * np.geomspace(0.25, 4, 13)).astype(int).clip(max=len(claims) - 1)
            cuts = np.unique(np.sort(claims[CHANCE])[::-1][ranks])
            self.threshold_ = max(cuts, key=lambda cut: impact_f1(impacts, claims[claims[CHANCE] >= cut]))
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        chance = prediction[CHANCE].to_numpy()
        is_likely = chance >= getattr(self, "threshold_", self.threshold)
        return prediction.assign(**{HIT: peaks(prediction, chance * is_likely)})


@dataclass
class ByRule(Decision):
    """Claims an impact where the report's rule begins to hold."""

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        return prediction.assign(**{HIT: rule_hits(prediction)})
