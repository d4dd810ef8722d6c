"""Tests between the boxes that groups have reached. Each group's are one (n, 2, 3) array."""

from collections.abc import Sequence

import numpy as np

from ..compute.jit import inline, kernel


def overlapping_owners(reaches: Sequence[np.ndarray]) -> np.ndarray:
    """(pairs, 2): the numbers, ascending, of each two groups with boxes that overlap."""
    if len(reaches) < 2:
        return np.empty((0, 2), np.int64)
    boxes, starts = _joined(reaches)
    overlap = np.zeros((len(reaches), len(reaches)), bool)
    return np.argwhere(overlap) if _mark_pairs(boxes, starts, overlap) else np.empty((0, 2), np.int64)


def sum_overlapping(reaches: Sequence[np.ndarray], others: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each group, the sum of the rows of `values` whose boxes in `others` it overlaps. The integers wrap around."""
    sums = np.zeros((len(reaches), values.shape[1]), np.uint64)
    _sum_overlapping(*_joined(reaches), others, values, sums)
    return sums


def _joined(reaches: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(np.concatenate(reaches), float), np.array([0, *map(len, reaches)], np.int64).cumsum()


@inline
def _any_overlap(boxes: np.ndarray, first: int, end: int, others: np.ndarray, other: int) -> bool:
    for box in range(first, end):
        is_apart = False
        for axis in range(3):
            is_apart |= boxes[box, 0, axis] > others[other, 1, axis] or others[other, 0, axis] > boxes[box, 1, axis]
        if not is_apart:
            return True
    return False


@kernel
def _mark_pairs(boxes: np.ndarray, starts: np.ndarray, overlap: np.ndarray) -> bool:
    found = False
    for second in range(len(overlap)):
        for box in range(starts[second], starts[second + 1]):
            for first in range(second):
                if _any_overlap(boxes, starts[first], starts[first + 1], boxes, box):
                    overlap[first, second] = found = True
    return found


@kernel
def _sum_overlapping(
    boxes: np.ndarray, starts: np.ndarray, others: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    for group in range(len(sums)):
        for other in range(len(others)):
            if _any_overlap(boxes, starts[group], starts[group + 1], others, other):
                for column in range(values.shape[1]):
                    sums[group, column] += values[other, column]
