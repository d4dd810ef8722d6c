"""Compiles every kernel of destruction."""

from ..fracture import warmup as fracture
from ..world.setup import Setup
from ..world.world import World
from .setup import Impact
from .testbed import block_structure


def run() -> None:
    fracture.run()  # reading a structure from the scene uses its kernels
    blast = Impact("Impact", 0.0, (0.0, 0.0, 2.0), radius_min=1.2, radius_max=1.2, push=1.0)
    world = World(Setup(block_structure((1, 1, 3), (1, 1, 3), impacts=[blast])))
    for _ in range(2):
        world.step()
