"""Boxes along the world's axes, each (2, 3): the low corner and the high one."""

import operator

import numpy as np


def no_box() -> np.ndarray:
    """It overlaps nothing, and adds nothing to a union."""
    return np.array([[np.inf] * 3, [-np.inf] * 3])


def overlapping(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A bool for each of the boxes. The two arguments broadcast."""
    return np.asarray(((boxes[..., 0, :] <= box[..., 1, :]) & (box[..., 0, :] <= boxes[..., 1, :])).all(axis=-1))


def contains(outer: np.ndarray, inner: np.ndarray) -> bool:
    (low, high), (inner_low, inner_high) = outer.tolist(), inner.tolist()
    return all(map(operator.le, low + inner_high, inner_low + high))


def union(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([np.minimum(first[0], second[0]), np.maximum(first[1], second[1])])


def grown(box: np.ndarray, margin: float) -> np.ndarray:
    return box + np.array([[-margin], [margin]])
