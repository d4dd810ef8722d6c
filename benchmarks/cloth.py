"""Cloth without contact, in the core alone."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.spatial import Delaunay

from ..core.cloth.settings import ClothSettings
from ..core.cloth.setup import Cloth, ClothSetup
from ..core.geometry.surface import norms
from ..core.world.setup import Setup
from ..core.world.world import World
from .harness import Figure, benchmark, peak_memory, reset_peak_memory

FRAMES = 48


def square_sheet(side: int, uneven: bool = False, solver: str = "XPBD") -> Cloth:
    """2 m square and level, pinned along one edge: of quads, or of triangles between jittered points."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    points = np.c_[x.ravel(), y.ravel(), np.zeros(x.size)]
    faces = np.arange(x.size).reshape(side, side)[:-1, :-1].reshape(-1, 1) + (0, 1, side + 1, side)
    if uneven:
        inner = np.abs(points).max(axis=1) < 1
        points[inner, :2] += np.random.default_rng(0).uniform(-0.6, 0.6, (inner.sum(), 2)) / side
        faces = Delaunay(points[:, :2]).simplices
    triangles = faces if uneven else faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    sides = np.c_[faces.ravel(), np.roll(faces, -1, axis=1).ravel()]
    return Cloth(
        name="Sheet",
        positions=points,
        edges=np.unique(np.sort(sides, axis=1), axis=0),
        corners=faces.ravel(),
        face_starts=np.arange(len(faces) + 1) * faces.shape[1],
        triangles=triangles,
        triangle_faces=np.arange(len(triangles)) // (faces.shape[1] - 2),
        pin_weights=1.0 * (points[:, 1] == 1),
        settings=ClothSettings(solver=solver, self_collision=False),
    )


def _hang(name: str, sheet: Cloth, most_stretch: float = 0.02) -> tuple[Figure, float]:
    """The time a frame, with the set-up, and the MB that the solver held at most."""
    first, second = sheet.edges.T
    rest, stretch = norms(sheet.positions[first] - sheet.positions[second]), 0.0
    held, began = reset_peak_memory(), time.perf_counter()
    world = World(Setup({"cloth": ClothSetup((sheet,))}))
    frames = [world.step()["cloth"]["positions/0"] for _ in range(FRAMES)]
    ms = 1000 * (time.perf_counter() - began) / FRAMES
    memory = peak_memory() - held
    for positions in frames:
        stretch = max(stretch, float(np.percentile(norms(positions[first] - positions[second]) / rest - 1, 99)))
    sound = stretch < most_stretch and min(positions[:, 2].min() for positions in frames) < -1
    return Figure(name, ms, "ms a frame", quality=f"stretch {stretch:.2%}", sound=bool(sound)), memory


def _best_of_three(name: str, sheet: Cloth) -> tuple[Figure, float]:
    figures, memories = zip(*(_hang(name, sheet) for _ in range(3)), strict=True)
    return min(figures, key=lambda figure: figure.value), max(memories)


@benchmark
def growth() -> Iterator[Figure]:
    """A level sheet of 2 m swings down from one edge, on ever finer quads."""
    _hang("", square_sheet(5))
    large, memory = _best_of_three("100,489 vertices", square_sheet(317))
    usual, _ = _best_of_three("10,000 vertices", square_sheet(100))
    yield usual
    yield large
    yield Figure("Ten times the vertices", large.value / usual.value, "× the time", at_most=20)
    yield Figure("Memory at 100,489 vertices, with 48 frames", memory, "MB", at_most=300)


@benchmark
def meshes_and_solvers() -> Iterator[Figure]:
    """The sheet of 10,000 vertices on another mesh, and under the other solvers."""
    _hang("", square_sheet(5))
    yield _hang("Uneven triangles", square_sheet(100, uneven=True))[0]
    yield _hang("PBD", square_sheet(100, solver="PBD"))[0]
    yield _hang("Mass-spring", square_sheet(100, solver="MASS_SPRING"), 0.05)[0]
