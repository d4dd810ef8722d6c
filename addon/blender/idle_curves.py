"""Spares Blender the curves of a long shape-key bake that cannot change anything at the coming frame.

At each frame Blender finds each curve's key by a linear search, also by index or from an NLA strip that is not
playing, so a key a frame costs the square of the bake's length. Absolute keys need one curve, but FBX drops them.
Muted curves are skipped before the search. They are muted only in the depsgraph's copy of the action, and only during
the frame change, so the file, undo and renders never see it.
"""

import itertools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, Depsgraph, Key, Scene

from .curves import curve_lists

FEWEST_KEYS = 250  # fewer cost under half a millisecond
_SERIAL = "flotsam_serial"  # on an evaluated copy; it is gone when an edit makes Blender copy the original again


class _Table(NamedTuple):
    """One row a curve. Outside its range of frames, a curve holds its first or its last value."""

    keys: np.ndarray  # the index of the shape key that it sets
    ranges: np.ndarray  # (curves, 2); infinite for a curve that must always be evaluated
    ends: np.ndarray  # (curves, 2)
    muted: np.ndarray  # by the artist
    key_count: int  # kept, since Blender counts by walking the list


_serials = itertools.count(1)
_tables: dict[tuple[int, int], _Table] = {}  # by the serials of the action and the shape keys
_muted: list[tuple[Scene, str, Action, int, np.ndarray]] = []  # view layer, action, serial, and the artist's own mutes


def mute_idle_curves(scene: Scene) -> None:
    """Before a frame change."""
    if threading.current_thread() is not threading.main_thread():  # a render, which has copies of its own
        return
    unmute_curves()
    known = _tables.copy()
    _tables.clear()
    for (action, players), layer in itertools.product(_long_bakes().items(), scene.view_layers):
        copy = _evaluated(action, layer.depsgraph)
        if copy is None or len(lists := curve_lists(copy)) != 1:
            continue
        [curves] = lists
        idle = []
        for keys in players:
            if played := _evaluated(keys, layer.depsgraph):
                serials = _serial(copy), _serial(played)
                table = _tables[serials] = known.get(serials) or _tabulate(curves, played)
                idle.append(_idle(table, scene.frame_current_final, keys, played))
        if idle:
            _muted.append((scene, layer.name, action, _serial(copy), table.muted))
            curves.foreach_set("mute", table.muted | np.all(idle, axis=0))


def unmute_curves() -> None:
    """After a frame change."""
    while _muted and threading.current_thread() is threading.main_thread():
        scene, layer, action, serial, own = _muted.pop()
        try:
            copy = _evaluated(action, scene.view_layers[layer].depsgraph)
        except (ReferenceError, KeyError):  # another handler has deleted it
            continue
        if copy and copy.get(_SERIAL) == serial:
            curve_lists(copy)[0].foreach_set("mute", own)


def _long_bakes() -> dict[Action, list[Key]]:
    """Each action, and the shape keys that play it. In the NLA it may be retimed or blended, so there it is left."""
    players: dict[Action, list[Key]] = {}
    in_nla: set[Action] = set()
    for keys in bpy.data.shape_keys:
        if animation := keys.animation_data:
            if animation.nla_tracks or animation.action_influence < 1 or animation.action_blend_type != "REPLACE":
                in_nla.update([animation.action], *(_actions(track.strips) for track in animation.nla_tracks))
            elif animation.action:
                players.setdefault(animation.action, []).append(keys)
    return {action: keys for action, keys in players.items() if action not in in_nla and _is_long_bake(keys[0])}


def _actions(strips: Any) -> Iterator[Action]:
    for strip in strips:
        yield strip.action
        yield from _actions(strip.strips)


def _is_long_bake(keys: Key) -> bool:
    return any(block.name.startswith("Frame ") for block in keys.key_blocks[FEWEST_KEYS : FEWEST_KEYS + 1])


def _evaluated(original: ID, depsgraph: Depsgraph | None) -> Any:
    """None if the depsgraph has no copy, or only that of deleted data which had the same address."""
    copy = original.evaluated_get(depsgraph) if depsgraph else original
    return copy if copy.is_evaluated and copy.id_type == original.id_type else None


def _serial(copy: ID) -> int:
    if _SERIAL not in copy:
        copy[_SERIAL] = next(_serials)
    return copy[_SERIAL]


def _tabulate(curves: Any, keys: Key) -> _Table:
    indices = {f'key_blocks["{block.name}"].value': index for index, block in enumerate(keys.key_blocks)}
    count = len(curves)
    ranges, muted = np.tile([-np.inf, np.inf], (count, 1)), np.array([curve.mute for curve in curves], bool)
    table = _Table(np.zeros(count, int), ranges, np.zeros((count, 2), np.float32), muted, len(keys.key_blocks))
    for row, curve in enumerate(curves):
        points = curve.keyframe_points
        if curve.data_path in indices and points and curve.extrapolation == "CONSTANT" and not curve.modifiers:
            table.keys[row] = indices[curve.data_path]
            table.ranges[row], table.ends[row] = zip(points[0].co, points[-1].co, strict=True)
    return table


def _idle(table: _Table, frame: float, original: Key, copy: Key) -> np.ndarray:
    """The curves that hold a value which their key has already. Blender may yet copy the original, so both count."""
    is_before, is_after = frame < table.ranges[:, 0], frame > table.ranges[:, 1]
    values = np.empty((2, table.key_count), np.float32)
    for keys, row in zip((original, copy), values, strict=True):
        if len(keys.key_blocks) != len(row):  # a key has just been added or deleted
            return np.zeros_like(is_before)
        keys.key_blocks.foreach_get("value", row)
    return (is_before | is_after) & (values[:, table.keys] == np.where(is_before, *table.ends.T)).all(axis=0)
