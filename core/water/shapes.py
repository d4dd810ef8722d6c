"""The shapes that displace water, whether a collider or a rigid body moves them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..colliders import Colliders
from ..compute.jit import inline
from ..compute.vec import Vec3, load3
from ..geometry.surface import area_vectors, cone_volumes, norms, sample_surface

HEAVE_DAMPING = 0.2  # of √(g reach): the speed that scales the linear drag between a shape and the surface
MOST_TRIANGLES = 800  # of a floating shape, before it is simplified
_MAP_CELLS = 32

Corners: TypeAlias = tuple[Vec3, Vec3, Vec3]


class Shapes(NamedTuple):
    """Closed meshes, anticlockwise from outside. Each vertex moves in a straight line from `start` to `end`."""

    start: np.ndarray  # (n, 3) m
    end: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3) int32
    vertex_starts: np.ndarray  # (s + 1,) int64
    triangle_starts: np.ndarray  # (s + 1,) int64
    reach: np.ndarray  # (s,) m: the scale of the waves that it makes. From twice this depth it makes none
    skin: np.ndarray  # (s,) m, added to each side of a thin shape: a paddle moves far more water than its volume
    hollow: np.ndarray  # (s,) bool: a vessel that keeps the water out
    active: np.ndarray  # (s,) bool: the others are far from any water, and their vertices may be stale


@inline
def corners_of(vertices: np.ndarray, triangle: np.ndarray) -> Corners:
    return load3(vertices, triangle[0]), load3(vertices, triangle[1]), load3(vertices, triangle[2])


def no_shapes() -> Shapes:
    points, starts, sizes, flags = np.empty((0, 3)), np.zeros(1, np.int64), np.empty(0), np.empty(0, bool)
    return Shapes(points, points, np.empty((0, 3), np.int32), starts, starts, sizes, sizes, flags, flags)


def collider_shapes(colliders: Colliders, cell: float) -> Shapes:
    """Of the colliders that move. Their vertices are the colliders' own arrays, so they follow any deformation."""
    still = sum(not member.moves for member in colliders.members)
    parts, sizes, hollow = [], [], []
    for member, first in list(zip(colliders.members, colliders.vertex_starts, strict=False))[still:]:
        hull = vessel_hull(member.vertices, member.triangles)
        triangles = member.triangles if hull is None else hull
        if cone_volumes((member.vertices - member.vertices[:1])[triangles]).sum() < 0:
            triangles = triangles[:, ::-1]
        sizes.append(extents(member.vertices[np.unique(triangles)]))
        if hull is None:
            triangles = simplified(member.vertices, triangles, min(cell / 2, sizes[-1][1] / 8))
        parts.append(first + triangles)
        hollow.append(hull is not None)
    thin, middle, _ = np.reshape(sizes, (-1, 3)).T
    return Shapes(
        start=colliders.mesh.start,
        end=colliders.mesh.end,
        triangles=np.concatenate([np.empty((0, 3), int), *parts]).astype(np.int32),
        vertex_starts=colliders.vertex_starts[still:].astype(np.int64),
        triangle_starts=starts_of(parts),
        reach=reach_of(middle),
        skin=skin_of(thin, middle),
        hollow=np.array(hollow, bool),
        active=np.array([len(part) > 0 for part in parts], bool),
    )


def starts_of(parts: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, parts)], dtype=np.int64)


def reach_of(middle_extent: np.ndarray) -> np.ndarray:
    return 0.75 * middle_extent


def skin_of(least_extent: np.ndarray, middle_extent: np.ndarray) -> np.ndarray:
    return 0.5 * np.maximum(0.2 * middle_extent - least_extent, 0)


def extents(points: np.ndarray) -> np.ndarray:
    """The sides, shortest first, of a box around the points: along their principal axes, or the world's if smaller."""
    if not len(points):
        return np.zeros(3)
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1]
    return np.sort(min(np.ptp(centred, axis=0), np.ptp(centred @ axes, axis=0), key=np.sum))


def simplified(vertices: np.ndarray, triangles: np.ndarray, spacing: float) -> np.ndarray:
    """Triangles on fewer of the same vertices, about one in each cube of this side. A closed mesh stays closed."""
    if not spacing > 0:
        return triangles[:0]
    cubes = np.minimum((vertices - vertices.min(axis=0)) / spacing, 2**20 - 1).astype(np.int64)
    _, chosen, cube = np.unique(cubes @ [1, 2**20, 2**40], return_index=True, return_inverse=True)
    merged = chosen[cube[triangles]]
    return merged[(merged != np.roll(merged, 1, axis=1)).all(axis=1)]


def is_closed(corners: np.ndarray) -> bool:
    """Whether these (t, 3, 3) triangles are closed enough that an even pressure on them has no net force."""
    areas = area_vectors(corners)
    return bool(norms(areas.sum(axis=0)) < 1e-5 * norms(areas).sum())


def convex_hull(points: np.ndarray) -> np.ndarray | None:
    """Its triangles, anticlockwise from outside. None for points in one plane."""
    try:
        hull = ConvexHull(points - points[0])
    except QhullError:
        return None
    a, b, c = points[hull.simplices.T]
    outward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    return np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])


def vessel_hull(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """If the mesh would hold water as it stands, like a boat or a bowl, the triangles of its hull with a lid on."""
    if not len(triangles) or not np.ptp(vertices, axis=0).min() > 0:
        return None
    low, size = vertices.min(axis=0), np.ptp(vertices, axis=0)
    corners = vertices[triangles] - low
    if is_closed(corners) and abs(cone_volumes(corners).sum()) > 0.45 * size.prod():  # too solid: spare the work
        return None
    points = np.concatenate([vertices, sample_surface(vertices[triangles], 30_000)[0]]) - low
    top = np.full((_MAP_CELLS + 2, _MAP_CELLS + 2), -1.0 * size[2])
    cells = 1 + np.minimum(points[:, :2] / size[:2] * _MAP_CELLS, _MAP_CELLS - 1).astype(int)
    order = np.argsort(points[:, 2])
    top[tuple(cells[order].T)] = points[order, 2]  # the last, so the highest, stays

    # Pour water over it, and let each cell drain to its lowest neighbour.
    poured = top.copy()
    poured[1:-1, 1:-1] = size[2]
    for _ in range(2 * _MAP_CELLS):
        lowest = np.minimum.reduce([poured[:-2, 1:-1], poured[2:, 1:-1], poured[1:-1, :-2], poured[1:-1, 2:]])
        np.maximum(top[1:-1, 1:-1], np.minimum(poured[1:-1, 1:-1], lowest), out=poured[1:-1, 1:-1])
    held = poured - top
    rim = poured.flat[held.argmax()]
    if not rim > 0 or held.sum() < 0.1 * rim * np.count_nonzero(top >= 0):
        return None
    body = np.flatnonzero(vertices[:, 2] - low[2] <= 1.5 * rim)  # with a raised bow, without a mast
    hull = convex_hull(vertices[body])
    if hull is not None and len(hull) > MOST_TRIANGLES:  # fewer corners, and convex again
        body = body[np.unique(simplified(vertices[body] / np.ptp(vertices[body], axis=0), hull, 1 / 10))]
        hull = convex_hull(vertices[body])
    return None if hull is None else body[hull]
