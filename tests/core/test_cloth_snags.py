"""Cloth that animation catches comes free."""

import numpy as np
import pytest
from contact_scenes import sheet
from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.domain import Inputs
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from rigid_scenes import ball, box_mesh


def moved_by(offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return Inputs(colliders=(Trajectory.to(matrix),))


def hooked(aside, **settings):
    """A finger points at a curtain, presses it into a wall, and sweeps along it."""
    curtain = sheet(31, 0.6, (0, 0, 1), (np.pi / 2, 0, 0), pinned=lambda x: x[:, 2] > 1.29, **settings)
    wall = Collider("wall", box_mesh((2, 0.2, 2))[0] + (0, 0.11, 1), box_mesh(1)[1], uid=1)
    tip = ball(1, (0, 0, 0))
    points = tip.vertices * (0.01, 0.05, 0.01) + (aside - 0.2, -0.1, 1.1)
    finger = Collider("finger", points, tip.triangles, friction=2, moves=True, is_rigid=True, uid=2)
    return World(Setup({"cloth": ClothSetup((curtain,))}, (wall, finger)), moved_by((0, 0, 0)))


def way(frame):
    return moved_by((0.12 * np.clip(frame - 6, 0, 10), 0.02 * np.clip(frame - 2, 0, 4), 0))


@pytest.mark.parametrize("aside", [0, 0.003, 0.011])
def test_a_finger_that_sinks_into_a_wall_does_not_take_the_curtain_along(aside):
    world = hooked(aside)
    curtain = world.setup.domains["cloth"].cloths[0]
    rest = np.linalg.norm(np.diff(curtain.positions[curtain.edges], axis=1), axis=2)
    for frame in range(1, 49):
        points = world.step(way(frame))["cloth"]["positions/0"]
        assert (np.linalg.norm(np.diff(points[curtain.edges], axis=1), axis=2) / rest).max() < 2
    assert points[:, 1].max() < 0.01 and not len(crossing_pairs(points, curtain.triangles))


def test_a_resume_in_mid_snag_gives_the_same_bits():
    world, states, poses = hooked(0), [], []
    for frame in range(1, 13):
        poses.append(world.step(way(frame))["cloth"]["positions/0"])
        states.append(world.save())
    caught = [
        frame
        for frame, state in enumerate(states[:-1], 1)
        if any("snags" in name and array.size for name, array in state["cloth"].items())
    ]
    assert caught
    for frame in caught:
        again = hooked(0)
        again.load(states[frame - 1], frame, way(frame))
        assert np.array_equal(again.step(way(frame + 1))["cloth"]["positions/0"], poses[frame])


def test_a_rod_that_sticks_through_a_curtain_comes_off_over_the_hem():
    curtain = sheet(31, 0.6, (0, 0, 1), (np.pi / 2, 0, 0), pinned=lambda x: x[:, 2] > 1.29)
    shape = ball(1, (0, 0, 0))
    rod = Collider("rod", shape.vertices * (0.04, 0.15, 0.04) + (0.003, 0, 0.8), shape.triangles, uid=1)
    world = World(Setup({"cloth": ClothSetup((curtain,))}, (rod,)))
    triangles = np.concatenate([curtain.triangles, rod.triangles + len(curtain.positions)])

    def crossings(points):
        return len(crossing_pairs(np.concatenate([points, rod.vertices]), triangles))

    assert crossings(curtain.positions) > 0
    for _ in range(48):
        points = world.step()["cloth"]["positions/0"]
    assert crossings(points) == 0
