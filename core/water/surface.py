"""Adds the fields up to a surface, and makes foam where that is steep."""

import numpy as np

from ..compute.jit import kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import clamp, maximum, minimum, sqrt
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, flushed, inner_shape

_BREAKING_SLOPE = 0.45
_BREAKING_FOAM, _WHITECAP_FOAM = 10.0, 8.0  # 1/s
_HIDDEN_BULGE = 0.7  # of the heap of water that an entering body stands in; the rest shows as a splash around it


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
