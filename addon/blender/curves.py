"""Finds animation curves and writes them in bulk, with or without slotted actions."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve, NlaStrip, Object

_LINEAR = 1  # Blender's number for that interpolation
_HAS_SLOTS = bpy.app.version >= (4, 4)


class NewAction:
    """An action for one ID. `id_type` is OBJECT, KEY and so on."""

    def __init__(self, name: str, id_type: str = "OBJECT") -> None:
        self.action: Action = bpy.data.actions.new(name)
        self.slot: Any = None
        if _HAS_SLOTS:
            self.slot = self.action.slots.new(id_type, name)
            strip = self.action.layers.new("Layer").strips.new(type="KEYFRAME")
            self.curves = strip.channelbags.new(self.slot).fcurves
        else:
            self.curves = self.action.fcurves

    def add_curve(self, path: str, index: int, frames: Any, values: Any) -> FCurve:
        """`frames` must rise."""
        curve, count = self.curves.new(path, index=index), len(frames)
        points = np.empty((count, 2), np.float32)
        points[:, 0], points[:, 1] = frames, values
        keys = curve.keyframe_points
        keys.add(count)
        for field in ("co", "handle_left", "handle_right"):
            keys.foreach_set(field, points.ravel())
        keys.foreach_set("interpolation", np.full(count, _LINEAR, np.int32))
        return curve

    def play_on(self, data: ID) -> None:
        """For data that the bake made. An artist's object goes through `Recorder.set_action`."""
        animation = data.animation_data_create()
        animation.action = self.action
        if self.slot:
            animation.action_slot = self.slot


def curves_of(data: ID) -> Iterator[FCurve]:
    """The curves of the ID's active action."""
    animation = data.animation_data
    if not (animation and animation.action):
        return
    if not _HAS_SLOTS:
        yield from animation.action.fcurves
    elif animation.action_slot:
        for layer in animation.action.layers:
            for strip in layer.strips:
                if bag := strip.channelbag(animation.action_slot):
                    yield from bag.fcurves


def curves_in_strip(strip: NlaStrip) -> Iterator[FCurve]:
    """With those of the strips inside it. A muted strip has none."""
    if strip.mute:
        return
    for inner in strip.strips:
        yield from curves_in_strip(inner)
    if not _HAS_SLOTS:
        yield from strip.action.fcurves if strip.action else ()
    elif slot := strip.action_slot:
        bags = (each.channelbag(slot) for layer in strip.action.layers for each in layer.strips)
        yield from (curve for bag in bags if bag for curve in bag.fcurves)


def slot_of(animation: AnimData) -> Any:
    return animation.action_slot if _HAS_SLOTS else None


def slot_handle(animation: AnimData) -> int:
    return animation.action_slot_handle if _HAS_SLOTS else 0


def set_slot_handle(animation: AnimData, handle: int) -> None:
    if _HAS_SLOTS:
        animation.action_slot_handle = handle


def all_curves(action: Action) -> list[FCurve]:
    """Of all its slots."""
    return [curve for curves in curve_lists(action) for curve in curves]


def curve_lists(action: Action) -> list[Any]:
    """Blender's own collection of curves for each slot."""
    if not _HAS_SLOTS:
        return [action.fcurves]
    return [bag.fcurves for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def editable_curves(obj: Object) -> Any:
    """Makes whatever the object lacks to hold curves. An action from a library cannot take any, so it is copied."""
    animation = obj.animation_data_create()
    if not animation.action:
        animation.action = bpy.data.actions.new(f"{obj.name}Action")
    elif animation.action.library:
        animation.action = animation.action.copy()
    action = animation.action
    if not _HAS_SLOTS:
        return action.fcurves
    animation.action_slot = animation.action_slot or action.slots.new("OBJECT", obj.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(animation.action_slot, ensure=True).fcurves
