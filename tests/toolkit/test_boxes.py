"""Overlap, suppression, fusion and average precision."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit import Data
from toolkit.boxes.frames import DETECTION, LABEL, SCORE, box_frame, corners_of, from_sizes, strongest, to_sizes
from toolkit.boxes.fusion import fuse
from toolkit.boxes.overlap import iou
from toolkit.boxes.precision import coco_map, coco_precisions, voc_map, voc_precisions
from toolkit.boxes.suppression import merge_repeats, suppress

seeds = st.integers(0, 10_000)
NONE = box_frame(pd.Index([], "str"), [], scores=[])


def scene(seed, count=60):
    """Crowded true boxes on five pictures, and a way to draw noisy detections of them."""
    rng = np.random.default_rng(seed)
    corners = from_sizes(np.c_[rng.uniform(0, 30, (count, 2)), rng.uniform(20, 40, (count, 2))])
    truth = box_frame(rng.choice(list("abcde"), count), corners, rng.choice(["cat", "dog"], count))

    def detect(count=150):
        seen = truth.iloc[rng.integers(0, len(truth), count)]
        labels = np.where(rng.random(count) < 0.1, "fox", seen[LABEL])
        return box_frame(seen.index, corners_of(seen) + rng.normal(0, 2.5, (count, 4)), labels, rng.random(count))

    return truth, detect


def data_of(truth):
    return Data(pd.DataFrame(index=truth.index.unique()), DETECTION, truth)


def test_iou_with_and_without_the_last_pixel():
    boxes = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [10, 0, 20, 10], [3, 3, 3, 3]])
    assert iou(boxes[:1], boxes)[0] == pytest.approx([1, 1 / 3, 0, 0])
    assert iou(boxes[:1], boxes, inclusive=True)[0] == pytest.approx([1, 66 / 176, 11 / 231, 1 / 121])
    assert iou(boxes[3:], boxes[3:]) == 0


def test_sizes_and_corners_convert_both_ways():
    assert from_sizes([[1, 2, 10, 20]]).tolist() == [[1, 2, 11, 22]]
    assert to_sizes(np.array([[1, 2, 11, 22]])).tolist() == [[1, 2, 10, 20]]


def test_strongest_counts_within_each_picture():
    boxes = box_frame(list("aaab"), [[0, 0, 1, 1]] * 4, scores=[0.2, 0.9, 0.5, 0.1])
    assert strongest(boxes, 2)[SCORE].tolist() == [0.9, 0.5, 0.1]


@given(seeds, st.booleans())
def test_suppression_agrees_with_torchvision(seed, by_label):
    import torch
    from torchvision.ops import batched_nms

    found = scene(seed)[1]()
    groups = pd.factorize(found.index + (found[LABEL] if by_label else ""))[0]
    kept = batched_nms(*(torch.tensor(a) for a in (corners_of(found), found[SCORE].to_numpy(), groups)), 0.45)
    pd.testing.assert_frame_equal(suppress(found, 0.45, by_label), found.iloc[np.sort(kept.numpy())])


def test_only_near_matches_vote_on_a_kept_box():
    boxes = box_frame(
        list("aaab"), [[0, 0, 10, 10], [1, 0, 11, 10], [3, 0, 13, 10], [1, 0, 11, 10]], "cat", [0.8, 0.4, 0.7, 0]
    )
    merged = merge_repeats(boxes, 0.5)
    assert corners_of(merged) == pytest.approx(np.array([[0.2, 0, 10.2, 10], [1, 0, 11, 10]]))
    assert merged[SCORE].tolist() == [0.8, 0]


def test_fusion_by_worked_values():
    first = box_frame(["a", "a"], [[0, 0, 10, 10], [50, 50, 60, 60]], scores=[0.9, 0.6])
    second = box_frame(
        ["a", "a", "b"], [[2, 0, 12, 10], [2, 0, 12, 10], [0, 0, 10, 10]], ["object", "cat", "object"], 0.6
    )
    fused = fuse([first, second], [2, 1])
    assert list(zip(fused.index, fused[LABEL], strict=True)) == [("a", "cat"), *[("a", "object")] * 2, ("b", "object")]
    assert corners_of(fused)[1] == pytest.approx([0.5, 0, 10.5, 10])
    assert fused[SCORE].tolist() == pytest.approx([0.2, 0.8, 0.4, 0.2])


def test_a_weak_repeat_from_one_source_does_not_lower_a_fused_score():
    repeated = box_frame(["a", "a"], [[0, 0, 10, 10]] * 2, scores=[0.9, 0.01])
    assert fuse([repeated, repeated.iloc[:1]])[SCORE].tolist() == pytest.approx([0.9])


@given(seeds)
def test_fusion_agrees_with_a_loop_over_boxes(seed):
    detect, weights = scene(seed)[1], [0.5, 0.3, 0.2]
    sources = [detect(40) for _ in weights]
    voted = pd.concat(found.assign(score=found[SCORE] * w) for found, w in zip(sources, weights, strict=True))
    expected = []
    for _, group in voted.sort_values(SCORE, ascending=False).groupby([pd.Grouper(level=0), LABEL]):
        corners, votes, clusters = corners_of(group), group[SCORE].to_numpy(), [[0]]
        for box in range(1, len(group)):
            means = np.array([np.average(corners[own], axis=0, weights=votes[own]) for own in clusters])
            overlaps = iou(corners[[box]], means)[0]
            clusters[overlaps.argmax()].append(box) if overlaps.max() > 0.55 else clusters.append([box])
        expected += [np.average(corners[own], axis=0, weights=votes[own]) for own in clusters]
    assert np.sort(corners_of(fuse(sources, weights)), axis=0) == pytest.approx(np.sort(expected, axis=0))


def test_no_boxes_at_all():
    truth = box_frame(["a"], [0, 0, 1, 1])
    assert len(suppress(NONE)) == len(merge_repeats(NONE)) == len(fuse([NONE, NONE])) == 0
    assert voc_map()(data_of(truth), NONE) == coco_map()(data_of(truth), NONE) == 0
    assert voc_precisions(truth.iloc[:0], truth.assign(score=1.0)).empty


def test_hit_miss_hit():
    truth = box_frame(list("aab"), [[0, 0, 10, 10], [20, 0, 30, 10], [0, 0, 1, 1]], ["cat", "cat", "dog"])
    found = box_frame(list("aaab"), corners_of(truth)[[0, 0, 1, 2]], [*["cat"] * 3, "dog"], [0.9, 0.8, 0.7, 0.1])
    assert voc_map(0.4)(data_of(truth), found) == pytest.approx(0.916667, abs=1e-6)
    assert coco_precisions(truth, found, 0.5)["cat"] == pytest.approx(0.834983, abs=1e-6)


def test_an_overlap_at_the_threshold():
    truth, found = box_frame(["a"], [0, 0, 10, 10]), box_frame(["a"], [0, 0, 4, 10], scores=1)
    options = [{}, {"strict": True}, {"strict": True, "inclusive": True}]
    assert [voc_map(0.4, **option)(data_of(truth), found) for option in options] == [1, 0, 1]


def test_only_coco_lets_a_repeat_claim_its_second_best():
    truth = box_frame(["a", "a"], [[0, 0, 10, 10], [2, 0, 12, 10]])
    found = box_frame(["a", "a"], [[0, 0, 10, 10]] * 2, scores=[0.9, 0.8])
    assert (voc_map()(data_of(truth), found), coco_map(0.5)(data_of(truth), found)) == (0.5, 1)


def pycocotools_scores(truth, found):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def records(boxes):
        lines = zip(boxes.index, boxes[LABEL], to_sizes(corners_of(boxes)).tolist(), strict=True)
        shared = {"area": 1, "iscrowd": 0}
        return [
            {"id": n, "image_id": ord(name), "category_id": ord(label[0]), "bbox": box, **shared}
            for n, (name, label, box) in enumerate(lines, 1)
        ]

    known = COCO()
    images, categories = ([{"id": ord(letter)} for letter in letters] for letters in ("abcde", "cdf"))
    known.dataset = {"info": {}, "images": images, "categories": categories, "annotations": records(truth)}
    known.createIndex()
    scored = [record | {"score": score} for record, score in zip(records(found), found[SCORE], strict=True)]
    judge = COCOeval(known, known.loadRes(scored), "bbox")
    for step in (judge.evaluate, judge.accumulate, judge.summarize):
        step()
    return judge.stats[:3]


@pytest.mark.parametrize(("seed", "count"), [(0, 20), (1, 150), (2, 1500)])
def test_coco_map_agrees_with_pycocotools(seed, count):
    truth, detect = scene(seed)
    found = detect(count)
    ours = [coco_map(overlap)(data_of(truth), found) for overlap in (None, 0.5, 0.75)]
    assert ours == pytest.approx(pycocotools_scores(truth, found), abs=1e-9)


def test_voc_map_is_within_interpolation_of_pycocotools_when_true_boxes_lie_apart():
    rng = np.random.default_rng(0)
    corners = from_sizes([[100 * n, 0, 30, 30] for n in range(400)])
    truth = box_frame(rng.choice(list("abcde"), 400), corners, rng.choice(["cat", "dog"], 400))
    seen = truth.iloc[rng.integers(0, 400, 600)]
    found = box_frame(seen.index, corners_of(seen) + rng.normal(0, 4, (600, 4)), seen[LABEL], rng.random(600))
    assert voc_map()(data_of(truth), found) == pytest.approx(pycocotools_scores(truth, found)[1], abs=0.005)


def test_drawing_shows_true_boxes_and_confident_ones():
    from toolkit.boxes.drawing import draw_boxes

    truth = box_frame(["a"], [10, 20, 50, 80])
    found = box_frame(["a", "a"], [[12, 20, 50, 80], [0, 0, 5, 5]], scores=[0.9, 0.1])
    pictures = dict.fromkeys("ab", np.zeros((10, 10), np.uint8))
    first, second = draw_boxes(pictures, found, truth, sizes=dict.fromkeys("ab", (100, 200))).axes
    assert [patch.get_bbox().bounds for patch in first.patches] == [(10, 20, 40, 60), (12, 20, 38, 60)]
    assert first.get_ylim() == (200, 0)
    assert not second.patches
