"""Keeps the surface from showing inside a boat."""

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.vec import cross
from .grid import Grid
from .shapes import Shapes, corners_of, is_basin, swept_box


@kernel
def keep_dry(grid: Grid, shapes: Shapes, positions: np.ndarray) -> None:
    """Moves the water's vertices that are inside a vessel to just under its bottom, so that no water shows in it."""
    for shape in range(len(shapes.active)):
        if not (shapes.active[shape] and shapes.hollow[shape]):
            continue
        low, high, _ = swept_box(shapes, shape, 1.0, 1.0)
        if is_basin(grid, shapes, shape, high - low):
            continue
        for vertex in range(len(positions)):
            x, y, z = positions[vertex, 0], positions[vertex, 1], positions[vertex, 2]
            if low.x < x < high.x and low.y < y < high.y and low.z < z < high.z:
                bottom, top = _column(shapes, shape, x, y)
                if bottom < z < top:
                    positions[vertex, 2] = bottom - grid.cell  # so that the faces between clear a round bilge


@inline
def _column(shapes: Shapes, shape: int, x: float, y: float) -> tuple[float, float]:
    """Where the vertical through a point enters and leaves a convex shape."""
    bottom, top = -np.inf, np.inf
    for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
        a, b, c = corners_of(shapes.end, shapes.triangles[triangle])
        normal = cross(b - a, c - a)
        inside = normal.x * (a.x - x) + normal.y * (a.y - y)
        if normal.z < 0:
            bottom = max(bottom, a.z + inside / normal.z)
        elif normal.z > 0 or inside < 0:
            top = min(top, a.z + inside / abs(normal.z))
        if bottom >= top:
            break
    return bottom, top
