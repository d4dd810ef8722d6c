"""All domains at once."""

import time
from collections.abc import Iterator

import bpy
import numpy as np

from .. import register
from ..sample_blends import scenes
from .harness import Figure, benchmark, peak_memory


@benchmark
def harbour() -> Iterator[Figure]:
    """The harbour sample, baked for 250 frames: a car, a brick wall, water, a boat and two cloths."""
    register()
    scene = scenes.build("harbour")
    scene.frame_set(3)  # loads the kernels
    scene.frame_set(1)
    chunks = bpy.data.objects["Harbour Wall"].flotsam.fracture.collection.objects
    began = time.perf_counter()
    bpy.ops.flotsam.bake()
    seconds = time.perf_counter() - began
    scene.frame_set(scene.frame_end)
    sunk = int((np.array([chunk.matrix_world.translation.z for chunk in chunks]) < 0).sum())
    yield Figure("Harbour, the whole bake", seconds, "s", at_most=60, quality=f"{sunk} bricks sank", sound=sunk > 50)
    yield Figure("Harbour, the whole process", peak_memory(), "MB", at_most=2048)
