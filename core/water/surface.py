"""Adds the fields up to a surface, makes foam where that is steep, and moves a mesh's vertices onto it."""

import math

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import clamp, maximum, minimum, sqrt
from .flow import CORE, PEAK, turning
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, flushed, inner_shape, read, spot_at

_BREAKING_SLOPE = 0.45
_BREAKING_FOAM, _WHITECAP_FOAM = 10.0, 8.0  # 1/s
_HIDDEN_BULGE = 0.7  # of the heap of water that an entering body stands in; the rest shows as a splash around it
_VERTICES_IN_ITEM = 2048


@kernel
def set_ambient(grid: Grid, fields: Fields) -> None:
    parallel_for(_set_ambient_band, band_count(inner_shape(grid.wet)[0]), (grid, fields))


@routine
def _set_ambient_band(band: int, grid: Grid, fields: Fields) -> None:
    """The water now over a cell came from beside it. To first order, that takes shift · slope off the height."""
    rows, columns = inner_shape(grid.wet)
    per_two_cells = f32(0.5 / grid.cell)
    for row in band_rows(band, rows):
        below, here, above = fields.swell[2, row - 1], fields.swell[2, row], fields.swell[2, row + 1]
        in_x, in_y, dip, ambient = fields.swell[0, row], fields.swell[1, row], fields.dip[row], fields.ambient[row]
        for column in range(columns):
            i = MARGIN + column
            shifted = in_x[i] * (here[i + 1] - here[i - 1]) + in_y[i] * (above[i] - below[i])
            ambient[i] = dip[i] + here[i] - per_two_cells * shifted


@kernel
def compose(grid: Grid, fields: Fields, foam_kept: float, foam_made: float) -> None:
    """Sets `surface` and `shown`, and ages the foam. `foam_made` is the step's duration times the Foam setting."""
    _mirror(grid, fields.height)
    _mirror(grid, fields.potential)
    _mirror(grid, fields.displaced)
    _mirror(grid, fields.foam)
    rates = f32(foam_kept), f32(foam_made)
    parallel_for(_compose_band, band_count(inner_shape(grid.wet)[0]), (grid, fields, rates))


@routine
def _mirror(grid: Grid, field: np.ndarray) -> None:
    """Gives the land along a shore the values of the water, so that reading near it needs no care."""
    for pair in range(len(grid.shore)):
        field.flat[grid.shore[pair, 0]] = field.flat[grid.shore[pair, 1]]


@routine
def _compose_band(band: int, grid: Grid, fields: Fields, rates: tuple[np.float32, ...]) -> None:
    rows, columns = inner_shape(grid.wet)
    lowest, per_two_cells, (kept, made) = f32(-0.98 * grid.depth), f32(0.5 / grid.cell), rates
    for row in band_rows(band, rows):
        height, displaced, ambient = fields.height[row], fields.displaced[row], fields.ambient[row]
        surface, shown, dip, swell = fields.surface[row], fields.shown[row], fields.dip[row], fields.swell[2, row]
        for column in range(columns):
            i = MARGIN + column
            waves = height[i] + displaced[i]
            bulge = maximum(minimum(waves, displaced[i]), f32(0))
            surface[i] = maximum(ambient[i] + waves, lowest)
            shown[i] = maximum(dip[i] + swell[i] + waves - f32(_HIDDEN_BULGE) * bulge, lowest)

        below, above, foam, crest = (
            fields.height[row - 1],
            fields.height[row + 1],
            fields.foam[row],
            fields.swell[3, row],
        )
        displaced_below, displaced_above = fields.displaced[row - 1], fields.displaced[row + 1]
        for column in range(columns):
            i = MARGIN + column
            in_x = height[i + 1] + displaced[i + 1] - height[i - 1] - displaced[i - 1]
            in_y = above[i] + displaced_above[i] - below[i] - displaced_below[i]
            breaking = maximum(per_two_cells * sqrt(in_x * in_x + in_y * in_y) - f32(_BREAKING_SLOPE), f32(0))
            source = f32(_BREAKING_FOAM) * minimum(breaking, f32(0.5)) + f32(_WHITECAP_FOAM) * maximum(crest[i], f32(0))
            foam[i] = flushed(clamp(kept * foam[i] + made * source, 0, 1))


@inline
def _twisted(twists: np.ndarray, x: np.float32, y: np.float32) -> tuple[np.float32, np.float32]:
    """Turning each circle about a centre by its own angle keeps every area, so no face folds over."""
    for twist in range(len(twists)):
        off_x, off_y, radius, room = x - twists[twist, 0], y - twists[twist, 1], twists[twist, 2], twists[twist, 3]
        squared = off_x * off_x + off_y * off_y
        if squared < room * room:
            angle = twists[twist, 4] * turning(squared / radius**2) / (PEAK * CORE) * (1 - squared / room**2) ** 2
            sine, versine = math.sin(angle), math.cos(angle) - 1
            x, y = f32(x + versine * off_x - sine * off_y), f32(y + sine * off_x + versine * off_y)
    return x, y


@kernel
def place(
    grid: Grid, fields: Fields, rest: np.ndarray, twists: np.ndarray, choppy: bool, placed: np.ndarray, foam: np.ndarray
) -> None:
    """Sets each vertex's position and foam. A twist is x, y, radius, the radius at which it ends, and its angle."""
    items = (len(rest) + _VERTICES_IN_ITEM - 1) // _VERTICES_IN_ITEM
    parallel_for(_place_some, items, (grid, fields, rest, twists, choppy, placed, foam))


@routine
def _place_some(
    item: int,
    grid: Grid,
    fields: Fields,
    rest: np.ndarray,
    twists: np.ndarray,
    choppy: bool,
    placed: np.ndarray,
    foam: np.ndarray,
) -> None:
    first_x, first_y, per_cell = f32(grid.x), f32(grid.y), f32(1 / grid.cell)
    first = np.uint32(item * _VERTICES_IN_ITEM)
    for vertex in range(first, np.uint32(min(len(rest), first + _VERTICES_IN_ITEM))):
        x, y = _twisted(twists, rest[vertex, 0], rest[vertex, 1])
        spot = spot_at(grid.wet, (x - first_x) * per_cell, (y - first_y) * per_cell)
        if choppy:
            x, y = x + read(fields.swell[0], spot), y + read(fields.swell[1], spot)
        placed[vertex, 0], placed[vertex, 1], placed[vertex, 2] = x, y, rest[vertex, 2] + read(fields.shown, spot)
        foam[vertex] = read(fields.foam, spot)


@kernel
def sample(grid: Grid, field: np.ndarray, points: np.ndarray, values: np.ndarray) -> None:
    for point in range(len(points)):
        column, row = (points[point, 0] - grid.x) / grid.cell, (points[point, 1] - grid.y) / grid.cell
        values[point] = read(field, spot_at(field, column, row))
