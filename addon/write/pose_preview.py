"""Previews poses in the objects' delta transforms, which leaves the artist's own values and keys alone."""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix, Quaternion

from ..blender.constraints import muted_constraints
from ..blender.transforms import rotation_channel, rotation_matrix, rotation_of
from ..read.mesh import read_array
from ..read.motion import is_animated
from ..rotations import eulers_of, quaternions_of
from ..stored.applied import Applier
from ..stored.footing import IDENTITY, Survey
from .placement import Placement

_STASH_VERSION = 1
_TRANSFORM = {"OBJECT"}
_BULK_GAIN = 8  # setting one object's channels costs about as much as passing over this many in bulk


def hide_poses(objects: Iterable[Object], survey: Survey | None = None) -> dict[Object, Matrix]:
    """Gives back what a preview has borrowed, also one from before an undo or an autosave.

    Returns the applied transforms that had to be taken back.
    """
    survey, applier = survey or Survey(), Applier()
    footings = {obj: survey.footing(obj) for obj in objects if obj.flotsam.pose.stash}
    for obj in footings:
        _give_back(obj)
        obj.flotsam.pose.stash = obj.flotsam.pose.footing = ""
    rewritten = [(obj, footing) for obj, footing in footings.items() if footing and obj in survey.rewritten]
    for obj, footing in rewritten:
        applier.place(obj, footing.rest)
    for obj, footing in rewritten:
        applier.settle_posed(obj, footing.applied)
    applier.report()
    return applier.taken_back


def borrow_again(objects: Sequence[Object], survey: Survey) -> None:
    """Takes the edits that the survey finds into their modelled transforms. They go on showing the same poses."""
    bases = [obj.matrix_basis.copy() for obj in objects]
    taken_back = hide_poses(objects, survey)
    _borrow(objects)
    for obj, basis in zip(objects, bases, strict=True):
        _show_basis(obj, basis @ taken_back.get(obj, IDENTITY))


def suspend_poses(objects: Sequence[Object], resume: ExitStack) -> None:
    """Hides their poses until `resume` is closed."""
    for obj in objects:
        for name in ("delta_location", _borrowed_rotation_channel(obj.rotation_mode)):
            resume.callback(setattr, obj, name, getattr(obj, name)[:])
    resume.callback(_borrow, objects)
    hide_poses(objects)


def _give_back(obj: Object) -> None:
    stash, mode = json.loads(obj.flotsam.pose.stash), obj.rotation_mode
    has_new_mode = "rotation_axis_angle" in stash["values"] and mode != "AXIS_ANGLE"
    if has_new_mode:  # Blender has converted the preview's rotation, and must now convert the artist's
        obj.rotation_mode = "AXIS_ANGLE"
    for channel, value in stash["values"].items():
        setattr(obj, channel, value)
    if has_new_mode:
        obj.rotation_mode = mode
    if stash["muted"]:
        for name, constraint in muted_constraints(obj, stash.get("constraints", stash["muted"])).items():
            constraint.mute &= name not in stash["muted"]


def _borrowed_rotation_channel(mode: str) -> str:
    """Python cannot reach the delta of an axis and angle, so there the rotation itself is borrowed."""
    channels = {"QUATERNION": "delta_rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return channels.get(mode, "delta_rotation_euler")


def _borrow(objects: Iterable[Object]) -> None:
    survey = Survey()
    for obj, footing in [(obj, survey.measure(obj)) for obj in objects if not obj.flotsam.pose.stash]:
        values = {
            name: getattr(obj, name)[:] for name in ("delta_location", _borrowed_rotation_channel(obj.rotation_mode))
        }
        muted = [constraint for constraint in obj.constraints if not constraint.mute]
        names = {"muted": [each.name for each in muted], "constraints": obj.constraints.keys()}
        obj.flotsam.pose.stash = json.dumps({"version": _STASH_VERSION, "values": values, **names})
        obj.flotsam.pose.footing = footing.packed()
        for constraint in muted:
            constraint.mute = True


def _own_rotation(obj: Object) -> Matrix:
    if obj.rotation_mode == "AXIS_ANGLE":
        return Matrix.Identity(3)
    return rotation_matrix(obj.rotation_mode, getattr(obj, rotation_channel(obj))[:])


def _show_basis(obj: Object, basis: Matrix) -> None:
    rotation, mode = (
        rotation_of(basis, obj.scale * obj.delta_scale) @ _own_rotation(obj).transposed(),
        obj.rotation_mode,
    )
    obj.delta_location = basis.translation - obj.location
    setattr(obj, _borrowed_rotation_channel(mode), _rotation_values(np.array([rotation]), mode)[0])


def _rotation_values(rotations: np.ndarray, mode: str) -> np.ndarray:
    if len(mode) == 3:
        return eulers_of(rotations, mode)
    quaternions = quaternions_of(rotations)
    if mode == "QUATERNION":
        return quaternions
    return np.array([(angle, *axis[:]) for axis, angle in (Quaternion(each).to_axis_angle() for each in quaternions)])


class PosePreview:
    def __init__(self, placement: Placement, count: int) -> None:
        """Poses the first `count` of the placement's objects."""
        self._placement, self._objects = placement, placement.objects[:count]
        objects = self._objects
        self._uids = np.array([obj.session_uid for obj in objects], np.int32)
        modes = np.array([obj.rotation_mode for obj in objects], str)
        self._modes = {str(mode): modes == mode for mode in np.unique(modes)}
        self._animated = np.array([is_animated(obj) for obj in objects], bool)
        self._always_posed = (
            self._animated | placement.drifts[:count] | np.array([bool(o.constraints) for o in objects], bool)
        )
        self._locations = np.array([obj.location[:] for obj in objects]).reshape(-1, 3)
        self._rotations = np.array([_own_rotation(obj) for obj in objects]).reshape(-1, 3, 3)
        self._shown = np.tile(np.eye(4), (len(placement.objects), 1, 1))
        self._borrowed = np.zeros(count, bool)
        self._file_size = len(bpy.data.objects)

    def show(self, motions: np.ndarray, depsgraph: Depsgraph, left_alone: np.ndarray | None) -> None:
        placement, count = self._placement, len(self._objects)
        carriers = placement.carriers[:count]
        changed, displaced = ((motions != other).any(axis=(1, 2)) for other in (self._shown, np.eye(4)))
        changed, displaced = (each[:count] | (each[carriers] & (carriers >= 0)) for each in (changed, displaced))
        wanted = displaced | self._always_posed
        if left_alone is not None:
            wanted &= ~left_alone[:count]
        if (wanted != self._borrowed).any():
            hide_poses(self._objects[number] for number in np.flatnonzero(self._borrowed & ~wanted))
            _borrow(self._objects[number] for number in np.flatnonzero(wanted & ~self._borrowed))
        numbers = np.flatnonzero(wanted & (changed | self._always_posed | ~self._borrowed))
        self._shown, self._borrowed = motions, wanted
        if not len(numbers):
            return
        for number in numbers[self._animated[numbers]]:
            evaluated = self._objects[number].evaluated_get(depsgraph)
            self._locations[number], self._rotations[number] = evaluated.location, _own_rotation(evaluated)
        sockets = placement.sockets[numbers]
        for place in np.flatnonzero(placement.drifts[numbers]):
            sockets[place] = placement.socket(numbers[place], depsgraph)
        locations, rotations = placement.channels(numbers, motions[numbers], motions[carriers[numbers]], sockets)
        self._write(numbers, locations - self._locations[numbers], rotations @ self._rotations[numbers].swapaxes(1, 2))

    def _write(self, numbers: np.ndarray, translations: np.ndarray, rotations: np.ndarray) -> None:
        objects, columns = self._objects, [("delta_location", np.arange(len(numbers)), translations)]
        for mode, has_mode in self._modes.items():
            if len(places := np.flatnonzero(has_mode[numbers])):
                columns.append((_borrowed_rotation_channel(mode), places, _rotation_values(rotations[places], mode)))
        in_bulk = _BULK_GAIN * len(numbers) > self._file_size
        count, rows = self._rows_in_file(numbers) if in_bulk else (0, numbers)
        for channel, places, values in columns:
            if in_bulk and channel != "rotation_axis_angle":  # which is not stored as one array
                _set_rows(channel, count, rows[places], values)
            else:
                for number, value in zip(numbers[places].tolist(), values.tolist(), strict=True):
                    setattr(objects[number], channel, value)
        for number in numbers.tolist() if in_bulk else ():
            objects[number].update_tag(refresh=_TRANSFORM)

    def _rows_in_file(self, numbers: np.ndarray) -> tuple[int, np.ndarray]:
        """The count of all objects, whose channels can be set in one call, and the places of these among them."""
        uids = read_array(bpy.data.objects, "session_uid", np.int32)
        order = np.argsort(uids)
        rows = order[np.searchsorted(uids, self._uids[numbers], sorter=order) % len(uids)]
        if (uids[rows] != self._uids[numbers]).any():
            raise ReferenceError("a posed object has been deleted")
        return len(uids), rows


def _set_rows(channel: str, count: int, rows: np.ndarray, values: np.ndarray) -> None:
    """`count` is that of all objects, which Blender could only find by walking their list again."""
    everyone = np.empty((count, values.shape[1]), np.float32)
    bpy.data.objects.foreach_get(channel, everyone.ravel())
    everyone[rows] = values
    bpy.data.objects.foreach_set(channel, everyone.ravel())
