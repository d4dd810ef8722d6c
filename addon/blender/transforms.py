"""An object's transform channels. Its *basis* is the matrix of those, deltas included, before any parent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Euler, Matrix, Quaternion, Vector

from .curves import curves_of

CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_ROUNDING = 4e-6  # relative: what a few float32 operations leave


def rotation_channel(obj: Object) -> str:
    mode = obj.rotation_mode
    return "rotation_euler" if len(mode) == 3 else f"rotation_{mode.lower()}"


def rotation_matrix(mode: str, values: Sequence[float]) -> Matrix:
    if mode == "QUATERNION":
        rotation = Quaternion(values)
        return (rotation.normalized() if rotation.magnitude else Quaternion()).to_matrix()
    if mode == "AXIS_ANGLE":
        return Quaternion(values[1:], values[0]).to_matrix()
    order: Any = mode
    return Euler(values[:3], order).to_matrix()


def animated_channels(obj: Object) -> set[str]:
    """Those that its action or its drivers set, or all if it has NLA tracks."""
    if not (animation := obj.animation_data):
        return set()
    if animation.nla_tracks:
        return set(CHANNELS)
    return {curve.data_path.removeprefix("delta_") for curve in (*curves_of(obj), *animation.drivers)} & {*CHANNELS}


def is_close(first: Matrix, second: Matrix) -> bool:
    if first == second:
        return True
    a, b = np.array(first), np.array(second)
    return bool((abs(a - b).max(axis=0) <= _ROUNDING * np.maximum(abs(a).max(axis=0), 1e-3)).all())


def rotation_of(basis: Matrix, scale: Vector) -> Matrix:
    """(3, 3). `scale` says which axes are mirrored."""
    return basis.to_3x3().normalized() @ Matrix.Diagonal([-1 if each < 0 else 1 for each in scale[:]])


def set_basis(obj: Object, basis: Matrix) -> None:
    """Unlike `matrix_basis`, it keeps the signs of the scale, and all of it if that fits."""
    scale = obj.scale.copy()
    rotation = rotation_of(basis, scale * obj.delta_scale)
    if rotation.determinant() < 0:
        obj.matrix_basis = basis
        return
    obj.matrix_basis = Matrix.LocRotScale(basis.translation, rotation, [column.length for column in basis.to_3x3().col])
    sizes = np.copysign(obj.scale[:], scale[:])
    obj.scale = scale if np.allclose(sizes, scale[:], rtol=_ROUNDING, atol=0) else sizes.tolist()


def fitted_transform(old: np.ndarray, new: np.ndarray, old_scale: Any, new_scale: Any) -> Matrix | None:
    """The simplest affine map from the old points to the new, if there is one.

    Points in a plane leave it open along the normal. There it is taken to be rigid once the object's scales are
    applied, as Set Origin and Apply are. The rotation is found as in Kabsch 1976.
    """
    if not (np.isfinite([old, new]).all() and all(new_scale)):
        return None
    before, after = old - old.mean(axis=0), new - new.mean(axis=0)
    left, _, right = np.linalg.svd((after * new_scale).T @ (before * old_scale))
    left[:, 2] *= np.linalg.det(left @ right)
    rigid = left @ right * old_scale / np.array(new_scale)[:, None]
    affine = rigid + np.linalg.lstsq(before, after - before @ rigid.T, rcond=1e-4)[0].T
    simplest_first: list[Any] = [np.eye(3), np.diag(np.divide(old_scale, new_scale)), rigid, affine]
    for linear in simplest_first:
        reach = max(abs(new).max(), (abs(old) @ abs(linear).T).max())
        if abs(before @ linear.T - after).max() <= _ROUNDING * reach and np.linalg.det(linear):
            return Matrix.Translation(new.mean(axis=0) - linear @ old.mean(axis=0)) @ Matrix(linear.tolist()).to_4x4()
    return None
