"""A convex polygon in a kernel's scratch array, (2, corners, 3), which each cut moves from one row to the other."""

import numpy as np
from numba import int64

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, dot, lerp, load3, store3


def polygon_scratch() -> np.ndarray:
    return np.empty((2, 64, 3))


@inline
def start_polygon(polygon: np.ndarray, corners: np.ndarray, triangle: int) -> int:
    """Puts one of the (n, 3, 3) triangles in row 0, and returns its count of corners."""
    for corner in range(3):
        store3(polygon, (0, corner), load3(corners, (triangle, corner)))
    return int64(3)


@routine
def clip_polygon(polygon: np.ndarray, row: int, count: int, outward: Vec3, offset: float) -> int:
    """Keeps what has outward · x <= offset, in the other row. Returns its count of corners."""
    kept = 0
    for corner in range(count):
        a, b = load3(polygon, (row, corner)), load3(polygon, (row, (corner + 1) % count))
        over_a, over_b = dot(outward, a) - offset, dot(outward, b) - offset
        if over_a <= 0:
            store3(polygon, (1 - row, kept), a)
            kept += 1
        if over_a * over_b < 0:
            store3(polygon, (1 - row, kept), lerp(a, b, over_a / (over_a - over_b)))
            kept += 1
    return kept
