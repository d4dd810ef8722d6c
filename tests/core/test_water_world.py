"""Ponds among other things: independence, states, sleep, colliders' true motion, time, gravity and ignoring."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.scene.trajectory import Cut, Trajectory
from scipy.spatial.transform import Rotation
from water_scenes import ball, box, frames, heights, mover, pond_of, raise_waves, solid, track, world_of

HERO = replace(pond_of(33, 6), uid=1)
OTHER = replace(pond_of(65, 2, (40, 0, 0), name="Other"), uid=2)
CRATE = solid(box((0.6, 0.4, 0.3)), (0, 1, 0.5), density=400, uid=3)
STONE = replace(mover(ball(0.3), (-2, -1, 0)), uid=6)


def moved(world, *trajectories):
    return world.step(replace(world.inputs, colliders=trajectories))["water"]["positions/0"][:, 2]


@pytest.mark.parametrize("pieces", [(), (CRATE,)])
def test_what_is_far_from_a_pond_changes_none_of_its_bits(pieces):
    far_bodies = solid(box(0.3), (40, 0, 0.3), density=500, uid=4), solid(box(0.3), (3.6, 0, 0.2), uid=7)
    far_collider = replace(mover(box(0.2), (39, 0.5, 0)), uid=5)
    alone = world_of(HERO, pieces=pieces, colliders=[STONE])
    among = world_of(HERO, OTHER, pieces=pieces + far_bodies[: 1 if pieces else 2], colliders=[far_collider, STONE])
    waves = heights(alone, 1, (1, 0, 0))
    assert np.abs(waves).max() > 0.01 and np.array_equal(waves, heights(among, 1, (1, 0, 0)))


def test_the_states_of_two_worlds_load_into_one():
    both = world_of(HERO, OTHER, pieces=[CRATE])
    parts, united = (world_of(HERO, pieces=[CRATE]), world_of(OTHER)), world_of(HERO, OTHER, pieces=[CRATE])
    for world in (both, *parts):
        list(frames(world, 0.5))
    first, second = (world.save() for world in parts)
    united.load(first | {"water": first["water"] | second["water"]}, 12, both.inputs)
    assert np.array_equal(heights(united, 0.5), heights(both, 0.5))


def test_a_pond_sleeps_until_something_enters_its_reach():
    world = world_of(HERO, colliders=[mover(ball(0.3), (0, 0, 2))])
    asleep = [world.is_asleep() for _ in frames(world, 1, (0, 0, -2))]
    assert asleep[0] and not asleep[-1]
    (low, high), crest = world.reach()[0], world.frame["water"]["positions/0"][:, 2].max()
    assert (low < (-3, -3, -2)).all() and (high > (3, 3, crest)).all()


@pytest.mark.parametrize("model", ["DISPERSIVE", "NET"])
@pytest.mark.parametrize("jump", [(4, 1, 0), (50, 0, 0)])
def test_a_collider_that_jumps_makes_no_waves(model, jump):
    world, there = world_of(pond_of(33, 6, model=model), colliders=[STONE]), STONE.vertices + jump
    moved(world, Trajectory.to(STONE.vertices))
    moved(world, Trajectory(there[None], Cut(there, np.eye(4))))
    assert np.abs(heights(world, 1)).max() < 1e-5


def test_a_paddle_stirs_along_its_arc_and_not_along_the_chord():
    paddle = replace(mover(box(0.5), (2, 0, 0)), is_rigid=True)
    world = world_of(pond_of(65, 6), colliders=[paddle])
    turns = np.tile(np.eye(4), (4, 1, 1))
    turns[:, :3, :3] = Rotation.from_rotvec(np.outer((1, 2, 3, 4), (0, 0, np.pi / 4))).as_matrix()
    moved(world, Trajectory(turns))
    x, y, _ = pond_of(65, 6).positions.T
    foam = world.frame["water"]["foam/0"]
    assert foam[np.hypot(x, y - 2) < 0.4].max() > 0.1 and foam[np.hypot(x, y) < 1].max() < 1e-3


def test_waves_keep_their_pace_whatever_the_frames_last():
    ends = []
    for durations in ([1 / 48] * 24, [0.002, 0.0, 0.018, 0.03] * 10):
        world = world_of(pond_of(65, 8, border="WALL"))
        raise_waves(world, lambda x, y: 0.02 * np.cos(np.pi * x / 2))
        for duration in durations:
            world.step(replace(world.inputs, duration=duration))
        ends.append(world.frame["water"]["positions/0"][:, 2])
    assert ends[1] == pytest.approx(ends[0], abs=1e-3) and np.abs(ends[0]).max() > 0.003


@pytest.mark.parametrize("is_the_pond_s_choice", [False, True])
def test_what_is_ignored_passes_through_the_water(is_the_pond_s_choice):
    pond, crate, stone = replace(HERO, ignore=(3, 6)), CRATE, STONE
    if not is_the_pond_s_choice:
        pond, crate, stone = HERO, replace(CRATE, ignore=(1,)), replace(STONE, ignore=(1,))
    world = world_of(pond, pieces=[crate], colliders=[stone])
    assert not heights(world, 0.5, (1, 0, 0)).any()
    assert world.frame["rigid"]["position"][0, 2] == pytest.approx(0.5 - 9.81 / 8, abs=0.02)


def test_a_piece_that_is_taken_out_displaces_nothing():
    world = world_of(HERO, pieces=[replace(CRATE, position=(0, 1, 0))])
    displaced = world.domains["water"].ponds[0].fields.displaced
    world.step()
    assert displaced.any()
    world.domains["rigid"].take_out(np.array([0]))
    world.step()
    assert not displaced.any()


def test_a_pond_of_twice_the_gravity_floats_a_slab_at_half_the_draught():
    world = world_of(pond_of(33, 8, gravity_scale=2), pieces=[solid(box((2, 2, 0.5)), (0, 0, 0), density=600)])
    assert 0.25 - track(world, 6)[-24:, 0, 2].mean() == pytest.approx(0.15, abs=0.01)
