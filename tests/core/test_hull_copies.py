"""Copies of a mesh take their hulls from one original."""

import numpy as np
import pytest
from flotsam.core.geometry.runs import next_in_loop, owners_of
from flotsam.core.rigid.assembly import assemble
from flotsam.core.rigid.setup import Part, Piece
from flotsam.core.rigid.shapes import copies
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)


def closed(points):
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].swapaxes(0, 1)
    is_outward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    return np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])


CUBE = closed(CORNERS)
DUMBBELL = np.concatenate([CORNERS, CORNERS + (3, 0, 0)]), np.concatenate([CUBE, CUBE + 8])


def piece(*placed, **fields):
    """Of (mesh, (3, 3) matrix, offset)."""
    parts, vertices, triangles = [], [], []
    for (points, faces), linear, offset in placed:
        parts.append(Part(points, faces, np.column_stack([linear, offset])))
        triangles.append((faces if np.linalg.det(linear) > 0 else faces[:, ::-1]) + sum(map(len, vertices)))
        vertices.append(points @ linear.T + offset)
    return Piece("Prop", np.concatenate(vertices), np.concatenate(triangles), parts=tuple(parts), **fields)


def random_copies(count):
    random = np.random.default_rng(3)
    scales = random.uniform(0.5, 2, (count, 1, 3)) * random.choice([-1, 1], (count, 1, 3))
    matrices = Rotation.random(count, 3).as_matrix() * scales
    return [piece((DUMBBELL, matrix, np.zeros(3)), position=random.normal(size=3)) for matrix in matrices]


def test_copies_are_cut_up_once_and_have_sound_hulls(monkeypatch):
    calls, cut = [], copies._parts_of
    monkeypatch.setattr(copies, "_parts_of", lambda *mesh: calls.append(mesh) or cut(*mesh))
    given = random_copies(20)
    pieces, hulls = assemble([Piece("Chunk", CORNERS, CUBE, hulls=(CORNERS,)), *given][::-1])
    assert len(calls) == 1 and (np.diff(hulls.piece) >= 0).all()
    assert np.bincount(hulls.piece, hulls.volume) == pytest.approx(pieces.volume, rel=1e-3)
    for number, each in enumerate(given[::-1]):
        own = (hulls.piece == number)[owners_of(hulls.vertex_start)]
        points = (hulls.vertices + hulls.centre[owners_of(hulls.vertex_start)])[own]
        assert points.max(axis=0) == pytest.approx((each.vertices + each.position).max(axis=0), abs=1e-4)

    corners, planes = hulls.vertices[hulls.corners], hulls.planes[owners_of(hulls.corner_start)]
    ahead = corners[next_in_loop(hulls.corner_start)]
    assert np.einsum("ij,ij->i", corners, planes[:, :3]) == pytest.approx(planes[:, 3], abs=1e-4)
    twice_area = np.add.reduceat(np.cross(corners, ahead), hulls.corner_start[:-1])
    assert (np.einsum("ij,ij->i", twice_area, hulls.planes[:, :3]) > 0).all()
    for side in (1, 2):
        planes = hulls.planes[hulls.edges[:, side]]
        heights = np.einsum("ij,ij->i", hulls.vertices[hulls.edges[:, 0]], planes[:, :3])
        assert heights == pytest.approx(planes[:, 3], abs=1e-4)


def test_a_copy_gets_the_same_bits_alone():
    given = random_copies(5)
    together, alone = assemble(given)[1], assemble(given[-1:])[1]
    assert (together.vertices[-len(alone.vertices) :] == alone.vertices).all()
    assert (together.planes[-len(alone.planes) :] == alone.planes).all()


@pytest.mark.parametrize("scale", [(0.3, 0.3, 1), (2, 2, 0.001), (50, 50, 50)])
def test_a_flat_mesh_is_as_thick_for_its_size_at_any_scale(scale):
    square = CORNERS[::2], np.array([(0, 2, 3), (0, 3, 1)])
    hulls = assemble([piece((square, np.diag(scale), np.zeros(3)))])[1]
    assert hulls.half_size[0, 2] / hulls.half_size[0, 0] == pytest.approx(0.01, rel=0.5)


def test_parts_weigh_as_one_even_if_one_is_inside_out():
    parts = [((CORNERS, CUBE), np.eye(3), np.zeros(3)), ((CORNERS, CUBE[:, ::-1]), np.eye(3), np.array([3, 0, 0]))]
    pieces, hulls = assemble([piece(*parts, density=1)])
    assert pieces.mass == pytest.approx([2]) and pieces.centre[0] == pytest.approx((2, 0.5, 0.5))
    assert pieces.inertia[0] == pytest.approx(np.diag([1 / 3, 1 / 3 + 4.5, 1 / 3 + 4.5]))
    assert len(hulls.piece) == 2
