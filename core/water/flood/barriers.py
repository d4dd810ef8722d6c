"""What dams a flood besides the ground: thin walls, gates and structures, as blocked layers of each face.

So water runs under a gate that lifts, over a low wall, and through a breach at any height.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.vec import Vec3, component, length, lerp, load3, vec3
from ...geometry.triangle import Corners, facing_of
from ..grid import f32
from ..raster import CellSpace, between, corners_in_cells, height_over
from ..shapes import Shapes, corners_of, swept_box
from ..tuning import WALL_COSINE

LAYERS = 32  # the last one goes on upward


class Barriers(NamedTuple):
    layers: np.ndarray  # (2, rows, width) uint32: a bit for each blocked layer, from the face's sill up
    speed: np.ndarray  # (2, rows, width) float32, m/s: of what blocks it
    spans: np.ndarray  # (rows, 2) int64: the columns between which a row has any
    solid: np.ndarray  # (rows, width) uint32 scratch: the layers of each cell that are inside one shape
    thickness: float  # m, of a layer


def no_barriers(shape: tuple[int, ...], thickness: float) -> Barriers:
    spans = np.tile(np.array([shape[1], 0], np.int64), (shape[0], 1))
    return Barriers(
        np.zeros((2, *shape), np.uint32), np.zeros((2, *shape), f32), spans, np.zeros(shape, "u4"), thickness
    )


@inline
def open_fraction(barriers: Barriers, face: tuple[int, int, int], depth: float) -> float:
    """The fraction of the water column that is not blocked, for a depth over the face's sill."""
    bits, wet, free = barriers.layers[face], depth / barriers.thickness, 0.0
    for layer in range(min(math.ceil(wet), LAYERS)):
        if not bits >> layer & 1:
            free += wet - layer if layer == LAYERS - 1 else min(wet - layer, 1.0)
    return free / wet


@inline
def solid_layers(bits: int) -> int:
    """How many are blocked from the bottom up, without a gap."""
    count = 0
    while count < LAYERS and bits >> count & 1:
        count += 1
    return count


@inline
def _layers_under(barriers: Barriers, height: float) -> int:
    """A bit for each layer whose middle is below that height."""
    return (1 << int(min(max(height / barriers.thickness + 0.5, 0.0), LAYERS))) - 1


@inline
def _block(barriers: Barriers, axis: int, row: int, column: int, bits: int, velocity: Vec3) -> None:
    if bits:
        barriers.layers[axis, row, column] |= bits
        barriers.speed[axis, row, column] = component(velocity, axis)
        barriers.spans[row, 0] = min(barriers.spans[row, 0], column)
        barriers.spans[row, 1] = max(barriers.spans[row, 1], column + 1)


@inline
def _add_face(barriers: Barriers, ground: np.ndarray, corners: Corners, velocity: Vec3) -> None:
    """Blocks the layers in which the triangle passes between the centres of two cells."""
    for axis in range(2):
        a, b, c = corners
        if axis:
            a, b, c = vec3(a.y, a.x, a.z), vec3(b.y, b.x, b.z), vec3(c.y, c.x, c.z)
        for line in between(a.y, b.y, c.y, ground.shape[axis] - 1):
            while (a.y > line) == (b.y > line) != (c.y > line) or (a.y > line) == (c.y > line) != (b.y > line):
                a, b, c = b, c, a
            if (a.y > line) == (b.y > line):
                continue
            left, right = lerp(a, b, (line - a.y) / (b.y - a.y)), lerp(a, c, (line - a.y) / (c.y - a.y))
            if left.x > right.x:
                left, right = right, left
            for place in between(left.x - 1, right.x, right.x, ground.shape[1 - axis] - 1):
                first = lerp(left, right, (place - left.x) / (right.x - left.x)) if place > left.x else left
                last = lerp(left, right, (place + 1 - left.x) / (right.x - left.x)) if place + 1 < right.x else right
                row, column = (place, line) if axis else (line, place)
                sill = max(ground[row, column], ground[row + axis, column + 1 - axis])
                bits = _layers_under(barriers, first.z - sill) ^ _layers_under(barriers, last.z - sill)
                _block(barriers, axis, row, column, bits, velocity)


@kernel
def add_walls(
    barriers: Barriers, ground: np.ndarray, space: CellSpace, vertices: np.ndarray, faces: np.ndarray
) -> None:
    """The steep triangles of a still collider."""
    for triangle in range(len(faces)):
        facing = facing_of(corners_of(vertices, faces[triangle]))
        if abs(facing.z) < WALL_COSINE * length(facing):
            _add_face(barriers, ground, corners_in_cells(space, vertices, faces[triangle]), vec3(0.0, 0.0, 0.0))


@kernel
def add_shapes(
    barriers: Barriers, ground: np.ndarray, space: CellSpace, shapes: Shapes, chosen: np.ndarray, duration: float
) -> None:
    """Blocks the faces where the chosen shapes end up. `duration` gives their velocities."""
    for shape in chosen:
        opening, area, mean = vec3(0.0, 0.0, 0.0), 1e-30, vec3(0.0, 0.0, 0.0)
        for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
            own, facing = shapes.triangles[triangle], facing_of(corners_of(shapes.end, shapes.triangles[triangle]))
            velocity = vec3(0.0, 0.0, 0.0)
            for vertex in own if duration > 0 else own[:0]:
                velocity += (load3(shapes.end, vertex) - load3(shapes.start, vertex)) / (3 * duration)
            opening, area, mean = opening + facing, area + length(facing), mean + velocity * length(facing)
            _add_face(barriers, ground, corners_in_cells(space, shapes.end, own), velocity)
        if abs(opening.z) < 1e-4 * area:
            _fill(barriers, ground, space, shapes, shape, mean / area)


@inline
def _fill(barriers: Barriers, ground: np.ndarray, space: CellSpace, shapes: Shapes, shape: int, velocity: Vec3) -> None:
    """A layer is inside if an odd number of triangles lie over it."""
    rows, columns = ground.shape
    for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
        a, b, c = corners = corners_in_cells(space, shapes.end, shapes.triangles[triangle])
        for row in between(a.y, b.y, c.y, rows):
            for column in between(a.x, b.x, c.x, columns):
                height = height_over(corners, row, column) - ground[row, column]
                barriers.solid[row, column] ^= _layers_under(barriers, height)
    low, high, _ = swept_box(shapes, shape, 1.0, 1.0)
    low, high = (low - vec3(space.x, space.y, 0)) / space.cell - 1, (high - vec3(space.x, space.y, 0)) / space.cell + 1
    for row in between(low.y, high.y, high.y, rows):
        for column in between(low.x, high.x, high.x, columns):
            bits, barriers.solid[row, column] = barriers.solid[row, column], 0
            for axis in range(2 if 0 < row < rows - 1 and 0 < column < columns - 1 else 0):
                _block(barriers, axis, row, column, bits, velocity)
                _block(barriers, axis, row - axis, column - 1 + axis, bits, velocity)
