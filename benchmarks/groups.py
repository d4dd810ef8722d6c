"""What is at rest, or out of an edit's reach, must cost next to nothing."""

from collections.abc import Iterator

import bpy

from .. import register
from ..sample_blends.scenes import kit
from .harness import Figure, benchmark, in_fresh_process, stopwatch

_SETTLED, _PLAYED = 120, 120  # frames
_LAST = 240
_TRIES = 3


@benchmark
def cloths() -> Iterator[Figure]:
    """Cloths of 400 vertices in Blender. One is swung by its pins, and the others have come to rest on a floor."""
    times = [[in_fresh_process(_play, count) for count in (1, 200)] for _ in range(_TRIES)]
    alone, among = map(min, zip(*times, strict=True))
    yield Figure("The moving cloth alone", alone, "ms a frame")
    yield Figure("With 199 at rest", among, "ms a frame")
    yield Figure("200 over one", among / alone, "×", at_most=5)


@benchmark
def edits() -> Iterator[Figure]:
    """The wait for frame 240 of a flag of 5,400 vertices in the wind, with a crate 500 m away."""
    register()
    for _ in range(2):  # the first loads the kernels
        flag, crate = _stage_flag()
        first = _wait()
    yield Figure("From the start", first, "ms")
    kit.keyframes(flag, "location", {_LAST: (0, -1, 3)}, linear=True)
    yield Figure("Faster after a late key is moved", first / _wait(), "×", at_least=6)
    crate.flotsam.body.density = 123
    yield Figure("Faster after the crate is changed", first / _wait(), "×", at_least=6)
    flag.name = "Banner"
    yield Figure("Faster after the flag is renamed", first / _wait(), "×", at_least=6)


def _play(count: int) -> float:
    register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.timeline(_SETTLED + _PLAYED)
    kit.make("collider", kit.grid("Floor", 2, 100))
    swung = kit.grid("Swung", 20, 1, (-3, 0, 2))
    kit.make("cloth", swung, pin_group=kit.group(swung, "Pins", lambda points: points[:, 1] > 0.49))
    kit.keyframes(swung, "location", {frame: (-3, frame % 40 / 20, 2) for frame in range(0, 300, 20)})
    if resting := [kit.grid("Mat", 20, 1, (2 * (n % 15), 2 * (n // 15), 0.05)) for n in range(count - 1)]:
        kit.make("cloth", *resting)
    scene = bpy.context.scene
    scene.frame_set(_SETTLED)
    seconds = stopwatch()
    for frame in range(_SETTLED, _SETTLED + _PLAYED):
        scene.frame_set(frame + 1)
    return 1000 * seconds() / _PLAYED


def _stage_flag() -> tuple[bpy.types.Object, bpy.types.Object]:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.timeline(_LAST)
    flag = kit.grid("Flag", (90, 60), (1.5, 1), (0, 0, 3), (1.5708, 0, 0))
    kit.make("cloth", flag, pin_group=kit.group(flag, "Hoist", lambda points: points[:, 0] < -0.74))
    kit.keyframes(flag, "location", {1: (0, 0, 3), _LAST - 12: (0, 0, 3), _LAST: (0, 1, 3)}, linear=True)
    kit.wind(8)
    return flag, kit.make("rigid", kit.box("Crate", 1, (0, 500, 3)))


def _wait() -> float:
    seconds = stopwatch()
    for frame in (_LAST - 1, _LAST):
        bpy.context.scene.frame_set(frame)
    return 1000 * seconds()
