"""Turns the poses in the domain's output into the transforms that move the artist's objects."""

import numpy as np

from ..compute.jit import kernel
from ..compute.rotation import apply, compose, conjugate, load_quat, mat_from_quat, store_mat, unit_quat
from ..compute.vec import dot, load3, vec3


def motions_between(
    position0: np.ndarray, orientation0: np.ndarray, position: np.ndarray, orientation: np.ndarray
) -> np.ndarray:
    """(..., 4, 4): the rigid transforms from the first poses to the second. Quaternions are w first.

    Where the two poses have the same bits, the transform is exactly the identity.
    """
    shape = np.shape(position)[:-1]
    poses = (position0, orientation0, position, orientation)
    rows = [
        np.broadcast_to(each, (*shape, each.shape[-1])).astype(float, "C").reshape(-1, each.shape[-1]) for each in poses
    ]
    motions = np.zeros((len(rows[0]), 4, 4))
    _fill(rows[0], rows[1], rows[2], rows[3], motions)
    return motions.reshape(*shape, 4, 4)


def moved_points(points: np.ndarray, rows: np.ndarray, motions: np.ndarray) -> np.ndarray:
    """(n, 3) float32: each point, moved by its row of the (k, 4, 4) motions."""
    moved = np.empty((len(points), 3), np.float32)
    _move(
        np.ascontiguousarray(points, np.float32),
        np.ascontiguousarray(rows, np.int32),
        np.ascontiguousarray(motions),
        moved,
    )
    return moved


@kernel
def _move(points: np.ndarray, rows: np.ndarray, motions: np.ndarray, moved: np.ndarray) -> None:
    for index, row in enumerate(rows):
        for axis in range(3):
            moved[index, axis] = (
                dot(load3(motions, (row, axis)), load3(points, index) + vec3(0.0, 0.0, 0.0)) + motions[row, axis, 3]
            )


@kernel
def _fill(
    starts: np.ndarray, orientations0: np.ndarray, ends: np.ndarray, orientations: np.ndarray, motions: np.ndarray
) -> None:
    for row in range(len(motions)):
        start = load3(starts, row)
        end = load3(ends, row)
        before = load_quat(orientations0, row)
        after = load_quat(orientations, row)
        for axis in range(4):
            motions[row, axis, axis] = 1
        change = abs(end - start) + abs(after[1] - before[1]) + abs(after[0] - before[0])
        if dot(change, change) > 0:
            rotation = mat_from_quat(unit_quat(compose(after, conjugate(before))))
            translation = end - apply(rotation, start)
            store_mat(motions, row, rotation)
            motions[row, 0, 3], motions[row, 1, 3], motions[row, 2, 3] = translation.x, translation.y, translation.z
