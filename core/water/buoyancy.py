"""What the water does to a closed shape: pressure, drag and added mass, summed over the wet part of each triangle."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..compute.jit import inline, routine
from ..compute.rotation import Mat3
from ..compute.vec import Vec3, add3, cross, dot, length, lerp, load3, store3, vec3
from .grid import Fields, Grid, locate, read, read_slope, water_velocity
from .settings import WATER_DENSITY
from .shapes import Shapes, corners_of
from .tuning import ADDED_LAYER, BACK_PRESSURE, FRONT_PRESSURE, HEAVE_DAMPING, LINEAR_DRAG, SKIN_FRICTION

# The rows of a shape's result, each a 3-vector.
FORCE, TORQUE = 0, 1  # N, and N m about the body's centre
PRESSURE = 2  # N: the part of the force that is not drag
ADDED_MASS = 3  # kg along X, Y and Z, with the part that makes drag implicit
ADDED_INERTIA = 4  # three rows, kg m²
SHORE = 7  # m: the way back into the water
RESULT_ROWS = 8

_DEPTH, _DEPTH_BEFORE, _COVERED = 3, 4, 5  # a probe's columns, after its velocity through the water
PROBE_COLUMNS = 6

Corner: TypeAlias = tuple[Vec3, float, Vec3]  # from the body's centre; depth; velocity through the water


class Immersion(NamedTuple):
    """One shape in one tick."""

    shape: int
    reach: float  # m: of the whole body
    exposed: float  # the fraction of its area that is not inside its body
    fullness: float
    mass: float  # kg, of the whole body
    spin: Vec3  # rad/s
    gravity: float
    duration: float


class _Wetting(NamedTuple):
    part: Immersion
    reach: float  # m: of the wet part
    lightness: float  # 0 to 1: added mass / (added mass + mass)
    nearness: float  # 1 at the surface, less below


@routine
def immerse(
    grid: Grid, fields: Fields, inland: np.ndarray, shapes: Shapes, part: Immersion, centre: Vec3, probes: np.ndarray,
    result: np.ndarray,
) -> bool:  # fmt: skip
    """Sets `result` for the shape at `shapes.end`, moving as it did from `shapes.start`. Returns whether it is wet."""
    result[:] = 0
    nearness = _probe(grid, fields, inland, shapes, part, probes, result)
    wet, was_wet, over_pond = _wet_fractions(shapes, part.shape, probes) if nearness > 0 else (0.0, 0.0, 0.0)
    if over_pond == 0:
        return False
    # A shape that has only a corner in the water moves only as much of it as a small one would.
    size, size_before = min(math.sqrt(2.5 * wet), 1.0), min(math.sqrt(2.5 * was_wet), 1.0)
    added = WATER_DENSITY * ADDED_LAYER * (part.reach * size) ** 3
    wetting = _Wetting(part, part.reach * size, added / (added + part.mass), nearness)
    for triangle in range(shapes.triangle_starts[part.shape], shapes.triangle_starts[part.shape + 1]):
        i, j, k = shapes.triangles[triangle, 0], shapes.triangles[triangle, 1], shapes.triangles[triangle, 2]
        if max(probes[i, _DEPTH], probes[j, _DEPTH], probes[k, _DEPTH]) > 0:
            before = size_before * _wet_fraction_of(probes, i, j, k, _DEPTH_BEFORE)
            fresh = max(1 - before / max(size * _wet_fraction_of(probes, i, j, k, _DEPTH), 1e-30), 0.0)
            a, b = _corner(shapes, probes, centre, i), _corner(shapes, probes, centre, j)
            _wet_triangle(a, b, _corner(shapes, probes, centre, k), wetting, fresh, result)
    # Scaling the whole keeps the pressures on top and bottom in balance where the shape hangs over the pond's edge.
    for row in range(SHORE):
        store3(result, row, load3(result, row) * over_pond)
    return True


@inline
def _wet_fractions(shapes: Shapes, shape: int, probes: np.ndarray) -> tuple[float, float, float]:
    """The submerged fraction of its area, now and a tick ago, and how much of that is within the pond."""
    total = wet = was_wet = covered = 1e-30
    for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
        i, j, k = shapes.triangles[triangle, 0], shapes.triangles[triangle, 1], shapes.triangles[triangle, 2]
        a = load3(shapes.end, i)
        area = length(cross(load3(shapes.end, j) - a, load3(shapes.end, k) - a))
        below = area * _wet_fraction_of(probes, i, j, k, _DEPTH)
        was_wet += area * _wet_fraction_of(probes, i, j, k, _DEPTH_BEFORE)
        total, wet = total + area, wet + below
        covered += below * (probes[i, _COVERED] + probes[j, _COVERED] + probes[k, _COVERED]) / 3
    return wet / total, was_wet / total, covered / wet if covered > 1e-20 else 0.0


@routine
def lid_under_water(grid: Grid, fields: Fields, shapes: Shapes, rest: np.ndarray, shape: int) -> float:
    """The submerged fraction of a vessel's opening: of the faces that point up at `rest`.

    Its own waves are not counted.
    """
    total, under = 1e-30, 0.0
    for triangle in range(shapes.triangle_starts[shape], shapes.triangle_starts[shape + 1]):
        a, b, c = corners_of(rest, shapes.triangles[triangle])
        facing = cross(b - a, c - a)
        area = facing.z if facing.z > 0.7 * length(facing) else 0.0
        a, b, c = corners_of(shapes.end, shapes.triangles[triangle])
        surface = grid.level + read(fields.ambient, locate(grid, (a.x + b.x + c.x) / 3, (a.y + b.y + c.y) / 3))
        total, under = total + area, under + area * _wet_fraction(surface - a.z, surface - b.z, surface - c.z)
    return under / total


@inline
def _probe(
    grid: Grid,
    fields: Fields,
    inland: np.ndarray,
    shapes: Shapes,
    part: Immersion,
    probes: np.ndarray,
    result: np.ndarray,
) -> float:
    """Reads the water at each vertex. Returns how much the shape feels the waves, or 0 if it is not in this pond."""
    first, end = shapes.vertex_starts[part.shape], shapes.vertex_starts[part.shape + 1]
    top = load3(shapes.end, first)
    for vertex in range(first, end):
        if shapes.end[vertex, 2] > top.z:
            top = load3(shapes.end, vertex)
    if top.z < grid.level - grid.depth:
        return 0.0
    under = max(grid.level + read(fields.surface, locate(grid, top.x, top.y)) - top.z, 0.0)
    nearness = max(math.exp(-under / (2 * part.reach)), 1e-9)
    ashore = 0
    for vertex in range(first, end):
        point = load3(shapes.end, vertex)
        spot = locate(grid, point.x, point.y)
        dip = read(fields.dip, spot)
        moved = point - load3(shapes.start, vertex)
        store3(probes, vertex, moved / part.duration - water_velocity(grid, fields, spot, nearness))
        probes[vertex, _DEPTH] = grid.level + dip + nearness * (read(fields.surface, spot) - dip) - point.z
        probes[vertex, _DEPTH_BEFORE] = probes[vertex, _DEPTH] + probes[vertex, 2] * part.duration
        probes[vertex, _COVERED] = read(grid.covered, spot)
        beyond = read(inland, spot) - 0.5
        if beyond > 0 and probes[vertex, _DEPTH] > 0:
            in_x, in_y = read_slope(inland, spot)
            add3(result, SHORE, vec3(in_x, in_y, 0) * (-beyond * grid.cell))
            ashore += 1
    store3(result, SHORE, load3(result, SHORE) / max(ashore, 1))
    return nearness


@inline
def _corner(shapes: Shapes, probes: np.ndarray, centre: Vec3, vertex: int) -> Corner:
    return load3(shapes.end, vertex) - centre, probes[vertex, _DEPTH], load3(probes, vertex)


@inline
def _waterline(wet: Corner, dry: Corner) -> Corner:
    t = wet[1] / (wet[1] - dry[1])
    return lerp(wet[0], dry[0], t), 0.0, lerp(wet[2], dry[2], t)


@inline
def _wet_fraction(a: float, b: float, c: float) -> float:
    """The submerged fraction of a triangle whose corners have these depths."""
    low, high = min(a, b, c), max(a, b, c)
    middle = a + b + c - low - high
    if high <= 0 or low >= 0:
        return 1.0 if high > 0 else 0.0
    if middle <= 0:
        return high * high / ((high - middle) * (high - low))
    return 1 - low * low / ((middle - low) * (high - low))


@inline
def _wet_fraction_of(probes: np.ndarray, i: int, j: int, k: int, depth: int) -> float:
    return _wet_fraction(probes[i, depth], probes[j, depth], probes[k, depth])


@inline
def _wet_triangle(a: Corner, b: Corner, c: Corner, wetting: _Wetting, fresh: float, result: np.ndarray) -> None:
    """Clips it at the waterline."""
    while a[1] < b[1] or a[1] < c[1]:
        a, b, c = b, c, a
    # With `a` the deepest, walk round the wet polygon: it is a fan of one or two triangles from `a`.
    second, last = b if b[1] > 0 else _waterline(a, b), c if c[1] > 0 else _waterline(a, c)
    if (b[1] > 0) != (c[1] > 0):
        crossing = _waterline(b, c) if b[1] > 0 else _waterline(c, b)
        _add_wet_part(a, second, crossing, wetting, fresh, result)
        second = crossing
    _add_wet_part(a, second, last, wetting, fresh, result)


@routine
def _add_wet_part(a: Corner, b: Corner, c: Corner, wetting: _Wetting, fresh: float, result: np.ndarray) -> None:
    """A triangle under water. `fresh` is the fraction of its added mass that it did not have a tick ago."""
    part, reach, lightness, nearness = wetting
    facing = cross(b[0] - a[0], c[0] - a[0]) * 0.5
    area = length(facing)
    if not area > 1e-20:
        return
    normal, arm, depth = facing / area, (a[0] + b[0] + c[0]) / 3, (a[1] + b[1] + c[1]) / 3
    per_depth = facing * (-WATER_DENSITY * part.gravity * part.fullness)
    moment = (a[0] * a[1] + b[0] * b[1] + c[0] * c[1] + arm * (9 * depth)) / 12  # the mean of arm times depth

    # Each rate is a speed: force = -density × area × rate × velocity.
    velocity = (a[2] + b[2] + c[2]) / 3
    advance, layer = dot(velocity, normal), ADDED_LAYER * reach
    rate = 0.5 * (FRONT_PRESSURE if advance > 0 else BACK_PRESSURE) * abs(advance) + LINEAR_DRAG
    tick_speed = 3 * part.gravity * part.duration  # m/s: damps a body that falls through its whole draught in one tick
    rate += max(HEAVE_DAMPING * math.sqrt(part.gravity * reach), tick_speed) * nearness * normal.z**2
    friction = SKIN_FRICTION * length(velocity) + LINEAR_DRAG
    per_metre = WATER_DENSITY * area * part.exposed
    drag = (normal * (rate * advance) + velocity * friction) * -per_metre

    # Slamming: the added mass that a face gains must be brought up to its speed. The rigid solver has no term that
    # couples added mass and added inertia. So for a light body that rocks slowly, the force counts only translation and
    # the torque only rotation, or it would gain energy.
    entry, lever = per_metre * fresh * layer / part.duration, cross(arm, normal)
    by_turning, uncoupled = dot(part.spin, lever), lightness / (1 + (length(velocity) / (tick_speed + 1e-9)) ** 4)
    slam = normal * (-entry * (advance - uncoupled * by_turning))
    slam_torque = lever * (-entry * (advance - uncoupled * (advance - by_turning)))

    add3(result, FORCE, per_depth * depth + drag + slam)
    add3(result, TORQUE, cross(moment, per_depth) + cross(arm, drag) + slam_torque)
    add3(result, PRESSURE, per_depth * depth)

    # A mass of rate × dt makes drag implicit, and g dt² does so for buoyancy: the lightest body is stable.
    carried = per_metre * layer
    implicit = per_metre * (rate + part.gravity * part.duration) * part.duration
    rubbing = per_metre * friction * part.duration
    heaving = per_metre * (rate + part.gravity * part.duration * abs(normal.z)) * part.duration  # walls give no lift
    bound = abs(normal) * (abs(normal.x) + abs(normal.y) + abs(normal.z))  # of n nᵀ, by its diagonal alone
    add3(result, ADDED_MASS, lerp(normal * normal, bound, fresh) * carried + (heaving + rubbing))
    _add_inertia(
        result, (lever * lever.x, lever * lever.y, lever * lever.z), carried + implicit, rubbing * dot(arm, arm)
    )


@inline
def _add_inertia(result: np.ndarray, shape: Mat3, mass: float, even: float) -> None:
    for axis in range(3):
        add3(result, ADDED_INERTIA + axis, shape[axis] * mass)
        result[ADDED_INERTIA + axis, axis] += even
