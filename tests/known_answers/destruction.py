import numpy as np
from destruction_scenes import health, world_of
from flotsam.core.destruction.setup import Impact
from flotsam.core.destruction.testbed import block_structure

from . import known_answer


def _largest_stress(size, counts, pinned_axis):
    world = world_of(block_structure(size, counts, pinned_axis=pinned_axis), colliders=())
    return world.domains["destruction"].stress.pressure.max()


@known_answer("Column", "3 m, 2,400 kg/m³: stress at the base", 70.63, "kPa", 0.1)
def column():
    return _largest_stress((0.5, 0.5, 3), (2, 2, 8), 2) / 1e3


@known_answer("Beam", "2 m long, 0.2 m square, 2,400 kg/m³: stress at the root", 1.413, "MPa", 0.005)
def beam():
    return _largest_stress((2, 0.2, 0.2), (10, 1, 1), 0) / 1e6


@known_answer("Impact damage", "D = 0.8, radii 1 and 3 m, K = 2, at 2 m", 0.2, "", 1e-6)
def impact_damage():
    blast = Impact("Impact", 0.0, (0.5, 0.5, 4.0), 0.8, 1.0, 3.0, 2.0, 0.0)
    world = world_of(block_structure((1, 1, 4), (1, 1, 4), impacts=[blast]), colliders=())
    world.step()
    heights = world.setup.domains["destruction"].bonds.centroids[:, 2]
    return 1 - health(world)[np.isclose(heights, 2)].item()
