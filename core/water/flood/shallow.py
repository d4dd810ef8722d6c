"""The shallow water equations on a staggered grid (Stelling and Duinmeijer 2003), eight cells at a time.

Momentum is conserved, so bores run at their true speed. No face moves more than a quarter of a cell in a substep, so
no depth is ever negative. The face numbered like a cell lies between it and the next, along X for axis 0.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import lane, lane_bits, load_run, splat, store_run
from ...compute.numbers import LANES
from ...compute.threads import parallel_for
from ...compute.vec import Real, maximum, minimum, select, sqrt
from ..grid import BAND, band_count, f32
from ..tuning import DRY_DEPTH
from .barriers import Barriers, open_fraction, solid_layers
from .border import Border, hold_border

WALL = 1e6  # m: the ground where no water may go
FASTEST = 100.0  # m/s


class Bulk(NamedTuple):
    """float32. Rows are padded, so that eight cells can be read from any column."""

    ground: np.ndarray  # (rows, width) m above the level
    depth: np.ndarray  # (rows, width) m
    lift: np.ndarray  # (rows, width) m of solid under the water on a barrier's crest. In `run`, `depth` includes it
    velocity: np.ndarray  # (2, rows, width) m/s, on the faces
    carried: np.ndarray  # the same, as it was when the substep began
    flux: np.ndarray  # (2, rows, width) m²/s
    extremes: np.ndarray  # (bands, 2): the greatest speed and depth
    columns: int  # without the padding
    cell: float  # m


class _Rates(NamedTuple):
    per_cell: np.float32  # dt / dx
    gravity: np.float32
    friction: np.float32  # g n² dt


def make_bulk(ground: np.ndarray, depth: np.ndarray, cell: float) -> Bulk:
    rows, columns = ground.shape
    padding = (0, 0), (0, -columns % LANES + LANES)
    ground, depth = np.pad(ground.astype(f32), padding, constant_values=WALL), np.pad(depth.astype(f32), padding)
    velocity, carried, flux = np.zeros((3, 2, *ground.shape), f32)
    extremes = np.zeros((-(-(rows - 2) // BAND), 2), f32)
    return Bulk(ground, depth, np.zeros_like(depth), velocity, carried, flux, extremes, columns, cell)


@kernel
def run(
    bulk: Bulk, barriers: Barriers, border: Border, gravity: float, roughness: float, duration: float, most: int
) -> bool:
    """Returns False if that takes more than `most` substeps. `roughness` is Manning's n."""
    bands, left = band_count(len(bulk.depth) - 2), duration
    parallel_for(_measure, bands, (bulk,))
    for _ in range(most):
        speed = wave = 0.0
        for band in range(bands):
            speed, wave = max(speed, bulk.extremes[band, 0]), max(wave, math.sqrt(gravity * bulk.extremes[band, 1]))
        count = max(math.ceil(left * max(4.0 * speed, 1.6 * (speed + wave)) / bulk.cell), 1)
        step = left / count
        rates = _Rates(f32(step / bulk.cell), f32(gravity), f32(gravity * roughness**2 * step))
        parallel_for(_find_fluxes, bands, (bulk, barriers, rates))
        parallel_for(_move_water, bands, (bulk, rates))
        hold_border(border, bulk.ground, bulk.depth, bulk.carried, bulk.flux, gravity, step)
        parallel_for(_accelerate, bands, (bulk, rates))
        left -= step
        if count == 1:
            return True
    return False


@inline
def _rows(band: int, bulk: Bulk) -> range:
    return range(1 + band * BAND, min(1 + (band + 1) * BAND, len(bulk.depth) - 1))


@inline
def _runs(bulk: Bulk) -> range:
    return range(1, bulk.columns - 1, LANES)


@inline
def _is_dry(bulk: Bulk, row: int, column: int) -> bool:
    depth = bulk.depth
    around = load_run(depth, (row, column)) + load_run(depth, (row, column + 1)) + load_run(depth, (row + 1, column))
    return bool(lane_bits(around > f32(DRY_DEPTH)) == 0)


@inline
def _note_extremes(bulk: Bulk, band: int, speed: Real, depth: Real) -> None:
    bulk.extremes[band, :] = 0
    for each in range(LANES):
        bulk.extremes[band, 0] = max(bulk.extremes[band, 0], lane(speed, each))
        bulk.extremes[band, 1] = max(bulk.extremes[band, 1], lane(depth, each))


@routine
def _measure(band: int, bulk: Bulk) -> None:
    speed = depth = splat(0.0)
    for row in _rows(band, bulk):
        for column in _runs(bulk):
            depth = maximum(depth, load_run(bulk.depth, (row, column)))
            for axis in range(2):
                speed = maximum(speed, abs(load_run(bulk.velocity, (axis, row, column))))
    _note_extremes(bulk, band, minimum(speed, splat(FASTEST)), depth)


@inline
def _find_flux(bulk: Bulk, axis: int, row: int, column: int, limit: Real) -> None:
    here, beyond, face = (row, column), (row + axis, column + 1 - axis), (axis, row, column)
    speed = minimum(maximum(load_run(bulk.velocity, face), -limit), limit)
    near, far, forward = load_run(bulk.ground, here), load_run(bulk.ground, beyond), speed > 0
    depth = select(forward, load_run(bulk.depth, here), load_run(bulk.depth, beyond))
    over = depth + (select(forward, near, far) - maximum(near, far))
    # Twice the depth over the sill, since on a slope the ground at the face is only half a step higher.
    store_run(bulk.flux, face, speed * maximum(minimum(depth, 2 * over), splat(0.0)))
    store_run(bulk.carried, face, speed)


@routine
def _find_fluxes(band: int, bulk: Bulk, barriers: Barriers, rates: _Rates) -> None:
    limit = f32(0.25) / rates.per_cell
    for row in _rows(band, bulk):
        for column in _runs(bulk):
            if _is_dry(bulk, row, column):
                for axis in range(2):
                    store_run(bulk.flux, (axis, row, column), splat(0.0))
                    store_run(bulk.carried, (axis, row, column), splat(0.0))
            else:
                _find_flux(bulk, 0, row, column, splat(limit))
                _find_flux(bulk, 1, row, column, splat(limit))
        for column in range(barriers.spans[row, 0], barriers.spans[row, 1]):
            for axis in range(2):
                if barriers.layers[axis, row, column]:
                    _obstruct(bulk, barriers, axis, row, column, rates)


@inline
def _over_weir(bulk: Bulk, barriers: Barriers, face: tuple[int, int, int], head: float, gravity: float) -> float:
    """The most that passes a crest is critical flow: q = √g (⅔ E)^1.5. `head` is the level over the face's sill."""
    axis, row, column = face
    ahead = 1 if bulk.flux[face] > 0 else -1
    approach = max(ahead * bulk.velocity[axis, row - ahead * axis, max(column - ahead * (1 - axis), 0)], 0)
    crest = solid_layers(barriers.layers[face]) * barriers.thickness
    critical_depth = 2 / 3 * max(head - crest + approach * approach / (2 * gravity), 0.0)
    return float(critical_depth * math.sqrt(gravity * critical_depth))


@inline
def _obstruct(bulk: Bulk, barriers: Barriers, axis: int, row: int, column: int, rates: _Rates) -> None:
    """What is blocked of a face moves the water at the barrier's own speed."""
    here, beyond, face = (row, column), (row + axis, column + 1 - axis), (axis, row, column)
    sill, limit = max(bulk.ground[here], bulk.ground[beyond]), f32(0.25) / rates.per_cell
    over = max(bulk.ground[here] + bulk.depth[here], bulk.ground[beyond] + bulk.depth[beyond]) - sill
    if over > 0:
        opening, speed = open_fraction(barriers, face, over), min(max(barriers.speed[face], -limit), limit)
        near, far = max(bulk.depth[here] - bulk.lift[here], 0), max(bulk.depth[beyond] - bulk.lift[beyond], 0)
        swept = speed * min(near if speed > 0 else far, over)
        passed, choke = opening * bulk.flux[face], 1.0
        if passed and barriers.layers[face] & 1 and rates.gravity > 0:
            choke = min(_over_weir(bulk, barriers, face, over, float(rates.gravity)) / abs(passed), 1.0)
        bulk.flux[face] = min(max(choke * passed + (1 - opening) * swept, -limit * far), limit * near)
        # A jet loses its head where it widens, at the end of a gap: g Δη = ½ u² (1 - (opening / next opening)²).
        jet = (bulk.carried[face] - speed) * (opening > 0)
        ahead = 1 if jet > 0 else -1
        next_face = axis, row + ahead * axis, max(column + ahead * (1 - axis), 0)
        narrowness = opening / max(open_fraction(barriers, next_face, over), opening, 1e-9)
        jet *= 1 - (1 - choke) * narrowness * narrowness  # on a crest it is held back, and off the end it falls freely
        bulk.carried[face] = speed + jet / (1 + abs(jet) * (1 - narrowness * narrowness) / (8 * limit))


@routine
def _move_water(band: int, bulk: Bulk, rates: _Rates) -> None:
    flux = bulk.flux
    for row in _rows(band, bulk):
        for column in _runs(bulk):
            out = load_run(flux, (0, row, column)) - load_run(flux, (0, row, column - 1))
            out += load_run(flux, (1, row, column)) - load_run(flux, (1, row - 1, column))
            depth = load_run(bulk.depth, (row, column)) - rates.per_cell * out
            store_run(bulk.depth, (row, column), select(depth > f32(1e-12), depth, splat(0.0)))


@inline
def _cube_root(value: Real) -> Real:
    """Within 2%, from a millimetre to a kilometre: the power 5/16, and one Newton step."""
    fourth = sqrt(sqrt(value))
    guess = fourth * sqrt(sqrt(fourth))
    return (2 * guess + value / (guess * guess)) * f32(1 / 3)


@inline
def _accelerated(bulk: Bulk, axis: int, row: int, column: int, rates: _Rates) -> Real:
    up, right, other, zero = axis, 1 - axis, 1 - axis, splat(0.0)
    speeds, flux, here, beyond = bulk.carried, bulk.flux, (row, column), (row + up, column + right)
    behind, ahead = (axis, row - up, column - right), (axis, row + up, column + right)
    speed, own = load_run(speeds, (axis, row, column)), load_run(flux, (axis, row, column))

    # Upwind advection of momentum: each inflow brings its neighbour's velocity.
    beside = (other, row + up - right, column + right - up)
    from_behind, from_ahead = maximum(own + load_run(flux, behind), zero), maximum(-own - load_run(flux, ahead), zero)
    from_left = maximum(load_run(flux, (other, row - right, column - up)) + load_run(flux, beside), zero)
    from_right = maximum(-load_run(flux, (other, *here)) - load_run(flux, (other, *beyond)), zero)
    brought = from_behind * (load_run(speeds, behind) - speed) + from_ahead * (load_run(speeds, ahead) - speed)
    brought += from_left * (load_run(speeds, (axis, row - right, column - up)) - speed)
    brought += from_right * (load_run(speeds, (axis, row + right, column + up)) - speed)
    near, far = load_run(bulk.depth, here), load_run(bulk.depth, beyond)
    total_depth = maximum(near + far + f32(1e-20), rates.per_cell * (from_behind + from_ahead + from_left + from_right))

    # Levels are from the sill. A fall pulls no harder than a slope of 45°.
    step, brink = load_run(bulk.ground, beyond) - load_run(bulk.ground, here), splat(-bulk.cell)
    near, far = maximum(near - maximum(step, zero), brink), maximum(far + minimum(step, zero), brink)
    over = maximum(maximum(near, far), splat(DRY_DEPTH))
    pushed = speed + rates.per_cell * (brought / total_depth - rates.gravity * (far - near))

    across = 0.5 * (load_run(speeds, (other, *here)) + load_run(speeds, beside))
    conveyance = over * _cube_root(over)
    slowed = pushed * conveyance / (conveyance + rates.friction * sqrt(speed * speed + across * across))
    return select((over > f32(DRY_DEPTH)) & (abs(slowed) > f32(1e-10)), slowed, zero)


@routine
def _accelerate(band: int, bulk: Bulk, rates: _Rates) -> None:
    speed = depth = splat(0.0)
    for row in _rows(band, bulk):
        for column in _runs(bulk):
            in_x = in_y = splat(0.0)
            if not _is_dry(bulk, row, column):
                in_x, in_y = _accelerated(bulk, 0, row, column, rates), _accelerated(bulk, 1, row, column, rates)
                speed = maximum(speed, maximum(abs(in_x), abs(in_y)))
                depth = maximum(depth, load_run(bulk.depth, (row, column)))
            store_run(bulk.velocity, (0, row, column), in_x)
            store_run(bulk.velocity, (1, row, column), in_y)
    _note_extremes(bulk, band, minimum(speed, splat(FASTEST)), depth)
