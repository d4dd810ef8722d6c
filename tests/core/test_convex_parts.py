import numpy as np
import pytest
from flotsam.core.geometry.convex_parts import convex_parts
from manifold3d import Manifold
from scipy.spatial import ConvexHull


def arrays(solid):
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties), np.array(mesh.tri_verts, int)


def covered(parts, point):
    return any((ConvexHull(part).equations @ (*point, 1)).max() <= 1e-9 for part in parts)


def volume(parts):
    return sum(ConvexHull(part).volume for part in parts)


def cup():
    return Manifold.cylinder(2, 1, 1, 32) - Manifold.cylinder(2, 0.9, 0.9, 32).translate((0, 0, 0.1))


@pytest.mark.parametrize("solid", [Manifold.cube((1, 2, 3)), Manifold.sphere(1, 16), Manifold.sphere(1, 64)])
@pytest.mark.parametrize("winding", [1, -1])
def test_a_convex_mesh_is_one_hull(solid, winding):
    vertices, triangles = arrays(solid)
    parts = convex_parts(vertices, triangles[:, ::winding])
    assert len(parts) == 1
    assert volume(parts) == pytest.approx(solid.volume())


def test_an_angle_is_two_boxes():
    solid = (Manifold.cube((3, 1, 1)) + Manifold.cube((1, 1, 3))).rotate((10, 20, 30))
    parts = convex_parts(*arrays(solid))
    assert len(parts) == 2
    assert volume(parts) == pytest.approx(5)


def test_a_cup_stays_hollow_and_keeps_its_floor():
    parts = convex_parts(*arrays(cup()))
    ring = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 6.2, 12)]
    assert not any(covered(parts, (0.7 * x, 0.7 * y, z)) for x, y in ring for z in (0.4, 1, 1.9))
    assert all(covered(parts, (0.95 * x, 0.95 * y, 1)) and covered(parts, (x / 2, y / 2, 0.05)) for x, y in ring)


def test_an_open_box_holds_things():
    vertices, triangles = arrays(Manifold.cube((2, 1, 1), True))
    parts = convex_parts(vertices, triangles[vertices[triangles, 2].min(axis=1) < 0])
    assert not covered(parts, (0, 0, -0.3))
    assert covered(parts, (0.1, 0.1, -0.5))
    assert volume(parts) < 0.4


def test_a_flat_mesh_gets_a_thickness():
    parts = convex_parts(np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]), np.array([(0, 1, 2), (0, 2, 3)]))
    assert len(parts) == 1
    assert 0 < volume(parts) < 0.02


@pytest.mark.parametrize(("radius", "sides", "depth"), [(0.05, 32, 1), (0.012, 32, 1), (0.04, 6, 1), (0.03, 24, 0)])
def test_holes_and_sockets_stay_open_and_their_rims_solid(radius, sides, depth):
    places, hole = [(-0.2, 0.05), (0.1, -0.07)], Manifold.cylinder(2, radius, radius, sides)
    plate = Manifold.cube((0.6, 0.3, 0.04), True)
    for place in places:
        plate -= hole.translate((*place, -depth))
    parts = convex_parts(*arrays(plate), more_for_holes=64)
    planes = [ConvexHull(part).equations for part in parts]
    angles = np.linspace(0, 6.2, 40)
    ring = np.concatenate([np.c_[np.cos(angles), np.sin(angles), 0 * angles] * radius for _ in places])
    centres = np.repeat([(*place, 0.01) for place in places], len(angles), axis=0)

    def are_covered(points):
        return np.any([(points @ each[:, :3].T + each[:, 3]).max(axis=1) <= 1e-9 for each in planes], axis=0)

    assert not are_covered(centres + 0.9 * np.cos(np.pi / sides) * ring).any()
    assert are_covered(centres + 1.05 * ring).all()
