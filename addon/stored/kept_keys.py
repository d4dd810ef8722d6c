"""Keys that the artist sets on a baked object land in the bake's action. They move to the artist's own when it goes."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from ..blender.curves import all_curves, editable_curves

CURVES_NOTE = (
    "flotsam_curves"  # on a bake's action: the data paths that the bake owns, and a digest of each other curve
)
_NOTE_VERSION = 1
# Types first: setting one moves the handles.
_KEY_FIELDS = (
    *((name, np.int32, 1) for name in ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")),
    *((name, np.float32, 1) for name in ("back", "amplitude", "period")),
    *((name, np.float32, 2) for name in ("co", "handle_left", "handle_right")),
)
_CURVE_FIELDS = ("extrapolation", "mute", "auto_smoothing")


def note_curves(action: Action, baked_paths: Iterable[str]) -> None:
    """Call it once the bake's action is complete."""
    baked = sorted(baked_paths)
    digests = {name: _digest(curve) for name, curve in _named(all_curves(action), baked).items()}
    action[CURVES_NOTE] = json.dumps({"version": _NOTE_VERSION, "baked": baked, "digests": digests})


def baked_paths(action: Action) -> list[str]:
    return list(json.loads(action[CURVES_NOTE])["baked"]) if CURVES_NOTE in action else []


def keep_edited_curves(obj: Object, baked: Action) -> None:
    """Call it once the object has its own action back. Only curves that were changed since the bake are touched."""
    if not baked.get(CURVES_NOTE):
        return
    note = json.loads(baked[CURVES_NOTE])
    now = _named(all_curves(baked), note["baked"])
    edited = {name: curve for name, curve in now.items() if _digest(curve) != note["digests"].get(name)}
    deleted = note["digests"].keys() - now.keys()
    if not (edited or deleted):
        return
    own = editable_curves(obj)
    for name, curve in _named(own, ()).items():
        if name in edited or name in deleted:
            own.remove(curve)
    for curve in edited.values():
        _copy(curve, own.new(curve.data_path, index=curve.array_index))


def _named(curves: Iterable[FCurve], leaving_out: Iterable[str]) -> dict[str, FCurve]:
    return {f"{each.data_path}[{each.array_index}]": each for each in curves if each.data_path not in leaving_out}


def _keys(curve: FCurve) -> dict[str, np.ndarray]:
    keys = {name: np.empty(width * len(curve.keyframe_points), kind) for name, kind, width in _KEY_FIELDS}
    for name, values in keys.items():
        curve.keyframe_points.foreach_get(name, values)
    return keys


def _settings(modifier: Any) -> dict[str, Any]:
    fields = (each for each in modifier.bl_rna.properties if not each.is_readonly and each.identifier != "active")
    values = ((each, getattr(modifier, each.identifier)) for each in fields)
    return {each.identifier: value[:] if getattr(each, "is_array", False) else value for each, value in values}


def _digest(curve: FCurve) -> str:
    settings = [getattr(curve, name) for name in _CURVE_FIELDS], [_settings(each) for each in curve.modifiers]
    keys = b"".join(values.tobytes() for values in _keys(curve).values())
    return hashlib.sha256(repr(settings).encode() + keys).hexdigest()[:16]


def _copy(source: FCurve, target: FCurve) -> None:
    for name in _CURVE_FIELDS:
        setattr(target, name, getattr(source, name))
    target.keyframe_points.add(len(source.keyframe_points))
    for name, values in _keys(source).items():
        target.keyframe_points.foreach_set(name, values)
    for modifier in source.modifiers:
        copy = target.modifiers.new(modifier.type)
        for name, value in _settings(modifier).items():
            setattr(copy, name, value)
