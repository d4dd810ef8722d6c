"""Finds the nearest triangle of a mesh for many points."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import cross, dot, length, load3, normalized, store3, vec3
from .bvh import Bvh, bvh_around, first_overlap, next_overlap
from .closest import closest_on_triangle

_FACING = 0.7  # the cosine up to which a normal counts as along a direction


class Nearest(NamedTuple):
    triangles: np.ndarray  # (n,) -1 where none is within reach
    weights: np.ndarray  # (n, 3) of its corners
    distances: np.ndarray  # (n,) infinite where there is none


def nearest_triangles(
    points: np.ndarray,
    corners: np.ndarray,
    reach: float,
    ranks: tuple[np.ndarray, np.ndarray] | None = None,
    directions: np.ndarray | None = None,
) -> Nearest:
    """`corners` is (t, 3, 3).

    With `ranks`, one for each point and one for each triangle, a triangle must rank at least as high as the point. With
    unit `directions`, it must lie that way from the point, and face that way.
    """
    count = len(points)
    found = Nearest(np.full(count, -1, np.int64), np.zeros((count, 3)), np.full(count, np.inf))
    if count and len(corners):
        least, rank = ranks or (np.zeros(count), np.zeros(len(corners)))
        ways = np.zeros((count, 3)) if directions is None else directions
        arrays = (np.ascontiguousarray(each, float) for each in (points, least, ways, corners, rank))
        _search(bvh_around(corners), float(reach), found, *arrays)
    return found


@kernel
def _search(
    tree: Bvh,
    reach: float,
    found: Nearest,
    points: np.ndarray,
    least: np.ndarray,
    directions: np.ndarray,
    corners: np.ndarray,
    rank: np.ndarray,
) -> None:
    for number in range(len(points)):
        point, way, best = load3(points, number), load3(directions, number), reach
        walk = first_overlap(tree, point - vec3(best, best, best), point + vec3(best, best, best))
        while walk.item >= 0:
            triangle = walk.item
            if rank[triangle] >= least[number]:
                a, b, c = load3(corners, (triangle, 0)), load3(corners, (triangle, 1)), load3(corners, (triangle, 2))
                weights = closest_on_triangle(point, a, b, c)
                offset = a * weights.x + b * weights.y + c * weights.z - point
                is_ahead = dot(offset, way) > 0 and dot(normalized(cross(b - a, c - a)), way) > _FACING
                if length(offset) <= best and (is_ahead or dot(way, way) == 0):
                    best = length(offset)
                    found.triangles[number], found.distances[number] = triangle, best
                    store3(found.weights, number, weights)
            walk = next_overlap(tree, point - vec3(best, best, best), point + vec3(best, best, best), walk)
