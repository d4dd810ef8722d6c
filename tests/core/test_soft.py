from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.bones.decomposition import decompose, skinned
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.geometry.surface import cone_volumes
from flotsam.core.soft.building import build
from flotsam.testbeds.soft import soft_mesh
from flotsam.testbeds.water import ball, box, terrain
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from soft_scenes import settled, soft_box, world_of

FLOOR = terrain(2, 20, lambda x, y: 0)
WEIGHTLESS = Inputs(gravity=np.zeros(3))


def boxes(*parts):
    points = np.concatenate([box(size)[0] + at for size, at in parts])
    return points, np.concatenate([box(1)[1] + 8 * number for number in range(len(parts))])


def rod(sides):
    """0.8 m along X, and 0.2 m thick."""
    here, angles = np.arange(sides), np.arange(sides) * 2 * np.pi / sides
    points = np.array([(x, 0.1 * np.cos(each), 0.1 * np.sin(each)) for x in (-0.4, 0.4) for each in angles])
    beside, hub = (here + 1) % sides, np.full(sides, 2 * sides)
    walls = np.c_[here, beside, beside + sides], np.c_[here, beside + sides, here + sides]
    caps = np.c_[hub, beside, here], np.c_[hub + 1, here + sides, beside + sides]
    return np.r_[points, [(-0.4, 0, 0), (0.4, 0, 0)]], np.concatenate([*walls, *caps])


def run(world, frames):
    return np.array([world.step()["cloth"]["positions/0"] for _ in range(frames)])


def test_parts_that_share_cells_fuse_only_if_they_touch():
    apart, overlapping = (boxes((1, (0, 0, 0)), ((0.8, 1, 1), (x, 0.1, 0.1))) for x in (1.1, 0.7))
    assert [build(soft_mesh(*each, cells=60)).cloth.filling.part.max() for each in (apart, overlapping)] == [1, 0]


def test_an_open_mesh_weighs_what_it_would_hold():
    points, triangles = ball(0.5, 400)
    filling = build(soft_mesh(points, triangles[points[triangles, 2].max(axis=1) < 0.48])).cloth.filling
    assert filling.mass.sum() == pytest.approx(1000 * np.pi / 6, rel=0.08)


@pytest.mark.parametrize("squash", [0.0, -0.5])
def test_a_body_that_is_flat_or_inside_out_recovers(squash):
    body = soft_box(0.5, cells=27)
    world = world_of(body, inputs=WEIGHTLESS)
    world.domains["cloth"].islands[0].particles.rows[:, 2] *= squash
    last = run(world, 48)[-1]
    assert cone_volumes(last[body.triangles]).sum() == pytest.approx(0.125, rel=0.05)


@pytest.mark.parametrize("speed", [10, 17, 23, 25])
def test_a_jelly_that_is_smashed_flat_gets_its_shape_back(speed):
    points, triangles = ball(0.25, 200)
    body = soft_mesh(points + (0, 0, 0.5), triangles, stiffness=2e4, cells=300)
    world = world_of(replace(body, settings=replace(body.settings, velocity=(1, 0, -speed))), colliders=[FLOOR])
    run(world, 18)
    last = [world.step(WEIGHTLESS) for _ in range(60)][-1]["cloth"]["positions/0"]
    assert pdist(last) == pytest.approx(pdist(points), abs=0.01)


def test_a_wrung_cell_unwinds():
    body = soft_box((0.8, 0.2, 0.2), cells=7, stiffness=1e6)
    world = world_of(replace(body, settings=replace(body.settings, self_collision=False)), inputs=WEIGHTLESS)
    island = world.domains["cloth"].islands[0]
    points = island.particles.rows[: island.net.count, :3] + island.origin
    turned = Rotation.from_euler("x", 3 * np.clip(points[:, :1] / 0.2, 0, 1)).apply(points)
    island.particles.rows[: island.net.count, :3] = turned - island.origin
    assert pdist(run(world, 48)[-1]) == pytest.approx(pdist(body.positions), abs=0.005)


def test_damping_keeps_both_momenta_in_flight():
    world = world_of(soft_box((0.6, 0.3, 0.3), cells=32, damping=1), inputs=WEIGHTLESS)
    island = world.domains["cloth"].islands[0]
    mass, (rows, _, velocity) = island.net.mass, (each[: island.net.count, :3] for each in island.particles)
    velocity[:] = np.cross((0, 0, 3), rows) + 0.5 * rows
    before = mass @ np.cross(rows, velocity)[:, 2]
    run(world, 24)
    assert mass @ np.cross(rows, velocity)[:, 2] == pytest.approx(before, rel=0.05)  # the air takes a little
    assert np.abs(mass @ velocity).max() < 1e-3 * mass.sum()


@pytest.mark.parametrize("poisson", [0, 0.45])
@pytest.mark.parametrize(
    ("shape", "cells", "gyration", "shear_factor"),
    [
        (box((0.8, 0.2, 0.2)), 32, 0.2**2 / 12, 5 / 6),
        (rod(24), 28, 0.2**2 / 16, 0.9),
        (boxes(((0.8, 0.2, 0.2), 0), ((0.1, 0.5, 0.5), (-0.45, 0, 0))), 57, 0.2**2 / 12, 5 / 6),
    ],
    ids=["square", "round", "astride three cells"],
)
def test_a_limb_two_cells_thick_sags_as_timoshenko_says(shape, cells, gyration, shear_factor, poisson):
    limb = soft_mesh(*shape, lambda p: p[:, 0] < -0.39, cells=cells, stiffness=1e7, poisson=poisson, damping=1)
    assert build(limb).cloth.filling.cell == pytest.approx(0.1, rel=0.01)
    sag = 9810 / 1e7 * (0.8**4 / (8 * gyration) + 0.8**2 * (1 + poisson) / shear_factor)
    assert -settled(limb, 1.5)[limb.positions[:, 0] > 0, 2].mean() == pytest.approx(sag, rel=0.1)


def test_a_plate_one_cell_thick_bends_as_far_as_it_should_and_stays_bent_if_it_yields():
    def tip(yield_strain):
        plate = soft_box(
            (0.8, 0.2, 0.1),
            lambda p: p[:, 0] < 0,
            cells=17,
            stiffness=2e7,
            poisson=0,
            damping=1,
            yield_strain=yield_strain,
        )
        world = world_of(plate)
        loaded = run(world, 36)[-1]
        freed = [world.step(WEIGHTLESS) for _ in range(36)][-1]["cloth"]["positions/0"]
        return [-each[plate.positions[:, 0] > 0, 2].mean() for each in (loaded, freed)]

    sag = 9810 / 2e7 * 1.5 * 0.8**4 / 0.1**2
    assert tip(0) == pytest.approx([sag, 0], abs=0.1 * sag)
    loaded, freed = tip(0.005)  # its root's outer fibres are strained by 0.009
    assert freed > 0.1 * sag and loaded - freed == pytest.approx(sag, rel=0.15)


def test_many_pins_in_one_cell_do_not_shake_it():
    limb = soft_mesh(*rod(24), lambda p: p[:, 0] < 0, cells=28, stiffness=3e6, damping=0)
    assert np.abs(run(world_of(limb), 24) - limb.positions).max() < 0.3  # twice its sag at rest is 0.14 m


def test_a_dent_stays_and_survives_a_saved_state():
    def fresh(strain):
        return world_of(soft_box(0.3, at=(0, 0, 1.5), cells=64, stiffness=1e6, yield_strain=strain), colliders=[FLOOR])

    elastic, world, again = fresh(0), fresh(0.02), fresh(0.02)
    assert np.ptp(run(world, 24)[-1, :, 2]) < 0.28 < np.ptp(run(elastic, 24)[-1, :, 2])
    again.load(world.save(), world.frames_stepped, world.inputs)
    assert np.array_equal(run(world, 4), run(again, 4))


def test_bad_input_is_refused_or_named():
    points, triangles = box((1, 1, 1))
    with pytest.raises(FlotsamError, match='"Soft" is flat'):
        settled(soft_mesh(points * (1, 1, 0), triangles), 0)
    with pytest.raises(FlotsamError, match="over 20,000 Cells"):
        settled(soft_box(1, cells=10**7), 0)
    assert "of its stiffness" in world_of(soft_box(0.01, cells=8, stiffness=1e10)).warnings()[0]


def test_a_few_bones_play_a_bending_sheet():
    x, y = (each.ravel() for each in np.meshgrid(np.linspace(0, 1, 30), np.linspace(0, 0.3, 8)))
    frames = np.array([np.c_[np.sin(k * x) / k, y, (1 - np.cos(k * x)) / k] for k in np.linspace(0.01, 3, 20)])
    skinning = decompose(frames, 12)
    assert skinning.weights.min() >= 0 and skinning.weights.sum(axis=1) == pytest.approx(1)
    assert np.abs(skinned(frames[0], skinning) - frames).max() < 0.01
