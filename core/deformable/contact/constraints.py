"""Turns contacts into constraints that the substeps of one contact step can solve without any geometry.

A constraint watches s = Σ wᵢ xᵢ over its rows of cloth. An obstacle's share of the pair becomes a steady drift.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, load_lanes, load_lanes3, splat, store_lanes, store_lanes3
from ...compute.lanes import lane as lane_of
from ...compute.threads import parallel_for
from ...compute.vec import Real, clamp, dot, length, maximum, minimum, select
from ..tuning import (
    CLOTH_LEEWAY,
    CREEP,
    DEPENETRATION_SPEED,
    OUTLIERS,
    PADDING,
    PADDING_FREQUENCY,
    PULL_FROM_CLOTH,
    PULL_FROM_OBSTACLE,
    PUSH_SPEED,
    RECOVERY,
    SLIDE,
    TRAVEL,
)
from .pairs import CROSSED, GAP, NORMAL
from .schedule import BODY_GROUP, GROUPS, Schedule
from .tree import Paths

# The rows of a batch, after its four weights and its normal.
ANCHOR, DRIFT = 7, 10  # the anchor is where s would be had it stuck; the drift is in metres a substep
FRICTION = 13
# Heights along the normal, in metres from the anchor. Between two cloths the outer part of the gap is a spring: were
# all of it hard, a crease finer than the mesh would jam with forces that have no bound.
SURFACE, CORE, SPRING = 14, 15, 16  # where the gap is whole; where it turns hard; the fraction that a substep restores
LEVEL, RISE = 17, 18  # nothing is pushed above level + substep * rise, so an overlap ends without a bounce
THICKNESS, PUSH = 19, 20  # m: of the cloth, and what the last substep had to undo
_FIELDS = 21

URGENCIES = 256  # substeps


class Constraints(NamedTuple):
    rows: np.ndarray  # (batches, 4, 8) int32; slots that are not cloth repeat the first, with no weight
    values: np.ndarray  # (batches, _FIELDS, 8) float32
    widths: np.ndarray  # as in Schedule
    batches: np.ndarray
    bodies: np.ndarray  # int32: the body of each constraint in the body group


class Timing(NamedTuple):
    substep: float  # s
    horizon: int  # the substeps from `now` to `ahead`
    is_starting: bool  # cloth that began too near something only creeps away from it


class Materials(NamedTuple):
    root_friction: np.ndarray  # (rows,) float32: the square root of the friction coefficient
    body: np.ndarray  # (rows,) int32: the rigid body, or -1
    cloth_rows: int


def empty_constraints(batches: int, schedule: Schedule) -> Constraints:
    rows, values = np.empty((batches, 4, 8), np.int32), np.empty((batches, _FIELDS, 8), np.float32)
    return Constraints(rows, values, schedule.widths, schedule.batches, np.empty(0, np.int32))


@kernel
def describe(
    rows: np.ndarray,
    values: np.ndarray,
    paths: Paths,
    materials: Materials,
    timing: Timing,
    schedule: Schedule,
    constraints: Constraints,
    urgencies: np.ndarray,
) -> int:
    """Fills the constraints, and returns the number of substeps for which nearly all are good.

    `urgencies[group, k]` counts those that go out of date after k substeps.
    """
    parallel_for(_describe_group, GROUPS, (rows, values, paths, materials, timing, schedule, constraints, urgencies))
    outdated = 0
    for lifetime in range(URGENCIES):
        for group in range(GROUPS):
            outdated += urgencies[group, lifetime]
        if outdated > OUTLIERS * len(rows):
            return lifetime
    return URGENCIES


@routine
def _describe_group(
    group: int,
    rows: np.ndarray,
    values: np.ndarray,
    paths: Paths,
    materials: Materials,
    timing: Timing,
    schedule: Schedule,
    constraints: Constraints,
    urgencies: np.ndarray,
) -> None:
    first, end = schedule.batches[group, 0], schedule.batches[group, 2]
    for batch in range(first, end):
        for lane in range(8):
            constraints.rows[batch, 0, lane] = -1
    for member in range(schedule.members[group], schedule.members[group + 1]):
        contact, place = schedule.order[member], schedule.places[member]
        batch = first + (place >> 3)
        _copy_to_lane(rows, values, contact, materials, constraints.rows[batch], constraints.values[batch], place & 7)
        if group == BODY_GROUP:
            constraints.bodies[place] = max(materials.body[rows[contact, 0]], materials.body[rows[contact, 3]])
    for batch in range(first, end):
        slots, fields, used = constraints.rows[batch], constraints.values[batch], 8
        while slots[0, used - 1] < 0:  # a spare lane repeats the first, and so writes the same result
            used -= 1
            for slot in range(4):
                slots[slot, used] = slots[slot, 0]
            for field in range(_FIELDS):
                fields[field, used] = fields[field, 0]
        lifetimes = _describe_batch(constraints, batch, paths, timing)
        for lane in range(used):
            urgencies[group, int(lane_of(lifetimes, lane))] += 1
        for slot in range(1, 4):
            for lane in range(8):
                slots[slot, lane] = slots[slot, lane] if slots[slot, lane] < materials.cloth_rows else slots[0, lane]


@inline
def _copy_to_lane(
    rows: np.ndarray,
    values: np.ndarray,
    contact: int,
    materials: Materials,
    slots: np.ndarray,
    fields: np.ndarray,
    lane: int,
) -> None:
    """Puts cloth first. Its weights on an obstacle add up to 1."""
    at, to = np.uint64(contact), np.uint64(lane)
    flipped = rows[at, 0] >= materials.cloth_rows
    sign = np.float32(-1 if flipped else 1)
    for slot in range(4):
        source = np.uint64(3 - slot if flipped else slot)
        slots[slot, to], fields[slot, to] = rows[at, source], values[at, source] * sign
    for axis in range(NORMAL, NORMAL + 3):
        fields[axis, to] = values[at, axis] * sign
    fields[LEVEL, to] = values[at, GAP]
    fields[FRICTION, to] = (
        materials.root_friction[np.uint32(rows[at, 0])] * materials.root_friction[np.uint32(rows[at, 3])]
    )


@inline
def _describe_batch(constraints: Constraints, batch: int, paths: Paths, timing: Timing) -> Real:
    """Returns the number of substeps for which each constraint is good."""
    rows, values, per_substep = constraints.rows, constraints.values, 1 / timing.horizon
    origin, radius = gather_rows(paths.now, rows, (batch, 0))
    predicted = gather_rows(paths.ahead, rows, (batch, 0))[0] - origin
    offset = anchor = travel = drift = origin * 0.0
    for slot in range(1, 4):
        position, own_radius = gather_rows(paths.now, rows, (batch, slot))
        move, weight = gather_rows(paths.ahead, rows, (batch, slot))[0] - position, load_lanes(values, (batch, slot))
        of_cloth = select(own_radius > 0, weight, 0.0)
        offset += (position - origin) * weight
        anchor += (position - origin) * of_cloth
        travel += (move - predicted) * (weight * per_substep)
        drift += move * ((of_cloth - weight) * per_substep)
        store_lanes(values, (batch, slot), of_cloth)
    anchor = select(own_radius > 0, anchor, anchor + origin)

    normal, gap = load_lanes3(values, batch, NORMAL), load_lanes(values, (batch, LEVEL))
    room, is_crossed = dot(normal, offset) - gap, gap <= CROSSED
    fastest = CREEP if timing.is_starting else PUSH_SPEED
    rise = clamp(-RECOVERY * per_substep * room, 0.0, fastest * timing.substep)
    phase = (PADDING_FREQUENCY * timing.substep) ** 2
    eagerness = 2.0 * radius * gap * (1 / CROSSED)
    pull = eagerness * select(own_radius > 0, splat(PULL_FROM_CLOTH), PULL_FROM_OBSTACLE)
    surface, padding = select(is_crossed, pull, -room), select(own_radius > 0, PADDING * gap, 0.0)
    store_lanes3(values, batch, ANCHOR, anchor)
    store_lanes3(values, batch, DRIFT, drift)
    # The padding's spring acts in full. Were it let in anew in each step, it would pump a pile at that rhythm.
    level = minimum(-room, splat(0.0) if timing.is_starting else padding)
    store_lanes(values, (batch, LEVEL), select(is_crossed, 0.0, level))
    store_lanes(values, (batch, RISE), select(is_crossed, DEPENETRATION_SPEED * timing.substep * eagerness, rise))
    store_lanes(values, (batch, FRICTION), select(is_crossed, 0.0, load_lanes(values, (batch, FRICTION))))
    store_lanes(values, (batch, SURFACE), surface)
    store_lanes(values, (batch, CORE), select(is_crossed, -np.inf, surface - padding))
    store_lanes(values, (batch, SPRING), splat(phase / (1 + phase)))
    store_lanes(values, (batch, THICKNESS), maximum(2.0 * radius, splat(1e-6)))
    store_lanes(values, (batch, PUSH), splat(0.0))

    speed = maximum(-dot(normal, travel), length(travel) * (TRAVEL / SLIDE))
    lifetime = (
        (maximum(room, splat(0.0)) + 2.0 * TRAVEL * radius) / speed * select(own_radius > 0, CLOTH_LEEWAY, splat(1.0))
    )
    return select((gap > 0) & (lifetime < URGENCIES - 1), lifetime, URGENCIES - 1)
