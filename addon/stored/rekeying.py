"""Keeps a baked solid's motion after Set Origin or Apply, which Blender does not carry into keys."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..blender.curves import curves_of
from ..blender.transforms import rotation_matrix
from ..rotations import continuous, quaternions_of
from .kept_keys import baked_paths
from .seals import changed_parts, reseal

_POSE = [*(("location", axis) for axis in range(3)), *(("rotation_quaternion", axis) for axis in range(4))]
_OWN_USERS = 2  # the object and its record


def rekey(obj: Object, before: Matrix, after: Matrix) -> None:
    """Each key's pose P, without scale, becomes `before` P `after`. A shared or retimed action is left alone."""
    action = getattr(obj.animation_data, "action", None)
    if not (action and baked_paths(action) and action.users <= _OWN_USERS + action.use_fake_user):
        return
    curves = {(curve.data_path, curve.array_index): curve.keyframe_points for curve in curves_of(obj)}
    if len({len(curves.get(channel, ())) for channel in _POSE}) != 1 or not curves.get(_POSE[0]):
        return
    keys = np.empty((len(_POSE), len(curves[_POSE[0]]), 2), np.float32)
    for channel, row in zip(_POSE, keys, strict=True):
        curves[channel].foreach_get("co", row.ravel())
    if (keys[..., 0] != keys[0, :, 0]).any():
        return
    untouched = {path for path, _ in _POSE} - changed_parts(action)
    rows = keys[..., 1].T.tolist()
    poses = np.array([Matrix.LocRotScale(row[:3], rotation_matrix("QUATERNION", row[3:]), None) for row in rows])
    poses = np.array(before) @ poses @ np.array(after)
    rotations = poses[:, :3, :3] * np.sign((obj.scale * obj.delta_scale)[:])
    quaternions = continuous(quaternions_of(rotations / np.linalg.norm(rotations, axis=1, keepdims=True)))
    keys[..., 1] = np.hstack([poses[:, :3, 3], quaternions]).T
    for channel, row in zip(_POSE, keys, strict=True):
        for field in ("co", "handle_left", "handle_right"):
            curves[channel].foreach_set(field, row.ravel())
    reseal(action, untouched)
    action.update_tag()
