"""What other domains rely on: shapes, hooks, splitting, casts, repeatability, and bad input."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.compute import threads
from flotsam.core.compute.jit import kernel
from flotsam.core.compute.vec import load3, vec3
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.rigid.queries import cast
from flotsam.core.rigid.setup import Piece, RigidInputs
from flotsam.core.rigid.shapes.hulls import build_hulls
from flotsam.core.rigid.shapes.mass import measure_meshes
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.colliders import Interval
from flotsam.core.scene.trajectory import Trajectory
from hypothesis import given, settings
from hypothesis import strategies as st
from rigid_scenes import WEIGHTLESS, ball, box, box_mesh, cup, floor, grid, heap, momenta, play, rock, start, turn
from scipy.spatial import ConvexHull


def hull_of(points):
    return build_hulls([points], np.zeros(1, int), np.zeros((1, 3)), np.eye(3)[None])


@pytest.mark.parametrize("seed", range(12))
def test_hulls_match_qhull(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(300, 3)) if seed % 2 else rng.integers(0, 4, (60, 3)) + rng.normal(0, 1e-7, (60, 3))
    points *= rng.uniform(0.05, 1, 3) * 10.0 ** rng.integers(-3, 3)
    hull = hull_of(points)
    assert hull.volume[0] == pytest.approx(ConvexHull(points).volume, rel=0.005)
    assert ((points - hull.centre) @ hull.planes[:, :3].T - hull.planes[:, 3]).max() < 1e-3 * hull.radius[0]


def test_a_subdivided_cube_has_six_faces_and_a_dense_ball_keeps_to_the_budget():
    assert len(hull_of(np.indices((9, 9, 9)).reshape(3, -1).T * 0.1).planes) == 6
    points = np.random.default_rng(0).normal(size=(20_000, 3))
    hull = hull_of(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert len(hull.vertices) <= 256 and hull.inner_radius[0] > 0.975


@pytest.mark.parametrize("order", [1, -1])
def test_mass_of_a_box_even_inside_out(order):
    vertices, triangles = box_mesh((1, 2, 3))
    (volume,), (centre,), (inertia,) = measure_meshes(vertices + 5, triangles[:, ::order], [0, 8], [0, 12])
    assert (volume, *centre) == pytest.approx((6, 5, 5, 5))
    assert inertia == pytest.approx(np.diag([6.5, 5, 2.5]))


def test_a_flat_sheet_falls_and_lies_on_the_floor():
    world = start([Piece("sheet", *grid(1, 3), (0, 0, 1), turn(0.4, 0.2, 0))], [floor()])
    assert 0 < play(world, 72)[-1, 0, 2] < 0.02


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"triangles": np.empty((0, 3), int)}, "no faces"),
        ({"vertices": np.zeros((8, 3))}, "no size"),
        ({"vertices": np.outer(np.arange(8.0), (1, 2, 3))}, "no surface area"),
        ({"vertices": np.full((8, 3), np.nan)}, "not numbers"),
        ({"velocity": (np.inf, 0, 0)}, "not a number"),
        ({"density": 0.0}, "no mass"),
    ],
)
def test_bad_pieces_are_named(change, words):
    with pytest.raises(FlotsamError, match=f'"odd" has.*{words}'):
        start([box(1, (0, 0, 0)), replace(box(1, (3, 0, 0)), name="odd", **change)])


def test_thousands_of_bodies_on_one_spot_are_refused():
    with pytest.raises(FlotsamError, match="same spot"):
        start([box(1, (0, 0, 0))] * 1500).step()


def test_a_split_keeps_mass_and_momenta_and_overlapping_siblings_stay_put():
    pieces = [box(1.2, (x, 0, 0), density=500 + 900 * x, velocity=(1, 2, 3), spin=(0.2, 0, 0)) for x in range(3)]
    pieces = [replace(each, air_drag=0) for each in pieces]
    world = start(pieces, (), WEIGHTLESS, piece_bodies=np.zeros(3, int))
    play(world, 5)
    rigid, before = world.domains["rigid"], momenta(world)
    assert list(rigid.split(np.arange(3), np.arange(3), np.zeros(3, bool))) == [0, 1, 2]
    assert rigid.bodies.mass.sum() == pytest.approx(4200 * 1.2**3)
    assert momenta(world) == pytest.approx(before)
    assert np.diff(play(world, 24)[-1, :, 0]) == pytest.approx(1, abs=1e-3)


def test_contacts_carry_the_weight_and_sleep_is_reported():
    world, seen, slept = start([box(1, (2, 0, 0.5))], [floor()]), [], []
    rigid = world.domains["rigid"]
    rigid.after_solve.append(lambda tick, contacts: seen.append([each.copy() for each in contacts]))
    rigid.after_tick.append(lambda tick: slept.extend(rigid.fell_asleep))
    play(world, 24)
    pieces, point, normal, impulse, _ = seen[-1]
    assert pieces.tolist() == [[0, -1]] and slept == [0]
    assert (*point[0], *normal[0], *impulse[0] * 72 / 9810) == pytest.approx((2, 0, 0, 0, 0, 1, 0, 0, 1), abs=0.01)


@pytest.mark.parametrize("driver", ["free", "keyframed", "collider"])
def test_a_hook_can_break_a_fixed_body_before_it_stops_anything(driver):
    def inputs(frame):
        at = np.array([[frame / 2.4 - 2, 0, 0]])
        keys = {"rigid": RigidInputs(at, turn(0, 0, 0)[None], np.array([True]))}
        return Inputs(
            np.zeros(3), colliders=(Trajectory.to(box_mesh(1)[0] + at),) if driver == "collider" else (), domains=keys
        )

    pieces, colliders = [box(0.2, (0, 0, 0), density=10)], []
    if driver == "collider":
        colliders.append(Collider("ram", inputs(0).colliders[0].end, box_mesh(1)[1], moves=True))
    else:
        pieces.append(box(1, (-2, 0, 0), velocity=(10, 0, 0), keyframed=driver == "keyframed"))
    world, speeds = start(pieces, colliders, inputs(0), fixed=np.arange(len(pieces)) == 0), []
    rigid = world.domains["rigid"]

    def breaks(tick, contacts):
        if len(contacts.approach) and not speeds:
            speeds.append(contacts.approach[0])
            rigid.split(np.array([0]), np.array([0]), np.array([False]))

    rigid.after_solve.append(breaks)
    assert play(world, 12, inputs)[-1, 0, 0] > 3.5
    assert speeds == pytest.approx([10], rel=0.01)


def test_loads_last_one_tick_and_added_mass_weighs_nothing():
    world = start([box(1, (0, 0, 0))], fps=72)
    rigid = world.domains["rigid"]
    rigid.loads.force[0, 0], rigid.loads.added_mass[0] = 2000, 1000
    play(world, 2)
    assert rigid.bodies.velocity[0] * 72 == pytest.approx((1, 0, -1.5 * 9.81), rel=1e-5)


@kernel
def cast_down(scene, origin, radius, ignored):
    hit = cast(scene, Interval(0.0, 0.0, 1.0), 0.0, load3(origin, ()), vec3(0.0, 0.0, -1.0), 10.0, radius, ignored)
    return hit.distance, hit.normal.z, hit.piece


@pytest.mark.parametrize(
    ("x", "radius", "ignored", "expected"),
    [
        (0.1, 0.0, -1, (4, 1, 0)),
        (0.1, 0.0, 0, (5, 1, -1)),
        (0.8, 0.5, -1, (3.6, 0.8, 0)),
        (3.0, 0.25, -1, (3.75, 1, 1)),
        (60.0, 0.5, -1, (np.inf, 1, -1)),
    ],
)
def test_casts(x, radius, ignored, expected):
    scene = start([box(1, (0, 0, 0.5)), ball(0.5, (3, 0, 0.5))], [floor()]).domains["rigid"].scene()
    assert cast_down(scene, np.array([x, 0, 5]), radius, ignored) == pytest.approx(expected, abs=0.01)


def test_any_number_of_threads_and_a_resumed_run_give_the_same_bits():
    pieces = [*heap(700), cup((9, 0, -0.03)), ball(0.4, (-6, 0, 1), velocity=(30, 0, 0), restitution=0.3)]
    with threads.limited_to(1):
        world = start(pieces, [floor(100, 9)])
        play(world, 2)
        state, expected = world.save(), play(world, 14)[-1]
    with threads.limited_to(3):
        resumed = start(pieces, [floor(100, 9)])
        resumed.load(state, 2, Inputs())
        assert (play(resumed, 14)[-1] == expected).all()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 1 << 30))
def test_wild_scenes_stay_finite(seed):
    rng = np.random.default_rng(seed)
    scale, pieces = 10 ** rng.uniform(-2.5, 2), []
    for _ in range(rng.integers(1, 12)):
        size, at = scale * 10 ** rng.uniform(-1.5, 0.5), rng.normal(0, scale, 3)
        shapes = box(size * 10 ** rng.uniform(-2.5, 0, 3), at), ball(size, at), rock(rng, size, at)
        surface = {"density": 10 ** rng.uniform(-1, 4.5), "friction": rng.uniform(0, 3), "restitution": rng.random()}
        motion = {"velocity": rng.normal(0, 10 ** rng.uniform(-2, 2.5), 3), "spin": rng.normal(0, 10, 3)}
        pieces.append(replace(shapes[rng.integers(3)], orientation=turn(*rng.normal(size=3)), **surface, **motion))
    room = Collider("room", *box_mesh(12 * scale))
    world = start(pieces, [room, floor(4 * scale, 5)], fps=rng.choice([2, 24, 240]), quality=rng.uniform(0.25, 4))
    assert np.abs(play(world, 12)).max() < 1e5
