"""Measures and simplifies the meshes of things in the water."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..geometry.surface import area_vectors, norms

MOST_TRIANGLES = 800  # of a floating shape, before it is simplified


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
