"""Loose lumps that are squeezed against the floor."""

import numpy as np
import pytest
from destruction_scenes import FLOOR, actor_sizes, health, positions, run, world_of
from flotsam.core.destruction.actors import first_actors
from flotsam.core.destruction.settings import Material
from flotsam.core.destruction.setup import Breakable, DestructionSetup
from flotsam.core.domain import Inputs
from flotsam.core.fracture.build import structure_of
from flotsam.core.fracture.settings import FractureSettings
from flotsam.core.geometry.box import box_mesh
from flotsam.core.rigid.setup import Piece, RigidSetup
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.destruction import block, block_structure
from rigid_scenes import convex

CONCRETE, SIDE = Material(), 0.6
SHATTERING = CONCRETE.toughness * CONCRETE.density * SIDE**3  # J


def cut_cube(seed):
    vertices, triangles = box_mesh(SIDE)
    cut = structure_of(vertices + (0, 0, SIDE / 2), triangles, FractureSettings(chunks=60, seed=seed))
    pieces = tuple(
        Piece("Chunk", *convex(np.concatenate(hulls) - centre), tuple(centre), density=CONCRETE.density)
        for hulls, centre in zip(cut.hulls(), cut.centres, strict=True)
    )
    lump = Breakable("Lump", np.arange(len(pieces)), CONCRETE, cut.ancestors[:, :-1])
    return {
        "rigid": RigidSetup(pieces, *first_actors(len(pieces), cut.bonds)),
        "destruction": DestructionSetup((lump,), cut.bonds, ()),
    }


@pytest.mark.parametrize("speed", [1.0, 2.0, 6.0])
def test_a_weight_crushes_a_loose_lump_by_its_energy_however_slow_it_is(speed):
    def broken(energy):
        weight = block("Weight", 1.0, (0, 0, SIDE + 0.503), mass=2 * energy / speed**2, velocity=(0, 0, -speed))
        world = world_of(block_structure((SIDE,) * 3, (3, 3, 3), (-SIDE / 2, -SIDE / 2, 0), None, others=[weight]))
        run(world, 0.5)
        return (health(world) == 0).mean()

    assert broken(SHATTERING / 20) < 0.1 and broken(2 * SHATTERING) > 0.9


@pytest.mark.parametrize(("speed", "gap", "seed"), [(0.1, 0.4, 1), (0.5, 0.1, 2), (2.0, 0.35, 1)])
def test_a_press_crushes_a_lump_and_neither_shoots_its_chunks_nor_buries_them(speed, gap, seed):
    vertices, triangles = box_mesh((2, 2, 1))
    heights = np.maximum(SIDE + speed * (0.2 - np.arange(round(24 * (1.2 + (SIDE - gap) / speed))) / 24), gap)
    places = [Inputs(colliders=(Trajectory.to(vertices + (0, 0, 0.5 + height)),)) for height in heights]
    press = Collider("Press", places[0].colliders[0].end, triangles, moves=True)
    world = World(Setup(cut_cube(seed), (FLOOR, press)), places[0])
    fastest = np.sqrt(2 * CONCRETE.compression / CONCRETE.density)  # of a jet that this pressure drives (Bernoulli)
    for height, inputs in zip(heights[1:], places[1:], strict=True):
        world.step(inputs)
        assert np.linalg.norm(world.domains["rigid"].bodies.velocity, axis=1).max() < fastest
        assert positions(world)[:, 2].min() > 0
        if height < 0.8 * SIDE:
            assert actor_sizes(world)[0] < 30
