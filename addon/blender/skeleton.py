"""Makes an armature of free bones that play given motions, and binds a mesh to it."""

from contextlib import ExitStack
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from .curves import NewAction

_BONE_LENGTH = 0.02  # of the skeleton's size


class Tracks(NamedTuple):
    """By frame and bone, in world space. The first frame is the rest pose."""

    places: np.ndarray  # (f, b, 3)
    rotations: np.ndarray  # (f, b, 4): quaternions, since the first frame
    sizes: np.ndarray  # (f, b), likewise


def new_skeleton(scene: Scene, name: str, places: np.ndarray, undo: ExitStack) -> Object:
    """The scene must be the context's. Bones lie along the world's axes, so their channels are the world's too."""
    armature = bpy.data.armatures.new(name)
    rig = bpy.data.objects.new(name, armature)
    undo.callback(bpy.data.batch_remove, [rig, armature])
    scene.collection.objects.link(rig)
    length = _BONE_LENGTH * max(float(np.ptp(places, axis=0).max()), 1.0)
    bpy.context.view_layer.objects.active = rig
    with bpy.context.temp_override(active_object=rig, object=rig):
        bpy.ops.object.mode_set(mode="EDIT")
        for number, (x, y, z) in enumerate(places.tolist()):
            bone = armature.edit_bones.new(bone_name(number))
            bone.head, bone.tail = (x, y, z), (x, y + length, z)
        bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def key_bones(rig: Object, tracks: Tracks, frames: np.ndarray, undo: ExitStack) -> None:
    action = NewAction(rig.name)
    undo.callback(bpy.data.actions.remove, action.action)
    channels = {"location": tracks.places - tracks.places[0], "rotation_quaternion": tracks.rotations}
    for channel, values in (channels | {"scale": np.repeat(tracks.sizes[..., None], 3, axis=2)}).items():
        for number in range(values.shape[1]):
            keys = changing_keys(values[:, number])
            for index, column in enumerate(values[keys, number].T if len(keys) else ()):
                action.add_curve(f'pose.bones["{bone_name(number)}"].{channel}', index, frames[keys], column)
    action.play_on(rig)


def changing_keys(values: np.ndarray) -> np.ndarray:
    """The rows at either end of a step in which something changes."""
    steps = (values[1:] != values[:-1]).any(axis=1)
    return np.flatnonzero(np.append(steps, False) | np.append(False, steps))


def set_weights(obj: Object, rig: Object, bones: np.ndarray, weights: np.ndarray) -> None:
    """Takes (vertices, k) numbers of bones, and their weights."""
    groups = [obj.vertex_groups.new(name=bone_name(number)) for number in range(len(rig.data.bones))]
    pairs, which = np.unique(np.column_stack([bones.ravel(), weights.ravel().round(3)]), axis=0, return_inverse=True)
    order = np.argsort(which.ravel(), kind="stable") // bones.shape[1]
    for (bone, weight), vertices in zip(
        pairs.tolist(), np.split(order, np.cumsum(np.bincount(which.ravel()))), strict=False
    ):
        if weight > 0:
            groups[int(bone)].add(vertices.tolist(), weight, "REPLACE")
    obj.parent, obj.modifiers.new("Armature", "ARMATURE").object = rig, rig


def bone_name(number: int) -> str:
    return f"Piece {number:05}"
