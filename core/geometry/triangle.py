"""One triangle, inside a kernel."""

from typing import TypeAlias

import numpy as np

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, add3, cross, dot, load3
from .closest import closest_on_triangle

Corners: TypeAlias = tuple[Vec3, Vec3, Vec3]


@inline
def load_corners(corners: np.ndarray, triangle: int) -> Corners:
    """From an (n, 3, 3) array."""
    return load3(corners, (triangle, 0)), load3(corners, (triangle, 1)), load3(corners, (triangle, 2))


@inline
def seen_from(corners: Corners, origin: Vec3) -> Corners:
    return corners[0] - origin, corners[1] - origin, corners[2] - origin


@inline
def facing_of(corners: Corners) -> Vec3:
    """The normal, times twice the area."""
    return cross(corners[1] - corners[0], corners[2] - corners[0])


@inline
def blend(corners: Corners, weights: Vec3) -> Vec3:
    """The point with these barycentric weights."""
    return corners[0] * weights.x + corners[1] * weights.y + corners[2] * weights.z


@routine
def nearest_weights(corners: Corners, point: Vec3) -> Vec3:
    """Of the triangle's point that is nearest to the given one. Not inlined, since it is long and has many callers."""
    return closest_on_triangle(point, corners[0], corners[1], corners[2])


@inline
def add_second_moment(moments: np.ndarray, row: int, a: Vec3, b: Vec3, c: Vec3, weight: float) -> None:
    """Adds ∫ x xᵀ to `moments[row, :3]`.

    The weight is area / 12 for the triangle itself, and volume / 20 for the cone between it and the origin.
    """
    total = a + b + c
    add3(moments, (row, 0), (a * a.x + b * b.x + c * c.x + total * total.x) * weight)
    add3(moments, (row, 1), (a * a.y + b * b.y + c * c.y + total * total.y) * weight)
    add3(moments, (row, 2), (a * a.z + b * b.z + c * c.z + total * total.z) * weight)


@inline
def spin_of(corners: Corners, velocities: Corners) -> Vec3:
    """The angular velocity that best fits the corners' velocities."""
    ab, ac = corners[1] - corners[0], corners[2] - corners[0]
    u, v, area = velocities[1] - velocities[0], velocities[2] - velocities[0], cross(ab, ac)
    twist = dot(cross(ab, u) + cross(ac, v), area) / (dot(ab, ab) + dot(ac, ac))
    return (cross(area, cross(u, ac) + cross(ab, v)) + area * twist) / dot(area, area)
