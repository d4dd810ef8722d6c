"""The whole Fracture operator, up to the evaluated scene, on dense meshes and with many chunks."""

from collections.abc import Callable, Iterator

import bpy
import numpy as np
from bpy.types import Object

from .. import register
from ..sample_blends.scenes import kit
from .harness import Figure, benchmark, peak_memory, stopwatch


def _cube() -> Object:
    return kit.box("Cube", 2)


def _boulder() -> Object:
    """Of 70,000 triangles, smooth shaded and with a UV map."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=250, ring_count=141, radius=1)
    bpy.context.object.data.shade_smooth()
    return kit.reshape(bpy.context.object, lambda x: x * (1 + 0.2 * np.sin(5 * x).prod(axis=1, keepdims=True)))


def _seconds(build: Callable[[], Object], chunks: int) -> tuple[float, int]:
    """The better of two runs, and the number of chunks."""
    times = []
    for _ in range(2):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        obj, seconds = build(), stopwatch()
        count = len(kit.fracture(obj, chunks=chunks, levels=1))
        times.append(seconds())
    return min(times), count


@benchmark
def dense_mesh() -> Iterator[Figure]:
    """A lumpy boulder of 70,000 triangles into 500 chunks, beside a cube into 1,000."""
    register()
    (cube, _), (boulder, count) = _seconds(_cube, 1000), _seconds(_boulder, 500)
    yield Figure("Boulder", boulder, "s", quality=f"{count} chunks", sound=450 < count < 600)
    yield Figure("Boulder over cube", boulder / cube, "×", at_most=10)


@benchmark
def many_chunks() -> Iterator[Figure]:
    """A cube into 1,000 chunks and into 10,000."""
    register()
    (few, _), (many, count) = _seconds(_cube, 1000), _seconds(_cube, 10_000)
    yield Figure("1,000 chunks", few, "s")
    yield Figure("10,000 chunks", many, "s", quality=f"{count:,} chunks", sound=count > 9900)
    yield Figure("Ten times the chunks", many / few, "×", at_most=15)
    yield Figure("10,000 chunks, with Blender", peak_memory(), "MB", at_most=2000)
