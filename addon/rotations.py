"""Rigid motions and rotations of many objects at once, as numpy arrays."""

import numpy as np


def motions_between(
    position0: np.ndarray, orientation0: np.ndarray, position: np.ndarray, orientation: np.ndarray
) -> np.ndarray:
    """(..., 4, 4): the rigid transforms from the first poses to the second. Quaternions are w first.

    Where the two poses have the same bits, the motion is exactly none.
    """
    moved = (position != position0).any(axis=-1) | (orientation != orientation0).any(axis=-1)
    poses = (position0, orientation0, position, orientation)
    start, facing0, end, facing = (np.broadcast_to(each, (*moved.shape, each.shape[-1]))[moved] for each in poses)
    turn = _matrices(facing) @ _matrices(facing0).swapaxes(1, 2)
    motions = np.tile(np.eye(4), (*moved.shape, 1, 1))
    motions[moved, :3] = np.concatenate([turn, end[:, :, None] - turn @ start[:, :, None]], axis=2)
    return motions


def _matrices(quaternions: np.ndarray) -> np.ndarray:
    w, x, y, z = np.moveaxis(np.asarray(quaternions, float), -1, 0)
    rows = [
        [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ]
    return np.moveaxis(np.array(rows) / (w * w + x * x + y * y + z * z), (0, 1), (-2, -1))


def quaternions_of(turns: np.ndarray) -> np.ndarray:
    """(..., 4), w first, of matrices that are rotations or nearly so."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(turns, (-2, -1), (0, 1))
    # Each row is the quaternion times four times one of its own components. The largest is the most exact.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = rows[range(4), range(4)].argmax(axis=0)
    quaternions = np.moveaxis(np.take_along_axis(rows, best[None, None], axis=0)[0], 0, -1)
    return quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)


def eulers_of(turns: np.ndarray, order: str) -> np.ndarray:
    """(n, 3) angles about X, Y and Z, for one of Blender's orders such as "XZY"."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    first = np.arctan2(turns[:, k, j], turns[:, k, k])
    # The last angle is found from what the first leaves over, which holds in gimbal lock too.
    sine, cosine = np.sin(first), np.cos(first)
    last = np.arctan2(sine * turns[:, i, k] - cosine * turns[:, i, j], cosine * turns[:, j, j] - sine * turns[:, j, k])
    angles = np.empty((len(turns), 3))
    angles[:, i], angles[:, k] = first, last
    angles[:, j] = np.arctan2(-turns[:, k, i], np.hypot(turns[:, i, i], turns[:, j, i]))
    return angles if order in "XYZXY" else -angles
