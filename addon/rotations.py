"""Rotation matrices of many objects at once, in the forms that Blender stores."""

import numpy as np


def quaternions_of(rotations: np.ndarray) -> np.ndarray:
    """(..., 4), w first, of matrices that are rotations or nearly so."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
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


def continuous(quaternions: np.ndarray) -> np.ndarray:
    """Flips signs along the first axis, so that keys are joined the short way round."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=-1, keepdims=True) < 0, -1, 1).cumprod(axis=0)
    return np.concatenate([quaternions[:1], quaternions[1:] * flips])


def eulers_of(rotations: np.ndarray, order: str) -> np.ndarray:
    """(n, 3) angles about X, Y and Z, for one of Blender's orders such as "XZY"."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    first = np.arctan2(rotations[:, k, j], rotations[:, k, k])
    # The last angle is found from what the first leaves over, which holds in gimbal lock too.
    sine, cosine = np.sin(first), np.cos(first)
    last = np.arctan2(
        sine * rotations[:, i, k] - cosine * rotations[:, i, j], cosine * rotations[:, j, j] - sine * rotations[:, j, k]
    )
    angles = np.empty((len(rotations), 3))
    angles[:, i], angles[:, k] = first, last
    angles[:, j] = np.arctan2(-rotations[:, k, i], np.hypot(rotations[:, i, i], rotations[:, j, i]))
    return angles if order in "XYZXY" else -angles
