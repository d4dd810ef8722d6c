import numpy as np
import pytest
from flotsam.core.bones.decomposition import decompose, skinned
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.geometry.surface import cone_volumes
from flotsam.core.soft.building import build
from flotsam.testbeds.soft import soft_mesh
from flotsam.testbeds.water import ball, box, terrain
from soft_scenes import settled, soft_box, world_of

FLOOR = terrain(2, 20, lambda x, y: 0)
WEIGHTLESS = Inputs(gravity=np.zeros(3))


def boxes(*parts):
    points = np.concatenate([box(size)[0] + at for size, at in parts])
    return points, np.concatenate([box(1)[1] + 8 * number for number in range(len(parts))])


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


def test_damping_keeps_both_momenta_in_flight():
    world = world_of(soft_box((0.6, 0.3, 0.3), cells=32, damping=1), inputs=WEIGHTLESS)
    island = world.domains["cloth"].islands[0]
    mass, (rows, _, velocity) = island.net.mass, (each[: island.net.count, :3] for each in island.particles)
    velocity[:] = np.cross((0, 0, 3), rows) + 0.5 * rows
    before = mass @ np.cross(rows, velocity)[:, 2]
    run(world, 24)
    assert mass @ np.cross(rows, velocity)[:, 2] == pytest.approx(before, rel=0.05)  # the air takes a little
    assert np.abs(mass @ velocity).max() < 1e-3 * mass.sum()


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
