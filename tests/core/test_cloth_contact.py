"""Cloth passes through nothing, and pays no price in speed or calm for it."""

from dataclasses import replace

import numpy as np
import pytest
from cloth_scenes import cloth_of, film, irregular, quads, rope, stretch, world_of
from contact_scenes import ball, crossings, hull, placed, plate, positions, sheet
from flotsam.core.compute import threads
from flotsam.core.deformable import sleep
from flotsam.core.domain import Inputs
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory

WEIGHTLESS = Inputs(gravity=np.zeros(3))


def worst_crossings(world, frames, inputs=lambda frame: None):
    return max((world.step(inputs(frame + 1)), crossings(world))[1] for frame in range(frames))


def animated(cloths, collider, vertices_at, still=(), gravity=(0, 0, -9.81)):
    """A world in which the collider follows `vertices_at(frame)`, and its inputs."""

    def inputs(frame):
        return Inputs(gravity=np.array(gravity, float), colliders=(Trajectory.to(vertices_at(frame)),))

    collider = replace(collider, vertices=vertices_at(0), moves=True)
    return world_of(*cloths, colliders=[*still, collider], inputs=inputs(0)), inputs


def test_the_checker_tells_crossing_from_touching():
    floor = [[-1, -1, 0], [2, -1, 0], [-1, 2, 0]]
    for lowest, expected in ((-0.1, 1), (0.0, 0), (0.1, 0)):
        points = np.array([*floor, [0, 0, lowest], [0.1, 0, 1], [0, 0.1, 1]])
        assert len(crossing_pairs(points, np.arange(6).reshape(2, 3))) == expected


def nudge(seed):
    """Folding is chaotic: a start that differs by this much ends in another heap, as on another processor."""
    return np.random.default_rng(seed).normal(0, 1e-3, 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("mesh", [quads, irregular])
def test_a_sheet_heaps_up_without_crossing_and_then_lies_still(mesh, seed):
    cloth = sheet(24, 0.7, (0, 0, 0.5), (1.5, 0.1, 0) + nudge(seed), mesh)
    world = world_of(cloth, colliders=[plate()])
    assert worst_crossings(world, 36) == 0
    frames = film(world, 48)[-12:]
    assert frames[..., 2].max() < 0.25
    assert np.percentile(np.linalg.norm(np.diff(frames, axis=0), axis=2), 90) < 3e-4
    assert not np.diff(film(world, 48)[-12:], axis=0).any()
    assert world.warnings() == []


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_that_may_not_sleep_neither_trembles_nor_creeps(seed, monkeypatch):
    monkeypatch.setattr(sleep, "CALM_TIME", np.inf)
    world = world_of(sheet(24, 0.7, (0, 0, 0.5), (1.5, 0.1, 0) + nudge(seed)), colliders=[plate()])
    seconds = np.split(film(world, 192)[-72:], 3)
    drifts = [np.percentile(np.linalg.norm(each - each[0], axis=2), 90, axis=1).max() for each in seconds]
    assert np.median(drifts) < 2e-4  # a fold may slump once; trembling and creep go on


@pytest.mark.parametrize("seed", range(4))
def test_flat_folds_without_self_collision_do_not_chatter(seed):
    cloth = sheet(60, 2.0, (0, 0, 1.1), nudge(seed), self_collision=False)
    frames = film(world_of(cloth, colliders=[ball(0.3, (0, 0, 0.3)), plate()]), 168)
    assert np.linalg.norm(np.diff(frames[-24:], axis=0), axis=2).max() < 0.002


@pytest.mark.parametrize("solver", ["XPBD", "PBD", "MASS_SPRING"])
def test_layers_keep_their_order_over_a_ball(solver):
    layers = [sheet(15, 0.8, (0, 0, 0.45 + 0.05 * n), (0, 0, 0.4 * n), solver=solver) for n in range(3)]
    world = world_of(*layers, colliders=[ball(0.2, (0, 0, 0.2)), plate()])
    assert worst_crossings(world, 24) == 0
    tops = [each[15 * 15 // 2, 2] for each in positions(world)]
    assert 0.4 < tops[0] < tops[1] < tops[2] < 0.45


@pytest.mark.parametrize("tip", [[[0, 0, 0]], [[0, -1, 0], [0, 1, 0]]], ids=["needle", "blade"])
def test_a_coarse_sheet_lands_on_what_fits_between_its_vertices(tip):
    base = np.array([[-0.005, -0.005, -2], [0.005, -0.005, -2], [0, 0.005, -2]])
    world = world_of(
        sheet(4, 1.0, (0.03, 0.05, 0.3), friction=1.0), colliders=[Collider("tip", *hull(np.r_[tip, base]))]
    )
    assert worst_crossings(world, 14) == 0
    assert positions(world)[0][:, 2].max() > -0.3


@pytest.mark.parametrize("speed", [10.0, 300.0])
def test_fast_cloth_does_not_tunnel(speed):
    bullet = sheet(6, 0.5, (0, 0, 1), (0.3, 0.2, 0), velocity=(0, 0, -speed), air_drag=0.0)
    world = world_of(bullet, sheet(5, 1.0, (0, 0, 0.3), air_drag=0.0), colliders=[plate(400)])
    assert worst_crossings(world, 8) == 0
    assert min(each[:, 2].min() for each in positions(world)) > 0


def test_a_coarse_sheet_rests_on_a_far_finer_collider():
    world = world_of(sheet(3, 0.2, (0.013, 0.02, 0.01), friction=1.0), colliders=[ball(0.5, (0, 0, -0.5), 20_000)])
    film(world, 12)
    assert crossings(world) == 0
    assert -0.01 < positions(world)[0][:, 2].max() < 0.01


def test_a_fast_thin_plate_sweeps_cloth_along():
    paddle = plate(3.0, (0, 0, -1))
    world, inputs = animated([sheet(10, 1.0)], paddle, lambda frame: paddle.vertices + (0, 0, 2.0 * frame))
    assert worst_crossings(world, 8, inputs) == 0
    assert positions(world)[0][:, 2].min() > 15


def test_a_swelling_ball_lifts_the_cloth_on_it():
    unit = ball(1.0, (0, 0, 0))
    world, inputs = animated([sheet(20, 1.0, (0, 0, 0.11))], unit, lambda frame: unit.vertices * (0.1 + 0.01 * frame))
    assert worst_crossings(world, 20, inputs) == 0
    assert positions(world)[0][:, 2].max() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("friction", "travel"), [(1.0, 0.5), (0.0, 0.0)])
def test_a_moving_floor_carries_cloth_by_friction(friction, travel):
    belt = plate(friction=friction)
    world, inputs = animated([sheet(6, 0.5, (0, 0, 0.003))], belt, lambda frame: belt.vertices + (frame / 48, 0, 0))
    assert film(world, 24, inputs)[-1, :, 0].mean() == pytest.approx(travel, abs=0.03)


@pytest.mark.parametrize("roughness", [0.0, 5e-5])
def test_cloth_glides_over_a_floor_of_many_triangles_without_catching(roughness):
    points, faces = irregular(60, 3.0)
    hops = []
    for seed in range(5):
        points[:, 2] = np.random.default_rng(seed).normal(0, roughness, len(points))
        patch = sheet(8, 0.3, (-1, 0, 0.002), friction=0.0, air_drag=0.0, velocity=(2, 0, 0))
        frames = film(world_of(patch, colliders=[Collider("floor", points, faces)]), 24)
        assert frames[-1, :, 0].mean() == pytest.approx(1.0, abs=0.06)
        hops.append(frames[..., 2].max())
    assert np.median(hops) < 0.006  # the highest hop of one run depends on rounding


def test_layers_that_fly_together_lose_no_speed():
    layers = [sheet(10, 0.5, (0, 0, 0.004 * n), (0, 0, n), velocity=(50, 0, 80), air_drag=0.0) for n in range(2)]
    frames = film(world_of(*layers, inputs=WEIGHTLESS), 24)
    assert (frames[-1] - frames[0]).mean(axis=0) == pytest.approx([50, 0, 80], abs=0.02)


def test_two_cloths_that_collide_keep_their_momentum():
    thrown = sheet(10, 0.5, (0, 0, 0.3), (0.5, 0.3, 0), velocity=(0, 0, -8), air_drag=0.0)
    world = world_of(thrown, sheet(12, 0.8, air_drag=0.0), inputs=WEIGHTLESS)

    def momentum():
        return sum(i.net.mass @ i.particles.velocity[: i.net.count, :3] for i in world.domains["cloth"].islands)

    before = momentum()
    assert worst_crossings(world, 10) == 0
    assert momentum() == pytest.approx(before, abs=1e-3)
    assert positions(world)[1][:, 2].mean() < -0.3


def test_self_collision_changes_nothing_while_nothing_touches():
    on, off = (sheet(20, 1.0, pinned=lambda x: x[:, 1] > 0.49, self_collision=each) for each in (True, False))
    assert np.array_equal(film(world_of(on), 12), film(world_of(off), 12))


def test_without_self_collision_a_cloth_still_meets_colliders():
    world = world_of(sheet(20, 0.7, (0, 0, 0.5), (1.5, 0.1, 0), self_collision=False), colliders=[plate()])
    assert 0 < film(world, 36)[-1, :, 2].min() < 0.003


def test_thickness_sets_the_gap():
    layers = [sheet(8, 0.5, (0, 0, 0.05 + 0.05 * n), (0, 0, n), thickness=0.02) for n in range(2)]
    world = world_of(*layers, colliders=[plate()])
    film(world, 24)
    assert [np.median(each[:, 2]) for each in positions(world)] == pytest.approx([0.01, 0.03], abs=0.002)


def test_a_rope_hangs_over_another():
    along = np.linspace(-0.5, 0.5, 12)[:, None]
    line = rope(along * (1, 0, 0), pinned=lambda x: np.abs(x[:, 0]) > 0.49)
    assert film(world_of(rope(along * (0, 1, 0) + (0.01, 0, 0.1)), line), 36)[-1, :, 2].max() > -0.1


def test_cloth_laid_exactly_on_a_floor_stays_on_it_calmly():
    frames = film(world_of(sheet(10, 1.0), colliders=[plate()]), 24)
    assert frames[..., 2].min() > -1e-5
    assert frames[..., 2].max() < 0.004
    assert frames[-1, :, 2].min() > 0.001


def test_cloth_that_starts_partly_inside_a_body_comes_out_calmly():
    cloth = sheet(30, 1.0, (0, 0, 0.25))
    world = world_of(cloth, colliders=[ball(0.3, (0, 0, 0))])
    assert crossings(world) > 0
    frames = film(world, 30)
    assert crossings(world) == 0
    assert 0.3 < frames[-1, :, 2].max() <= frames[..., 2].max() < 0.34
    assert stretch(cloth, frames) < 0.1
    assert "starts crossed" in world.warnings()[0]


def test_two_cloths_that_start_crossed_part():
    points, faces = quads(21, 0.6)
    points[:, 2] = 0.02 - 0.04 * np.exp(-np.square(points[:, :2] / 0.08).sum(axis=1))
    world = world_of(cloth_of(placed(points, turn=(0, 0, 0.3)), faces), sheet(20, 0.6), inputs=WEIGHTLESS)
    assert crossings(world) > 0
    frames = film(world, 24)
    assert crossings(world) == 0
    assert np.linalg.norm(np.diff(frames, axis=0), axis=2).max() < 0.03


def test_cloth_recovers_from_a_pinch():
    thumb = ball(0.15, (0, 0, 0))
    heights = np.interp(np.arange(49), [0, 10, 16, 26], [0.25, 0.12, 0.12, 0.3])  # 3 cm into the floor
    cloth = sheet(25, 0.8, (0, 0, 0.003))
    world, inputs = animated([cloth], thumb, lambda frame: thumb.vertices + (0, 0, heights[frame]), [plate()])
    frames = film(world, 48, inputs)
    assert crossings(world) == 0
    assert np.abs(frames[-1] - frames[0]).max() < 0.05
    assert "pinched" in world.warnings()[0]


def test_the_bits_are_the_same_after_resuming_on_more_threads():
    def start():
        layers = [sheet(36, 0.7, (0, 0, 0.25 + 0.03 * n), (0, 0, 0.4 * n)) for n in range(2)]
        return world_of(*layers, colliders=[ball(0.1, (0, 0, 0.1)), plate(at=(0, 0, 0.02))])

    whole, resumed = start(), start()
    film(whole, 8)
    resumed.load(whole.save(), 8, whole.inputs)
    with threads.limited_to(1):
        expected = film(whole, 8)[1:]
    with threads.limited_to(3):
        assert np.array_equal(film(resumed, 8)[1:], expected)


@pytest.mark.parametrize("seed", range(8))
def test_random_scenes_stay_uncrossed(seed):
    rng = np.random.default_rng(seed)
    cloths = [
        sheet(
            int(rng.integers(3, 16)),
            rng.uniform(0.2, 0.7),
            (*rng.uniform(-0.1, 0.1, 2), 0.9 + n),
            rng.normal(size=3),
            rng.choice([quads, irregular]),
            velocity=(0, 0, -rng.uniform(0, 8)),
            friction=rng.choice([0.0, 0.5, 2.0]),
            thickness=rng.choice([0.0, 0.0005, 0.05]),
            area_density=10 ** rng.uniform(-2, 0.5),
            bending_length=10 ** rng.uniform(-3, -1),
        )
        for n in range(2)
    ]
    rock = Collider("rock", *hull(rng.uniform(-0.25, 0.25, (8, 3))))
    assert worst_crossings(world_of(*cloths, colliders=[rock, plate()]), 20) == 0
