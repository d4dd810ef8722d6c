"""A mesh's vertices over the hidden grid. Vortices twist them, and they sample the fields bilinearly."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import Real
from .flow import CORE, PEAK, turning
from .grid import Grid, f32, locate

_ITEM = 2048  # vertices in one item of a parallel loop


class _Stencils(NamedTuple):
    points: np.ndarray  # (n, 3) float32, m: at rest, but for the twist
    cells: np.ndarray  # (n,) uint32: the flat index of the first of the four cells around each
    weights: np.ndarray  # (n, 2) float32: towards the next row and the next column


class Vertices:
    def __init__(self, grid: Grid, positions: np.ndarray) -> None:
        self.grid, self.rest = grid, np.ascontiguousarray(positions, f32)
        count = len(positions)
        self._footing = _Stencils(self.rest.copy(), np.empty(count, np.uint32), np.empty((count, 2), f32))
        self._twists: bytes | None = None
        self.twist(np.empty((0, 5)))

    def twist(self, twists: np.ndarray) -> None:
        """Each row is a vortex's x, y and radius, the radius at which its twist ends, and the angle at its centre."""
        if twists.tobytes() != self._twists:
            self._twists = twists.tobytes()
            _locate_all(self.grid, self.rest, twists, self._footing)

    def sample(self, field: np.ndarray) -> np.ndarray:
        values = np.empty(len(self.rest), f32)
        _sample(self._footing, field.ravel(), field.shape[1], values)
        return values

    def place(
        self, height: np.ndarray, other: np.ndarray, memory: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The vertices raised by one field, and their values of another. `memory` has four float32 for each."""
        count = len(self.rest)
        memory = np.empty(4 * count, f32) if memory is None else memory
        positions, values = memory[: 3 * count].reshape(-1, 3), memory[3 * count :]
        _place(self._footing, height.ravel(), other.ravel(), height.shape[1], positions, values)
        return positions, values


@inline
def _item_count(stencils: _Stencils) -> int:
    return (len(stencils.cells) + _ITEM - 1) // _ITEM


@inline
def _vertices_of(item: int, stencils: _Stencils) -> range:
    return range(np.uint32(item * _ITEM), np.uint32(min(len(stencils.cells), (item + 1) * _ITEM)))


@inline
def _twisted(twists: np.ndarray, x: Real, y: Real) -> tuple[Real, Real]:
    """Turning each circle about a centre by its own angle keeps every area, so no face folds over."""
    for twist in range(len(twists)):
        off_x, off_y, radius, room = x - twists[twist, 0], y - twists[twist, 1], twists[twist, 2], twists[twist, 3]
        squared = off_x * off_x + off_y * off_y
        if squared < room * room:
            angle = twists[twist, 4] * turning(squared / radius**2) / (PEAK * CORE) * (1 - squared / room**2) ** 2
            tangent = angle / 2  # of half the turn, which is near enough and needs no sine
            sine, versine = 2 * tangent / (1 + tangent**2), -2 * tangent**2 / (1 + tangent**2)
            x, y = x + versine * off_x - sine * off_y, y + sine * off_x + versine * off_y
    return x, y


@kernel
def _locate_all(grid: Grid, rest: np.ndarray, twists: np.ndarray, stencils: _Stencils) -> None:
    parallel_for(_locate_some, _item_count(stencils), (grid, rest, twists, stencils))


@routine
def _locate_some(item: int, grid: Grid, rest: np.ndarray, twists: np.ndarray, stencils: _Stencils) -> None:
    for vertex in _vertices_of(item, stencils):
        x, y = _twisted(twists, np.float64(rest[vertex, 0]), np.float64(rest[vertex, 1]))
        row, column, stencils.weights[vertex, 0], stencils.weights[vertex, 1] = locate(grid, x, y)
        stencils.points[vertex, 0], stencils.points[vertex, 1] = x, y
        stencils.cells[vertex] = row * grid.wet.shape[1] + column


@inline
def _read(field: np.ndarray, width: int, cell: int, up: np.float32, right: np.float32) -> np.float32:
    above = np.uint32(cell + width)
    near = field[cell] + right * (field[cell + 1] - field[cell])
    return near + up * (field[above] + right * (field[above + 1] - field[above]) - near)


@kernel
def _sample(stencils: _Stencils, field: np.ndarray, width: int, values: np.ndarray) -> None:
    for vertex in range(len(values)):
        values[vertex] = _read(
            field, width, stencils.cells[vertex], stencils.weights[vertex, 0], stencils.weights[vertex, 1]
        )


@kernel
def _place(
    stencils: _Stencils, height: np.ndarray, other: np.ndarray, width: int, positions: np.ndarray, values: np.ndarray
) -> None:
    parallel_for(_place_some, _item_count(stencils), (stencils, height, other, width, positions, values))


@routine
def _place_some(
    item: int,
    stencils: _Stencils,
    height: np.ndarray,
    other: np.ndarray,
    width: int,
    positions: np.ndarray,
    values: np.ndarray,
) -> None:
    for vertex in _vertices_of(item, stencils):
        cell, up, right = stencils.cells[vertex], stencils.weights[vertex, 0], stencils.weights[vertex, 1]
        x, y, z = stencils.points[vertex, 0], stencils.points[vertex, 1], stencils.points[vertex, 2]
        z, values[vertex] = z + _read(height, width, cell, up, right), _read(other, width, cell, up, right)
        positions[vertex, 0], positions[vertex, 1], positions[vertex, 2] = x, y, z
