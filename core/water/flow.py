"""The current and the vortices: the flow, the dip under it, and how it advects waves and foam along."""

import math

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import Real, clamp
from .grid import MARGIN, Fields, Grid, band_count, band_rows, deposit, f32, inner_shape

# Lamb-Oseen: with s = (r / radius)², the angular velocity is (speed / radius) PEAK (1 - exp(-CORE s)) / s.
CORE = 1.25643
PEAK = 1 + 0.5 / CORE
X, Y, RADIUS, SPEED = range(4)  # the columns of an array of vortices

_MOST_ROUNDS = 16  # in one step: a flow faster than that many cells leaves its waves behind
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
def advect(grid: Grid, fields: Fields, scratch: np.ndarray, fastest: float, duration: float, has_waves: bool) -> None:
    """Moves the waves and the foam with the flow: along X into `scratch` and back along Y, a cell at a time."""
    rounds = min(int(fastest * duration / grid.cell) + 1, _MOST_ROUNDS)
    bands, cells_per_speed = band_count(inner_shape(grid.wet)[0]), f32(duration / rounds / grid.cell)
    for _ in range(rounds):
        for number in range(3 if has_waves else 1):
            field = (fields.foam, fields.height, fields.potential)[number]
            parallel_for(_advect_along_x, bands, (grid.wet, fields.flow[0], field, scratch, cells_per_speed))
            parallel_for(_advect_along_y, bands, (grid.wet, fields.flow[1], scratch, field, cells_per_speed))


@inline
def _upstream(a: Real, b: Real, here: Real, d: Real, e: Real, courant: Real) -> Real:
    """The quartic through five cells, `courant` cells back from the middle.

    A straight line would smear ripples away.
    """
    t = clamp(-courant, -1, 1)
    odd = f32(2 / 3) * (d - b) - f32(1 / 12) * (e - a) + t * t * f32(1 / 12) * (e - a - f32(2) * (d - b))
    near, far = b + d - f32(2) * here, a + e - f32(2) * here
    even = f32(2 / 3) * near - f32(1 / 24) * far + t * t * f32(1 / 24) * (far - f32(4) * near)
    return here + t * (odd + t * even)


@routine
def _advect_along_x(
    band: int, wet: np.ndarray, flow: np.ndarray, before: np.ndarray, after: np.ndarray, scale: np.float32
) -> None:
    rows, columns = inner_shape(wet)
    for row in band_rows(band, rows):
        was, now, speed, is_wet = before[row], after[row], flow[row], wet[row]
        for i in range(columns):
            courant = scale * speed[i + 2] * is_wet[i] * is_wet[i + 4]  # nothing flows in from the land
            now[i + 2] = _upstream(was[i], was[i + 1], was[i + 2], was[i + 3], was[i + 4], courant)


@routine
def _advect_along_y(
    band: int, wet: np.ndarray, flow: np.ndarray, before: np.ndarray, after: np.ndarray, scale: np.float32
) -> None:
    rows, columns = inner_shape(wet)
    for row in band_rows(band, rows):
        a, b, here, d, e = before[row - 2], before[row - 1], before[row], before[row + 1], before[row + 2]
        now, speed, wet_below, wet_above = after[row], flow[row], wet[row - 2], wet[row + 2]
        for column in range(columns):
            i = MARGIN + column
            now[i] = _upstream(a[i], b[i], here[i], d[i], e[i], scale * speed[i] * wet_below[i] * wet_above[i])


@kernel
def streak(grid: Grid, fields: Fields, vortex: np.ndarray, first: int, end: int, foam: float) -> None:
    """Draws the streaks of foam with these numbers around a vortex. Its shear winds them into spirals."""
    radius = vortex[RADIUS]
    width = max(0.04 * radius, 1.5 * grid.cell)
    for number in range(first, end):
        # A low-discrepancy sequence, from the plastic number, spaces them evenly.
        distance = radius * (0.6 + 2.6 * (number * 0.7548776662 % 1) ** 1.5)
        angle, steps = 2 * math.pi * (number * 0.5698402910 % 1), int(min(1.5 * radius / grid.cell, 500.0)) + 1
        for step in range(steps):
            along = (step + 0.5) / steps
            turned = angle + math.copysign(along * 1.2 * radius / distance, vortex[SPEED])
            out = distance - 0.3 * radius * along
            amount = foam * math.sin(math.pi * along) * width * 1.2 * radius / steps
            deposit(grid, fields.foam, vortex[X] + out * math.cos(turned), vortex[Y] + out * math.sin(turned), amount)
