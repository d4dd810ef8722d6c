"""Turns the bulk of a flood into the fields that bodies, waves and the mesh read."""

import math
from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.threads import parallel_for
from ..grid import MARGIN, Fields, Grid, band_count, band_rows, f32, inner_shape
from ..tuning import RAPIDS_FOAM, RAPIDS_SLOPE, RAPIDS_SPEED, SHORE_DROP, THINNEST_SHOWN
from .shallow import Bulk


class Shown(NamedTuple):
    hidden: np.ndarray  # m: a height well under the ground, for dry cells
    wetness: np.ndarray  # 1 under water, fading after it has left
    depth_rate: np.ndarray  # m/s at which the water deepens
    sealed: np.ndarray  # bool: inside a barrier


class StepRates(NamedTuple):
    per_second: np.float32  # 1 / the step's duration, or 0
    foam: np.float32  # s: that duration, times the Foam setting
    still_wet: np.float32


@kernel
def publish(bulk: Bulk, shown: Shown, grid: Grid, fields: Fields, rates: StepRates) -> None:
    parallel_for(_publish_band, band_count(inner_shape(grid.wet)[0]), (bulk, shown, grid, fields, rates))


@inline
def _level_or(bulk: Bulk, row: int, column: int, film: np.float32, dry: np.float32) -> np.float32:
    at = np.uint32(row), np.uint32(column)
    return f32(bulk.ground[at] + bulk.depth[at]) if bulk.depth[at] > film else dry


@inline
def _level_at_barrier(bulk: Bulk, shown: Shown, row: int, column: int, film: np.float32) -> np.float32:
    """The level of the water against a barrier, for a cell just inside it: so that water meets its face in full."""
    level = none = f32(-np.inf)
    for up, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        if shown.sealed[row - up, column - right] and not shown.sealed[row + up, column + right]:
            level = max(level, _level_or(bulk, row + up, column + right, film, none))
    return level


@routine
def _publish_band(band: int, bulk: Bulk, shown: Shown, grid: Grid, fields: Fields, rates: StepRates) -> None:
    rows, columns = inner_shape(grid.wet)
    film, none, per_two_cells = f32(THINNEST_SHOWN * grid.cell), f32(-np.inf), f32(0.5 / grid.cell)
    for row in band_rows(band, rows):
        for column in range(MARGIN, MARGIN + columns):
            at = np.uint32(row), np.uint32(column)
            if grid.outside[at] > 1.5:
                continue
            depth = bulk.depth[at]
            if depth > film:
                level = bulk.ground[at] + depth
                in_x = f32(0.5) * (bulk.velocity[(0, *at)] + bulk.velocity[0, at[0], np.uint32(column - 1)])
                in_y = f32(0.5) * (bulk.velocity[(1, *at)] + bulk.velocity[1, np.uint32(row - 1), at[1]])
                rise_x = _level_or(bulk, row, column + 1, film, level) - _level_or(bulk, row, column - 1, film, level)
                rise_y = _level_or(bulk, row + 1, column, film, level) - _level_or(bulk, row - 1, column, film, level)
                steep = per_two_cells * math.sqrt(rise_x * rise_x + rise_y * rise_y) - f32(RAPIDS_SLOPE)
                if steep > 0:
                    speed_factor = min((in_x * in_x + in_y * in_y) * f32(RAPIDS_SPEED**-2), f32(1))
                    fields.foam[at] += rates.foam * f32(RAPIDS_FOAM) * min(steep, f32(0.3)) * speed_factor
                wet = covered = shown.wetness[at] = f32(1)
            else:
                shore = none
                for j in range(3):
                    for i in range(3):
                        shore = max(shore, _level_or(bulk, row + j - 1, column + i - 1, film, none))
                covered = f32(1) if shore > none else f32(0)
                level = min(shore, bulk.ground[at] - f32(SHORE_DROP * grid.cell)) if covered else shown.hidden[at]
                in_x = in_y = wet = depth = f32(0)
                shown.wetness[at] = max(shown.wetness[at] * rates.still_wet - f32(1e-9), covered)
            if shown.sealed[at]:
                level = max(level, _level_at_barrier(bulk, shown, row, column, film))
            shown.depth_rate[at] = (depth - grid.wave_depth[at]) * rates.per_second
            fields.dip[at], fields.flow[(0, *at)], fields.flow[(1, *at)] = level, in_x, in_y
            grid.wave_depth[at], grid.covered[at] = depth, covered
            if grid.outside[at] == 0:
                grid.wet[at] = wet
