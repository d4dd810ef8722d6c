"""A tiny shot that compiles every kernel of cloth."""

from dataclasses import replace

import numpy as np

from ..compute import points
from ..deformable.contact import warmup as contact
from ..domain import Inputs
from ..geometry.box import box_mesh
from ..geometry.edges import half_edges
from ..scene import air, wake
from ..scene.collider import Collider
from ..scene.colliders import Colliders
from ..scene.trajectory import Trajectory
from ..soft.settings import SoftSettings
from ..world.setup import Setup
from ..world.world import World
from . import immersion
from .garment.tailor import tailor
from .model import relax_dashpots
from .settings import ClothSettings
from .setup import Cloth, ClothSetup


def run() -> None:
    """A pinned square swings through a rising floor. Kernels compile whole, so it need not use every feature."""
    square = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    corners, triangles = np.arange(4), np.array([[0, 1, 2], [0, 2, 3]])
    edges = np.c_[corners, np.roll(corners, -1)]
    cloth = Cloth("warm-up", square, edges, corners, np.array([0, 4]), triangles, np.zeros(2, int), 1.0 * (corners < 2))
    floor = Collider("floor", 4 * square - (1, 1, 0.05), triangles, moves=True)
    world = World(Setup({"cloth": ClothSetup((cloth,))}, (floor,)), Inputs(colliders=(Trajectory.to(floor.vertices),)))
    for frame in range(1, 5):
        world.step(Inputs(colliders=(Trajectory.to(floor.vertices + (0, 0, 0.04 * frame)),)))
    relax_dashpots(world.domains["cloth"].islands[0].model)  # type: ignore[attr-defined]
    World(Setup({"cloth": ClothSetup((replace(cloth, positions=square / 100),))})).step()  # its stretch is watched
    _tailor_a_patched_sheet()
    _make_a_soft_cube()
    _stand_in_the_wind(square, triangles, floor)
    contact.run()
    immersion.warm_up()
    points.warm_up()


def _tailor_a_patched_sheet() -> None:
    points = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0.1, 0.1, 0], [0.11, 0.1, 0], [0.1, 0.11, 0], [0.5, 0, 0]])
    triangles = np.array([[0, 6, 2], [6, 1, 2], [3, 4, 5]])
    faces = triangles.ravel(), np.arange(0, 10, 3), triangles, np.arange(3)
    tailor(Cloth("warm-up", points, half_edges(triangles), *faces, np.zeros(7), ClothSettings(proxy_spacing=1.0)))


def _make_a_soft_cube() -> None:
    points, triangles = box_mesh(1.0)
    faces = triangles.ravel(), np.arange(0, 37, 3), triangles, np.arange(12)
    mesh = points, half_edges(triangles), *faces, np.zeros(8)
    cube = Cloth("warm-up", *mesh, ClothSettings(density=1000.0), soft=SoftSettings(cells=1))
    World(Setup({"cloth": ClothSetup((cube,))}))


def _stand_in_the_wind(points: np.ndarray, triangles: np.ndarray, screen: Collider) -> None:
    grid = wake.wake_around(points, np.eye(3)[2])
    wake.block_by_triangles(grid, points, triangles.astype(np.int32))
    wake.block_by_colliders(grid, Colliders([screen]).mesh, np.ones(1, bool), wake.box_of(grid))
    wake.exposure_at(grid, points)
    air.warm_up()
