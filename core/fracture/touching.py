"""Where triangles lie flat against one another."""

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.vec import cross, dot, load3, normalized
from ..geometry.bvh import Bvh, bvh_around, first_overlap, load_box, next_overlap
from ..geometry.polygon import clip_polygon, polygon_scratch, start_polygon
from ..geometry.triangle import facing_of, load_corners
from .moments import AreaMoments, add_triangle, no_areas

_FACING = -0.985  # the cosine between two normals that count as opposite: within 10°


def touching(corners: np.ndarray, groups: np.ndarray, tolerance: float) -> tuple[np.ndarray, AreaMoments]:
    """Pairs of the (n, 3, 3) triangles that face each other within the tolerance, and the part of the first that is
    covered.

    The first of a pair is in a lower group than the second.
    """
    corners, groups = np.ascontiguousarray(corners, float), groups.astype(np.int32)
    if len(corners) < 2:
        return np.empty((0, 2), np.int32), no_areas(0)
    tree, polygon, room = bvh_around(corners, tolerance / 2), polygon_scratch(), 2 * len(corners)
    while True:
        pairs, moments = np.empty((room, 2), np.int32), no_areas(room)
        count = _find_pairs(corners, groups, tolerance, tree, polygon, pairs, moments)
        if count <= room:
            return pairs[:count], AreaMoments(*(each[:count] for each in moments))
        room = count


@kernel
def _find_pairs(
    corners: np.ndarray,
    groups: np.ndarray,
    tolerance: float,
    tree: Bvh,
    polygon: np.ndarray,
    pairs: np.ndarray,
    moments: AreaMoments,
) -> int:
    count = int64(0)
    for first in range(len(corners)):
        low, high = load_box(tree.boxes, first)
        walk = first_overlap(tree, low, high)
        while walk.item >= 0:
            second, walk = walk.item, next_overlap(tree, low, high, walk)
            sides = _covered(corners, first, second, tolerance, polygon) if groups[first] < groups[second] else 0
            if sides < 3:
                continue
            if count < len(pairs):
                pairs[count, 0], pairs[count, 1] = first, second
                for side in range(2, sides):
                    a, b, c = load3(polygon, (1, 0)), load3(polygon, (1, side - 1)), load3(polygon, (1, side))
                    add_triangle(moments, count, a, b, c)
            count += 1
    return count


@inline
def _covered(corners: np.ndarray, first: int, second: int, tolerance: float, polygon: np.ndarray) -> int:
    """Clips the first triangle to the flat prism around the second, into `polygon[1]`. Returns its corner count."""
    normal = normalized(facing_of(load_corners(corners, second)))
    if dot(normal, normalized(facing_of(load_corners(corners, first)))) > _FACING:
        return 0
    count = start_polygon(polygon, corners, first)
    for wall in range(5):
        if wall < 3:
            start, end = load3(corners, (second, wall)), load3(corners, (second, (wall + 1) % 3))
            outward = cross(end - start, normal)
            offset = dot(outward, start)
        else:
            outward = normal if wall == 3 else -normal
            offset = dot(outward, load3(corners, (second, 0))) + tolerance
        count = clip_polygon(polygon, wall % 2, count, outward, offset)
    return count
