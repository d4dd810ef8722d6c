"""A tiny shot that compiles every kernel of cloth."""

import numpy as np

from ..compute import points
from ..deformable.contact import warmup as contact
from ..domain import Inputs
from ..scene.collider import Collider
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from . import immersion
from .model import relax_dashpots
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
    contact.run()
    immersion.warm_up()
    points.warm_up()
