"""The convex hulls that pieces collide with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import add3, cross, dot, load3
from ...geometry.runs import owners_of, starts_of
from ..tuning import FLAT_HULL_THICKNESS
from .quickhull import GRID, convex_polyhedra
from .revolution import PROFILE_ROWS


class Hulls(NamedTuple):
    """In the rest frame, in the order of their pieces. Vertices and planes are measured from each hull's centre."""

    piece: np.ndarray  # (h,) int32
    centre: np.ndarray  # (h, 3) float64
    volume: np.ndarray  # (h,) float64
    radius: np.ndarray  # (h,) float32: of the sphere around it
    inner_radius: np.ndarray  # (h,) float32: of the sphere inside it
    half_size: np.ndarray  # (h, 3) float32: of the box around it
    profile: np.ndarray  # (h, PROFILE_ROWS, 8): of the mesh that it is a part of; see `revolution`
    vertex_start: np.ndarray  # (h + 1,) int32
    vertices: np.ndarray  # (v, 3) float32
    face_start: np.ndarray  # (h + 1,) int32
    planes: np.ndarray  # (f, 4) float32: outward n and d, with n · x <= d inside
    corner_start: np.ndarray  # (f + 1,) int32
    corners: np.ndarray  # (c,) int32 rows of `vertices`, anticlockwise around each face
    edge_start: np.ndarray  # (h + 1,) int32
    edges: np.ndarray  # (e, 3) int32: a row of `vertices` on it, and its two faces


def rotated(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", rotations, vectors)


def build_hulls(
    point_sets: Sequence[np.ndarray], piece: np.ndarray, position: np.ndarray, rotation: np.ndarray
) -> Hulls:
    """Each set is in the frame of its piece. `position` (p, 3) and `rotation` (p, 3, 3) place the pieces."""
    start = starts_of([len(each) for each in point_sets])
    points, owner = np.concatenate(point_sets).astype(float), owners_of(start)
    low, high = np.minimum.reduceat(points, start[:-1]), np.maximum.reduceat(points, start[:-1])
    middle, step = (low + high) / 2, np.maximum((high - low).max(axis=1), 1e-12) / (2 * GRID)
    on_grid = np.rint((points - middle[owner]) / step[owner, None])
    made = convex_polyhedra(on_grid, start)
    vertex_start, face_start, _, edge_start = made.starts.T
    if (is_flat := np.diff(face_start) == 0).any():
        thick = [_thickened(each) if flat else each for each, flat in zip(point_sets, is_flat, strict=True)]
        return build_hulls(thick, piece, position, rotation)

    of_vertex, of_face = owners_of(vertex_start), owners_of(face_start)
    vertices, normals = on_grid[made.vertices] * step[of_vertex, None], made.planes[:, :3]
    levels, corner_start = made.planes[:, 3] * step[of_face], np.append(made.corner_start, len(made.corners))
    volume, centre = _volumes(vertices[made.corners], corner_start, face_start)
    vertices -= centre[of_vertex]
    levels = levels - np.einsum("ni,ni->n", normals, centre[of_face])
    vertices, normals = rotated(rotation[piece[of_vertex]], vertices), rotated(rotation[piece[of_face]], normals)
    return Hulls(
        piece=piece.astype(np.int32),
        centre=position[piece] + rotated(rotation[piece], middle + centre),
        volume=volume,
        radius=np.maximum.reduceat(np.linalg.norm(vertices, axis=1), vertex_start[:-1]).astype(np.float32),
        inner_radius=np.minimum.reduceat(levels, face_start[:-1]).astype(np.float32),
        half_size=np.maximum.reduceat(np.abs(vertices), vertex_start[:-1]).astype(np.float32),
        profile=np.zeros((len(piece), PROFILE_ROWS, 8)),
        vertex_start=vertex_start.astype(np.int32),
        vertices=np.ascontiguousarray(vertices, np.float32),
        face_start=face_start.astype(np.int32),
        planes=np.ascontiguousarray(np.column_stack([normals, levels]), np.float32),
        corner_start=corner_start.astype(np.int32),
        corners=made.corners.astype(np.int32),
        edge_start=edge_start.astype(np.int32),
        edges=made.edges.astype(np.int32),
    )


def _volumes(corners: np.ndarray, corner_start: np.ndarray, face_start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hull's volume and centre."""
    volume, moment = np.zeros(len(face_start) - 1), np.zeros((len(face_start) - 1, 3))
    _add_cones(
        np.ascontiguousarray(corners), corner_start.astype(np.int64), face_start.astype(np.int64), volume, moment
    )
    return volume, moment / volume[:, None]


@kernel
def _add_cones(
    corners: np.ndarray, corner_start: np.ndarray, face_start: np.ndarray, volume: np.ndarray, moment: np.ndarray
) -> None:
    """From the origin to a fan of triangles over each face."""
    for hull in range(len(volume)):
        for face in range(face_start[hull], face_start[hull + 1]):
            for corner in range(corner_start[face] + 2, corner_start[face + 1]):
                a, b, c = load3(corners, corner_start[face]), load3(corners, corner - 1), load3(corners, corner)
                cone = dot(a, cross(b, c)) / 6
                volume[hull] += cone
                add3(moment, hull, (a + b + c) * (cone / 4))


def _thickened(points: np.ndarray) -> np.ndarray:
    """A plate for points in a plane, a rod for points on a line, and a grain for a single point."""
    arms = points - np.mean(points, axis=0)
    thickness = FLAT_HULL_THICKNESS * max(float(np.ptp(arms, axis=0).max()), 1e-4)
    for axis in np.linalg.eigh(arms.T @ arms)[1].T:
        if np.ptp(arms @ axis) < thickness:
            points = np.concatenate([points - axis * thickness / 2, points + axis * thickness / 2])
    return points
