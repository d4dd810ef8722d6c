"""All domains at once."""

import time
from collections.abc import Iterator

import bpy
import numpy as np

from .. import register
from ..sample_blends import scenes
from ..sample_blends.scenes.flood import ROAD
from .harness import Figure, benchmark, peak_memory


def _bake(sample: str) -> float:
    """Returns the seconds that it took, and leaves the scene at its last frame."""
    register()
    scene = scenes.build(sample)
    scene.frame_set(3)  # loads the kernels
    scene.frame_set(1)
    began = time.perf_counter()
    bpy.ops.flotsam.bake()
    seconds = time.perf_counter() - began
    scene.frame_set(scene.frame_end)
    return seconds


@benchmark
def harbour() -> Iterator[Figure]:
    """The harbour sample, baked for 250 frames: a car, a brick wall, water, a boat and two cloths."""
    seconds, chunks = _bake("harbour"), bpy.data.objects["Harbour Wall"].flotsam.fracture.collection.objects
    sunk = int((np.array([chunk.matrix_world.translation.z for chunk in chunks]) < 0).sum())
    yield Figure("Harbour, the whole bake", seconds, "s", at_most=60, quality=f"{sunk} bricks sank", sound=sunk > 50)
    yield Figure("Harbour, the whole process", peak_memory(), "MB", at_most=2048)


@benchmark
def flood() -> Iterator[Figure]:
    """The flood sample, baked for 250 frames: a flood, a reinforced wall, a truck, a trailer, a boat and a cape."""
    seconds = _bake("flood")
    carried = min(ROAD - bpy.data.objects[name].matrix_world.translation.y for name in ("Truck", "Tank"))
    quality = f"the truck and its trailer were carried {carried:.0f} m"
    yield Figure("Flood, the whole bake", seconds, "s", at_most=90, quality=quality, sound=carried > 10)
    yield Figure("Flood, the whole process", peak_memory(), "MB", at_most=3072)
