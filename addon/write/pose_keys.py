"""Bakes one object's poses to location and rotation keys."""

import json
from collections.abc import Sequence
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import Action, Object

from ..blender.curves import NewAction, curves_of, slot_of
from ..blender.removal import note_new
from ..stored.kept_keys import note_curves
from ..stored.records import Change, Recorder
from .writer import Bake

Curve: TypeAlias = tuple[str, int, Any, Any]  # data path, index, times in frames after time zero, values

_NO_DELTAS = {"delta_location": (0, 0, 0), "delta_rotation_quaternion": (1, 0, 0, 0)}
_ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_POSING = {"location", "rotation_mode", "delta_rotation_euler", *_ROTATIONS, *_NO_DELTAS}
_PLAIN_PLAYBACK = {"action_blend_type": "REPLACE", "action_influence": 1.0, "action_extrapolation": "HOLD"}


class _CopiedAction(NewAction):
    """A copy of one slot of an action, without the curves of some data paths."""

    def __init__(self, name: str, action: Action, slot: Any, leaving_out: set[str]) -> None:
        self.action, self.slot = note_new(action.copy()), None
        self.action.name, self.action.use_fake_user, self.action.use_frame_range = name, False, False
        if slot:
            for other in [each for each in self.action.slots if each.identifier != slot.identifier]:
                self.action.slots.remove(other)
            self.slot = self.action.slots[0]
            self.curves = self.action.layers[0].strips[0].channelbag(self.slot).fcurves
        else:
            self.curves = self.action.fcurves
        for curve in [curve for curve in self.curves if curve.data_path in leaving_out]:
            self.curves.remove(curve)


def blank_action(bake: Bake) -> NewAction:
    """To be copied. Naming a new slot searches the whole file, which for thousands of chunks would take minutes."""
    blank = NewAction("Pose")
    for ending in (bake.on_failure, bake.on_success):
        ending.callback(bpy.data.actions.remove, blank.action)
    return blank


def copied_action(obj: Object, blank: NewAction, leaving_out: set[str]) -> NewAction:
    """With the artist's other curves."""
    own = obj.animation_data if any(curves_of(obj)) else None
    model = (own.action, slot_of(own)) if own else (blank.action, blank.slot)
    return _CopiedAction(f"{obj.name} Bake", *model, leaving_out)


def needed_keys(poses: np.ndarray) -> np.ndarray:
    """(times, ...) bool, for (times, ..., 7) poses: those at either end of a step in which something changes."""
    steps = (poses[1:] != poses[:-1]).any(axis=-1)
    needed = np.zeros(poses.shape[:-1], bool)
    needed[1:] = steps
    needed[:-1] |= steps
    return needed


def key_poses(
    bake: Bake, blank: NewAction, obj: Object, times: np.ndarray, poses: np.ndarray, extras: Sequence[Curve]
) -> None:
    """`poses` are rows of a location and a quaternion. The artist's other curves are copied, and go on playing."""
    recorder, keyed_frame = bake.recorder(obj), bake.stage.timeline.keyed_frame
    _take_over(recorder, obj)
    replaced = _POSING | {path for path, *_ in extras}
    action = copied_action(obj, blank, replaced)
    recorder.set_action(action.action, action.slot)
    bake.on_success.callback(note_curves, action.action, replaced)
    for column, values in enumerate(poses.T):
        path, index = ("location", column) if column < 3 else ("rotation_quaternion", column - 3)
        action.add_curve(path, index, keyed_frame(times), values)
    for path, index, extra_times, values in extras:
        action.add_curve(path, index, keyed_frame(np.asarray(extra_times)), values)


def _take_over(recorder: Recorder, obj: Object) -> None:
    """Switches off all else that would pose the object, and notes the values that the keys will overwrite."""
    for channel in ("location", *_ROTATIONS):
        recorder.note(Change("VALUE", channel, value=json.dumps(getattr(obj, channel)[:])))
    recorder.set(obj, "rotation_mode", "QUATERNION")
    for channel, nothing in _NO_DELTAS.items():
        if getattr(obj, channel)[:] != nothing or obj.animation_data:
            recorder.set(obj, channel, nothing)
    for constraint in obj.constraints:
        recorder.set(constraint, "mute", True)
    if animation := obj.animation_data:
        for name, value in _PLAIN_PLAYBACK.items():
            recorder.note(Change("VALUE", f"animation_data.{name}", value=json.dumps(getattr(animation, name))))
            setattr(animation, name, value)
        for driver in animation.drivers:
            if driver.data_path in _POSING and not driver.mute:
                recorder.mute_driver(driver)
