"""Adds the fields up to a surface, and makes foam where that is steep."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import clamp, maximum, minimum, sqrt
from .grid import MARGIN, Fields, Grid, band_count, band_rows, f32, flushed, inner_shape, three_rows
from .settings import WaterSettings
from .tuning import BREAKING_FOAM, BREAKING_HEIGHT, BREAKING_SLOPE, FOAM_DIFFUSION, HIDDEN_BULGE, WHITECAP_FOAM


class Ageing(NamedTuple):
    """What one step does to the foam."""

    kept: float = 1.0
    made: float = 0.0  # s: the step's duration, times the Foam setting
    diffusion: float = 0.0  # at most 1/8, or it would overshoot


def foam_ageing(settings: WaterSettings, cell: float, gravity: float, duration: float) -> Ageing:
    diffusion = min(FOAM_DIFFUSION * math.sqrt(gravity / cell) * duration, 0.125)
    return Ageing(math.exp(-duration / settings.foam_life), duration * settings.foam, diffusion)


@kernel
def set_ambient(grid: Grid, fields: Fields) -> None:
    parallel_for(_set_ambient_band, band_count(inner_shape(grid.wet)[0]), (grid, fields))


@routine
def _set_ambient_band(band: int, grid: Grid, fields: Fields) -> None:
    """The water now over a cell came from beside it. To first order, that takes displacement · slope off the height."""
    rows, columns = inner_shape(grid.wet)
    per_two_cells = f32(0.5 / grid.cell)
    for row in band_rows(band, rows):
        below, here, above = three_rows(fields.swell[2], row)
        in_x, in_y, dip, ambient = fields.swell[0, row], fields.swell[1, row], fields.dip[row], fields.ambient[row]
        for column in range(columns):
            i = MARGIN + column
            shifted = in_x[i] * (here[i + 1] - here[i - 1]) + in_y[i] * (above[i] - below[i])
            ambient[i] = dip[i] + here[i] - per_two_cells * shifted


@kernel
def compose(grid: Grid, fields: Fields, scratch: np.ndarray, ageing: Ageing) -> None:
    """Sets `surface` and `shown`, and ages the foam."""
    for field in (fields.height, fields.potential, fields.displaced, fields.foam):
        _mirror(grid, field)
    bands = band_count(inner_shape(grid.wet)[0])
    parallel_for(_compose_band, bands, (grid, fields, scratch, ageing))
    parallel_for(_diffuse_foam, bands, (scratch, fields.foam, f32(ageing.diffusion)))


@routine
def _mirror(grid: Grid, field: np.ndarray) -> None:
    """Gives the land along a shore the values of the water, so that reading near it needs no care."""
    for pair in range(len(grid.shore)):
        field.flat[grid.shore[pair, 0]] = field.flat[grid.shore[pair, 1]]


@routine
def _compose_band(band: int, grid: Grid, fields: Fields, aged: np.ndarray, ageing: Ageing) -> None:
    rows, columns = inner_shape(grid.wet)
    rides, headroom = (f32(1), f32(0)) if grid.floods else (f32(0), f32(np.inf))
    for row in band_rows(band, rows):
        height, displaced, ambient = fields.height[row], fields.displaced[row], fields.ambient[row]
        surface, shown, dip, swell = fields.surface[row], fields.shown[row], fields.dip[row], fields.swell[2, row]
        wave_depth = grid.wave_depth[row]
        for column in range(columns):
            i = MARGIN + column
            lowest, highest = rides * dip[i] - f32(0.98) * wave_depth[i], dip[i] + wave_depth[i] + headroom
            waves = height[i] + displaced[i]
            bulge = maximum(minimum(waves, displaced[i]), f32(0))
            surface[i] = minimum(maximum(ambient[i] + waves, lowest), highest)
            shown[i] = minimum(maximum(dip[i] + swell[i] + waves - f32(HIDDEN_BULGE) * bulge, lowest), highest)
        _age_foam(grid, fields, row, aged[row], ageing)


@inline
def _age_foam(grid: Grid, fields: Fields, row: int, aged: np.ndarray, ageing: Ageing) -> None:
    per_two_cells, kept, made = f32(0.5 / grid.cell), f32(ageing.kept), f32(ageing.made)
    below, height, above = three_rows(fields.height, row)
    displaced_below, displaced, displaced_above = three_rows(fields.displaced, row)
    foam, crest, wet = fields.foam[row], fields.swell[3, row], grid.wet[row]
    wave_depth, swell = grid.wave_depth[row], fields.swell[2, row]
    for column in range(inner_shape(grid.wet)[1]):
        i = MARGIN + column
        in_x = height[i + 1] + displaced[i + 1] - height[i - 1] - displaced[i - 1]
        in_y = above[i] + displaced_above[i] - below[i] - displaced_below[i]
        breaking = clamp(per_two_cells * sqrt(in_x * in_x + in_y * in_y) - f32(BREAKING_SLOPE), 0, 0.5)
        standing = (height[i] + displaced[i] + swell[i]) / (wave_depth[i] + f32(0.1) / per_two_cells)
        breaking += clamp(standing - f32(BREAKING_HEIGHT), 0, 0.5)
        source = f32(BREAKING_FOAM) * breaking + f32(WHITECAP_FOAM) * maximum(crest[i], f32(0))
        aged[i] = flushed(clamp(kept * foam[i] + made * wet[i] * source, 0, 1))


@routine
def _diffuse_foam(band: int, aged: np.ndarray, foam: np.ndarray, diffusion: np.float32) -> None:
    """Diffuses its square: a thick trail widens, and thin streaks keep their shape."""
    rows, columns = inner_shape(foam)
    for row in band_rows(band, rows):
        (below, here, above), diffused = three_rows(aged, row), foam[row]
        for column in range(columns):
            i = MARGIN + column
            around = here[i - 1] * here[i - 1] + here[i + 1] * here[i + 1] + below[i] * below[i] + above[i] * above[i]
            diffused[i] = here[i] + diffusion * (around - f32(4) * here[i] * here[i])
