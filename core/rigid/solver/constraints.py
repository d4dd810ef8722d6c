"""Eight contact patches at a time: soft springs at the points, and friction and twist at their middle.

A soft constraint has a frequency and a damping ratio whatever the masses: with ω = 2πf, a = 2ζ + hω and b = hωa, the
impulse is -m (v + gap ω / a) b / (1 + b) - (what it has pushed so far) / (1 + b).
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import int64

from ...compute.jit import inline, routine
from ...compute.lanes import (
    gather_rows,
    lane_bits,
    load_lanes,
    load_lanes3,
    scatter_rows,
    splat,
    store_lanes,
    store_lanes3,
)
from ...compute.rotation import Mat3, apply
from ...compute.vec import Real, Vec3, cross, dot, maximum, minimum, select, sqrt, vec3
from ..collision import patch
from ..tolerances import CONTACT_DAMPING, CONTACT_FREQUENCY, SETTLED, SLOWEST_BOUNCE
from .batches import OTHER, OWN, PATCH

# A mover's rows in `motion`: the last two are sums over the substeps so far.
VELOCITY, SPIN, SHIFT, TURN = range(4)
# and in `response`: inverse inertia xx, yy, zz and inverse mass; xy, xz, yz; what forces add in one substep.
DIAGONAL, OFF_DIAGONAL, KICK, SPIN_KICK = range(4)

# A batch's rows of lanes.
NORMAL, TANGENT, OFFSET, MIDDLE, OWN_RESPONSE, OTHER_RESPONSE = 0, 3, 6, 9, 12, 19
SLIDE_MASS, TWIST_MASS, FRICTION, SLIDES, TWIST, SLID = 26, 29, 30, 31, 33, 34
PARTING, REPEATS, ROLL, RESTITUTION, POINTS = 36, 37, 38, 41, 42
# and each point's, after its arm. PUSH is the impulse of one substep, and PUSHED that of the whole tick.
GAP, MASS, PUSH, PUSHED, LEVER, APPROACH, POINT_ROWS = range(3, 10)
BATCH_ROWS = POINTS + 4 * POINT_ROWS
LANDING_REPEATS = 12

_STEP_ANGLE = 2 * np.pi * CONTACT_FREQUENCY  # hω
_RATE = _STEP_ANGLE / (2 * CONTACT_DAMPING + _STEP_ANGLE)  # hω / a
_SOFTNESS = 1 / (1 + _STEP_ANGLE * (2 * CONTACT_DAMPING + _STEP_ANGLE))  # 1 / (1 + b)

Motion: TypeAlias = tuple[Vec3, Vec3, Vec3, Vec3]  # own velocity and spin, then the other's
Response: TypeAlias = tuple[Real, Mat3]  # inverse mass and inertia


class Work(NamedTuple):
    motion: np.ndarray  # (movers x 4, 4) float32
    response: np.ndarray  # (movers x 4, 4) float32
    batches: np.ndarray  # (batches, BATCH_ROWS, 8) float32
    lanes: np.ndarray  # as in `Plan`
    arrivals: np.ndarray  # (nodes, 8) int64: the first counts how often a child of the node has finished


@inline
def load_motion(work: Work, batch: int, linear: int) -> Motion:
    lanes, moving, turning = work.lanes, work.motion[linear:], work.motion[linear + 1 :]
    return (
        gather_rows(moving, lanes, (batch, OWN))[0],
        gather_rows(turning, lanes, (batch, OWN))[0],
        gather_rows(moving, lanes, (batch, OTHER))[0],
        gather_rows(turning, lanes, (batch, OTHER))[0],
    )


@inline
def _store_motion(work: Work, batch: int, motion: Motion) -> None:
    lanes, moving, turning, zero = work.lanes, work.motion[VELOCITY:], work.motion[SPIN:], splat(0)
    scatter_rows(moving, lanes, (batch, OWN), motion[0], zero)
    scatter_rows(turning, lanes, (batch, OWN), motion[1], zero)
    scatter_rows(moving, lanes, (batch, OTHER), motion[2], zero)
    scatter_rows(turning, lanes, (batch, OTHER), motion[3], zero)


@inline
def _response(rows: np.ndarray, first: int) -> Response:
    on, off = load_lanes3(rows, (), first), load_lanes3(rows, (), first + 3)
    return load_lanes(rows, first + 6), (vec3(on.x, off.x, off.y), vec3(off.x, on.y, off.z), vec3(off.y, off.z, on.z))


@inline
def responses(rows: np.ndarray) -> tuple[Response, Response]:
    return _response(rows, int64(OWN_RESPONSE)), _response(rows, int64(OTHER_RESPONSE))


@inline
def parting_speed(motion: Motion, direction: Vec3, own_lever: Vec3, other_lever: Vec3) -> Real:
    """The relative speed along a direction, where each lever is arm x direction."""
    return dot(motion[0] - motion[2], direction) + (dot(motion[1], own_lever) - dot(motion[3], other_lever))


@inline
def _pushed(motion: Motion, rows: np.ndarray, force: Vec3, own_torque: Vec3, other_torque: Vec3, size: Real) -> Motion:
    own, other = responses(rows)
    return (
        motion[0] + force * own[0] * size,
        motion[1] + apply(own[1], own_torque) * size,
        motion[2] - force * other[0] * size,
        motion[3] - apply(other[1], other_torque) * size,
    )


@inline
def sliding_impulse(rows: np.ndarray, first: int) -> Vec3:
    """The vector whose two tangential parts are in the rows from `first` on."""
    along = load_lanes3(rows, (), TANGENT)
    return along * load_lanes(rows, first) + cross(load_lanes3(rows, (), NORMAL), along) * load_lanes(rows, first + 1)


@routine
def warm_start(work: Work, batch: int) -> None:
    """Repeats the impulses of the last substep."""
    rows = work.batches[batch]
    normal, force = load_lanes3(rows, (), NORMAL), sliding_impulse(rows, int64(SLIDES))
    load, moment = splat(0), normal * 0
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        push = load_lanes(rows, row + PUSH)
        load, moment = load + push, moment + load_lanes3(rows, (), row) * push
    torque = cross(load_lanes3(rows, (), MIDDLE), force) + cross(moment, normal) + normal * load_lanes(rows, TWIST)
    torque, force = torque + load_lanes3(rows, (), ROLL), force + normal * load
    other_torque = torque + cross(load_lanes3(rows, (), OFFSET), force)
    motion = load_motion(work, batch, int64(VELOCITY))
    _store_motion(work, batch, _pushed(motion, rows, force, torque, other_torque, splat(1)))


@routine
def solve(work: Work, batch: int, inverse_h: Any, is_relaxing: bool, is_extra: bool) -> int:
    """One pass. Relaxing leaves out the springs, which takes back the speed that pushing overlaps apart has added.

    The last relaxing pass of a substep, which is not an extra one, adds its impulses to those of the tick.
    Returns a bit for each lane that has not settled.
    """
    rows, springs, counts = (
        work.batches[batch],
        splat(0 if is_relaxing else 1),
        splat(1 if is_relaxing and not is_extra else 0),
    )
    motion, moved = load_motion(work, batch, int64(VELOCITY)), load_motion(work, batch, int64(SHIFT))
    normal, rate, firm = load_lanes3(rows, (), NORMAL), springs * _RATE * inverse_h, 1 - springs * _SOFTNESS
    offset_lever, unsettled = cross(load_lanes3(rows, (), OFFSET), normal), 0
    for turn in range(1 if is_extra else int64(rows[REPEATS, 0])):
        landing = splat(1) if turn else firm  # what is left from the last substep fades, but a new blow stops in full
        for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
            own_lever = cross(load_lanes3(rows, (), row), normal)
            other_lever = own_lever + offset_lever
            gap = load_lanes(rows, row + GAP) + parting_speed(moved, normal, own_lever, other_lever)
            bias = select(gap > 0, gap * inverse_h, maximum(gap * rate, -load_lanes(rows, PARTING)))
            mass, before = load_lanes(rows, row + MASS) * select(gap > 0, 1, firm), load_lanes(rows, row + PUSH)
            kept = before * select(gap > 0, landing, firm)
            push = maximum(kept - mass * bias - mass * parting_speed(motion, normal, own_lever, other_lever), 0)
            motion = _pushed(motion, rows, normal, own_lever, other_lever, push - before)
            store_lanes(rows, row + PUSH, push)
            unsettled |= lane_bits(abs(push - before) > mass * SETTLED)
    _store_motion(work, batch, _solve_friction(rows, motion, counts))
    return unsettled


@inline
def _solve_friction(rows: np.ndarray, motion: Motion, counts: Real) -> Motion:
    limit = twist_limit = splat(0)
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        push = load_lanes(rows, row + PUSH)
        store_lanes(rows, row + PUSHED, load_lanes(rows, row + PUSHED) + push * counts)
        grip = load_lanes(rows, FRICTION) * push
        limit, twist_limit = limit + grip, twist_limit + grip * load_lanes(rows, row + LEVER)
    normal, before = load_lanes3(rows, (), NORMAL), load_lanes3(rows, (), SLIDES)
    twist = before.z - load_lanes(rows, TWIST_MASS) * dot(motion[1] - motion[3], normal)
    twist = minimum(maximum(twist, -twist_limit), twist_limit)
    motion = _pushed(motion, rows, normal * 0, normal, normal, twist - before.z)

    along, arm, mass = load_lanes3(rows, (), TANGENT), load_lanes3(rows, (), MIDDLE), load_lanes3(rows, (), SLIDE_MASS)
    across, other_arm = cross(normal, along), arm + load_lanes3(rows, (), OFFSET)
    slip = motion[0] - motion[2] + cross(motion[1], arm) - cross(motion[3], other_arm)
    u, v = dot(slip, along), dot(slip, across)
    first, second = before.x - mass.x * u - mass.z * v, before.y - mass.z * u - mass.y * v
    # While it slides, one mass serves both ways, so that friction ends up squarely against the slip.
    plain = minimum(mass.x, mass.y)
    sticks = first * first + second * second <= limit * limit
    first, second = select(sticks, first, before.x - plain * u), select(sticks, second, before.y - plain * v)
    scale = minimum(limit / sqrt(first * first + second * second + 1e-36), 1)
    first, second = first * scale, second * scale
    store_lanes3(rows, (), SLIDES, vec3(first, second, twist))
    store_lanes(rows, SLID, load_lanes(rows, SLID) + first * counts)
    store_lanes(rows, SLID + 1, load_lanes(rows, SLID + 1) + second * counts)
    force = along * (first - before.x) + across * (second - before.y)
    return _pushed(motion, rows, force, cross(arm, force), cross(other_arm, force), splat(1))


@routine
def bounce(work: Work, batch: int, inverse_h: Any) -> None:
    """Sends the points that struck in this tick back at their share of the speed with which they arrived."""
    rows, motion = work.batches[batch], load_motion(work, batch, int64(VELOCITY))
    normal, restitution = load_lanes3(rows, (), NORMAL), load_lanes(rows, RESTITUTION)
    kicks, lanes = work.response[KICK:], work.lanes
    pull = gather_rows(kicks, lanes, (batch, OTHER))[0] - gather_rows(kicks, lanes, (batch, OWN))[0]
    acceleration = dot(pull, normal) * inverse_h
    for _ in range(1 + int64(rows[REPEATS, 0])):
        for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
            arm, approach = load_lanes3(rows, (), row), load_lanes(rows, row + APPROACH)
            own_lever, other_lever = cross(arm, normal), cross(arm + load_lanes3(rows, (), OFFSET), normal)
            arrival = sqrt(maximum(approach * approach + 2 * acceleration * maximum(load_lanes(rows, row + GAP), 0), 0))
            pushed, mass = load_lanes(rows, row + PUSHED), load_lanes(rows, row + MASS)
            push = maximum(
                mass * (restitution * arrival - parting_speed(motion, normal, own_lever, other_lever)), -pushed
            )
            bounces = (restitution > 0) & (approach > SLOWEST_BOUNCE) & (pushed > 0)
            push = select(bounces, push, 0)
            motion = _pushed(motion, rows, normal, own_lever, other_lever, push)
            store_lanes(rows, row + PUSHED, pushed + push)
    _store_motion(work, batch, motion)


@routine
def store_impulses(work: Work, batch: int, patches: np.ndarray) -> None:
    """Keeps the impulses for the next tick to start from."""
    rows, row = work.batches[batch], POINTS + PUSH
    pushes = vec3(load_lanes(rows, row), load_lanes(rows, row + POINT_ROWS), load_lanes(rows, row + 2 * POINT_ROWS))
    scatter_rows(patches[patch.PUSHES :], work.lanes, (batch, PATCH), pushes, load_lanes(rows, row + 3 * POINT_ROWS))
    grip = sliding_impulse(rows, int64(SLIDES))
    scatter_rows(patches[patch.GRIP :], work.lanes, (batch, PATCH), grip, load_lanes(rows, TWIST))
