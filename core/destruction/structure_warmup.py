"""Compiles every kernel of structures: a reinforced post is blasted, weakened, shot at, blown on and jolted."""

from dataclasses import replace

import numpy as np

from ..domain import Inputs
from ..fracture import warmup as fracture
from ..geometry.box import box_mesh
from ..scene.collider import Collider
from ..scene.fields import force_fields
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .settings import PRESETS
from .setup import Impact
from .testbed import block, block_structure


def run() -> None:
    fracture.run()  # reading a structure from the scene uses its kernels
    blast = Impact("Impact", 0.0, (0.5, 0.5, 5.0), 1.5, 0.6, 0.6, push=1.0)
    impacts = blast, replace(blast, centre=(0.5, 0.5, 3.0), weakens=True)
    shot = block("Shot", 1, (0.5, -0.6, 1.5), density=8000, velocity=(0, 100, 0))
    domains = block_structure((1, 1, 6), (1, 1, 6), material=PRESETS["REINFORCED"], impacts=impacts, others=[shot])
    ground = Collider("Ground", *box_mesh((4, 4, 2), (0, 0, -1)), moves=True, is_rigid=True)
    inputs = [Inputs(fields=force_fields({"speed": 1.0}), colliders=(Trajectory.to(np.eye(4)),))]
    inputs.append(replace(inputs[0], colliders=(Trajectory.to(np.eye(4) + 5 * np.eye(4, k=3)),)))
    for setups in (domains, block_structure((1, 1, 6), (1, 1, 6))):
        world = World(Setup(setups, (ground,)), inputs[0])
        for each in inputs:
            world.step(each)
