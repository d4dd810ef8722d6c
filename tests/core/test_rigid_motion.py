"""How bodies move, meet and come to rest."""

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import RigidInputs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from rigid_scenes import WEIGHTLESS, ball, box, box_mesh, cup, floor, grid, heap, momenta, play, start, turn
from scipy.spatial.transform import Rotation


def is_asleep(world):
    return not world.domains["rigid"].bodies.awake.any()


@pytest.mark.parametrize("size", [0.01, 0.08, 1, 30])
def test_ten_boxes_stand_and_sleep_at_any_size(size):
    world = start([box(size, (0, 0, size * (0.5 + 1.02 * i))) for i in range(10)], [floor(40 * size)])
    path = play(world, 168)
    assert path[-1, -1] / size == pytest.approx((0, 0, 9.5), abs=0.08)
    assert is_asleep(world)
    assert (path[-1] == path[-5]).all()


def test_a_tall_dry_wall_barely_settles():
    bricks = [
        box((0.4, 0.2, 0.1), (0.401 * (i % 6) + 0.2 * (i // 6 % 2), 0, 0.05 + 0.1 * (i // 6))) for i in range(150)
    ]
    assert play(start(bricks, [floor()]), 48)[-1, -3, 2] == pytest.approx(2.45, abs=0.025)


def test_a_heap_comes_to_rest_above_the_floor():
    rocks = heap(120)
    world, corners, lowest = start(rocks, [floor()]), np.array([each.vertices for each in rocks]), []
    for _ in range(168):
        pose = world.step()["rigid"]
        ups = Rotation.from_quat(pose["orientation"], scalar_first=True).as_matrix()[:, 2]
        lowest.append((np.einsum("nj,nvj->nv", ups, corners) + pose["position"][:, 2:]).min())
    assert min(lowest) > -0.02
    assert lowest[-1] > -0.003
    assert is_asleep(world)


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize("ratio", [5, 50, 300])
def test_a_light_box_is_no_spring_for_a_heavy_ball(ratio, fps):
    hammer = ball(0.3, (0, 0, 0.7), mass=10.0 * ratio, velocity=(0, 0, -5))
    path = play(start([box(0.3, (0, 0, 0.15), mass=10.0), hammer], [floor()], WEIGHTLESS, fps), fps // 2)
    assert abs(path[-1, 1, 2] - path[-2, 1, 2]) * fps < 0.6


def test_a_heavy_box_rests_on_a_light_one():
    world = start([box(1, (0, 0, 0.5), density=80), box(1, (0, 0, 1.6), density=8000)], [floor()])
    assert play(world, 96)[-1, 1] == pytest.approx((0, 0, 1.5), abs=0.03)
    assert is_asleep(world)


def test_a_light_post_under_a_heavy_slab_is_still_easy_to_knock_out():
    posts = [box((0.2, 0.2, 0.5), (x, y, 0.25), density=500, friction=0) for x in (-1, 1) for y in (-1, 1)]
    shot = box(0.2, (-20, -1, 0.1), density=8000, friction=0, velocity=(20, 0, 0))
    path = play(start([box((3, 3, 0.3), (0, 0, 0.65), density=2400), *posts, shot], [floor()]), 30)
    assert path[20, 0, 2] == pytest.approx(0.65, abs=0.01)
    assert path[-1, -1, 0] > 1.5


def test_a_box_that_lands_flat_bounces_straight():
    path = play(start([box(0.2, (0, 0, 2), restitution=0.6)], [floor()]), 72)
    assert np.abs(path[:, 0, :2]).max() < 0.005


def test_a_ball_stops_rolling():
    world = start([ball(0.1, (0, 0, 0.1), velocity=(0.7, 0, 0))], [floor()])
    path = play(world, 144)[:, 0]
    assert path[-1, 0] == pytest.approx(0.5**2 / (2 * 5 / 7 * 0.02 * 9.81), rel=0.1)
    assert np.ptp(path[2:, 2]) < 1e-3
    assert is_asleep(world)


def test_a_cup_holds_a_marble():
    world = start([cup((0, 0, 0.01)), ball(0.01, (0.01, 0, 0.2))], [floor()])
    holder, marble = play(world, 96)[-1]
    assert holder == pytest.approx((0, 0, 0), abs=0.003)
    assert np.hypot(*marble[:2]) < 0.04 and 0.012 < marble[2] < 0.025


def test_a_collision_keeps_both_momenta():
    world = start(
        [box(1, (0, 0, 0), velocity=(3, 0, 0)), box((1, 2, 0.5), (2, 0.7, 0.2), spin=(1, 2, 0))], (), WEIGHTLESS
    )
    before = momenta(world)
    play(world, 48)
    assert world.domains["rigid"].bodies.velocity[1, 0] > 0.5
    assert momenta(world) == pytest.approx(before, abs=0.01 * np.abs(before).max())


def test_a_tumbling_plank_flips_and_its_quaternions_never_jump():
    world = start([box((1, 0.4, 0.1), (0, 0, 0), spin=(0.05, 10, 0), air_drag=0)], (), WEIGHTLESS)
    before, turns = momenta(world), play(world, 96, key="orientation")[:, 0]
    assert momenta(world) == pytest.approx(before, abs=0.01 * np.abs(before).max())
    assert (turns[1:] * turns[:-1]).sum(axis=1).min() > 0.9
    assert (1 - 2 * (turns[:, 1] ** 2 + turns[:, 3] ** 2)).min() < -0.9  # its middle axis has turned over


@pytest.mark.parametrize("shape", [box, ball])
@pytest.mark.parametrize("speed", [20, 900])
def test_nothing_passes_through_a_sheet_or_a_thin_body(shape, speed):
    shot = shape(0.02, (0.3, 0.1, 2), velocity=(0, 0, -speed), orientation=turn(1, 2, 3))
    assert play(start([shot], [floor(1000, 7)]), 12)[:, 0, 2].min() > 0
    path = play(start([shot, box((900, 900, 0.01), (0, 0, 0))], fixed=np.array([False, True])), 12)
    assert path[:, 0, 2].min() > 0


def test_a_struck_body_does_not_pass_through_the_next():
    pieces = [box(0.2, (-1, 0, 0), velocity=(150, 0, 0)), box(0.2, (0, 0, 0)), box((0.02, 3, 3), (0.5, 0, 0))]
    path = play(start(pieces, (), WEIGHTLESS, fixed=np.array([False, False, True])), 12)
    assert path[:, :2, 0].max() < 0.5


def test_a_fast_body_that_misses_flies_on():
    world = start([box(0.2, (-3, -3.35, 0), velocity=(70, 70, 0), air_drag=0), box(0.1, (0, 0, 0))], (), WEIGHTLESS)
    play(world, 3)
    assert world.domains["rigid"].bodies.velocity == pytest.approx(np.array([[70, 70, 0], [0, 0, 0]]))


@pytest.mark.parametrize("shape", [lambda *a, **k: box(0.5, *a, **k), lambda *a, **k: ball(0.25, *a, **k)])
@pytest.mark.parametrize("speed", [0.3, 8])
@pytest.mark.parametrize("ground", ["fine mesh", "fixed blocks", "collider blocks"])
def test_seams_in_the_ground_are_not_felt(shape, speed, ground):
    slider, places = shape((0.2, 0.03, 0.25), velocity=(speed, 0, 0), friction=0), [(x, 0, -0.5) for x in range(20)]
    if ground == "fine mesh":
        world = start([slider], [floor(40, 150)])
    elif ground == "fixed blocks":
        world = start([slider, *(box(1, at) for at in places)], fixed=np.arange(21) > 0)
    else:
        world = start([slider], [Collider("block", box_mesh(1)[0] + at, box_mesh(1)[1]) for at in places])
    path = play(world, 48)[:, 0]
    assert path[-1, 0] - 0.2 == pytest.approx(2 * speed, rel=0.02)
    assert np.ptp(path[2:, 2]) < 0.002


def test_a_box_slides_off_the_edge_of_a_table():
    table = Collider("table", box_mesh(2)[0] - (0, 0, 1), box_mesh(2)[1], friction=0)
    assert play(start([box(0.3, (0.5, 0, 0.15), velocity=(0.5, 0, 0))], [table]), 60)[-1, 0, 2] < -1


def test_a_heap_settles_on_rough_ground():
    def height(x, y):
        return 0.15 * np.sin(3 * x) * np.cos(4 * y) + 0.03 * (x * x + y * y)

    world = start(heap(30, lift=0.5), [Collider("hills", *grid(12, 100, height))])
    x, y, z = play(world, 168)[-1].T
    assert (z > height(x, y) + 0.02).all()
    assert is_asleep(world)


def moving(mesh, pose):
    vertices, triangles = mesh
    collider = Collider("mover", pose(vertices, 0.0), triangles, friction=1.0, moves=True)
    return collider, lambda frame: Inputs(colliders=(Trajectory.to(pose(vertices, frame / 24)),))


def test_a_lift_wakes_a_sleeper_and_carries_it():
    lift, inputs = moving(grid(4, 3), lambda v, t: v + np.array([0.5, 0, 1]) * max(t - 2, 0))
    world = start([box(0.5, (0, 0, 0.25))], [lift], inputs(0))
    play(world, 40, inputs)
    assert is_asleep(world)
    assert play(world, 56, inputs)[-1, 0] == pytest.approx((1, 0, 2.25), abs=0.02)


def test_a_turntable_turns_what_stands_on_it():
    def pose(vertices, t):
        return vertices @ np.array([[np.cos(t), np.sin(t), 0], [-np.sin(t), np.cos(t), 0], [0, 0, 1]])

    table, inputs = moving(grid(6, 2), pose)
    world = start([box(0.5, (1, 0, 0.25), velocity=(0, 1, 0), spin=(0, 0, 1))], [table], inputs(0))
    assert play(world, 48, inputs)[-1, 0] == pytest.approx((np.cos(2), np.sin(2), 0.25), abs=0.03)
    assert world.frame["rigid"]["orientation"][0] == pytest.approx(turn(0, 0, 2), abs=0.02)


def test_a_rippling_sheet_and_a_fast_bat_let_nothing_through():
    def ripple(v, t):
        return v + np.outer(0.2 * np.sin(2 * v[:, 0] - 6 * t), (0, 0, 1))

    sheet, inputs = moving(grid(30, 60), ripple)
    path = play(start(heap(12, lift=0.5), [sheet], inputs(0)), 72, inputs)
    assert all((now[:, 2] > ripple(now * (1, 1, 0), frame / 24)[:, 2] - 0.03).all() for frame, now in enumerate(path))
    bat, inputs = moving(grid(4), lambda v, t: v + (0, 0, 60 * t - 4))
    path = play(start([ball(0.03, (0.3, 0, 0))], [bat], inputs(0)), 6, inputs)
    assert (path[:, 0, 2] > 60 * np.arange(7) / 24 - 4).all()


def test_a_keyframed_body_pushes_and_is_released_with_its_speed():
    def inputs(frame):
        keys = RigidInputs(np.array([[frame / 12, 0, 0]]), turn(frame / 24, 0, 0)[None], np.array([frame < 24]))
        return Inputs(gravity=np.zeros(3), domains={"rigid": keys})

    world = start([ball(0.5, (0, 0, 0), keyframed=True), ball(0.2, (2, 0.3, 0))], (), inputs(0))
    path, bodies = play(world, 48, inputs), world.domains["rigid"].bodies
    assert path[:, 0, 0] == pytest.approx(np.arange(49) / 12, abs=0.01)
    assert bodies.spin[0] == pytest.approx((1, 0, 0), abs=0.02)
    assert path[-1, 1, 1] > 0.8


@pytest.mark.parametrize("shape", [lambda at: box(0.1, at), cup])
def test_bodies_that_start_overlapped_part_gently(shape):
    world = start([shape((0, 0, 0)), shape((0.03, 0.01, 0.02))], (), WEIGHTLESS)
    path = play(world, 72)
    assert np.linalg.norm(np.diff(path, axis=0), axis=2).max() * 24 < 0.6
    assert np.linalg.norm(path[-1, 1] - path[-1, 0]) > 0.075


@pytest.mark.parametrize(
    ("piece", "height"), [(box(1, (0, 0, 0)), 0.5), (box(1, (0, 0, -0.2)), 0.5), (cup((0, 0, -0.05)), 0)]
)
def test_a_body_sunk_in_the_floor_rises_onto_it(piece, height):
    path = play(start([piece], [floor()]), 48)[:, 0]
    assert path[-1] == pytest.approx((0, 0, height), abs=0.01)
    assert path[:, 2].max() < height + 0.02


def test_far_from_the_origin_a_stack_still_sleeps():
    far, ground = np.array([40_000.0, -25_000, 300]), floor(10_000)
    world = start(
        [box(0.3, far + (0, 0, 0.15 + 0.3 * i)) for i in range(3)],
        [Collider("land", ground.vertices + far, ground.triangles)],
    )
    play(world, 48)
    assert world.domains["rigid"].bodies.centre[2] - far == pytest.approx((0, 0, 0.75), abs=0.005)
    assert is_asleep(world)
