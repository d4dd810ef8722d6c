"""Lays the hidden grid under a mesh: its cell size, its islands and shores, and the sponge of an open border."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..compute.jit import inline, kernel
from ..scene.collider import Collider
from .grid import MARGIN, Grid, f32
from .setup import Pond

MOST_CELLS = 4_200_000  # under the mesh's bounding box
_FEWEST_CELLS_ACROSS = 32
_SPONGE_SHARE, _LEAST_SPONGE = 0.12, 24  # of the pond's width; in cells
_WALL_PADDING = 3  # cells of land that show floating things the way back


def lay_grid(pond: Pond, still_colliders: Sequence[Collider]) -> Grid:
    positions, is_open = pond.positions, pond.settings.border == "OPEN"
    low = np.array([positions[:, axis].min() for axis in range(2)], float)
    size = np.array([positions[:, axis].max() for axis in range(2)], float) - low
    cell = _cell_size(pond, size)
    counts = np.maximum(np.round(size / cell), 1).astype(int)
    padding = max(_LEAST_SPONGE, round(_SPONGE_SHARE * math.sqrt(counts.prod()))) if is_open else _WALL_PADDING
    x, y = low + size / 2 - ((counts - 1) / 2 + padding + MARGIN) * cell
    shape = tuple(counts[::-1] + 2 * (padding + MARGIN) + 1)
    level = pond.level()

    def layers_above(vertices: np.ndarray, triangles: np.ndarray, height: float) -> np.ndarray:
        layers = np.zeros((2, *shape), np.int16)
        _count_layers(np.ascontiguousarray(vertices, float), np.ascontiguousarray(triangles, np.int32),
                      x, y, cell, height, layers)  # fmt: skip
        return layers

    meshed = layers_above(positions, pond.triangles, -np.inf).any(axis=0)
    outside = distance_to(meshed)
    wet = meshed.copy()
    if is_open:
        regions, _ = ndimage.label(~meshed)
        wet |= (regions == regions[0, 0]) & (outside <= padding)
    wet[:MARGIN] = wet[-MARGIN - 1 :] = wet[:, :MARGIN] = wet[:, -MARGIN - 1 :] = False
    for collider in still_colliders:
        heights = collider.vertices[:, 2]
        if len(heights) and heights.min() < level < heights.max():
            upward, downward = layers_above(collider.vertices, collider.triangles, level)
            land = upward > downward
            if land[meshed].sum() < 0.95 * meshed.sum():  # else it is a tank that was modelled as a solid block
                wet &= ~land
    sponge = np.minimum(outside / f32(padding), f32(1)) ** 2
    covered = (outside < 1.5).astype(f32)
    place = float(x), float(y), cell, level, float(pond.settings.depth), float(size[0]), float(size[1])
    return Grid(*place, wet.astype(f32), covered, outside, sponge, _shore_cells(wet))


def _cell_size(pond: Pond, size: np.ndarray) -> float:
    """As fine as the mesh, unless a few dense spots or a long diagonal would make the grid far larger than it."""
    detail = pond.settings.detail
    most_cells = min(max(4 * len(pond.positions), 250_000) * detail**2, MOST_CELLS)
    wanted = min(pond.typical_edge() / detail, size.max() / _FEWEST_CELLS_ACROSS, size.min() / 2)
    cell = max(wanted, math.sqrt(size.prod() / most_cells), size.max() / 16_000)
    return float(size.max() / round(size.max() / cell))


@kernel
def _count_layers(
    vertices: np.ndarray, triangles: np.ndarray, x: float, y: float, cell: float, height: float, layers: np.ndarray
) -> None:
    """Counts, over each cell's centre, the triangles above `height`: those that face up, then those that face down."""
    x, y = x + 1.31e-4 * cell, y + 0.47e-4 * cell  # off the edges and diagonals of regular meshes
    last_row, last_column = layers.shape[1] - 1.0, layers.shape[2] - 1.0
    for triangle in range(len(triangles)):
        ax, ay, az = _in_cells(vertices, triangles[triangle, 0], x, y, cell)
        bx, by, bz = _in_cells(vertices, triangles[triangle, 1], x, y, cell)
        cx, cy, cz = _in_cells(vertices, triangles[triangle, 2], x, y, cell)
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        for row in range(math.ceil(max(min(ay, by, cy), 0.0)), math.floor(min(max(ay, by, cy), last_row)) + 1):
            for column in range(
                math.ceil(max(min(ax, bx, cx), 0.0)), math.floor(min(max(ax, bx, cx), last_column)) + 1
            ):
                of_b = ((column - ax) * (cy - ay) - (row - ay) * (cx - ax)) / area
                of_c = ((bx - ax) * (row - ay) - (by - ay) * (column - ax)) / area
                if of_b >= 0 and of_c >= 0 and of_b + of_c <= 1 and az + of_b * (bz - az) + of_c * (cz - az) > height:
                    layers[int(area < 0), row, column] += 1


@inline
def _in_cells(vertices: np.ndarray, vertex: int, x: float, y: float, cell: float) -> tuple[float, float, float]:
    return (vertices[vertex, 0] - x) / cell, (vertices[vertex, 1] - y) / cell, vertices[vertex, 2]


def distance_to(marked: np.ndarray) -> np.ndarray:
    """In cells, from each cell to the nearest marked one, by steps along rows, columns and diagonals."""
    distance = np.full(np.add(marked.shape, 2), 1e6, f32)
    distance[1:-1, 1:-1][marked] = 0
    _sweep_distance(distance, 1)
    _sweep_distance(distance, -1)
    return distance[1:-1, 1:-1].copy()


@kernel
def _sweep_distance(distance: np.ndarray, way: int) -> None:
    rows, columns = distance.shape
    for j in range(1, rows - 1):
        row = j if way > 0 else rows - 1 - j
        here, behind = distance[row], distance[row - way]
        for i in range(1, columns - 1):
            column = i if way > 0 else columns - 1 - i
            if here[column] > 0:
                straight = min(here[column - way], behind[column]) + f32(1)
                here[column] = min(here[column], straight, min(behind[column - 1], behind[column + 1]) + f32(1.4142))


def _shore_cells(wet: np.ndarray) -> np.ndarray:
    is_wet, width = wet.ravel(), wet.shape[1]
    unserved, pairs = ~is_wet, []
    for step in (1, -1, width, -width, width + 1, width - 1, 1 - width, -1 - width):
        dry = np.flatnonzero(unserved & np.roll(is_wet, -step))
        unserved[dry] = False
        pairs.append(np.stack([dry, dry + step], axis=1))
    return np.concatenate(pairs).astype(np.int64)
