"""Box fusion and COCO mAP beside ensemble-boxes and pycocotools, on generated boxes: python benchmarks/boxes.py

ensemble-boxes is not among the dev packages: pip install ensemble-boxes. The peers' inputs are made before the clock
starts. ensemble-boxes scores a cluster differently where one model gives it two boxes, so corners alone are compared.
"""

import contextlib
import io
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from ensemble_boxes import weighted_boxes_fusion
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from toolkit.boxes.frames import LABEL, SCORE, box_frame, corners_of, from_sizes, to_sizes
from toolkit.boxes.fusion import fuse
from toolkit.boxes.precision import coco_precisions

PICTURES, MODELS, TRUE_BOXES, FOUND_BOXES, LABELS = 1000, 5, 8, 40, 14


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        return job(), time.process_time() - start


def detections(truth: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    seen = truth.iloc[rng.integers(len(truth), size=PICTURES * FOUND_BOXES)]
    corners = np.sort((corners_of(seen) + rng.normal(0, 0.02, (len(seen), 4))).reshape(-1, 2, 2), axis=1).clip(0, 1)
    return box_frame(seen.index, corners, seen[LABEL], rng.random(len(seen))).sort_index(kind="stable")


def race_fusion(models: list[pd.DataFrame]) -> None:
    pictures = ([found[found.index == picture] for found in models] for picture in range(PICTURES))
    parts = (corners_of, lambda own: own[SCORE].to_numpy(), lambda own: own[LABEL].to_numpy(int))
    inputs = [[[part(own) for own in picture] for part in parts] for picture in pictures]
    weighted_boxes_fusion(*inputs[0])
    theirs, peer = timed(lambda: np.vstack([weighted_boxes_fusion(*own, iou_thr=0.55)[0] for own in inputs]))
    fused, ours = timed(lambda: fuse(models, overlap=0.55))
    gap = np.abs(corners_of(fused).mean(axis=0) - theirs.mean(axis=0)).max()
    print(
        f"fusion: {ours:.2f} s against {peer:.2f} s; {len(fused)} and {len(theirs)} boxes, mean corners {gap:.0e} apart"
    )


def as_coco(boxes: pd.DataFrame) -> COCO:
    lines = zip(boxes.index, boxes[LABEL], to_sizes(corners_of(boxes)).tolist(), boxes[SCORE], strict=True)
    names, common, coco = ("image_id", "category_id", "bbox", "score"), {"area": 1, "iscrowd": 0}, COCO()
    coco.dataset = {
        "images": [{"id": picture} for picture in range(PICTURES)],
        "categories": [{"id": str(label)} for label in range(LABELS)],
        "annotations": [dict(zip(names, line, strict=True), id=n, **common) for n, line in enumerate(lines, 1)],
    }
    timed(coco.createIndex)
    return coco


def race_map(truth: pd.DataFrame, found: pd.DataFrame) -> None:
    judge = COCOeval(as_coco(truth.assign(score=1.0)), as_coco(found), "bbox")
    judge.params.areaRng, judge.params.maxDets = judge.params.areaRng[:1], [100]  # only the figure that we compute
    _, peer = timed(lambda: (judge.evaluate(), judge.accumulate()))
    score, ours = timed(lambda: coco_precisions(truth, found).mean())
    print(f"COCO mAP: {ours:.2f} s against {peer:.2f} s; {score:.6f} and {judge.eval['precision'].mean():.6f}")


if __name__ == "__main__":
    rng, count = np.random.default_rng(0), PICTURES * TRUE_BOXES
    sizes = np.hstack([rng.uniform(0, 0.7, (count, 2)), rng.uniform(0.15, 0.3, (count, 2))])
    truth = box_frame(np.arange(count) // TRUE_BOXES, from_sizes(sizes), rng.integers(LABELS, size=count).astype(str))
    models = [detections(truth, rng) for _ in range(MODELS)]
    race_fusion(models)
    race_map(truth, models[0])
