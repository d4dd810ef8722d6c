import numpy as np
import pytest
from flotsam.core.errors import FlotsamError
from flotsam.core.geometry.box import box_mesh
from flotsam.core.vehicle.fitting import WheelMesh, fit_wheels
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

NOSE, BODY = np.array([0.0, -1.0, 0.0]), np.array([0.0, 0.0, 0.8])


def wheel(x, y, radius=0.33, width=0.22, sides=24, turned=0.0):
    angles = 2 * np.pi * np.arange(sides) / sides
    points = np.array([(side * width / 2, radius * np.cos(a), radius * np.sin(a)) for side in (-1, 1) for a in angles])
    points = Rotation.from_euler("z", turned).apply(points) + np.array([x, y, radius])
    return WheelMesh("Wheel", points, ConvexHull(points).simplices)


def four(**shape):
    return [wheel(x, y, **shape) for y in (-1.3, 1.3) for x in (0.8, -0.8)]


@pytest.mark.parametrize("width", [0.02, 0.22, 0.33, 0.5, 0.63, 1.0])
@pytest.mark.parametrize("sides", [7, 24])
def test_wheels_are_fitted_however_the_car_stands(width, sides):
    turn, shift = Rotation.from_euler("xyz", (0.3, -0.4, 2.0)), np.array([100.0, -40.0, 7.0])
    meshes = [mesh._replace(vertices=turn.apply(mesh.vertices) + shift) for mesh in four(width=width, sides=sides)]
    layout = fit_wheels("Car", meshes, turn.apply(BODY) + shift, turn.apply([0.5, -1, 0]))
    assert layout.axes == pytest.approx(turn.apply([NOSE, (1, 0, 0), (0, 0, 1)]), abs=1e-6)
    assert layout.wheels[0].hub == pytest.approx(turn.apply([0.8, -1.3, 0.33]) + shift, abs=1e-6)
    assert layout.radii == pytest.approx(0.33)
    assert (layout.wheelbase, layout.track) == pytest.approx((2.6, 1.6))


def test_loose_vertices_and_detail_on_one_side_do_not_move_the_hub():
    meshes = four()
    valve, faces = box_mesh((0.1, 0.1, 0.1), (0.9, -1.3, 0.5))
    vertices = np.concatenate([meshes[0].vertices, valve, [[9, 9, 9]]])
    meshes[0] = WheelMesh("Wheel", vertices, np.concatenate([meshes[0].triangles, faces + 48]))
    fitted = fit_wheels("Car", meshes, BODY, NOSE).wheels[0]
    assert fitted.hub[1:] == pytest.approx((-1.3, 0.33), abs=1e-3)
    assert fitted.axle == pytest.approx((1, 0, 0), abs=1e-6)


def test_big_rear_wheels_and_turned_front_wheels_leave_the_axes_square():
    meshes = [wheel(x, -1.3, turned=0.4) for x in (0.8, -0.8)] + [wheel(x, 1.3, radius=0.7) for x in (0.9, -0.9)]
    layout = fit_wheels("Tractor", meshes, BODY, NOSE)
    assert layout.axes == pytest.approx(np.array([NOSE, (1, 0, 0), (0, 0, 1)]), abs=1e-3)
    assert layout.wheels[0].axle == pytest.approx((np.cos(0.4), np.sin(0.4), 0))


def test_a_lorry_turns_about_the_middle_of_its_rear_axles():
    layout = fit_wheels("Lorry", [wheel(x, y, 0.5) for y in (2.4, -2.5, 1.2) for x in (1, -1)], BODY, NOSE)
    assert layout.axles.tolist() == [2, 2, 0, 0, 1, 1]
    assert layout.steered.tolist() == [False, False, True, True, False, False]
    assert layout.wheelbase == pytest.approx(4.3)


@pytest.mark.parametrize(
    ("meshes", "message"),
    [
        (four()[:3], "has 3 wheels"),
        (four() * 9, "has 36 wheels"),
        ([*four()[:3], WheelMesh("Dot", np.zeros((3, 3)), np.array([[0, 1, 2]]))], '"Dot" has no size'),
        ([*four()[:3], WheelMesh("Bare", np.zeros((0, 3)), np.zeros((0, 3), int))], '"Bare" has no size'),
        ([*four()[:3], WheelMesh("Plank", *box_mesh((0.2, 2, 0.05), (-0.8, 1.3, 0.33)))], '"Plank" is not round'),
        ([wheel(0, y) for y in range(4)], "in one line"),
        ([wheel(0, 0)] * 4, "in one line"),
    ],
)
def test_bad_wheels_are_named(meshes, message):
    with pytest.raises(FlotsamError, match=message):
        fit_wheels("Car", meshes, BODY, NOSE)
