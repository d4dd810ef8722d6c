"""Compiles the scheduler's kernels."""

import numpy as np

from ..compute import side_by_side
from .overlaps import overlapping_owners, sum_overlapping


def run() -> None:
    boxes = np.zeros((1, 2, 3))
    overlapping_owners([boxes, boxes])
    sum_overlapping([boxes], boxes, np.zeros((1, 4), np.uint64))
    side_by_side.warm_up()
