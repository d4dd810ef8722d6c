"""Previews bones by a constraint on each, which leaves the artist's pose and keys alone.

Each constraint copies an empty that is in no scene. It is off while the animation is read, and when the file is saved.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import compress
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

_NAME = "Flotsam Preview"
_MARK = "flotsam_bone_preview"  # on the empty: the names of the IK constraints that it has muted, a line each


def _previews(rig: Object) -> Iterator[tuple[Any, Any]]:
    for bone in rig.pose.bones if rig.pose else ():
        for constraint in bone.constraints:
            if constraint.type == "COPY_TRANSFORMS" and constraint.target and _MARK in constraint.target:
                yield bone, constraint


def _is_left_over(constraint: Any) -> bool:
    """A file may be saved without the empties."""
    is_idle = constraint.type == "COPY_TRANSFORMS" and not (constraint.target or constraint.influence)
    return is_idle and constraint.name.startswith(_NAME)


def _switch(bone: Any, constraint: Any, is_on: bool) -> None:
    """Inverse kinematics come after all constraints, so they must give way."""
    constraint.influence = float(is_on)
    if len(bone.constraints) > 1:
        for name in constraint.target[_MARK].splitlines():
            if name in bone.constraints:
                bone.constraints[name].mute = False
        solvers = [each for each in bone.constraints if is_on and each.type in ("IK", "SPLINE_IK") and not each.mute]
        constraint.target[_MARK] = "\n".join(each.name for each in solvers)
        for each in solvers:
            each.mute = True


def hide_bones(rigs: Iterable[Object]) -> None:
    empties = set()
    for rig in rigs:
        for bone, constraint in list(_previews(rig)):
            _switch(bone, constraint, False)
            empties.add(constraint.target)
            bone.constraints.remove(constraint)
        for bone in rig.pose.bones if rig.pose else ():
            for constraint in list(filter(_is_left_over, bone.constraints)):
                bone.constraints.remove(constraint)
    if unused := [each for each in empties if not each.users]:
        bpy.data.batch_remove(unused)


def suspend_bones(rigs: Iterable[Object], resume: ExitStack) -> None:
    for rig in rigs:
        for bone, constraint in _previews(rig):
            if constraint.influence:
                _switch(bone, constraint, False)
                resume.callback(_switch, bone, constraint, True)


class _Made(NamedTuple):
    """Kept, since asking Blender for each costs as much as setting it."""

    bone: Any
    constraint: Any
    empty: Any
    is_alone: bool  # the bone has no other constraint


class BonePreview:
    def __init__(self, rig: Object, names: Sequence[str]) -> None:
        self._rig, self._names, self._is_on = rig, names, np.zeros(len(names), bool)
        self._made: list[_Made] = []
        self._shown = np.full((len(names), 4, 4), np.nan)

    def show(self, matrices: np.ndarray, chosen: np.ndarray) -> None:
        """In world space."""
        moved = chosen & (matrices != self._shown).any(axis=(1, 2))
        if moved.any():
            self._made = self._made or [self._add(name) for name in self._names]
            self._shown[moved] = matrices[moved]
            by_columns = matrices[moved].swapaxes(1, 2).tolist()
            for made, columns in zip(compress(self._made, moved.tolist()), by_columns, strict=True):
                made.empty.matrix_basis = columns
        self._switch(chosen)

    def switch_off(self) -> bool:
        """Returns whether any was on."""
        was_on = bool(self._is_on.any())
        self._switch(np.zeros_like(self._is_on))
        return was_on

    def _switch(self, wanted: np.ndarray) -> None:
        changed = (wanted != self._is_on).tolist()
        for made, is_on in compress(zip(self._made, wanted.tolist(), strict=False), changed):
            if made.is_alone:
                made.constraint.influence = float(is_on)
            else:
                _switch(made.bone, made.constraint, is_on)
        self._is_on = wanted

    def _add(self, name: str) -> _Made:
        bone, empty = self._rig.pose.bones[name], bpy.data.objects.new(".Flotsam Bone", None)
        empty[_MARK], empty.rotation_mode = "", "QUATERNION"
        constraint = bone.constraints.new("COPY_TRANSFORMS")
        constraint.name, constraint.target, constraint.influence = _NAME, empty, 0.0
        constraint.show_expanded = False
        return _Made(bone, constraint, empty, len(bone.constraints) == 1)
