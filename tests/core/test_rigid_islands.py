"""Each island has its own passes, steps and sleep, and follows what turns under it."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Piece, RigidInputs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Cut, Trajectory
from rigid_scenes import WEIGHTLESS, ball, box, box_mesh, cylinder_mesh, floor, heap, momenta, play, start, turn
from scipy.spatial.transform import Rotation


def about(centre, rotation):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(rotation).as_matrix()
    matrix[:3, 3] = centre - matrix[:3, :3] @ centre
    return matrix


def turning(mesh, centres, spin, samples=1):
    """Colliders that turn about those centres, and the inputs of each frame."""
    centres = np.array(centres, float)
    colliders = [Collider("rotor", mesh[0] + at, mesh[1], moves=True, is_rigid=True) for at in centres]

    def inputs(frame):
        times = np.maximum(frame - np.arange(samples)[::-1] / samples, 0) / 24
        paths = (Trajectory(np.array([about(at, np.multiply(spin, t)) for t in times])) for at in centres)
        return Inputs(colliders=tuple(paths))

    return colliders, inputs


EXTRAS = {
    "grit": [box(0.01, (900, 0, 0.02 + 0.03 * k)) for k in range(6)],
    "a bouncing ball": [ball(0.1, (30, 0, 1), restitution=0.9)],
    "a spinning rod": [box((1, 0.02, 0.02), (30, 0, 0.2), spin=(0, 200, 0))],
    "another heap": [replace(each, position=each.position + (20, 0, 0)) for each in heap(40)],
}


@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize("extra", EXTRAS)
def test_another_island_changes_no_bit(count, extra):
    alone = play(start(heap(count), [floor(4000)]), 24)
    among = play(start([*EXTRAS[extra][:2], *heap(count), *EXTRAS[extra][2:]], [floor(4000)]), 24)
    assert np.array_equal(among[:, len(EXTRAS[extra][:2]) :][:, :count], alone)


def test_a_few_bodies_are_shown_to_move_however_slowly():
    world = start([box(1, (0, 0, 0.5), friction=0, air_drag=0, velocity=(5e-4, 0, 0))], [floor()])
    assert np.diff(play(world, 10)[:, 0, 0]) * 24 == pytest.approx(5e-4, rel=0.01)


def test_what_rests_in_a_waking_heap_is_shown_still_and_where_it_is():
    world = start(heap(200), [floor()])
    bodies, pieces = world.domains["rigid"].bodies, world.domains["rigid"].pieces
    shown, spared = world.frame["rigid"]["position"], 0
    for _ in range(96):
        before, shown = shown, world.step()["rigid"]["position"]
        turns = Rotation.from_quat(bodies.orientation[pieces.body], scalar_first=True)
        true = bodies.centre[pieces.body] + turns.apply(pieces.position - bodies.rest_centre[pieces.body])
        assert np.linalg.norm(shown - true, axis=1).max() < 1e-4 + 1e-6  # and float32's rounding
        spared = max(spared, np.count_nonzero((shown == before).all(axis=1) & bodies.awake[pieces.body]))
    assert spared > 50


@pytest.mark.parametrize("seed", range(3))
def test_thirty_coins_stand(seed):
    places = np.c_[np.random.default_rng(seed).uniform(-5e-4, 5e-4, (30, 2)), 0.001 + 0.002 * np.arange(30)]
    world = start([Piece("coin", *cylinder_mesh(0.012, 0.002), at, density=8000) for at in places], [floor()])
    assert np.abs(play(world, 72) - places).max() < 0.001
    assert world.is_asleep()


@pytest.mark.parametrize("ratio", [10, 1000])
def test_a_heavy_load_neither_sinks_nor_costs_momentum(ratio):
    smooth = {"friction": 0, "air_drag": 0}
    block = box((0.5, 0.5, 0.2), (0, 0, 0.1), mass=10.0, **smooth)
    slab = box((2, 2, 0.1), (0, 0, 0.25), mass=10.0 * ratio, **smooth)
    puck = box((0.2, 0.2, 0.1), (-0.6, 0, 0.05), mass=10.0, velocity=(0.4, 0, 0), **smooth)
    world = start([block, slab, puck], [floor()])
    assert play(world, 22)[:, 1, 2] == pytest.approx(0.25, abs=0.001)
    assert momenta(world)[0] == pytest.approx(4, rel=0.03)


def block_over_a_heap(side, ratio, speed):
    """At rest its centre would be 1.5 m high."""
    places = np.indices((side, side, 5)).reshape(3, -1).T
    places = (places - (side / 2, side / 2, -0.5)) * (0.205, 0.205, 0.2) + places[:, 2:] % 2 * (0.1, 0.1, 0)
    block = box(1, (0, 0, 1.51), mass=float(ratio), velocity=(0, 0, -speed))
    return start([*(box(0.2, at, mass=1.0) for at in places), block], [floor()])


@pytest.mark.parametrize(("ratio", "speed"), [(10_000, 15), (100_000, 4), (100_000, 15)])
def test_a_far_heavier_block_that_lands_hard_sinks_no_more_than_it_falls_in_two_substeps(ratio, speed):
    assert play(block_over_a_heap(9, ratio, speed), 24)[:, -1, 2].min() > 1.5 - 2 * speed / 288


@pytest.mark.parametrize(("side", "ratio"), [(7, 100), (7, 1000), (11, 10_000)])
def test_a_heavy_block_lands_dead_on_a_heap_of_light_ones(side, ratio):
    """It may sink by what it falls in two substeps, and has no restitution."""
    world = block_over_a_heap(side, ratio, 4)
    rise = play(world, 72)[1:, -1, 2] - 1.5
    assert rise.min() > -2 * 4 / 288 and rise.max() < 0.002
    assert np.abs(world.domains["rigid"].bodies.velocity).max() < 0.05


@pytest.mark.parametrize("spin", [100, 400])
def test_a_spinning_blade_strikes_a_post_on_a_large_heap_as_on_a_slab(spin):
    def energy_left(bed, angle):
        post = box((0.03, 0.03, 0.6), (0.45, 0, 0.5), density=8000)
        blade = box((1.1, 0.02, 0.02), (0, 0, 0.6), spin=(0, 0, spin), orientation=turn(0, 0, -angle), air_drag=0)
        world = start([*bed, post, blade], [floor()])
        play(world, 2)
        bodies = world.domains["rigid"].bodies
        turning = bodies.spin[-1] @ np.linalg.solve(bodies.inverse_inertia[-1], bodies.spin[-1]) / bodies.mass[-1]
        return (turning + bodies.velocity[-1] @ bodies.velocity[-1]) / (1.1**2 / 12 * spin**2)

    tiles = [box((0.3, 0.3, 0.2), (0.3 * x - 2.1, 0.3 * y - 2.1, 0.1)) for x, y in np.ndindex(14, 14)]
    for angle in np.linspace(0.4, 2.7, 8):
        assert energy_left(tiles, angle) == pytest.approx(energy_left([box((4, 4, 0.2), (0, 0, 0.1))], angle), abs=0.05)


def test_a_row_of_balls_hands_the_blow_on():
    row = [
        ball(0.03, (x, 0, 0), restitution=1, air_drag=0, velocity=(2 * (x < 0), 0, 0)) for x in (-0.3, 0, 0.06, 0.12)
    ]
    world = start(row, (), WEIGHTLESS)
    play(world, 12)
    assert world.domains["rigid"].bodies.velocity[:, 0] == pytest.approx([0, 0, 0, 2], abs=0.02)


@pytest.mark.parametrize("speed", [1, 3, 7])
@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_marble_and_a_puck_cross_narrow_tiles_without_a_hop(speed, is_fixed):
    widths = np.random.default_rng(speed).uniform(0.03, 0.4, 40)
    tiles = [
        box((w, 1, 0.2), (x - w / 2 - 0.3, 0, -0.1), density=2400) for x, w in zip(widths.cumsum(), widths, strict=True)
    ]
    marble = ball(0.025, (0, 0.25, 0.025), velocity=(speed, 0, 0), spin=(0, 40 * speed, 0))
    puck = box((0.2, 0.2, 0.1), (0, -0.25, 0.05), velocity=(speed, 0, 0), friction=0, air_drag=0)
    ground = Collider("ground", box_mesh((40, 4, 1))[0] - (0, 0, 0.7), box_mesh(1)[1], friction=2)
    path = play(start([marble, puck, *tiles], [ground], fixed=(np.arange(42) > 1) & is_fixed), 24)[:, :2]
    assert np.ptp(path[..., 2], axis=0).max() < 0.002
    assert path[-1, 1, 0] == pytest.approx(speed, rel=0.01)


def test_a_box_keeps_its_place_on_a_turntable():
    colliders, inputs = turning(cylinder_mesh(2, 0.1), [(0, 0, -0.05)], (0, 0, 1.2))
    crate = box(0.3, (1.4, 0, 0.15), velocity=(0, 1.68, 0), spin=(0, 0, 1.2))  # it needs under half of its friction
    end = play(start([crate], colliders, inputs(0)), 240, inputs)[-1, 0]
    assert end == pytest.approx((1.4 * np.cos(12), 1.4 * np.sin(12), 0.15), abs=0.01)


def lying_cylinder(radius, length):
    vertices, triangles = cylinder_mesh(radius, length)
    return Rotation.from_rotvec((np.pi / 2, 0, 0)).apply(vertices), triangles


@pytest.mark.parametrize("aside", [0, 0.013, 0.2])
def test_rollers_carry_a_parcel_at_their_rim_speed(aside):
    colliders, inputs = turning(lying_cylinder(0.05, 0.6), [(0.11 * k - 0.3, 0, -0.05) for k in range(30)], (0, 20, 0))
    path = play(start([box((0.5, 0.3, 0.2), (0, aside, 0.1))], colliders, inputs(0)), 60, inputs)[:, 0]
    assert path[:, 2].max() < 0.105
    assert path[-1, 0] - path[-25, 0] == pytest.approx(1, rel=0.03)


def test_a_drum_at_600_rpm_keeps_its_load():
    colliders, inputs = turning(lying_cylinder(0.5, 0.6), [(0, 0, 0)], (0, 20 * np.pi, 0), samples=4)
    path = play(start([box(0.08, (x, 0, -0.3)) for x in (-0.15, 0, 0.15)], colliders, inputs(0)), 48, inputs)
    assert np.hypot(path[..., 0], path[..., 2]).max() < 0.5


@pytest.mark.parametrize("driver", ["collider", "keyframed"])
def test_a_cut_sweeps_nothing_and_drops_what_it_carried(driver):
    def inputs(frame):
        moved = np.eye(4)
        moved[0, 3] = 20 * (frame >= 30)
        way = Trajectory(moved[None], Cut(moved, moved) if frame == 30 else None)
        keys = RigidInputs(moved[None, :3, 3] + (0, 0, 0.5), turn(0, 0, 0)[None], np.array([True]), {0: way})
        return Inputs(colliders=(way,) * (driver == "collider"), domains={"rigid": keys})

    pieces, colliders = [box(0.2, (0, 0, 1.1)), box(0.5, (10, 0, 0.25))], [floor()]
    if driver == "collider":
        colliders.append(Collider("stand", box_mesh(1)[0] + (0, 0, 0.5), box_mesh(1)[1], moves=True, is_rigid=True))
    else:
        pieces.append(box(1, (0, 0, 0.5), keyframed=True))
    path = play(start(pieces, colliders, inputs(0)), 60, inputs)
    assert path[29, 0, 2] > 1
    assert path[-1, :2] == pytest.approx(np.array([(0, 0, 0.1), (10, 0, 0.25)]), abs=0.005)


def test_a_spinning_top_on_the_floor_keeps_its_tilt_and_precesses():
    """A disc on a pin, without friction: Ω = m g l / (I ω)."""
    pin = np.array([[0, 0, 0], [0.002, 0, 0.04], [-0.001, 0.002, 0.04], [-0.001, -0.002, 0.04]])
    disc, triangles = cylinder_mesh(0.06, 0.01)
    tilt = Rotation.from_rotvec((0, 0.3, 0))
    top = Piece("top", disc + (0, 0, 0.04), triangles, orientation=turn(0, 0.3, 0), hulls=(pin, disc + (0, 0, 0.04)))
    world = start([replace(top, spin=tilt.apply((0, 0, 120)), friction=0, air_drag=0)], [floor()])
    axes = Rotation.from_quat(play(world, 72, key="orientation")[:, 0], scalar_first=True).apply((0, 0, 1))
    assert np.arccos(axes[:, 2]) == pytest.approx(0.3, abs=0.05)
    assert np.unwrap(np.arctan2(axes[:, 1], axes[:, 0]))[-1] / 3 == pytest.approx(
        9.81 * 0.04 / (0.06**2 / 2 * 120), rel=0.1
    )


@pytest.mark.parametrize("spin", [60, 150, 400])
@pytest.mark.parametrize("is_body", [False, True])
def test_a_thin_rod_that_spins_fast_does_not_cut_through_a_post(spin, is_body):
    rod, post = box((1, 0.01, 0.01), (0, 0, 0), spin=(0, 0, spin)), box((0.02, 0.02, 2), (0, 0.4, 0))
    if is_body:
        world = start([rod, post], (), WEIGHTLESS, fixed=np.array([False, True]))
    else:
        world = start([rod], [Collider("post", post.vertices + post.position, post.triangles)], WEIGHTLESS)
    world.step()
    stopped = spin * 0.4 / (1 + 12 * 0.4**2)  # the centre's speed, once the rod's point at the post stands still
    assert world.domains["rigid"].bodies.velocity[0, 0] == pytest.approx(stopped, rel=0.15)
