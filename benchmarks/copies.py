"""Copies of one mesh share their set-up."""

from collections.abc import Iterator

import bpy
import numpy as np

from .. import register
from ..addon.session import session_of
from ..sample_blends.scenes import kit
from .harness import Figure, benchmark, stopwatch

COPIES = 500
_TRIES = 3


@benchmark
def props() -> Iterator[Figure]:
    """Linked copies of Suzanne, each turned and scaled in its own way, from the edit to the first frame."""
    register()
    _start("rigid", 2, 0)  # loads the kernels
    for role, label in (("rigid", "rigid bodies"), ("collider", "colliders")):
        one, many = (min(_start(role, count, count + seed) for seed in range(_TRIES)) for count in (1, COPIES))
        yield Figure(f"One prop among the {label}", one, "s")
        yield Figure(f"{COPIES} copies as {label}", many, "s")
        yield Figure(f"{COPIES} copies over one, as {label}", many / one, "× the time", at_most=3)


def _start(role: str, count: int, seed: int) -> float:
    """One body always falls, so that there is something to simulate."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    random = np.random.default_rng(seed)
    bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 9))
    hero, stretch = bpy.context.object, random.uniform(0.9, 1.1, 3)
    kit.make("rigid", kit.reshape(hero, lambda points: points * stretch))  # a mesh that no earlier run has seen
    copies = []
    for number in range(count - (role == "rigid")):
        place = 8 * (number % 25), 8 * (number // 25), 0
        copies.append(kit.shapes.link("Prop", hero.data, place, random.uniform(0, 6, 3)))
        copies[-1].scale = random.uniform(0.5, 2, 3) * random.choice([-1, 1])
    if copies:
        kit.make(role, *copies)
    seconds = stopwatch()
    bpy.context.scene.frame_set(1)
    assert session_of(bpy.context.scene).frames_ready()
    return seconds()
