"""The geometry of eight pairs at once: each a vertex and a triangle, or each two edges.

A pair is four rows: the vertex and then the triangle, or one edge and then the other. Its weights are positive on the
first side and negative on the second, so the weighted sum of its points leads from the second side to the first.
"""

from typing import Any, TypeAlias

import numpy as np

from ...compute.jit import inline, routine
from ...compute.lanes import gather_rows, splat
from ...compute.vec import Real, Vec3, cross, dot, length, lerp, maximum, minimum, select, sqrt, vec3
from ...geometry.closest import closest_between_segments, closest_on_triangle

Points: TypeAlias = tuple[Vec3, Vec3, Vec3]  # the last three rows, seen from the first
Four: TypeAlias = tuple[Real, Real, Real, Real]


@inline
def load_points(rows: np.ndarray, queue: np.ndarray, batch: int) -> tuple[Points, Four]:
    """Also returns the rows' fourth numbers."""
    a, first = gather_rows(rows, queue, (0, batch))
    b, second = gather_rows(rows, queue, (1, batch))
    c, third = gather_rows(rows, queue, (2, batch))
    d, fourth = gather_rows(rows, queue, (3, batch))
    return (b - a, c - a, d - a), (first, second, third, fourth)


@inline
def between(start: Points, end: Points, share: Real) -> Points:
    return lerp(start[0], end[0], share), lerp(start[1], end[1], share), lerp(start[2], end[2], share)


@inline
def weighted(points: Points, weights: Vec3) -> Vec3:
    return points[0] * weights.x + points[1] * weights.y + points[2] * weights.z


@inline
def sides_share(numbers: Four, edges: bool) -> Any:
    """The lanes in which a row of one side has the same number as a row of the other."""
    a, b, c, d = numbers
    return (a == c) | (a == d) | ((b == c) | (b == d) if edges else a == b)


@inline
def nearest(points: Points, edges: bool) -> tuple[Vec3, Any]:
    """The weights of the last three rows at the closest points, and the lanes where those lie inside both sides."""
    b, c, d = points
    origin = b * 0.0
    if edges:
        s, t = closest_between_segments(origin, b, c, d)
        return vec3(s, t - 1.0, -t), (minimum(s, t) > 0) & (maximum(s, t) < 1)
    weights = closest_on_triangle(origin, b, c, d)
    return -weights, minimum(weights.x, minimum(weights.y, weights.z)) > 0


@routine
def measure(points: Points, edges: bool) -> tuple[Real, Vec3, Vec3, Any]:
    """The distance, the normal, and what `nearest` gives."""
    weights, inside = nearest(points, edges)
    offset = weighted(points, weights)
    # Beside a floor's huge triangles the offset is mostly rounding error, while a cross product stays exact.
    first, second = points[0] if edges else points[1] - points[0], points[2] - points[1]
    across = cross(first, second)
    size = dot(across, across)
    exact = inside & (size > 1e-4 * dot(first, first) * dot(second, second))
    direction = select(exact, select(dot(across, offset) < 0, -across, across), offset)
    normal = direction / maximum(length(direction), splat(1e-30))
    return dot(normal, offset), normal, weights, inside


@inline
def squareness(points: Points, weights: Vec3) -> Real:
    """1 where two edges cross well inside both, fading to 0 towards their ends and as they turn parallel."""
    first, second = points[0], points[2] - points[1]
    across = cross(first, second)
    squared_sine = dot(across, across) / maximum(dot(first, first) * dot(second, second), splat(1e-30))
    inset = minimum(minimum(weights.x, 1.0 - weights.x), -maximum(weights.y, weights.z))
    return minimum(inset * 8.0, splat(1.0)) * minimum(squared_sine * 20.0, splat(1.0))


@inline
def gap_along(normal: Vec3, points: Points, edges: bool) -> Real:
    """The width of the empty slab between the sides. Where it is positive at both ends of a move, it is throughout."""
    b, far = dot(normal, points[0]), maximum(dot(normal, points[1]), dot(normal, points[2]))
    return minimum(b, splat(0.0)) - far if edges else -maximum(b, far)


@inline
def farthest_move(start: Points, end: Points, edges: bool) -> Real:
    """No point of one side moves farther than this against a point of the other."""
    b, c, d = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    others = maximum(dot(c - b, c - b), dot(d - b, d - b)) if edges else dot(b, b)
    return sqrt(maximum(others, maximum(dot(c, c), dot(d, d))))
