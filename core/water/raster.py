"""Triangles seen from above, on a lattice of square cells."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline
from ..compute.vec import Vec3, load3, vec3
from ..geometry.triangle import Corners


class CellSpace(NamedTuple):
    """Takes world space to cells along X and Y, and to metres above the level."""

    x: float
    y: float
    cell: float
    level: float


@inline
def in_cells(space: CellSpace, point: Vec3) -> Vec3:
    """A little off the edges and diagonals of regular meshes."""
    return vec3(
        (point.x - space.x) / space.cell - 1.31e-4, (point.y - space.y) / space.cell - 0.47e-4, point.z - space.level
    )


@inline
def corners_in_cells(space: CellSpace, vertices: np.ndarray, triangle: np.ndarray) -> Corners:
    a, b, c = load3(vertices, triangle[0]), load3(vertices, triangle[1]), load3(vertices, triangle[2])
    return in_cells(space, a), in_cells(space, b), in_cells(space, c)


@inline
def between(a: float, b: float, c: float, count: int) -> range:
    """The whole numbers from the least to the greatest, that are indices for that count."""
    return range(
        math.ceil(min(max(min(a, b, c), 0.0), count)), math.floor(max(min(max(a, b, c), count - 1.0), -1.0)) + 1
    )


@inline
def twice_area(corners: Corners) -> float:
    """Positive if it faces up."""
    a, b, c = corners
    return float((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x))


@inline
def height_over(corners: Corners, row: int, column: int) -> float:
    """Of the triangle at a cell's centre; -inf beside it."""
    (a, b, c), area = corners, twice_area(corners)
    of_b = ((column - a.x) * (c.y - a.y) - (row - a.y) * (c.x - a.x)) / area
    of_c = ((b.x - a.x) * (row - a.y) - (b.y - a.y) * (column - a.x)) / area
    if of_b >= 0 and of_c >= 0 and of_b + of_c <= 1:
        return float(a.z + of_b * (b.z - a.z) + of_c * (c.z - a.z))
    return -math.inf
