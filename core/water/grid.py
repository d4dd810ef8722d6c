"""The hidden grid of a pond, the fields on it, and how kernels read and write them at any point."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ..compute.jit import inline
from ..compute.vec import Real, Vec3, clamp, vec3
from .setup import MARGIN as MARGIN

f32 = np.float32  # numba widens float32 arithmetic at the first plain constant, which halves the vector width

Spot: TypeAlias = tuple[int, int, np.float32, np.float32]  # row, column, and the fractions towards the next of each


class Grid(NamedTuple):
    """Square cells; rows run along X. Arrays are (rows, columns) float32 unless noted."""

    x: float  # m: the centre of the first cell
    y: float
    cell: float  # m
    level: float  # m: the height of the water at rest
    depth: float  # m: the greatest
    width: float  # m: of the mesh, along X
    length: float  # and along Y
    wet: np.ndarray  # 1 where waves travel, else 0. It includes the sponge beyond an open border
    covered: np.ndarray  # 1 under the mesh and for one cell around it
    outside: np.ndarray  # cells from the mesh
    sponge: np.ndarray  # 0 under the mesh, rising to 1 at the far side of the sponge
    shore: np.ndarray  # (k, 2) int64, flat indices: each dry cell that touches water, and the wet one that it mirrors
    bed: np.ndarray  # m from the level down to the ground; negative on land
    wave_depth: np.ndarray  # m: the depth of the water that carries the waves
    floods: bool  # model FLOW: `wet`, `covered` and `wave_depth` change as it runs


class Fields(NamedTuple):
    """On the grid, float32. Heights are from the level at rest. The waves that things make are `height + displaced`."""

    height: np.ndarray  # m: of the free surface, or of a body's underside
    potential: np.ndarray  # m²/s: its gradient is the velocity of those waves
    rise: np.ndarray  # m/s: the rate of `height`
    displaced: np.ndarray  # m: the thickness of the bodies in each column, less what is too deep to matter
    dip: np.ndarray  # m: the surface without waves, as vortices or a flood shape it
    ambient: np.ndarray  # m: the dip and the swell, which are there whatever bodies do
    surface: np.ndarray  # m: all of it, as bodies feel it
    shown: np.ndarray  # m: all of it, for the water that rests here; the swell also moves that sideways
    foam: np.ndarray  # 0 to 1
    flow: np.ndarray  # (2, rows, columns) m/s: the current and the vortices, or the flood
    swell: np.ndarray  # (5, rows, columns): its displacement in X, Y, Z (m); above 0 on whitecaps; its φ in open water
    swell_velocity: np.ndarray  # (3, rows, columns) m/s


def calm_fields(potential: np.ndarray, rise: np.ndarray) -> Fields:
    """Memory is taken only when it is first written, so a pond without swell or flow does not pay for them."""
    height, *others = (np.zeros(potential.shape, f32) for _ in range(7))
    return Fields(height, potential, rise, *others, *(np.zeros((count, *potential.shape), f32) for count in (2, 5, 3)))


@inline
def spot_at(field: np.ndarray, column: float, row: float) -> Spot:
    """For a place given in cells. Beyond the grid it is the nearest place on it."""
    column, row = clamp(f32(column), 0, field.shape[1] - 2), clamp(f32(row), 0, field.shape[0] - 2)
    return np.uint32(row), np.uint32(column), row - f32(np.int32(row)), column - f32(np.int32(column))  # type: ignore[return-value]


@inline
def locate(grid: Grid, x: float, y: float) -> Spot:
    return spot_at(grid.wet, (x - grid.x) / grid.cell, (y - grid.y) / grid.cell)


@inline
def read(field: np.ndarray, spot: Spot) -> np.float32:
    row, column, up, right = spot
    near = field[row, column] + right * (field[row, column + 1] - field[row, column])
    far = field[row + 1, column] + right * (field[row + 1, column + 1] - field[row + 1, column])
    return near + up * (far - near)


@inline
def read_slope(field: np.ndarray, spot: Spot) -> tuple[np.float32, np.float32]:
    """The change of `read` over one cell in X and in Y."""
    row, column, up, right = spot
    along, across = field[row, column + 1] - field[row, column], field[row + 1, column] - field[row, column]
    twist = field[row + 1, column + 1] - field[row + 1, column] - along
    return along + up * twist, across + right * twist


@inline
def water_velocity(grid: Grid, fields: Fields, spot: Spot, nearness: float) -> Vec3:
    """Waves move only the water near the surface: `nearness` is 1 there. The flow goes all the way down."""
    in_x, in_y = read_slope(fields.potential, spot)
    swell = fields.swell_velocity
    waves = vec3(in_x / grid.cell, in_y / grid.cell, read(fields.rise, spot))
    waves += vec3(read(swell[0], spot), read(swell[1], spot), read(swell[2], spot))
    return waves * nearness + vec3(read(fields.flow[0], spot), read(fields.flow[1], spot), 0)


@inline
def _spline_weights(offset: float) -> tuple[float, float, float]:
    return 0.5 * (0.5 - offset) ** 2, 0.75 - offset * offset, 0.5 * (0.5 + offset) ** 2


@inline
def deposit(grid: Grid, field: np.ndarray, x: float, y: float, amount: Real) -> None:
    """Adds `amount` to the field's integral over area, as a quadratic B-spline, which excites no grid-scale waves."""
    across, along = (x - grid.x) / grid.cell, (y - grid.y) / grid.cell
    if 1 <= across < field.shape[1] - 2 and 1 <= along < field.shape[0] - 2:
        column, row = int(across + 0.5), int(along + 0.5)
        in_x, in_y = _spline_weights(across - column), _spline_weights(along - row)
        density = amount / (grid.cell * grid.cell)
        for j in range(3):
            for i in range(3):
                field[np.uint32(row + j - 1), np.uint32(column + i - 1)] += density * in_y[j] * in_x[i]


@inline
def flushed(value: np.float32) -> np.float32:
    """Zero for what has died away, before it turns denormal and slow."""
    return f32(0) if abs(value) < f32(1e-15) else value


BAND = 16  # rows in one item of a parallel loop


@inline
def band_count(rows: int) -> int:
    return (rows + BAND - 1) // BAND


@inline
def band_rows(band: int, rows: int) -> range:
    """Of `rows` rows that follow the margin."""
    return range(MARGIN + band * BAND, MARGIN + min(rows, (band + 1) * BAND))


@inline
def three_rows(array: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return array[row - 1], array[row], array[row + 1]


@inline
def inner_shape(field: np.ndarray) -> tuple[int, int]:
    return field.shape[0] - 2 * MARGIN - 1, field.shape[1] - 2 * MARGIN - 1
