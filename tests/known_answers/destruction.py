import numpy as np
from destruction_scenes import health, run, world_of
from flotsam.core.destruction.settings import Material
from flotsam.core.destruction.setup import Impact
from flotsam.core.events import BREAK
from flotsam.core.geometry.box import box_mesh
from flotsam.core.scene.collider import Collider
from flotsam.testbeds.destruction import block_structure

from . import FIRST_ORDER, known_answer

_WALL = Collider("Wall", *box_mesh((2, 2, 2), (-1, 0, 5)))


def _largest_stress(size, counts, axis, at, fps):
    """Across the section that is `at` m from the pinned end."""
    world = world_of(block_structure(size, counts, pinned_axis=axis), fps, colliders=())
    section = np.isclose(world.setup.domains["destruction"].bonds.centroids[:, axis], at)
    return world.domains["destruction"].stress.pressure[section].max()


@known_answer("Column", "3 m, 2,400 kg/m³: stress at the base", 70.632, "kPa", (4, 8, 16), "blocks along")
def column(n, fps):
    return _largest_stress((0.5, 0.5, 3), (n // 4, n // 4, n), 2, 0, fps) / 1e3


@known_answer(
    "Beam",
    "2 m long, 0.2 m square, 2,400 kg/m³: stress half way along",
    0.35316,
    "MPa",
    (10, 20, 40),
    "blocks along",
    FIRST_ORDER,
)
def beam(n, fps):
    return _largest_stress((2, 0.2, 0.2), (n, n // 10, n // 10), 0, 1, fps) / 1e6


@known_answer(
    "Impact damage", "D = 0.8, radii 1 and 3 m, K = 2, at 2 m", 0.2, "", (4, 8, 16), "blocks along", label="self-check"
)
def impact_damage(n, fps):
    blast = Impact("Impact", 0.0, (0.5, 0.5, 4.0), 0.8, 1.0, 3.0, 2.0, 0.0)
    world = world_of(block_structure((1, 1, 4), (1, 1, n), impacts=[blast]), fps, colliders=())
    world.step()
    heights = world.setup.domains["destruction"].bonds.centroids[:, 2]
    return 1 - health(world)[np.isclose(heights, 2)].item()


@known_answer(
    "Reinforced beam",
    "0.2 m square, 0.1% steel at 500 MPa: the moment at which it yields",
    2.0,
    "kN·m",
    (1, 2, 4),
    "blocks along",
    margin=0.005,
)
def yield_moment(n, fps):
    """The bars bear 20 kN, half its depth from the edge that it turns about. The overhang is found by bisection.

    The margin is the excess moment that turns it by 0.02 rad within the second.
    """
    short, long = 1.0, 4.0
    for _ in range(12):
        length = (short + long) / 2
        crack = Impact("Impact", 0.0, (0.0, 0.1, 5.1), 1.0, 0.01, 0.01, 1.0, 0.0)
        material = Material(reinforcement=0.001, crumbling=0)
        beam = block_structure((length, 0.2, 0.2), (n, 1, 1), (0, 0, 5), 0, material, [crack])
        world = world_of(beam, fps, colliders=(_WALL,))
        run(world, 1)
        has_yielded = 2 * world.frame["rigid"]["orientation"][-1, 2] > 0.02  # rad
        short, long = (short, length) if has_yielded else (length, long)
    return 2400 * 9.81 * 0.04 * ((short + long) / 2) ** 2 / 2 / 1e3


@known_answer(
    "Drop",
    "a tough block falls 5 m, and stops: the work of its cracks over m g h",
    1.0,
    "",
    (3, 4, 6),
    "blocks across",
    FIRST_ORDER,
    label="self-check",
)
def fracture_energy(n, fps):
    material = Material(toughness=200)
    world = world_of(block_structure((0.6, 0.6, 1.2), (n, n, 2 * n), (0, 0, 5), None, material), fps)
    events = run(world, 1.1)
    return events.energy[events.kind == BREAK].sum() / (0.432 * 2400 * 9.81 * 5)
