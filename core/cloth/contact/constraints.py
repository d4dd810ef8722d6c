"""Turns contacts into constraints that the substeps of one contact step can solve without any geometry.

A constraint watches s = Σ wᵢ xᵢ over its rows of cloth. An obstacle's share of the pair becomes a steady drift.
"""

from typing import Any, NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, dot, length, load3
from .pairs import GAP, PARTING, TIED, normal_of, offset_of
from .schedule import BODY_GROUP, GROUPS, Schedule, cloth_slots
from .tree import Paths

# The rows of a batch, after its four weights.
NORMAL, ANCHOR, DRIFT = 4, 7, 10  # the anchor is where s would be had it stuck; the drift is in metres a substep
LEVEL, RISE = 13, 14  # m: s may not sink below anchor + level + substep * rise, along the normal
FRICTION, LIMIT = 15, 16  # the limit is the largest push, in metres a substep; it is negative for a tie
_FIELDS = 17

_RECOVERY = 0.5  # the share of a missing gap that one step wins back
_PARTING_SPEED = 0.3  # m/s
_PARTING_ACCELERATION = 1000.0  # m/s²: enough to lift a hundred rows, and no more
_TRAVEL, _SLIDE = 2.0, 8.0  # cloth thicknesses that a pair may close and slide by before contacts are found again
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
    push_speed: float  # m/s: pairs that are too near part no faster


class Materials(NamedTuple):
    grip: np.ndarray  # (rows,) float32: the square root of the friction coefficient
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
) -> None:
    """Fills the constraints. `urgencies[group, k]` counts those that go out of date after k substeps."""
    parallel_for(_describe_group, GROUPS, (rows, values, paths, materials, timing, schedule, constraints, urgencies))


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
    for batch in range(schedule.batches[group, 0], schedule.batches[group, 2]):
        for lane in range(8):
            constraints.rows[batch, 0, lane] = -1
    for member in range(schedule.members[group], schedule.members[group + 1]):
        contact, place = schedule.order[member], schedule.places[member]
        batch, lane = schedule.batches[group, 0] + (place >> 3), np.uint64(place & 7)
        to_rows, to_values = constraints.rows[batch], constraints.values[batch]
        lifetime = _describe(rows, values, contact, paths, materials, timing, to_rows, to_values, lane)
        urgencies[group, lifetime] += 1
        if group == BODY_GROUP:
            constraints.bodies[place] = max(materials.body[rows[contact, 0]], materials.body[rows[contact, 3]])
    for batch in range(schedule.batches[group, 0], schedule.batches[group, 2]):
        for lane in range(1, 8):
            if constraints.rows[batch, 0, lane] < 0:  # a spare lane repeats the first, and so writes the same result
                for slot in range(4):
                    constraints.rows[batch, slot, lane] = constraints.rows[batch, slot, 0]
                for field in range(_FIELDS):
                    constraints.values[batch, field, lane] = constraints.values[batch, field, 0]


@inline
def _describe(
    rows: np.ndarray,
    values: np.ndarray,
    contact: int,
    paths: Paths,
    materials: Materials,
    timing: Timing,
    to_rows: np.ndarray,
    to_values: np.ndarray,
    lane: Any,
) -> int:
    """Returns the number of substeps for which the constraint is good."""
    first, end = cloth_slots(rows, contact, materials.cloth_rows)
    sign = -1.0 if first else 1.0  # so that the weights of cloth on an obstacle add up to 1
    offset = offset_of(rows, values, contact, paths.now) * sign
    travel = (offset_of(rows, values, contact, paths.ahead) * sign - offset) / timing.horizon
    normal, origin = normal_of(values, contact) * sign, load3(paths.now, rows[contact, first])
    anchor = drift = origin * 0.0
    for step in range(4):
        slot = (first + step) & 3
        row, weight = rows[contact, slot], values[contact, slot] * sign
        if step < end - first:
            to_rows[step, lane], to_values[step, lane] = row, weight
            anchor += (load3(paths.now, row) - origin) * weight
        else:
            to_rows[step, lane], to_values[step, lane] = rows[contact, first], 0.0
            drift -= (load3(paths.ahead, row) - load3(paths.now, row)) * (weight / timing.horizon)
    if end - first < 4:
        anchor += origin

    gap, room = values[contact, GAP], dot(normal, offset) - values[contact, GAP]
    level, rise, limit = min(-room, 0.0), 0.0, np.inf
    friction = materials.grip[rows[contact, 0]] * materials.grip[rows[contact, 3]]
    if gap == TIED:
        anchor, limit = anchor - offset, -1.0
    elif gap == PARTING:
        level, rise, limit = 0.0, _PARTING_SPEED * timing.substep, _PARTING_ACCELERATION * timing.substep**2
        friction = 0.0
    elif room < 0:
        rise = min(-_RECOVERY * room / timing.horizon, timing.push_speed * timing.substep)
    _store(to_values, NORMAL, lane, normal)
    _store(to_values, ANCHOR, lane, anchor)
    _store(to_values, DRIFT, lane, drift)
    to_values[LEVEL, lane], to_values[RISE, lane] = level, rise
    to_values[FRICTION, lane], to_values[LIMIT, lane] = friction, limit

    thickness, closing = 2 * paths.now[rows[contact, first], 3], -dot(normal, travel)
    lifetime = (max(room, 0.0) + _TRAVEL * thickness) / max(closing, length(travel) * (_TRAVEL / _SLIDE), 1e-30)
    return int(lifetime) if gap > 0 and lifetime < URGENCIES else URGENCIES - 1


@inline
def _store(values: np.ndarray, field: int, lane: Any, vector: Vec3) -> None:
    values[field, lane], values[field + 1, lane], values[field + 2, lane] = vector.x, vector.y, vector.z
