"""Intersection over union, on arrays of corners."""

import numpy as np


def iou(first: np.ndarray, second: np.ndarray, inclusive: bool = False) -> np.ndarray:
    """Every box of `first` (rows) against every box of `second` (columns)."""
    return paired_iou(first[:, None], second[None], inclusive)


def paired_iou(first: np.ndarray, second: np.ndarray, inclusive: bool = False) -> np.ndarray:
    """Box against box, with broadcasting. With `inclusive`, far corners name the last pixel inside the box."""
    left, top, right, bottom = np.moveaxis(first, -1, 0)
    other_left, other_top, other_right, other_bottom = np.moveaxis(second, -1, 0)
    extra = float(inclusive)
    width = np.minimum(right, other_right) - np.maximum(left, other_left) + extra
    height = np.minimum(bottom, other_bottom) - np.maximum(top, other_top) + extra
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    return shared / np.maximum(area(first, inclusive) + area(second, inclusive) - shared, np.finfo(np.float32).tiny)


def area(corners: np.ndarray, inclusive: bool = False) -> np.ndarray:
    return (corners[..., 2] - corners[..., 0] + inclusive) * (corners[..., 3] - corners[..., 1] + inclusive)
