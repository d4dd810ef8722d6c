"""Round meshes roll on the shape that they stand for."""

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Part, Piece
from flotsam.core.rigid.shapes.revolution import CORNERS, FRAME, find_profiles, mapped_profiles
from rigid_scenes import box, box_mesh, cylinder_mesh, floor, play, start, turn
from scipy.spatial.transform import Rotation

ON_ITS_SIDE = turn(np.pi / 2, 0, 0)


def lathed(outline, sides=32):
    """About Z, from a loop of (radius, height)."""
    around = np.arange(sides) * 2 * np.pi / sides
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in outline for a in around])
    here = np.arange(len(vertices))
    beside, above = here // sides * sides + (here + 1) % sides, lambda rows: (rows + sides) % len(vertices)
    return vertices, np.concatenate([np.c_[here, beside, above(beside)], np.c_[here, above(beside), above(here)]])


ARC = np.linspace(0, np.pi / 2, 9)
CAP = np.c_[0.3 * np.cos(ARC), 0.4 + 0.3 * np.sin(ARC)]
SHAPES = {
    "cylinder": cylinder_mesh(0.3, 0.9),
    "coarse cylinder": cylinder_mesh(0.3, 0.9, 16),
    "fine cylinder": cylinder_mesh(0.3, 0.9, 128),
    "wheel": cylinder_mesh(0.3, 0.1),
    "capsule": lathed([*(CAP[::-1] * (1, -1)), *CAP]),
    "tube": lathed([(0.3, -0.3), (0.3, 0.3), (0.25, 0.3), (0.25, -0.3)]),
    "dumbbell": lathed(
        [(0, -0.5), (0.3, -0.5), (0.3, -0.3), (0.05, -0.3), (0.05, 0.3), (0.3, 0.3), (0.3, 0.5), (0, 0.5)]
    ),
}


def downhill(degrees):
    slope = np.radians(degrees)
    return Inputs(gravity=9.81 * np.array([np.sin(slope), 0, -np.cos(slope)]))


@pytest.mark.parametrize("ground", ["two triangles", "a grid", "a body"])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_rolls_down_a_gentle_slope_as_its_inertia_says(shape, ground):
    roller = Piece(shape, *SHAPES[shape], (0, 0, 0.3), ON_ITS_SIDE, air_drag=0, rolling_resistance=0)
    if ground == "a body":
        world = start([roller, box((40, 4, 1), (0, 0, -0.5))], (), downhill(3), fixed=np.array([False, True]))
    else:
        world = start([roller], [floor(40, 1 if ground == "two triangles" else 73)], downhill(3))
    bodies, path = world.domains["rigid"].bodies, play(world, 120)[:, 0]
    expected = 9.81 * np.sin(np.radians(3)) / (1 + bodies.inertia[0, 1, 1] / bodies.mass[0] / 0.3**2)
    assert path[-1, 0] == pytest.approx(0.5 * expected * 25, rel=0.02)
    assert path[:, 2] == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize(("degrees", "rolls"), [(2.5, False), (3.5, True)])
def test_rolling_resistance_is_the_slope_on_which_it_starts(degrees, rolls):
    roller = Piece("barrel", *SHAPES["cylinder"], (0, 0, 0.3), ON_ITS_SIDE, rolling_resistance=np.tan(np.radians(3)))
    assert (play(start([roller], [floor()], downhill(degrees)), 72)[-1, 0, 0] > 0.01) == rolls


def test_a_fast_barrel_keeps_to_the_ground():
    fast = {"velocity": (15, 0, 0), "spin": (0, 50, 0), "air_drag": 0, "rolling_resistance": 0}
    path = play(start([Piece("barrel", *SHAPES["cylinder"], (0, 0, 0.3), ON_ITS_SIDE, **fast)], [floor(100, 40)]), 48)
    assert path[:, 0, 2] == pytest.approx(0.3, abs=0.002)
    assert path[-1, 0, 0] == pytest.approx(30, rel=0.01)


def test_a_cone_rolls_round_its_tip():
    half = np.arctan(0.3)
    mesh, lying = lathed([(0, 0), (0.3, 1), (0, 1)]), turn(0, np.pi / 2 - half, 0)
    moving = {"spin": (-3, 0, 0), "velocity": (0, 3 * 0.75 * np.sin(half), 0), "rolling_resistance": 0, "air_drag": 0}
    world = start([Piece("cone", *mesh, (0, 0, 0), lying, **moving)], [floor()])
    assert np.abs(play(world, 48)).max() < 0.02
    centre = world.domains["rigid"].bodies.centre[0]
    assert np.arctan2(centre[1], centre[0]) == pytest.approx(2 * 3 * np.tan(half), rel=0.03)


def is_round(vertices, linear=None):
    profiles = find_profiles([vertices])
    return bool(mapped_profiles(profiles, np.array([np.eye(3) if linear is None else linear]))[0, FRAME, CORNERS])


def test_only_what_looks_round_is_round():
    cylinder = SHAPES["cylinder"][0]
    assert is_round(Rotation.from_rotvec((0.3, 0.5, 0.7)).apply(cylinder) + 5)
    assert is_round(cylinder, np.diag([-2, 2, 0.1]))
    assert not is_round(cylinder, np.diag([1, 1.1, 1]))
    assert not any(is_round(cylinder_mesh(0.3, 0.9, sides)[0]) for sides in (6, 8, 12))
    assert not is_round(np.concatenate([cylinder, box_mesh((0.1, 0.8, 0.1))[0]]))


def test_a_scaled_copy_rolls_on_its_own_radius():
    vertices, triangles = cylinder_mesh(1, 2)
    matrix = np.c_[Rotation.from_rotvec((np.pi / 2, 0, 0)).as_matrix() @ np.diag([0.2, 0.2, 1.5]), np.zeros(3)]
    roller = Piece(
        "log", vertices @ matrix[:, :3].T, triangles, (0, 0, 0.2), parts=(Part(vertices, triangles, matrix),)
    )
    path = play(start([roller], [floor()], downhill(4)), 72)[:, 0]
    assert path[-1, 0] > 1 and path[:, 2] == pytest.approx(0.2, abs=0.001)
