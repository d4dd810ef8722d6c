"""Finds from its curves where an animation may do what whole frames do not show, such as a full turn in each."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from bpy.types import ID, FCurve, Object

from .animation import drivers_of, keyed_curves, reads_the_clock
from .dependencies import active_constraints, has_node, upstream
from .mesh import read_array

_CONSTANT = 0  # Blender's number for that interpolation
_FAST = math.pi / 2  # a frame. A Bézier segment peaks at 1.5 times its mean, and so stays under half a turn
_MOST_STEPS = 16
_NOWHERE, _EVERYWHERE = np.empty((0, 3)), np.array([[-math.inf, math.inf, 1.0]])


class Aliasing:
    """A *range* is a first and a last animation frame, and the least steps in which a frame there is sampled."""

    def __init__(self, stretch: float) -> None:
        self._stretch = stretch
        self._known: dict[ID, np.ndarray] = {}

    def ranges(self, objects: Iterable[Object]) -> np.ndarray:
        """(r, 3), of all that these are made from."""
        seen: set[ID] = set()
        sources = [data for obj in objects for data in upstream(obj, seen)]
        for data in sources:
            if data not in self._known:
                self._known[data] = np.concatenate([_NOWHERE, *self._ranges_of(data)])
        return np.concatenate([_NOWHERE, *(self._known[data] for data in sources)])

    def _ranges_of(self, data: ID) -> Iterator[np.ndarray]:
        if _is_computed(data):
            yield _EVERYWHERE
        for curve, strip in keyed_curves(data):
            ranges = _ranges_of_keys(curve, self._stretch / (strip.scale if strip else 1))
            kinds = {each.type for each in curve.modifiers if not each.mute}
            if kinds - {"CYCLES"}:
                yield _EVERYWHERE
            if len(ranges) and (strip or kinds or curve.extrapolation != "CONSTANT"):
                ranges = np.array(
                    [[*((strip.frame_start, strip.frame_end) if strip else _EVERYWHERE[0, :2]), ranges[:, 2].max()]]
                )
            yield ranges


def _is_computed(data: ID) -> bool:
    """By a formula, which may multiply time or a slow motion by anything."""
    constraints = active_constraints(data) if isinstance(data, Object) else ()
    return (
        has_node(data, {"GeometryNodeInputSceneTime"})
        or any(reads_the_clock(curve) or "rotation" in curve.data_path for curve in drivers_of(data))
        or any(each.type == "TRANSFORM" and each.map_to == "ROTATION" for each in constraints)
    )


def _ranges_of_keys(curve: FCurve, frame: float) -> np.ndarray:
    """Where it steps, may be an angle that runs fast, or has several keys in a `frame` of the timeline."""
    keys = curve.keyframe_points
    frames, values = read_array(keys, "co", np.float32, 2).astype(float).T
    rises = np.abs(values[1:] - values[:-1])
    if not rises.any():
        return _NOWHERE
    density = frame / np.maximum(frames[1:] - frames[:-1], 1e-6)  # keys a frame
    is_constant = read_array(keys, "interpolation", np.int32)[:-1] == _CONSTANT
    is_fast = rises * density > (math.inf if curve.data_path.endswith("location") else _FAST)
    chosen = np.flatnonzero((rises > 0) & (is_constant | is_fast | (density > 1.5)))
    if not len(chosen):
        return _NOWHERE
    firsts, lasts = np.where(is_constant, frames[1:], frames[:-1])[chosen], frames[1:][chosen]
    steps = np.clip(np.floor(density[chosen]), 1, _MOST_STEPS)
    runs = np.flatnonzero(np.append(True, firsts[1:] > lasts[:-1]))
    return np.column_stack([firsts[runs], np.maximum.reduceat(lasts, runs), np.maximum.reduceat(steps, runs)])
