"""Box fusion and COCO mAP beside ensemble-boxes and pycocotools."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.racing import Bench, Race, close
from toolkit.boxes.frames import LABEL, SCORE, box_frame, corners_of, from_sizes, to_sizes
from toolkit.boxes.fusion import fuse
from toolkit.boxes.precision import coco_precisions

PICTURES, MODELS, TRUE_BOXES, FOUND_BOXES, LABELS, OVERLAP = 1000, 5, 8, 40, 14, 0.55


def _boxes(pictures: int, models: int) -> list[pd.DataFrame]:
    """The truth, and then each model's detections."""
    rng, count = np.random.default_rng(0), pictures * TRUE_BOXES
    sizes = np.hstack([rng.uniform(0, 0.7, (count, 2)), rng.uniform(0.15, 0.3, (count, 2))])
    truth = box_frame(np.arange(count) // TRUE_BOXES, from_sizes(sizes), rng.integers(LABELS, size=count).astype(str))
    return [truth, *(_detections(truth, pictures * FOUND_BOXES, rng) for _ in range(models))]


def _detections(truth: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    seen = truth.iloc[rng.integers(len(truth), size=count)]
    corners = np.sort((corners_of(seen) + rng.normal(0, 0.02, (count, 4))).reshape(-1, 2, 2), axis=1).clip(0, 1)
    return box_frame(seen.index, corners, seen[LABEL], rng.random(count)).sort_index(kind="stable")


def fusion(bench: Bench) -> Race:
    """ensemble-boxes scores a cluster otherwise where one model gives it two boxes, so corners alone are compared."""
    _, *models = _boxes(pictures := bench.count(PICTURES), MODELS)
    arrays = [(corners_of(found), found[SCORE].to_numpy(), found[LABEL].to_numpy(int)) for found in models]
    cuts = [np.searchsorted(found.index, np.arange(1, pictures)) for found in models]
    by_picture = [list(zip(*map(np.split, part, cuts), strict=True)) for part in zip(*arrays, strict=True)]

    def peer() -> np.ndarray:
        from ensemble_boxes import weighted_boxes_fusion

        return np.vstack([weighted_boxes_fusion(*own, iou_thr=OVERLAP)[0] for own in zip(*by_picture, strict=True)])

    return Race(
        f"{sum(map(len, models)):,} boxes of {MODELS} models in {pictures:,} pictures",
        lambda: corners_of(fuse(models, overlap=OVERLAP)),
        {"ensemble-boxes": peer},
        lambda ours, theirs: close(np.sort(ours, axis=0), np.sort(theirs, axis=0), 1e-4),
    )


def _as_coco(boxes: pd.DataFrame, pictures: int) -> dict[str, Any]:
    lines = zip(boxes.index, boxes[LABEL], to_sizes(corners_of(boxes)).tolist(), boxes[SCORE], strict=True)
    names, common = ("image_id", "category_id", "bbox", "score"), {"area": 1, "iscrowd": 0}
    return {
        "images": [{"id": picture} for picture in range(pictures)],
        "categories": [{"id": str(label)} for label in range(LABELS)],
        "annotations": [dict(zip(names, line, strict=True), id=n, **common) for n, line in enumerate(lines, 1)],
    }


def coco_map(bench: Bench) -> Race:
    truth, found = _boxes(pictures := bench.count(PICTURES), 1)
    datasets = [_as_coco(boxes, pictures) for boxes in (truth.assign(score=1.0), found)]

    def peer() -> float:
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        for coco, dataset in zip(sides := (COCO(), COCO()), datasets, strict=True):
            coco.dataset = dataset
            coco.createIndex()
        judge = COCOeval(*sides, "bbox")
        judge.params.areaRng, judge.params.maxDets = judge.params.areaRng[:1], [100]  # only the figure that we compute
        judge.evaluate()
        judge.accumulate()
        return judge.eval["precision"][judge.eval["precision"] >= 0].mean()

    inputs = f"{len(found):,} boxes in {pictures:,} pictures"
    return Race(inputs, lambda: coco_precisions(truth, found).mean(), {"pycocotools": peer})
