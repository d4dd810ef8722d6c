"""Previews poses in the objects' delta transforms, which leaves the artist's own values and keys alone."""

import json
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Euler, Matrix, Quaternion

from ..read.mesh import read_array
from ..read.motion import is_animated
from ..rotations import eulers_of, quaternions_of
from .placement import Placement

_STASH_VERSION = 1
_TRANSFORM = {"OBJECT"}


def hide_poses(objects: Iterable[Object]) -> None:
    """Gives back what a preview has borrowed, also one from before the file was saved."""
    for obj in objects:
        if stored := obj.flotsam.pose.stash:
            stash = json.loads(stored)
            for channel, value in stash["values"].items():
                setattr(obj, channel, value)
            for name in stash["muted"]:
                if constraint := obj.constraints.get(name):
                    constraint.mute = False
            obj.flotsam.pose.stash = ""


def _turning_channel(mode: str) -> str:
    """Python cannot reach the delta of an axis and angle, so there the rotation itself is borrowed."""
    channels = {"QUATERNION": "delta_rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return channels.get(mode, "delta_rotation_euler")


def _borrow(obj: Object) -> None:
    if not obj.flotsam.pose.stash:
        values = {name: getattr(obj, name)[:] for name in ("delta_location", _turning_channel(obj.rotation_mode))}
        muted = [constraint for constraint in obj.constraints if not constraint.mute]
        stash = {"version": _STASH_VERSION, "values": values, "muted": [constraint.name for constraint in muted]}
        obj.flotsam.pose.stash = json.dumps(stash)
        for constraint in muted:
            constraint.mute = True


def _own_turn(obj: Object) -> Matrix:
    if obj.rotation_mode == "QUATERNION":
        turn = obj.rotation_quaternion
        return (turn.normalized() if turn.magnitude else Quaternion()).to_matrix()
    if obj.rotation_mode == "AXIS_ANGLE":
        return Matrix.Identity(3)
    return Euler(obj.rotation_euler, obj.rotation_mode).to_matrix()


class PosePreview:
    def __init__(self, placement: Placement, count: int) -> None:
        """Poses the first `count` of the placement's objects."""
        self._placement, self._objects = placement, placement.objects[:count]
        objects = self._objects
        self._uids = np.array([obj.session_uid for obj in objects], np.int32)
        modes = np.array([obj.rotation_mode for obj in objects], str)
        self._modes = {str(mode): modes == mode for mode in np.unique(modes)}
        self._animated = np.array([is_animated(obj) for obj in objects], bool)
        self._restless = (
            self._animated | placement.drifts[:count] | np.array([bool(o.constraints) for o in objects], bool)
        )
        self._locations = np.array([obj.location[:] for obj in objects]).reshape(-1, 3)
        self._turns = np.array([_own_turn(obj) for obj in objects]).reshape(-1, 3, 3)
        self._shown = np.tile(np.eye(4), (len(placement.objects), 1, 1))
        self._borrowed = np.zeros(count, bool)

    def show(self, motions: np.ndarray, depsgraph: Depsgraph, left_alone: np.ndarray | None) -> None:
        placement, count = self._placement, len(self._objects)
        carriers = placement.carriers[:count]
        changed, displaced = ((motions != other).any(axis=(1, 2)) for other in (self._shown, np.eye(4)))
        changed, displaced = (each[:count] | (each[carriers] & (carriers >= 0)) for each in (changed, displaced))
        wanted = displaced | self._restless
        if left_alone is not None:
            wanted &= ~left_alone[:count]
        hide_poses(self._objects[number] for number in np.flatnonzero(self._borrowed & ~wanted))
        for number in np.flatnonzero(wanted & ~self._borrowed):
            _borrow(self._objects[number])
        numbers = np.flatnonzero(wanted & (changed | self._restless | ~self._borrowed))
        self._shown, self._borrowed = motions, wanted
        if not len(numbers):
            return
        for number in numbers[self._animated[numbers]]:
            evaluated = self._objects[number].evaluated_get(depsgraph)
            self._locations[number], self._turns[number] = evaluated.location, _own_turn(evaluated)
        sockets = placement.sockets[numbers]
        for place in np.flatnonzero(placement.drifts[numbers]):
            sockets[place] = placement.socket(numbers[place], depsgraph)
        locations, turns = placement.channels(numbers, motions[numbers], motions[carriers[numbers]], sockets)
        self._write(numbers, locations - self._locations[numbers], turns @ self._turns[numbers].swapaxes(1, 2))

    def _write(self, numbers: np.ndarray, shifts: np.ndarray, turns: np.ndarray) -> None:
        """Goes through the list of all objects, whose channels can be set in one call."""
        uids = read_array(bpy.data.objects, "session_uid", np.int32)
        order = np.argsort(uids)
        rows = order[np.searchsorted(uids, self._uids[numbers], sorter=order) % len(uids)]
        if (uids[rows] != self._uids[numbers]).any():
            raise ReferenceError("a posed object has been deleted")
        _set_rows("delta_location", len(uids), rows, shifts)
        for mode, has_mode in self._modes.items():
            if not (chosen := has_mode[numbers]).any():
                continue
            values = eulers_of(turns[chosen], mode) if len(mode) == 3 else quaternions_of(turns[chosen])
            if mode == "AXIS_ANGLE":
                for number, quaternion in zip(numbers[chosen], values, strict=True):
                    axis, angle = Quaternion(quaternion).to_axis_angle()
                    self._objects[number].rotation_axis_angle = angle, axis.x, axis.y, axis.z
            else:
                _set_rows(_turning_channel(mode), len(uids), rows[chosen], values)
        objects = self._objects
        for number in numbers.tolist():
            objects[number].update_tag(refresh=_TRANSFORM)


def _set_rows(channel: str, count: int, rows: np.ndarray, values: np.ndarray) -> None:
    """`count` is that of all objects, which Blender could only find by walking their list again."""
    everyone = np.empty((count, values.shape[1]), np.float32)
    bpy.data.objects.foreach_get(channel, everyone.ravel())
    everyone[rows] = values
    bpy.data.objects.foreach_set(channel, everyone.ravel())
