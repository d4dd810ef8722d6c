"""Eight contact patches at a time: soft springs at the points, and friction and twist at their middle.

A soft constraint has a frequency and a damping ratio whatever the masses: with ω = 2πf, a = 2ζ + hω and b = hωa, the
impulse is -m (v + gap ω / a) b / (1 + b) - (what it has pushed so far) / (1 + b).
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..compute.jit import inline, routine
from ..compute.lanes import gather_rows, load_lanes, load_lanes3, scatter_rows, splat, store_lanes, store_lanes3
from ..compute.rotation import Mat3, apply
from ..compute.vec import Real, Vec3, cross, dot, length, maximum, minimum, perpendicular, select, sqrt, vec3
from . import patches as patch
from .batches import OTHER, OWN, PATCH
from .tolerances import CONTACT_DAMPING, CONTACT_FREQUENCY, FASTEST_PARTING, PARTING_RATE, SLOWEST_BOUNCE

# A mover's rows in `motion`: the last two are sums over the substeps so far.
VELOCITY, SPIN, SHIFT, TURN = range(4)
# and in `response`: inverse inertia xx, yy, zz and inverse mass; xy, xz, yz; what forces add in one substep.
DIAGONAL, OFF_DIAGONAL, KICK, SPIN_KICK = range(4)

# A batch's rows of lanes.
NORMAL, TANGENT, OFFSET, MIDDLE, OWN_RESPONSE, OTHER_RESPONSE = 0, 3, 6, 9, 12, 19
SLIDE_MASS, TWIST_MASS, FRICTION, SLIDES, TWIST, SLID = 26, 29, 30, 31, 33, 34
RATE, SOFTNESS, PARTING, RESTITUTION, POINTS = 36, 37, 38, 39, 40
# and each point's, after its arm. PUSH is the impulse of one substep, and PUSHED that of the whole tick.
GAP, MASS, PUSH, PUSHED, LEVER, APPROACH, POINT_ROWS = range(3, 10)
BATCH_ROWS = POINTS + 4 * POINT_ROWS

Motion: TypeAlias = tuple[Vec3, Vec3, Vec3, Vec3]  # own velocity and spin, then the other's
Response: TypeAlias = tuple[Real, Mat3]  # inverse mass and inertia


class Work(NamedTuple):
    motion: np.ndarray  # (movers x 4, 4) float32
    response: np.ndarray  # (movers x 4, 4) float32
    batches: np.ndarray  # (batches, BATCH_ROWS, 8) float32
    lanes: np.ndarray  # as in `Plan`


@inline
def _gather(rows: np.ndarray, row: int, work: Work, batch: int, column: int) -> tuple[Vec3, Real]:
    return gather_rows(rows[row:], work.lanes, (batch, column))


@inline
def _load_motion(work: Work, batch: int, linear: int) -> Motion:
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
def _responses(rows: np.ndarray) -> tuple[Response, Response]:
    return _response(rows, np.int64(OWN_RESPONSE)), _response(rows, np.int64(OTHER_RESPONSE))


@inline
def _parting(motion: Motion, direction: Vec3, own_lever: Vec3, other_lever: Vec3) -> Real:
    """The relative speed along a direction, where each lever is arm x direction."""
    return dot(motion[0] - motion[2], direction) + (dot(motion[1], own_lever) - dot(motion[3], other_lever))


@inline
def _pushed(motion: Motion, rows: np.ndarray, force: Vec3, own_torque: Vec3, other_torque: Vec3, size: Real) -> Motion:
    own, other = _responses(rows)
    return (
        motion[0] + force * own[0] * size,
        motion[1] + apply(own[1], own_torque) * size,
        motion[2] - force * other[0] * size,
        motion[3] - apply(other[1], other_torque) * size,
    )


@inline
def _give(rows: np.ndarray, arm: Vec3, along: Vec3, pushed: Vec3) -> Real:
    """The speed along one direction that a unit impulse along another gives at the arm."""
    (own, other), far = _responses(rows), arm + load_lanes3(rows, (), OFFSET)
    turning = dot(cross(arm, along), apply(own[1], cross(arm, pushed)))
    return (
        (own[0] + other[0]) * dot(along, pushed) + turning + dot(cross(far, along), apply(other[1], cross(far, pushed)))
    )


@inline
def _inverse(value: Real) -> Real:
    return select(value > 1e-30, 1 / value, 0)


@routine
def prepare(work: Work, batch: int, patches: np.ndarray, h: Any) -> None:
    rows, column = work.batches[batch], np.int64(PATCH)
    for side, first in ((OWN, OWN_RESPONSE), (OTHER, OTHER_RESPONSE)):
        diagonal, inverse_mass = _gather(work.response, np.int64(DIAGONAL), work, batch, side)
        store_lanes3(rows, (), first, diagonal)
        store_lanes3(rows, (), first + 3, _gather(work.response, np.int64(OFF_DIAGONAL), work, batch, side)[0])
        store_lanes(rows, first + 6, inverse_mass)
    normal, friction = _gather(patches, np.int64(patch.NORMAL), work, batch, column)
    offset, restitution = _gather(patches, np.int64(patch.OFFSET), work, batch, column)
    radius = _gather(patches, np.int64(patch.PLANE), work, batch, column)[1]
    store_lanes3(rows, (), NORMAL, normal)
    store_lanes3(rows, (), OFFSET, offset)
    store_lanes(rows, FRICTION, friction)
    store_lanes(rows, RESTITUTION, restitution)
    store_lanes(rows, PARTING, minimum(radius * PARTING_RATE, FASTEST_PARTING))
    step_angle = select(_responses(rows)[1][0] > 0, splat(1), 2) * (2 * np.pi * CONTACT_FREQUENCY)  # hω
    store_lanes(rows, RATE, step_angle / (step_angle + 2 * CONTACT_DAMPING) / h)
    store_lanes(rows, SOFTNESS, 1 / (1 + step_angle * (step_angle + 2 * CONTACT_DAMPING)))

    motion, (pushes, last_push) = (
        _load_motion(work, batch, np.int64(VELOCITY)),
        _gather(patches, np.int64(patch.PUSHES), work, batch, column),
    )
    middle, weights, load = normal * 0, splat(1e-30), pushes.x + pushes.y + pushes.z + last_push
    for point in range(4):
        row, push = POINTS + point * POINT_ROWS, (pushes.x, pushes.y, pushes.z, last_push)[point]
        arm, gap = _gather(patches, patch.POINTS + point, work, batch, column)
        speed = _parting(motion, normal, cross(arm, normal), cross(arm + offset, normal))
        store_lanes3(rows, (), row, arm)
        store_lanes(rows, row + GAP, gap)
        store_lanes(rows, row + MASS, select(gap < 0.5 * patch.UNUSED, _inverse(_give(rows, arm, normal, normal)), 0))
        store_lanes(rows, row + PUSH, push)
        store_lanes(rows, row + PUSHED, splat(0))
        store_lanes(rows, row + APPROACH, -speed)
        # Friction acts where the load is: where it was, or else at the points that are about to touch.
        nearness = 1 / (1 + maximum(gap, 0) / (0.002 * radius + 1e-9))
        weight = nearness * nearness * (0.1 + push * _inverse(load))
        middle, weights = middle + arm * weight, weights + weight
    _prepare_friction(rows, middle / weights, _gather(patches, np.int64(patch.GRIP), work, batch, column))


@inline
def _prepare_friction(rows: np.ndarray, middle: Vec3, grip: tuple[Vec3, Real]) -> None:
    normal, (own, other) = load_lanes3(rows, (), NORMAL), _responses(rows)
    along = perpendicular(normal)
    across = cross(normal, along)
    a, b, mixed = (
        _give(rows, middle, along, along),
        _give(rows, middle, across, across),
        _give(rows, middle, along, across),
    )
    unit = _inverse(a + b)  # keeps the determinant within float32 for any mass
    a, b, mixed = a * unit, b * unit, mixed * unit
    store_lanes3(rows, (), TANGENT, along)
    store_lanes3(rows, (), MIDDLE, middle)
    store_lanes3(rows, (), SLIDE_MASS, vec3(b, a, -mixed) * (unit * _inverse(a * b - mixed * mixed)))
    store_lanes(rows, TWIST_MASS, _inverse(dot(normal, apply(own[1], normal) + apply(other[1], normal))))
    store_lanes3(rows, (), SLIDES, vec3(dot(grip[0], along), dot(grip[0], across), grip[1]))
    store_lanes(rows, SLID, splat(0))
    store_lanes(rows, SLID + 1, splat(0))
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        store_lanes(rows, row + LEVER, length(cross(load_lanes3(rows, (), row) - middle, normal)))


@inline
def sliding_impulse(rows: np.ndarray, first: int) -> Vec3:
    """The vector whose two tangential parts are in the rows from `first` on."""
    along = load_lanes3(rows, (), TANGENT)
    return along * load_lanes(rows, first) + cross(load_lanes3(rows, (), NORMAL), along) * load_lanes(rows, first + 1)


@routine
def warm_start(work: Work, batch: int) -> None:
    """Repeats the impulses of the last substep."""
    rows = work.batches[batch]
    normal, force = load_lanes3(rows, (), NORMAL), sliding_impulse(rows, np.int64(SLIDES))
    load, moment = splat(0), normal * 0
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        push = load_lanes(rows, row + PUSH)
        load, moment = load + push, moment + load_lanes3(rows, (), row) * push
    torque = cross(load_lanes3(rows, (), MIDDLE), force) + cross(moment, normal) + normal * load_lanes(rows, TWIST)
    force += normal * load
    other_torque = torque + cross(load_lanes3(rows, (), OFFSET), force)
    motion = _load_motion(work, batch, np.int64(VELOCITY))
    _store_motion(work, batch, _pushed(motion, rows, force, torque, other_torque, splat(1)))


@routine
def solve(work: Work, batch: int, inverse_h: Any, is_relaxing: bool) -> None:
    """One pass. Relaxing leaves out the springs, which takes back the speed that pushing overlaps apart has added."""
    rows = work.batches[batch]
    motion, moved = _load_motion(work, batch, np.int64(VELOCITY)), _load_motion(work, batch, np.int64(SHIFT))
    normal = load_lanes3(rows, (), NORMAL)
    offset_lever, counts = cross(load_lanes3(rows, (), OFFSET), normal), splat(1 if is_relaxing else 0)
    rate, softness = load_lanes(rows, RATE) * (1 - counts), load_lanes(rows, SOFTNESS) * (1 - counts)
    load = twist_load = splat(0)
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        own_lever = cross(load_lanes3(rows, (), row), normal)
        other_lever = own_lever + offset_lever
        gap = load_lanes(rows, row + GAP) + _parting(moved, normal, own_lever, other_lever)
        bias = select(gap > 0, gap * inverse_h, maximum(gap * rate, -load_lanes(rows, PARTING)))
        soft, before = select(gap > 0, 0, softness), load_lanes(rows, row + PUSH)
        mass = load_lanes(rows, row + MASS) * (1 - soft)
        push = maximum(before * (1 - soft) - mass * bias - mass * _parting(motion, normal, own_lever, other_lever), 0)
        motion = _pushed(motion, rows, normal, own_lever, other_lever, push - before)
        store_lanes(rows, row + PUSH, push)
        store_lanes(rows, row + PUSHED, load_lanes(rows, row + PUSHED) + push * counts)
        load, twist_load = load + push, twist_load + push * load_lanes(rows, row + LEVER)
    friction = load_lanes(rows, FRICTION)
    _store_motion(work, batch, _rub(rows, motion, friction * load, friction * twist_load, counts))


@inline
def _rub(rows: np.ndarray, motion: Motion, limit: Real, twist_limit: Real, counts: Real) -> Motion:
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
    rows, motion = work.batches[batch], _load_motion(work, batch, np.int64(VELOCITY))
    normal, restitution = load_lanes3(rows, (), NORMAL), load_lanes(rows, RESTITUTION)
    kicks = _gather(work.response, np.int64(KICK), work, batch, np.int64(OTHER))[0]
    pull = dot(kicks - _gather(work.response, np.int64(KICK), work, batch, np.int64(OWN))[0], normal) * inverse_h
    for _ in range(3):
        for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
            arm, approach = load_lanes3(rows, (), row), load_lanes(rows, row + APPROACH)
            own_lever, other_lever = cross(arm, normal), cross(arm + load_lanes3(rows, (), OFFSET), normal)
            arrival = sqrt(maximum(approach * approach + 2 * pull * maximum(load_lanes(rows, row + GAP), 0), 0))
            pushed, mass = load_lanes(rows, row + PUSHED), load_lanes(rows, row + MASS)
            push = maximum(mass * (restitution * arrival - _parting(motion, normal, own_lever, other_lever)), -pushed)
            bounces = (restitution > 0) & (approach > SLOWEST_BOUNCE) & (pushed > 0)
            push = select(bounces, push, 0)
            motion = _pushed(motion, rows, normal, own_lever, other_lever, push)
            store_lanes(rows, row + PUSHED, pushed + push)
    _store_motion(work, batch, motion)


@routine
def remember(work: Work, batch: int, patches: np.ndarray) -> None:
    """Keeps the impulses for the next tick to start from."""
    rows, row = work.batches[batch], POINTS + PUSH
    pushes = vec3(load_lanes(rows, row), load_lanes(rows, row + POINT_ROWS), load_lanes(rows, row + 2 * POINT_ROWS))
    scatter_rows(patches[patch.PUSHES :], work.lanes, (batch, PATCH), pushes, load_lanes(rows, row + 3 * POINT_ROWS))
    grip = sliding_impulse(rows, np.int64(SLIDES))
    scatter_rows(patches[patch.GRIP :], work.lanes, (batch, PATCH), grip, load_lanes(rows, TWIST))
