"""The current and the vortices: the flow, the dip under it, and how it carries waves and foam along."""

import math

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, inner_shape, read, spot_at, spread

# Lamb-Oseen: with s = (r / radius)², the water turns at (speed / radius) PEAK (1 - exp(-CORE s)) / s.
CORE = 1.25643
PEAK = 1 + 0.5 / CORE
X, Y, RADIUS, SPEED = range(4)  # the columns of an array of vortices

_TABLE_END = 8.0  # of s: beyond it the flow is that of a point vortex


def _dip_table() -> np.ndarray:
    """The dip in units of speed² / g, from dη/dr = v² / (g r), at 256 even steps of s."""
    edges = np.linspace(0, _TABLE_END, 257)
    s = (edges[1:] + edges[:-1]) / 2
    steps = 0.5 * (PEAK * np.expm1(-CORE * s) / s) ** 2 * edges[1]
    return np.append(np.cumsum(steps[::-1])[::-1], 0) + 0.5 * PEAK**2 / _TABLE_END


_DIP = _dip_table()


@inline
def turning(s: float) -> float:
    """The angular velocity, in units of speed / radius."""
    return PEAK / s if s > _TABLE_END else -PEAK * math.expm1(-CORE * (s + 1e-12)) / (s + 1e-12)


@inline
def _dip(s: float) -> float:
    if not s < _TABLE_END:
        return 0.5 * PEAK**2 / s
    place = s * (len(_DIP) - 1) / _TABLE_END
    step = int(place)
    return _DIP[step] + (place - step) * (_DIP[step + 1] - _DIP[step])


@kernel
def set_flow(grid: Grid, fields: Fields, vortices: np.ndarray, current: tuple[float, float], gravity: float) -> None:
    parallel_for(_set_flow_row, len(grid.wet), (grid, fields, vortices, current, gravity))


@routine
def _set_flow_row(
    row: int, grid: Grid, fields: Fields, vortices: np.ndarray, current: tuple[float, float], gravity: float
) -> None:
    for column in range(grid.wet.shape[1]):
        (u, v), dip = current, 0.0
        for vortex in range(len(vortices)):
            radius, speed = vortices[vortex, RADIUS], vortices[vortex, SPEED]
            x = (grid.x + column * grid.cell - vortices[vortex, X]) / radius
            y = (grid.y + row * grid.cell - vortices[vortex, Y]) / radius
            rate = speed * turning(x * x + y * y)
            u, v, dip = u - rate * y, v + rate * x, dip + speed * speed * _dip(x * x + y * y)
        fields.flow[0, row, column], fields.flow[1, row, column] = u, v
        fields.dip[row, column] = -min(dip / gravity, 0.95 * grid.depth) if gravity > 0 else 0.0


@kernel
def carry(grid: Grid, fields: Fields, was: np.ndarray, duration: float) -> None:
    """Moves height, potential and foam with the flow, by looking upstream in `was`, which holds copies of the three."""
    parallel_for(_carry_band, band_count(inner_shape(grid.wet)[0]), (grid, fields, was, f32(duration / grid.cell)))


@routine
def _carry_band(band: int, grid: Grid, fields: Fields, was: np.ndarray, cells_per_speed: np.float32) -> None:
    rows, columns = inner_shape(grid.wet)
    along, across, half = fields.flow[0], fields.flow[1], f32(0.5) * cells_per_speed
    for row in band_rows(band, rows):
        for column in range(MARGIN, MARGIN + columns):
            x, y = f32(column), f32(row)
            middle = spot_at(along, x - half * along[row, column], y - half * across[row, column])
            source = spot_at(
                along, x - cells_per_speed * read(along, middle), y - cells_per_speed * read(across, middle)
            )
            if grid.wet[row, column] and read(grid.wet, source) > 0.5:  # so the stencil is within the margin
                j, i, in_y, in_x = source[0], source[1], _cubic_weights(source[2]), _cubic_weights(source[3])
                fields.height[row, column] = _cubic(was[0], j, i, in_y, in_x)
                fields.potential[row, column] = _cubic(was[1], j, i, in_y, in_x)
                fields.foam[row, column] = _cubic(was[2], j, i, in_y, in_x)


@inline
def _cubic_weights(t: np.float32) -> tuple[np.float32, ...]:
    """Lagrange's: linear ones would smear a ripple away within a second."""
    a, b, c = t + f32(1), t - f32(1), t - f32(2)
    return f32(-1 / 6) * t * b * c, f32(0.5) * a * b * c, f32(-0.5) * a * t * c, f32(1 / 6) * a * t * b


@inline
def _cubic(
    field: np.ndarray, row: int, column: int, in_y: tuple[np.float32, ...], in_x: tuple[np.float32, ...]
) -> np.float32:
    total, first = f32(0), np.uint32(column - 1)
    for j in range(4):
        line = field[np.uint32(row - 1 + j)]
        total += in_y[j] * (
            in_x[0] * line[first] + in_x[1] * line[first + 1] + in_x[2] * line[first + 2] + in_x[3] * line[first + 3]
        )
    return total


@kernel
def streak(grid: Grid, fields: Fields, vortex: np.ndarray, first: int, end: int, foam: float) -> None:
    """Draws the streaks of foam with these numbers around a vortex. Its shear winds them into spirals."""
    radius = vortex[RADIUS]
    width = max(0.04 * radius, 1.5 * grid.cell)
    for number in range(first, end):
        # The plastic number's sequence spreads them evenly.
        distance = radius * (0.6 + 2.6 * (number * 0.7548776662 % 1) ** 1.5)
        angle, steps = 2 * math.pi * (number * 0.5698402910 % 1), int(min(1.5 * radius / grid.cell, 500.0)) + 1
        for step in range(steps):
            along = (step + 0.5) / steps
            turned = angle + math.copysign(along * 1.2 * radius / distance, vortex[SPEED])
            out = distance - 0.3 * radius * along
            amount = foam * math.sin(math.pi * along) * width * 1.2 * radius / steps
            spread(grid, fields.foam, vortex[X] + out * math.cos(turned), vortex[Y] + out * math.sin(turned), amount)
