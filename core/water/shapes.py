"""The shapes that displace water, whether a collider or a rigid body moves them."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline
from ..compute.vec import Vec3, lerp, load3, maximum, minimum, vec3
from ..geometry.triangle import Corners
from .grid import Grid


class Shapes(NamedTuple):
    """Closed meshes, anticlockwise from outside. Each vertex moves in a straight line from `start` to `end`."""

    start: np.ndarray  # (n, 3) m
    end: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3) int32
    vertex_starts: np.ndarray  # (s + 1,) int32
    triangle_starts: np.ndarray  # (s + 1,) int32
    reach: np.ndarray  # (s,) m: the scale of the waves that it makes. From twice this depth it makes none
    skin: np.ndarray  # (s,) m, added to each side of a thin shape: a paddle moves far more water than its volume
    hollow: np.ndarray  # (s,) bool: a vessel that keeps the water out
    active: np.ndarray  # (s,) bool: the others are far from any water, and their vertices may be stale


@inline
def corners_of(vertices: np.ndarray, triangle: np.ndarray) -> Corners:
    return load3(vertices, triangle[0]), load3(vertices, triangle[1]), load3(vertices, triangle[2])


@inline
def swept_box(shapes: Shapes, shape: int, first: float, last: float) -> tuple[Vec3, Vec3, float]:
    """The corners of the box that it sweeps, and the farthest that a vertex moves sideways."""
    low, high, travel = vec3(np.inf, np.inf, np.inf), vec3(-np.inf, -np.inf, -np.inf), 0.0
    for vertex in range(shapes.vertex_starts[shape], shapes.vertex_starts[shape + 1]):
        start, end = load3(shapes.start, vertex), load3(shapes.end, vertex)
        before, after = lerp(start, end, first), lerp(start, end, last)
        low, high = minimum(low, minimum(before, after)), maximum(high, maximum(before, after))
        travel = max(travel, (after.x - before.x) ** 2 + (after.y - before.y) ** 2)
    return low, high, math.sqrt(travel)


@inline
def is_basin(grid: Grid, shapes: Shapes, shape: int, size: Vec3) -> bool:
    """A vessel as wide as the pond holds it, and does not float in it."""
    return bool(shapes.hollow[shape]) and size.x > 0.9 * grid.width and size.y > 0.9 * grid.length


def reach_of(middle_extent: np.ndarray) -> np.ndarray:
    return 0.75 * middle_extent


def skin_of(least_extent: np.ndarray, middle_extent: np.ndarray) -> np.ndarray:
    return 0.5 * np.maximum(0.2 * middle_extent - least_extent, 0)
