"""Compiles the scheduler's kernels."""

import numpy as np

from ..compute import threads
from .overlaps import overlapping_owners, sum_overlapping


def run() -> None:
    boxes = np.zeros((1, 2, 3))
    overlapping_owners([boxes, boxes])
    sum_overlapping([boxes], boxes, np.zeros((1, 4), np.uint64))
    threads.warm_up()
