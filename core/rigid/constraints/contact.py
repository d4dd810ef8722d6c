"""Eight manifolds at a time: normal impulses at the points; friction, twist and rolling resistance at their centre.

Under a light load a point is a stiff, damped spring, as in Box2D's soft step, which spreads the load over all points
as an elastic body would. With ω = 2πf, a = 2ζ + hω and b = hωa, a pass lets 1 / (1 + b) of the impulse leak away and
pushes at ω / a times the depth. Both terms stop growing at the allowed deflection. From there on they cancel, and the
point is rigid. Deeper overlaps are undone by moving the bodies, which gives them no speed.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import int64

from ...compute.jit import inline
from ...compute.lanes import (
    gather_rows,
    lane,
    lane_bits,
    load_lanes,
    load_lanes3,
    scatter_rows,
    splat,
    store_lanes,
    store_lanes3,
)
from ...compute.reductions import lowest_bit
from ...compute.rotation import Mat3, apply
from ...compute.vec import Real, Vec3, cross, dot, length, maximum, minimum, select, sqrt, vec3
from ..tuning import CONTACT_DAMPING, CONTACT_FREQUENCY, DEPENETRATION_FRACTION
from .solver_body import (
    DELTA_POSITION,
    ENERGY,
    ERROR,
    ISLAND,
    RESULT,
    VELOCITY,
    Motion,
    Work,
    extrapolate,
    load_motion,
    load_symmetric,
    store_motion,
)

# A batch's rows of lanes. Vectors take three, and a body's response seven: its inverse inertia and inverse mass.
NORMAL, TANGENT, OFFSET, CENTRE, OWN_RESPONSE, OTHER_RESPONSE, SLIDE_MASS = 0, 3, 6, 9, 12, 19, 26
TWIST_MASS, FRICTION, ROLLING_ARM, DEFLECTION, DEPENETRATION, RESTITUTION, ACCELERATION = range(29, 36)
# Scales for the residual: from an impulse to a speed; from an angular impulse to a speed; and of the squared speed.
INVERSE_MASS, INVERSE_MOMENT, WEIGHT = range(36, 39)
BOUNCED, BOUNCING = 39, 40  # the normal impulse of this substep's bounces, and of those for the next
# The impulses of one substep, as four vectors: the four points' (and two spare rows); friction and twist; rolling.
IMPULSES, FRICTIONS, ROLLING = 41, 47, 50
POINTS = 53
SEPARATION, MASS, BIAS, LEVER, APPROACH, TOTAL, POINT_ROWS = range(3, 10)  # a point's rows, after its arm
POINTS_END = POINTS + 4 * POINT_ROWS
TOTAL_FRICTION, STARTS, DIRECTIONS, BOUNCES, BATCH_ROWS = (POINTS_END + rows for rows in (0, 2, 14, 26, 32))
# A manifold's rows of results: forces to start from, as in `manifold`; the step's impulse, with the speed of approach;
# the arm of the centre of pressure, with the normal impulse.
FORCES, FRICTION_FORCE, TOTAL_IMPULSE, PRESSURE, RESULT_ROWS = range(5)

_STEP_ANGLE = 2 * np.pi * CONTACT_FREQUENCY  # hω
_RATE = _STEP_ANGLE / (2 * CONTACT_DAMPING + _STEP_ANGLE)  # hω / a
_SOFTNESS = 1 / (1 + _STEP_ANGLE * (2 * CONTACT_DAMPING + _STEP_ANGLE))  # 1 / (1 + b)

Response: TypeAlias = tuple[Real, Mat3]  # inverse mass and inertia


@inline
def responses(rows: np.ndarray) -> tuple[Response, Response]:
    own = load_lanes(rows, OWN_RESPONSE + 6), load_symmetric(rows, int64(OWN_RESPONSE))
    return own, (load_lanes(rows, OTHER_RESPONSE + 6), load_symmetric(rows, int64(OTHER_RESPONSE)))


@inline
def levers(rows: np.ndarray, row: int, normal: Vec3) -> tuple[Vec3, Vec3]:
    """arm x normal, for both bodies, at the point whose rows begin here."""
    own = cross(load_lanes3(rows, (), row), normal)
    return own, own + cross(load_lanes3(rows, (), OFFSET), normal)


@inline
def along_normal(motion: Motion, normal: Vec3, lever: tuple[Vec3, Vec3]) -> Real:
    """A point's separating speed, or for delta positions the change of its separation."""
    return dot(motion[0] - motion[2], normal) + (dot(motion[1], lever[0]) - dot(motion[3], lever[1]))


@inline
def apply_impulse(motion: Motion, rows: np.ndarray, linear: Vec3, angular: tuple[Vec3, Vec3], size: Real) -> Motion:
    own, other = responses(rows)
    return (
        motion[0] + linear * own[0] * size,
        motion[1] + apply(own[1], angular[0]) * size,
        motion[2] - linear * other[0] * size,
        motion[3] - apply(other[1], angular[1]) * size,
    )


@inline
def _tangential(rows: np.ndarray, first: int) -> Vec3:
    """The vector whose two tangential parts are in the rows from `first` on."""
    along = load_lanes3(rows, (), TANGENT)
    return along * load_lanes(rows, first) + cross(load_lanes3(rows, (), NORMAL), along) * load_lanes(rows, first + 1)


@inline
def add_lanes(rows: np.ndarray, row: int, value: Real) -> None:
    store_lanes(rows, row, load_lanes(rows, row) + value)


@inline
def _add_to_totals(rows: np.ndarray) -> None:
    for point in range(4):
        add_lanes(rows, POINTS + point * POINT_ROWS + TOTAL, load_lanes(rows, IMPULSES + point))
    for axis in range(2):
        add_lanes(rows, TOTAL_FRICTION + axis, load_lanes(rows, FRICTIONS + axis))


@inline
def warm_start(work: Work, batch: int, substep: int, h: Any) -> None:
    """Depenetrates, sets each point's bias, and applies the impulses of the last substep again."""
    rows = work.batches[batch]
    if substep:
        _add_to_totals(rows)
    store_lanes(rows, BOUNCED, load_lanes(rows, BOUNCING))
    store_lanes(rows, BOUNCING, splat(0))
    _set_biases(work, batch, h * (substep + 1), h)
    linear, angular = wrench_of(rows)
    motion = apply_impulse(load_motion(work, batch, int64(VELOCITY)), rows, linear, angular, splat(1))
    store_motion(work, batch, int64(VELOCITY), motion)


@inline
def wrench_of(rows: np.ndarray) -> tuple[Vec3, tuple[Vec3, Vec3]]:
    """The sum of the impulses, and its moments about both bodies."""
    normal, linear = load_lanes3(rows, (), NORMAL), _tangential(rows, int64(FRICTIONS))
    load, moment = splat(0), normal * 0
    for point in range(4):
        impulse = load_lanes(rows, IMPULSES + point)
        load, moment = load + impulse, moment + load_lanes3(rows, (), POINTS + point * POINT_ROWS) * impulse
    angular = cross(load_lanes3(rows, (), CENTRE), linear) + cross(moment, normal)
    angular += normal * load_lanes(rows, FRICTIONS + 2) + load_lanes3(rows, (), ROLLING)
    linear += normal * load
    return linear, (angular, angular + cross(load_lanes3(rows, (), OFFSET), linear))


@inline
def spring_speed(rows: np.ndarray, row: int, impulse: Real, h: Any) -> Real:
    """The speed at which `solve` lets a point close under this impulse: its leak and its bias."""
    creep = load_lanes(rows, DEFLECTION) * (_RATE / h)
    leak = minimum(maximum(impulse, 0) * _SOFTNESS / maximum(load_lanes(rows, row + MASS), 1e-30), creep)
    return select(impulse > 0, leak + maximum(load_lanes(rows, row + BIAS), leak * -2), 0)


@inline
def _set_biases(work: Work, batch: int, elapsed: Any, h: Any) -> None:
    """A positive bias is the speed at which an open point may close, and a negative one is that of its spring."""
    rows, moved = work.batches[batch], load_motion(work, batch, int64(DELTA_POSITION))
    normal, deflection, has_moved = load_lanes3(rows, (), NORMAL), load_lanes(rows, DEFLECTION), False
    undone = load_lanes(rows, DEPENETRATION) * elapsed
    has_bounced = load_lanes(rows, BOUNCED) > 0  # it was set back into the surface, to arrive at the right place
    for row in range(POINTS, POINTS_END, POINT_ROWS):
        lever, first = levers(rows, row, normal), load_lanes(rows, row + SEPARATION)
        separation = first + along_normal(moved, normal, lever)
        bias = select(separation > 0, separation, maximum(separation, -deflection) * _RATE)
        store_lanes(rows, row + BIAS, bias * (1 / h))
        excess = minimum(
            minimum(first + undone, 0) - separation, (-2 * deflection - separation) * DEPENETRATION_FRACTION
        )
        excess = select(has_bounced, 0, excess)
        if lane_bits(excess > 0):
            moved = apply_impulse(moved, rows, normal, lever, maximum(excess, 0) * load_lanes(rows, row + MASS))
            has_moved = True
    if has_moved:
        store_motion(work, batch, int64(DELTA_POSITION), moved)


@inline
def begin_pass(work: Work, batch: int, first: int, vectors: int, accelerated: int) -> Any:
    """Takes the conjugate gradient step for `vectors` vectors of impulses. Returns the active lanes.

    `accelerated` counts the passes that take such a step, and is negative for the plain ones before them.
    """
    rows, control = work.batches[batch], gather_rows(work.control, work.indices, (batch, ISLAND))[0]
    is_active = control.y > 0
    for row in range(0, 3 * vectors if accelerated >= 0 and lane_bits(is_active) else 0, 3):
        impulses = load_lanes3(rows, (), first + row)
        impulses = extrapolate(rows, STARTS + row, DIRECTIONS + row, impulses, control.x, accelerated == 0)
        store_lanes3(rows, (), first + row, impulses)
    return is_active


@inline
def end_pass(work: Work, batch: int, offset: int, is_active: Any, squares: Real) -> None:
    """Adds the squared changes of speed to each island's sums, lane by lane: the order is then the island's own."""
    rows, waiting = work.batches[batch], lane_bits(is_active)
    energy, error = squares / load_lanes(rows, INVERSE_MASS), squares * load_lanes(rows, WEIGHT)
    while waiting:
        which = lowest_bit(waiting)
        waiting &= waiting - 1
        row = np.uint64(work.indices[batch, ISLAND, which] + offset)
        work.sums[row, ENERGY] += lane(energy, which)
        work.sums[row, ERROR] += lane(error, which)


@inline
def solve(work: Work, batch: int, offset: int, accelerated: int, h: Any) -> None:
    """One pass of projected Gauss-Seidel. The lanes of an island that has converged do not change."""
    is_active = begin_pass(work, batch, int64(IMPULSES), int64(4), accelerated)
    if not lane_bits(is_active):
        return
    rows, motion = work.batches[batch], load_motion(work, batch, int64(VELOCITY))
    normal, creep = load_lanes3(rows, (), NORMAL), load_lanes(rows, DEFLECTION) * (_RATE / h)
    scale, squares, load, twisting = load_lanes(rows, INVERSE_MASS), splat(0), load_lanes(rows, BOUNCED), splat(0)
    for point in range(4):
        row, before = POINTS + point * POINT_ROWS, load_lanes(rows, IMPULSES + point)
        lever, mass = levers(rows, row, normal), load_lanes(rows, row + MASS)
        leak = minimum(maximum(before, 0) * _SOFTNESS, mass * creep)
        # The spring only moves load between points: it never separates bodies that nothing presses together.
        kept = before - leak - maximum(mass * load_lanes(rows, row + BIAS), leak * -2)
        impulse = select(is_active, maximum(kept - mass * along_normal(motion, normal, lever), 0), before)
        motion = apply_impulse(motion, rows, normal, lever, impulse - before)
        store_lanes(rows, IMPULSES + point, impulse)
        change = (impulse - before) * scale
        squares = squares + change * change
        load = load + impulse
        twisting = twisting + impulse * load_lanes(rows, row + LEVER)
    if lane_bits(load_lanes(rows, ROLLING_ARM) > 0):
        motion, rolled = _resist_rolling(rows, motion, load, is_active)
        squares += dot(rolled, rolled)
    motion, slid = _solve_friction(rows, motion, load, twisting, is_active)
    store_motion(work, batch, int64(VELOCITY), motion)
    end_pass(work, batch, offset, is_active, squares + dot(slid, slid))


@inline
def _resist_rolling(rows: np.ndarray, motion: Motion, load: Real, is_active: Any) -> tuple[Motion, Vec3]:
    """A torque against the relative rotation, of at most the load times an arm. Also returns the change of speed."""
    (own, other), before, relative_spin = responses(rows), load_lanes3(rows, (), ROLLING), motion[1] - motion[3]
    mass = dot(relative_spin, relative_spin) / maximum(
        dot(relative_spin, apply(own[1], relative_spin) + apply(other[1], relative_spin)), 1e-30
    )
    impulse = before - relative_spin * mass
    impulse *= minimum(load * load_lanes(rows, ROLLING_ARM) / maximum(length(impulse), 1e-30), 1)
    impulse = select(is_active, impulse, before)
    store_lanes3(rows, (), ROLLING, impulse)
    change = impulse - before
    motion = apply_impulse(motion, rows, change * 0, (change, change), splat(1))
    return motion, change * load_lanes(rows, INVERSE_MOMENT)


@inline
def _solve_friction(
    rows: np.ndarray, motion: Motion, load: Real, twisting: Real, is_active: Any
) -> tuple[Motion, Vec3]:
    """`twisting` is the sum of normal impulse x lever. Also returns the changes of speed."""
    limit, twist_limit = load * load_lanes(rows, FRICTION), twisting * load_lanes(rows, FRICTION)
    normal, before = load_lanes3(rows, (), NORMAL), load_lanes3(rows, (), FRICTIONS)
    twist = before.z - load_lanes(rows, TWIST_MASS) * dot(motion[1] - motion[3], normal)
    twist = select(is_active, minimum(maximum(twist, -twist_limit), twist_limit), before.z)
    motion = apply_impulse(motion, rows, normal * 0, (normal, normal), twist - before.z)

    along, arm, mass = load_lanes3(rows, (), TANGENT), load_lanes3(rows, (), CENTRE), load_lanes3(rows, (), SLIDE_MASS)
    across, other_arm = cross(normal, along), arm + load_lanes3(rows, (), OFFSET)
    slip = motion[0] - motion[2] + cross(motion[1], arm) - cross(motion[3], other_arm)
    u, v = dot(slip, along), dot(slip, across)
    first, second = before.x - mass.x * u - mass.z * v, before.y - mass.z * u - mass.y * v
    # While it slides, both tangents use one effective mass, so that friction converges to exactly oppose the slip.
    plain, sticks = minimum(mass.x, mass.y), first * first + second * second <= limit * limit
    first, second = select(sticks, first, before.x - plain * u), select(sticks, second, before.y - plain * v)
    scale = minimum(limit / sqrt(first * first + second * second + 1e-36), 1)
    impulse = select(is_active, vec3(first * scale, second * scale, twist), before)
    store_lanes3(rows, (), FRICTIONS, impulse)
    change, inverse_mass = impulse - before, load_lanes(rows, INVERSE_MASS)
    linear = along * change.x + across * change.y
    motion = apply_impulse(motion, rows, linear, (cross(arm, linear), cross(other_arm, linear)), splat(1))
    return motion, change * vec3(inverse_mass, inverse_mass, load_lanes(rows, INVERSE_MOMENT))


@inline
def store_results(work: Work, batch: int, results: np.ndarray, h: Any) -> None:
    rows, indices, where = work.batches[batch], work.indices, (batch, RESULT)
    _add_to_totals(rows)
    scatter_rows(
        results[FORCES:], indices, where, load_lanes3(rows, (), IMPULSES) / h, load_lanes(rows, IMPULSES + 3) / h
    )
    friction, twist = _tangential(rows, int64(FRICTIONS)) / h, load_lanes(rows, FRICTIONS + 2) / h
    scatter_rows(results[FRICTION_FORCE:], indices, where, friction, twist)

    normal = load_lanes3(rows, (), NORMAL)
    load, approach, moment = splat(0), splat(0), normal * 0
    for row in range(POINTS, POINTS_END, POINT_ROWS):
        total = load_lanes(rows, row + TOTAL)
        load, moment = load + total, moment + load_lanes3(rows, (), row) * total
        approach += select(total > 0, load_lanes(rows, row + APPROACH) * total, 0)
    impulse = normal * load + _tangential(rows, int64(TOTAL_FRICTION))
    scatter_rows(results[TOTAL_IMPULSE:], indices, where, impulse, approach / load)
    scatter_rows(results[PRESSURE:], indices, where, moment / load, load)
