"""Cloth in contact, in the core alone."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.cloth import warmup
from ..core.cloth.settings import ClothSettings
from ..core.cloth.setup import Cloth, ClothSetup
from ..core.geometry.crossings import crossing_pairs
from ..core.geometry.surface import norms
from ..core.scene.collider import Collider
from ..core.world.setup import Setup
from ..core.world.world import World
from ..testbeds.water import ball, box
from .cloth import square_sheet
from .harness import Figure, benchmark, peak_memory, reset_peak_memory

FRAMES = 48
CHECKED = 12  # frames between two counts of crossings; one that had got through would stay


def _ground(depth: float) -> Collider:
    corners, triangles = box((6, 6, 1))
    return Collider("Floor", corners - (0, 0, depth + 0.5), triangles)


def _play(name: str, sheet: Cloth, *colliders: Collider) -> tuple[Figure, float]:
    """The time a frame, with the set-up, and the MB that the solver held at most."""
    held, began = reset_peak_memory(), time.perf_counter()
    world = World(Setup({"cloth": ClothSetup((sheet,))}, colliders))
    frames = [world.step()["cloth"]["positions/0"] for _ in range(FRAMES)]
    ms, memory = 1000 * (time.perf_counter() - began) / FRAMES, peak_memory() - held

    (first, second), mesh = sheet.edges.T, world.colliders.mesh
    rest = norms(sheet.positions[first] - sheet.positions[second])
    stretch = max(np.percentile(norms(each[first] - each[second]) / rest - 1, 99) for each in frames)
    quality, crossed = f"stretch {stretch:.1%}", 0
    if colliders and sheet.settings.self_collision:
        triangles = np.concatenate([sheet.triangles, mesh.triangles + len(sheet.positions)])
        poses = (np.concatenate([each, mesh.start]) for each in frames[::-CHECKED])
        crossed = max(len(crossing_pairs(pose, triangles, len(sheet.triangles))) for pose in poses)
        quality += f", crossings {crossed}"
    return Figure(name, ms, "ms a frame", quality=quality, sound=stretch < 0.03 and crossed == 0), memory


@benchmark
def growth() -> Iterator[Figure]:
    """A sheet of 2 m falls over a ball onto the floor, with self collision."""
    warmup.run()
    points, triangles = ball(0.3, 642)
    colliders = Collider("Ball", points - (0, 0, 0.8), triangles), _ground(1.1)
    (dense, memory), (usual, _) = (
        _play(name, replace(square_sheet(side), pin_weights=np.zeros(side**2), settings=ClothSettings()), *colliders)
        for name, side in (("100,489 vertices", 317), ("10,000 vertices", 100))
    )
    yield from (usual, dense)
    yield Figure("Ten times the vertices", dense.value / usual.value, "× the time", at_most=20)
    yield Figure("100,489 vertices, the solver", memory, "MB", at_most=2000)


@benchmark
def garment() -> Iterator[Figure]:
    """A ball wears a poncho of uneven triangles, 1.2 m square, at default settings."""
    warmup.run()
    points, triangles = ball(0.25, 642)
    form, results = Collider("Form", points - (0, 0, 0.26), triangles), []
    for side in (317, 100):
        sheet = square_sheet(side, uneven=True)
        poncho = replace(
            sheet, positions=0.6 * sheet.positions, pin_weights=np.zeros(side**2), settings=ClothSettings()
        )
        results.append(_play(f"{side**2:,} vertices", poncho, form))
    (dense, memory), (usual, _) = results
    yield from (usual, dense)
    yield Figure("Ten times the vertices", dense.value / usual.value, "× the time", at_most=15)
    yield Figure("100,489 vertices, the solver", memory, "MB", at_most=2000)


@benchmark
def untouched() -> Iterator[Figure]:
    """What contact costs a hanging sheet of 10,000 vertices that touches nothing."""
    warmup.run()
    sheet = square_sheet(100)
    yield _play("No contact", sheet)[0]
    yield _play("A floor out of reach", sheet, _ground(3.0))[0]
    yield _play("Self collision", replace(sheet, settings=ClothSettings()))[0]
