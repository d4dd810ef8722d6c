"""Keeps the surface from showing inside a boat."""

from typing import Any

import numpy as np

from ..compute.jit import inline, kernel
from .grid import Grid
from .raster import CellSpace, corners_in_cells, height_over
from .shapes import Shapes, is_basin, swept_box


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
            x, y, z = np.float64(positions[vertex, 0]), np.float64(positions[vertex, 1]), positions[vertex, 2]
            if low.x < x < high.x and low.y < y < high.y and low.z < z < high.z:
                bottom, top = _column(shapes, shape, x, y)
                if bottom < z < top:
                    positions[vertex, 2] = bottom - grid.cell  # so that the faces between clear a round bilge


@inline
def _column(shapes: Shapes, shape: int, x: Any, y: Any) -> tuple[float, float]:
    """Where the vertical through a point first enters a shape, and last leaves it."""
    bottom, top, space = np.inf, -np.inf, CellSpace(x, y, 1.0, 0.0)
    for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
        a, b, c = corners = corners_in_cells(space, shapes.end, shapes.triangles[triangle])
        if min(a.x, b.x, c.x) <= 0 <= max(a.x, b.x, c.x):
            height = height_over(corners, 0, 0)
            if height > -np.inf:
                bottom, top = min(bottom, height), max(top, height)
    return bottom, top
