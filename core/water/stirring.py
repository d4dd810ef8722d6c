"""What moving shapes do to the water: they displace it, splash into it and churn up foam."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, clamp, length, lerp, vec3
from ..geometry.triangle import Corners, facing_of
from .grid import Fields, Grid, deposit, locate, read
from .shapes import Shapes, corners_of, is_basin, swept_box
from .tuning import (
    CHURN,
    EDDY_LOSS,
    FASTEST_SPLASH,
    FOAM_THROW,
    FOAMING_FROUDE,
    HEAVE_DAMPING,
    MOST_HEAVE_DAMPING,
    SAMPLE_SPACING,
    SPLASH_MASS,
)

_DRY, _WIDE, TOO_LARGE = -1, -2, -3  # in place of a strip
_STRIP = 24  # rows
_MOST_POSES = 8


class Stroke(NamedTuple):
    """The part of the shapes' path from `start` to `end` that one substep covers."""

    first: float
    last: float
    weight: float  # its fraction of the substep
    duration: float  # s
    gravity: float  # m/s²
    foam: float  # scales the foam made
    highest: float  # m: the ambient surface is nowhere above this


class _Pass(NamedTuple):
    """One shape in one pose."""

    reach: float
    skin: float
    submerged: float  # the felt depth of its highest point
    weight: float  # of this pose among those of the substep
    wave_speed: float  # √(g reach)
    duration: float
    foam: float


@inline
def _felt(depth: float, reach: float) -> float:
    """A depth as the surface feels it: in full near the surface, and levelling off at twice the reach."""
    depth = clamp(depth, 0.0, 2 * reach)
    return depth - depth * depth / (4 * reach)


@inline
def _posed(shapes: Shapes, triangle: int, t: float) -> Corners:
    start = corners_of(shapes.start, shapes.triangles[triangle])
    end = corners_of(shapes.end, shapes.triangles[triangle])
    return lerp(start[0], end[0], t), lerp(start[1], end[1], t), lerp(start[2], end[2], t)


@kernel
def stir(grid: Grid, fields: Fields, shapes: Shapes, stroke: Stroke, strips: np.ndarray) -> None:
    """Adds to `displaced`, `potential` and `foam`. Sets each shape's entry in `strips`, which may be TOO_LARGE.

    A small shape belongs to a strip of rows. Strips that are not neighbours share no cell, so they can go together.
    """
    for shape in range(len(strips)):
        strips[shape] = _strip_of(grid, shapes, shape, stroke) if shapes.active[shape] else _DRY
    for parity in range(2):
        parallel_for(_stir_strip, len(grid.wet) // (2 * _STRIP) + 1, (parity, grid, fields, shapes, stroke, strips))
    for shape in range(len(strips)):
        if strips[shape] == _WIDE:
            _stir_shape(grid, fields, shapes, shape, stroke)


@inline
def _strip_of(grid: Grid, shapes: Shapes, shape: int, stroke: Stroke) -> int:
    low, high, travel = swept_box(shapes, shape, stroke.first, stroke.last)
    rows, columns = grid.wet.shape
    over_grid = high.x > grid.x and low.x < grid.x + columns * grid.cell
    over_grid &= high.y > grid.y and low.y < grid.y + rows * grid.cell
    in_reach = over_grid and low.z < grid.level + stroke.highest and high.z > grid.level - grid.depth
    if not in_reach or is_basin(grid, shapes, shape, high - low - travel):
        return _DRY
    if max(high.x - low.x, high.y - low.y) - travel > 2 * max(rows, columns) * grid.cell:
        return TOO_LARGE
    thrown = (2.0 if shapes.skin[shape] > 0 else FOAM_THROW) * max(shapes.reach[shape], grid.cell)
    if (high.y - low.y) / 2 + thrown > (_STRIP / 2 - 2) * grid.cell:
        return _WIDE
    return int(clamp(((low.y + high.y) / 2 - grid.y) / grid.cell, 0.0, rows - 1.0)) // _STRIP


@routine
def _stir_strip(
    pair: int, parity: int, grid: Grid, fields: Fields, shapes: Shapes, stroke: Stroke, strips: np.ndarray
) -> None:
    for shape in range(len(strips)):
        if strips[shape] == 2 * pair + parity:
            _stir_shape(grid, fields, shapes, shape, stroke)


@routine
def _stir_shape(grid: Grid, fields: Fields, shapes: Shapes, shape: int, stroke: Stroke) -> None:
    low, high, travel = swept_box(shapes, shape, stroke.first, stroke.last)
    reach, middle = max(shapes.reach[shape], grid.cell), (low + high) * 0.5
    clearance = grid.level + read(fields.ambient, locate(grid, middle.x, middle.y)) - high.z
    if clearance >= 2 * reach:
        return
    # Several poses draw a fast shape's track as a line, not as dots.
    poses = int(clamp(np.ceil(travel / max(1.5 * grid.cell, 0.6 * reach)), 1.0, _MOST_POSES))
    wave_speed, step = math.sqrt(stroke.gravity * reach) + 1e-9, (stroke.last - stroke.first) / poses
    weight = stroke.weight / poses
    part = _Pass(reach, shapes.skin[shape], _felt(clearance, reach), weight, wave_speed, stroke.duration, stroke.foam)
    for pose in range(poses):
        t = stroke.first + (pose + 1) * step
        for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
            now = _posed(shapes, triangle, t)
            if min(now[0].z, now[1].z, now[2].z) < grid.level + stroke.highest:
                _stir_triangle(grid, fields, part, _posed(shapes, triangle, t - step), now)


@inline
def _turned(corners: Corners, first: int) -> Corners:
    return corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]


@inline
def _at(corners: Corners, along: float, across: float) -> Vec3:
    return lerp(corners[0], lerp(corners[1], corners[2], across), along)


@routine
def _stir_triangle(grid: Grid, fields: Fields, part: _Pass, before: Corners, now: Corners) -> None:
    """Samples it in rows across its length, so that a sliver costs as little as its area."""
    area = facing_of(now) * 0.5
    if (length(area) if part.skin > 0 else abs(area.z)) <= 0.002 * length(area):  # upright: it displaces nothing
        return
    seen = vec3(1.0, 1.0, 1.0 if part.skin > 0 else min(1.0, 4 * grid.cell / part.reach))
    sides = length((now[2] - now[1]) * seen), length((now[0] - now[2]) * seen), length((now[1] - now[0]) * seen)
    shortest = 0 if sides[0] <= min(sides[1], sides[2]) else 1 if sides[1] <= sides[2] else 2
    before, now = _turned(before, shortest), _turned(now, shortest)
    spacing = SAMPLE_SPACING * grid.cell
    rows = int(min(max(sides[0], sides[1], sides[2]) / spacing, 2000.0)) + 1
    for row in range(rows):
        count = int(min(sides[shortest] * (row + 0.5) / rows / spacing, 2000.0)) + 1
        along = (row * (row + 1) + 1 / 3) / ((row + 0.5) * rows)  # the centroid of this strip
        weight = (2 * row + 1) / (rows * rows * count)
        for sample in range(count):
            across = (sample + 0.5) / count
            _stir_at(grid, fields, part, _at(before, along, across), _at(now, along, across), area * weight)


@inline
def _stir_at(grid: Grid, fields: Fields, part: _Pass, was: Vec3, point: Vec3, area: Vec3) -> None:
    """`area` is the sample's, times its normal."""
    spot = locate(grid, point.x, point.y)
    surface, covered = grid.level + read(fields.ambient, spot), read(grid.covered, spot)
    depth = min(surface - point.z, grid.depth)
    if depth <= 0 or covered == 0:
        return
    felt, nearness = _felt(depth, part.reach), max(1 - depth / (2 * part.reach), 0.0)
    underside, side = -area.z, math.sqrt(area.x * area.x + area.y * area.y)
    volume = underside * max(felt - part.submerged, 0.0)
    deposit(grid, fields.displaced, point.x, point.y, covered * part.weight * volume)
    skin = part.skin * side
    if skin > 0:  # the deeper a paddle pushes, the farther out the surface feels it
        felt_at = point + area * (depth / side)
        deposit(grid, fields.displaced, felt_at.x, felt_at.y, covered * part.weight * skin * nearness)
    if part.duration == 0 or underside + skin <= 0:
        return

    elapsed = part.duration * part.weight
    rise = nearness * read(fields.rise, spot)
    # What rides a wave does not enter it.
    was += vec3(0, 0, (rise + nearness * read(fields.swell_velocity[2], spot)) * elapsed)
    velocity = (point - was) / elapsed - vec3(read(fields.flow[0], spot), read(fields.flow[1], spot), 0)
    froude = length(velocity) / part.wave_speed
    churn = max(froude - FOAMING_FROUDE, 0.0) * clamp(froude, 1.0, 2.0) * part.wave_speed * nearness**2 * elapsed
    if underside > 0:
        # The reaction to the body's heave damping. Without it floats would feed the waves they ride.
        most = MOST_HEAVE_DAMPING * grid.cell * part.weight
        damping = min(HEAVE_DAMPING * part.wave_speed * elapsed, most) * nearness
        impulse = damping * clamp(velocity.z - EDDY_LOSS * rise, -part.wave_speed, part.wave_speed)
        entered = felt - _felt(min(surface - was.z, grid.depth), part.reach)
        if entered > 0:
            # Even a shape that went right through in one step splashes, and where it crossed.
            point = lerp(was, point, clamp((was.z - surface + 0.5 * part.reach) / (was.z - point.z), 0.0, 1.0))
            speed = -velocity.z / (1 - velocity.z / (FASTEST_SPLASH * part.wave_speed))
            impulse -= SPLASH_MASS * entered * speed
            churn += 4 * entered * max(speed / part.wave_speed - FOAMING_FROUDE, 0.0)
        deposit(grid, fields.potential, point.x, point.y, covered * underside * impulse)
    wetted = max(underside, 0.0) + 4 * skin / part.reach
    if churn > 0:
        point += area * (FOAM_THROW * part.reach / length(area))  # or it would all be hidden under the hull
        deposit(grid, fields.foam, point.x, point.y, CHURN * part.foam * covered * wetted * churn / part.reach)
