"""A collider's triangle laid out as a `Convex`, so that it meets a hull as another hull would."""

import numpy as np
from numba import float32, int64

from ...compute.jit import inline
from ...compute.lanes import load_lanes, store_lanes
from ...compute.vec import Vec3, cross, dot, normalized
from ...geometry.triangle import Corners
from .convex import BULGE, EDGE_FACES, EDGE_ROWS, FACE_ROWS, FAR, LEVEL, ON_EDGE, OUTLINE, SECOND_NORMAL, SIDES, Convex

_FACES = 3
_EDGES = _FACES + FACE_ROWS
_OUTLINES = _EDGES + EDGE_ROWS
FRONT_FACE = 8 * _FACES
TRIANGLE_ROWS = _OUTLINES + 3


def _template() -> np.ndarray:
    rows = np.zeros((TRIANGLE_ROWS, 8), np.float32)
    rows[_FACES + LEVEL, 2:], rows[_FACES + SIDES] = FAR, 3
    rows[_FACES + OUTLINE, 1] = _OUTLINES
    rows[_EDGES + BULGE] = 1.5
    rows[_EDGES + EDGE_FACES : _OUTLINES] = FRONT_FACE + np.arange(8) % 2
    return rows


_TEMPLATE = _template()


@inline
def _put(rows: np.ndarray, row: int, which: int, vector: Vec3) -> None:
    rows[row, which], rows[row + 1, which], rows[row + 2, which] = vector.x, vector.y, vector.z


@inline
def blank_triangle(rows: np.ndarray) -> Convex:
    """Prepares scratch of TRIANGLE_ROWS for `set_faces` and `set_edges`."""
    for row in range(TRIANGLE_ROWS):
        store_lanes(rows, row, load_lanes(_TEMPLATE, row))
    zero = float32(0)
    return Convex(rows, int64(0), int64(_FACES), int64(_EDGES), int64(_OUTLINES), zero, zero, int64(0))


@inline
def set_faces(rows: np.ndarray, corners: Corners, normal: Vec3) -> None:
    """The corners go anticlockwise about the normal, around an origin that is on the triangle."""
    for which in range(8):
        _put(rows, int64(0), which, corners[min(which, 2)])
    for which in range(3):
        _put(rows, int64(_OUTLINES), which, corners[2 - which])
    for which in range(2):
        _put(rows, int64(_FACES), which, -normal if which else normal)


@inline
def set_edges(rows: np.ndarray, corners: Corners, normal: Vec3) -> None:
    """An edge's normals sweep half a turn, from front to back: that takes two arcs, which overlap a little."""
    for which in range(6):
        start, facing = corners[which >> 1], -normal if which & 1 else normal
        along = corners[((which >> 1) + 1) % 3] - start
        _put(rows, int64(_EDGES), which, facing)
        _put(rows, int64(_EDGES + SECOND_NORMAL), which, normalized(cross(along, normal)) - facing * 0.002)
        _put(rows, int64(_EDGES + ON_EDGE), which, start - along * (dot(start, along) / dot(along, along)))
