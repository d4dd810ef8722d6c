"""How every contestant is timed."""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import bpy
import numpy as np

from ... import register
from ...addon.read.mesh import transformed
from ...sample_blends.scenes import kit
from ..harness import ms_per_call, stopwatch

_WARM_UP_SIZE = 0.02
_MOST_LAPS, _SECONDS_FOR_LAPS = 3, 12.0


class Lap(NamedTuple):
    ms: float
    quality: str
    sound: bool


Contestant = Callable[[float], Lap]  # builds its scene at a share of the full size, in an empty file, and runs it


def lap(contestant: Contestant, size: float) -> Lap:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.gravity.z -= random.uniform(0, 1e-3)  # a new shot each time, so that no cache holds it
    return contestant(size)


def best_lap(contestant: Contestant) -> Lap:
    """A small scene first loads or compiles the code. Then the best of up to three runs counts."""
    register()
    lap(contestant, _WARM_UP_SIZE)
    laps: list[Lap] = []
    seconds = stopwatch()
    while len(laps) < _MOST_LAPS and seconds() < _SECONDS_FOR_LAPS:
        laps.append(lap(contestant, 1.0))
    return min(laps)._replace(sound=all(each.sound for each in laps))


def play(frames: int) -> float:
    """The ms a frame of a first playback, from the frame change to the evaluated scene. Starting up is included."""
    kit.timeline(frames + 1)
    scene, numbers = bpy.context.scene, iter(range(1, frames + 2))
    return ms_per_call(lambda: scene.frame_set(next(numbers)), frames + 1) * (frames + 1) / frames


def replay(obj: bpy.types.Object) -> Iterator[np.ndarray]:
    """The object's vertices at each frame."""
    scene = bpy.context.scene
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        yield shown(obj)


def shown(obj: bpy.types.Object) -> np.ndarray:
    """The vertices in world space, after modifiers."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return transformed(kit.points(evaluated), np.array(evaluated.matrix_world))
