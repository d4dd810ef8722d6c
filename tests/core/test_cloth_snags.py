"""Cloth that animation catches comes free."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, strains
from contact_scenes import crossings, plate, sheet, sphere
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
        assert (np.linalg.norm(np.diff(points[curtain.edges], axis=1), axis=2) / rest).max() < 1.5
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

    def count(points):
        return len(crossing_pairs(np.concatenate([points, rod.vertices]), triangles))

    assert count(curtain.positions) > 0
    for _ in range(48):
        points = world.step()["cloth"]["positions/0"]
    assert count(points) == 0


def skirt_and_fist(aside):
    """A fist with four fingers, which is about to graze the hip under a cone of cloth."""
    down, around = np.mgrid[:30, :64].reshape(2, -1)
    angle, radius = 2 * np.pi * around / 64, 0.15 + 0.006 * down
    points = np.c_[radius * np.sin(angle), radius * np.cos(angle), 1.07 - 0.018 * down]
    a, b = np.arange(29 * 64), (64 * down + (around + 1) % 64)[: 29 * 64]
    skirt = cloth_of(points, np.c_[a, a + 64, b + 64, b], pinned=lambda x: x[:, 2] > 1.05, self_collision=True)
    corners, faces = sphere(1, count=60)
    parts = [corners * (0.025, 0.04, 0.045)]
    parts += [corners * (0.012, 0.04, 0.012) + (-0.01, -0.05, z) for z in (-0.033, -0.011, 0.011, 0.033)]
    triangles = np.concatenate([faces + 60 * part for part in range(5)])
    fist = Collider("fist", np.concatenate(parts) + (0.145 + aside, 0.6, 0.88), triangles, moves=True, uid=2)
    corners, faces = sphere(1, count=600)
    hip = Collider("hip", corners * (0.14, 0.14, 0.35) + (0, 0, 0.95), faces, moves=True, uid=1)
    return skirt, hip, fist


@pytest.mark.parametrize("aside", [-0.004, 0, 0.003, 0.01])
@pytest.mark.parametrize("lead", [0, 0.4])
def test_no_frame_shows_a_snag_and_the_wearer_never_gives_way(aside, lead):
    skirt, hip, fist = skirt_and_fist(aside)

    def at(frame):
        gone = 0.24 * np.clip(frame - 6 + lead * (frame > 0), 0, 5)  # 5.8 m/s
        sway = 1e-3 * np.sin(frame)
        return Inputs(colliders=(Trajectory.to(hip.vertices + sway), Trajectory.to(fist.vertices - (0, gone, 0))))

    world, frames = World(Setup({"cloth": ClothSetup((skirt,))}, (hip, fist)), at(0)), [skirt.positions]
    for frame in range(1, 17):
        frames.append(world.step(at(frame))["cloth"]["positions/0"])
        (keys,) = (array for name, array in world.save()["cloth"].items() if name.endswith("snags/keys"))
        assert (keys >> 32 == fist.uid).all()
    assert strains(skirt, np.array(frames)).max() < 0.5  # cloth counts as caught from 0.4 on
    triangles = np.concatenate([skirt.triangles, hip.triangles + len(skirt.positions)])
    assert not len(crossing_pairs(np.concatenate([frames[-1], world.colliders.mesh.end[:600]]), triangles))


def test_layers_that_one_rod_sticks_through_still_keep_apart():
    curtains = [
        sheet(31, 0.6, (0, y, 1), (np.pi / 2, 0, 0), pinned=lambda x: x[:, 2] > 1.29) for y in (-0.005, 0, 0.005)
    ]
    corners, faces = box_mesh((0.08, 0.3, 0.08))
    world = World(Setup({"cloth": ClothSetup(tuple(curtains))}, (Collider("rod", corners + (0.003, 0, 0.9), faces),)))
    triangles = np.concatenate([each.triangles + 31 * 31 * number for number, each in enumerate(curtains)])
    for _ in range(24):
        shown = world.step()["cloth"]
        assert not len(crossing_pairs(np.concatenate([shown[f"positions/{n}"] for n in range(3)]), triangles))


@pytest.mark.parametrize("aside", [0, 0.004])
def test_fingers_that_have_sunk_through_layers_do_not_drag_them_from_beneath(aside):
    layers = [sheet(25, 0.3, (0, 0, 0.003 + 0.005 * n), pinned=lambda x: x[:, 0] < -0.149) for n in range(2)]
    corners, faces = sphere(1, count=60)
    points = np.concatenate([corners * (0.009, 0.04, 0.009) + (x + aside, 0, 0.05) for x in (-0.02, 0, 0.02)])
    hand = Collider("hand", points, np.concatenate([faces + 60 * n for n in range(3)]), moves=True, is_rigid=True)

    def at(frame):
        return moved_by(
            (np.interp(frame, (8, 16), (0, 0.06)), 0, np.interp(frame, (3, 8, 16, 22), (0, -0.05, -0.06, 0.1)))
        )

    world = World(Setup({"cloth": ClothSetup(tuple(layers))}, (plate(), hand)), at(0))
    frames = [world.step(at(frame))["cloth"] for frame in range(1, 31)]
    for number, layer in enumerate(layers):
        assert strains(layer, np.array([each[f"positions/{number}"] for each in frames])).max() < 1
    assert crossings(world) == 0


def split(collider):
    """With three vertices of its own for each triangle, as glTF stores flat shading."""
    corners = collider.vertices[collider.triangles].reshape(-1, 3)
    return replace(collider, vertices=corners, triangles=np.arange(len(corners)).reshape(-1, 3))


def test_a_collider_that_is_split_along_its_edges_is_searched_as_one_surface():
    def rows(collider):
        world = World(Setup({"cloth": ClothSetup((sheet(15, 0.5, (0, 0, 0.202)),))}, (collider,)))
        for _ in range(3):
            world.step()
        return world.domains["cloth"].islands[0].contact._tracker.scene.paths.now.shape

    whole = Collider("ball", *sphere(0.2))
    assert rows(split(whole)) == rows(whole)


def test_faces_that_begin_joined_and_then_part_each_carry_their_own_cloth():
    halves = split(plate(1.0, moves=True))
    rags = [sheet(5, 0.1, (x, -x, 0.003)) for x in (0.25, -0.25)]

    def at(frame):
        lift = np.outer([1, 1, 1, 0, 0, 0], (0, 0, 0.01 * max(frame - 3, 0)))
        return Inputs(colliders=(Trajectory.to(halves.vertices + lift),))

    world = World(Setup({"cloth": ClothSetup(tuple(rags))}, (halves,)), at(0))
    for frame in range(1, 14):
        shown = world.step(at(frame))["cloth"]
    assert shown["positions/0"][:, 2] == pytest.approx(0.1, abs=0.005)
    assert shown["positions/1"][:, 2] == pytest.approx(0, abs=0.005)
