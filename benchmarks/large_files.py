"""Flotsam's costs in a file must grow in step with its own objects, and not with the others."""

from collections.abc import Callable, Iterator

import bpy

from .. import register
from ..sample_blends.scenes import kit
from .harness import Figure, benchmark, in_fresh_process, ms_per_call, stopwatch

_FALL = 6  # frames
_WARM, _PLAYED = 8, 30  # frames
_TRIES = 3


@benchmark
def chunk_operations() -> Iterator[Figure]:
    """A cube of 1,000 chunks and one of 10,000 fall for six frames, so that every chunk has an action."""
    few, many = (in_fresh_process(_operations, chunks) for chunks in (1000, 10_000))
    for name in few:
        yield Figure(f"{name}, 10,000 chunks", many[name], "s")
        yield Figure(f"{name}, ten times the chunks", many[name] / few[name], "×", at_most=15)


def _operations(chunks: int) -> dict[str, float]:
    register()
    _timed_operations(10)  # loads the kernels
    return _timed_operations(chunks)


def _timed_operations(chunks: int) -> dict[str, float]:
    _new_file(_FALL)
    kit.fracture(kit.box("Cube", 2, (0, 0, 9)), chunks=chunks, levels=1)
    operators = bpy.ops.flotsam
    operators.bake()
    times = {"Baking again": _seconds(operators.bake), "Free Bake": _seconds(operators.free_bake)}
    operators.bake()
    return times | {"Remove": _seconds(operators.remove)}


def _seconds(operator: Callable[[], object]) -> float:
    seconds = stopwatch()
    operator()
    bpy.context.view_layer.update()
    return seconds()


@benchmark
def bystanders() -> Iterator[Figure]:
    """A flag and 20 falling crates, among 20,000 objects that take no part."""
    register()
    _new_file(_WARM + _PLAYED)
    flag = kit.grid("Flag", 20, 1, (0, 0, 3))
    kit.make("cloth", flag, pin_group=kit.group(flag, "Hoist", lambda points: points[:, 0] < -0.49))
    crates = [kit.box("Crate", 0.5, (2 + number, 0, 3)) for number in range(20)]
    kit.make("rigid", *crates)
    for number in range(20_000):
        kit.shapes.link(f"Prop {number:05}", crates[0].data, (number % 200, 9 + number // 200, 0))
    live = _playing()
    bpy.ops.flotsam.bake()
    baked = _playing()
    yield Figure("Live", live, "ms a frame")
    yield Figure("Live over baked", live / baked, "×", at_most=1.5)


def _new_file(frames: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    kit.timeline(frames)


def _playing() -> float:
    """The ms a frame of the quickest pass. After the first, the frames come from the cache."""
    scene, times = bpy.context.scene, []
    for _ in range(_TRIES):
        scene.frame_set(_WARM)
        times.append(ms_per_call(lambda: scene.frame_set(scene.frame_current + 1), _PLAYED))
    return min(times)
