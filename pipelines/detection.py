"""What any competition whose truth is boxes adds to the shared stages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pipelines.images.pipeline import ImagePipeline, has_pictures
from pipelines.solving import Solution
from toolkit.boxes.frames import LABEL
from toolkit.boxes.fusion import fuse
from toolkit.boxes.maps import Maps, with_maps
from toolkit.boxes.pictures import paths_of, picture_at, true_size, with_longer_side
from toolkit.boxes.precision import coco_map, voc_hits, voc_map
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers

VOC_50, COCO = voc_map(0.5), coco_map()
SHOWN, SHOWN_SIDE = 6, 256


@dataclass
class DetectionPipeline(ImagePipeline):
    maps: dict[str, Maps] = field(default_factory=dict)
    """Each is there for a `frozen_detector` to name."""

    models: ClassVar = {
        "constant": "toolkit.models.typical:TypicalBoxes",
        "detector": "toolkit.models.detectors:Detector",
        "faster_rcnn": "toolkit.models.detectors:FasterRcnn",
        "frozen_detector": "toolkit.models.heads:FrozenDetector",
    }
    metrics: ClassVar = {"voc_map_50": "pipelines.detection:VOC_50", "coco_map": "pipelines.detection:COCO"}

    def prepare(self, data: Data, workers: Workers) -> Data:
        if not has_pictures(readable := super().prepare(data, workers)):
            raise InputError(f"No picture can be read, not even {paths_of(data).max()}. Download them again.")
        return with_maps(readable, self.maps, workers)

    @staticmethod
    def combine(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
        return fuse(predictions, weights)

    def figures(self, solution: Solution) -> dict[str, float]:
        found = solution.cross_fitted
        return {} if found is None else {"COCO mAP, IoU 0.5 to 0.95": COCO(solution.validated, found)}

    def plots(self, solution: Solution) -> list[Plot]:
        from toolkit.reporting.plots import bars

        shown = [_drawn("Test pictures", solution.test, solution.prediction, solution.test.ids)]
        if (found := solution.cross_fitted) is not None:
            data, metric = solution.validated, solution.metric
            labels = data.labels[LABEL]
            by_label = {label: metric(_only(data, labels == label), found) for label in labels.unique()}
            shown = [
                [Plot("Each label, cross-fitted", bars(by_label, metric.name))],
                _drawn("Training pictures, cross-fitted", data, found, _varied(data)),
                _drawn("The surest mistakes", data, found, _surest_mistakes(data.labels, found)),
                *shown,
            ]
        return [plot for plots in shown for plot in plots]


def _only(data: Data, kept: pd.Series) -> Data:
    return replace(data, truth=data.labels[kept.to_numpy()])


def _varied(data: Data) -> pd.Index:
    """The first picture with each label, then the second, and so on."""
    return data.labels.index[np.argsort(data.labels.groupby(LABEL).cumcount().to_numpy(), kind="stable")].unique()


def _surest_mistakes(truth: pd.DataFrame, found: Prediction) -> pd.Index:
    ranked, hits = voc_hits(truth, found)
    return ranked.index[~hits].unique()


def _drawn(title: str, data: Data, found: Prediction, ids: pd.Index) -> list[Plot]:
    from toolkit.boxes.drawing import draw_boxes

    paths, pictures, sizes = paths_of(data), {}, {}
    for name in ids[paths[ids].notna()][:SHOWN]:
        if image := picture_at(paths[name]):
            pictures[name] = np.asarray(with_longer_side(image, SHOWN_SIDE))
            sizes[name] = true_size(data, data.ids.get_loc(name), image)
    return [Plot(title, draw_boxes(pictures, found, data.truth, sizes=sizes, columns=3))] if pictures else []
