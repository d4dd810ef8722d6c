import numpy as np
from destruction_scenes import health, positions, run, world_of
from flotsam.core.destruction.settings import Material
from flotsam.core.destruction.setup import Impact
from flotsam.core.events import BREAK
from flotsam.core.geometry.box import box_mesh
from flotsam.core.scene.collider import Collider
from flotsam.testbeds.destruction import block_structure

from . import known_answer

_WALL = Collider("Wall", *box_mesh((2, 2, 2), (-1, 0, 5)))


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


@known_answer("Reinforced beam", "0.2 m square, 0.1% steel at 500 MPa: the moment at which it yields", 2.0, "kN·m", 0.1)
def yield_moment():
    """The bars bear 20 kN, half its depth from the edge that it turns about. The overhang is found by bisection."""
    short, long = 1.0, 4.0
    for _ in range(8):
        length = (short + long) / 2
        crack = Impact("Impact", 0.0, (0.0, 0.1, 5.1), 1.0, 0.01, 0.01, 1.0, 0.0)
        material = Material(reinforcement=0.001, crumbling=0)
        world = world_of(
            block_structure((length, 0.2, 0.2), (1, 1, 1), (0, 0, 5), 0, material, [crack]), colliders=(_WALL,)
        )
        run(world, 1)
        short, long = (short, length) if positions(world)[0, 2] < 5.08 else (length, long)
    return 2400 * 9.81 * 0.04 * ((short + long) / 2) ** 2 / 2 / 1e3


@known_answer("Drop", "a tough block falls 5 m, and stops: the work of its cracks over m g h", 1.0, "", 0.1)
def fracture_energy():
    material = Material(toughness=200)
    world = world_of(block_structure((0.6, 0.6, 1.2), (4, 4, 8), (0, 0, 5), None, material))
    events = run(world, 1.1)
    return events.energy[events.kind == BREAK].sum() / (0.432 * 2400 * 9.81 * 5)
