"""Moves float32 points between spaces on their way out of a solver.

numpy is slow on rows of three, and its matrix product wakes BLAS threads that then compete with the solvers' own.
"""

import numpy as np

from .jit import kernel
from .vec import dot, load3, store3, vec3

_EXPONENT = 0x7F800000  # the bits of a float32 that are all set in an infinity or a NaN


def gather_points(rows: np.ndarray, chosen: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """`rows[chosen, :3] + shift`."""
    points = np.empty((len(chosen), 3), np.float32)
    _gather(rows, np.ascontiguousarray(chosen, np.int32), np.array([shift], np.float32), points)
    return points


def points_in_frame(points: np.ndarray, origin: np.ndarray, inverse_axes: np.ndarray) -> np.ndarray:
    """`inverse_axes @ (point - origin)` for each. The move comes first, so float32 loses nothing far from zero."""
    local = np.empty(points.shape, np.float32)
    _transform(np.ascontiguousarray(points, np.float32), np.array([*inverse_axes, origin], np.float32), local)
    return local


def warm_up() -> None:
    points_in_frame(gather_points(np.zeros((1, 4), np.float32), np.zeros(1), np.zeros(3)), np.zeros(3), np.eye(3))


@kernel
def _gather(rows: np.ndarray, chosen: np.ndarray, shift: np.ndarray, points: np.ndarray) -> None:
    for point, row in enumerate(chosen):
        store3(points, point, load3(rows, row) + load3(shift, 0))


@kernel
def _transform(points: np.ndarray, frame: np.ndarray, local: np.ndarray) -> None:
    x, y, z, origin = load3(frame, 0), load3(frame, 1), load3(frame, 2), load3(frame, 3)
    for point in range(len(points)):
        offset = load3(points, point) - origin
        store3(local, point, vec3(dot(x, offset), dot(y, offset), dot(z, offset)))


def is_finite(array: np.ndarray) -> bool:
    """The large arrays of a frame are float32, and for those this makes no second array."""
    if array.dtype == np.float32:
        return _is_finite(array.ravel().view(np.int32))
    return array.dtype.kind != "f" or np.count_nonzero(np.isfinite(array)) == array.size


@kernel
def _is_finite(bits: np.ndarray) -> bool:
    largest = np.int32(0)
    for index in range(len(bits)):
        largest = max(largest, np.int32(bits[index] & _EXPONENT))
    return bool(largest != _EXPONENT)
