"""Works out what stays the same through a tick for a batch of patches: arms, masses, softness, friction's place."""

import numpy as np
from numba import int64

from ...compute.jit import inline, routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes, load_lanes3, splat, store_lanes, store_lanes3
from ...compute.rotation import apply
from ...compute.vec import Real, Vec3, cross, dot, length, maximum, minimum, normalized, perpendicular, select, vec3
from ..collision import patch
from ..tolerances import FASTEST_PARTING, PARTING_RATE, ROLLING_RESISTANCE, SLOWEST_BOUNCE
from . import constraints as at
from .batches import OTHER, OWN, PATCH
from .constraints import BATCH_ROWS, POINT_ROWS, POINTS, Work, load_motion, parting_speed, responses

_LEVEL = 0.002  # of the radius: points whose gaps differ by less land together


@inline
def _from_patches(patches: np.ndarray, row: int, work: Work, batch: int) -> tuple[Vec3, Real]:
    return gather_rows(patches[row:], work.lanes, (batch, PATCH))


@inline
def _mobility(rows: np.ndarray, arm: Vec3, along: Vec3, pushed: Vec3) -> Real:
    """The speed along one direction that a unit impulse along another gives at the arm."""
    (own, other), far = responses(rows), arm + load_lanes3(rows, (), at.OFFSET)
    turning = dot(cross(arm, along), apply(own[1], cross(arm, pushed)))
    turning += dot(cross(far, along), apply(other[1], cross(far, pushed)))
    return (own[0] + other[0]) * dot(along, pushed) + turning


@inline
def _turning_mass(rows: np.ndarray, axis: Vec3) -> Real:
    own, other = responses(rows)
    return _inverse(dot(axis, apply(own[1], axis) + apply(other[1], axis)))


@inline
def _inverse(value: Real) -> Real:
    return select(value > 1e-30, 1 / value, 0)


@routine
def prepare(work: Work, batch: int, patches: np.ndarray, substeps: int) -> None:
    rows = work.batches[batch]
    for side, first in ((OWN, at.OWN_RESPONSE), (OTHER, at.OTHER_RESPONSE)):
        diagonal, inverse_mass = gather_rows(work.response[at.DIAGONAL :], work.lanes, (batch, side))
        store_lanes3(rows, (), first, diagonal)
        store_lanes3(rows, (), first + 3, gather_rows(work.response[at.OFF_DIAGONAL :], work.lanes, (batch, side))[0])
        store_lanes(rows, first + 6, inverse_mass)
    normal, friction = _from_patches(patches, int64(patch.NORMAL), work, batch)
    offset, restitution = _from_patches(patches, int64(patch.OFFSET), work, batch)
    sizes = _from_patches(patches, int64(patch.SIZES), work, batch)[0]
    radius, ball = sizes.x, sizes.y
    store_lanes3(rows, (), at.NORMAL, normal)
    store_lanes3(rows, (), at.OFFSET, offset)
    store_lanes(rows, at.FRICTION, friction)
    store_lanes(rows, at.RESTITUTION, restitution)
    store_lanes(rows, at.PARTING, minimum(radius * PARTING_RATE, FASTEST_PARTING))

    motion, level = load_motion(work, batch, int64(at.VELOCITY)), _LEVEL * radius + 1e-9
    pushes, last_push = _from_patches(patches, int64(patch.PUSHES), work, batch)
    middle, weights, load = normal * 0, splat(1e-30), pushes.x + pushes.y + pushes.z + last_push
    for point in range(4):
        row, push = POINTS + point * POINT_ROWS, (pushes.x, pushes.y, pushes.z, last_push)[point]
        arm, gap = _from_patches(patches, patch.POINTS + point, work, batch)
        store_lanes3(rows, (), row, arm)
        store_lanes(rows, row + at.GAP, gap)
        store_lanes(
            rows, row + at.MASS, select(gap < patch.UNUSED / 2, _inverse(_mobility(rows, arm, normal, normal)), 0)
        )
        store_lanes(rows, row + at.PUSH, push)
        store_lanes(rows, row + at.PUSHED, splat(0))
        approach = -parting_speed(motion, normal, cross(arm, normal), cross(arm + offset, normal))
        store_lanes(rows, row + at.APPROACH, approach)
        # Friction acts where the load is: where it was, or else at the points that are about to touch.
        nearness = 1 / (1 + maximum(gap, 0) / level)
        weight = nearness * nearness * (0.1 + push * _inverse(load))
        middle, weights = middle + arm * weight, weights + weight
    _prepare_friction(rows, middle / weights, _from_patches(patches, int64(patch.GRIP), work, batch))
    rows[at.REPEATS, 0] = at.LANDING_REPEATS if _any_lands_flat(rows, level) else 1

    spin = motion[1] - motion[3]  # a true ball would roll for ever; this never takes more than half its spin a tick
    halting = length(spin) * _turning_mass(rows, normalized(spin)) * (0.5 / substeps)
    store_lanes3(rows, (), at.ROLL, normalized(spin) * -minimum(ROLLING_RESISTANCE * ball * load, halting))


@inline
def _any_lands_flat(rows: np.ndarray, level: Real) -> bool:
    """Whether two points of a patch strike at once. One pass would let the first of them tip the body over."""
    flat, second = 0, POINTS + POINT_ROWS
    gap, approach = load_lanes(rows, POINTS + at.GAP), load_lanes(rows, POINTS + at.APPROACH)
    for row in range(second, BATCH_ROWS, POINT_ROWS):
        alike = abs(load_lanes(rows, row + at.APPROACH) - approach) < 0.01 * approach
        flat |= lane_bits(alike & (abs(load_lanes(rows, row + at.GAP) - gap) < level) & (approach > SLOWEST_BOUNCE))
    return flat != 0


@inline
def _prepare_friction(rows: np.ndarray, middle: Vec3, grip: tuple[Vec3, Real]) -> None:
    normal = load_lanes3(rows, (), at.NORMAL)
    along = perpendicular(normal)
    across = cross(normal, along)
    a, b = _mobility(rows, middle, along, along), _mobility(rows, middle, across, across)
    unit = _inverse(a + b)  # keeps the determinant within float32 for any mass
    a, b, mixed = a * unit, b * unit, _mobility(rows, middle, along, across) * unit
    store_lanes3(rows, (), at.TANGENT, along)
    store_lanes3(rows, (), at.MIDDLE, middle)
    store_lanes3(rows, (), at.SLIDE_MASS, vec3(b, a, -mixed) * (unit * _inverse(a * b - mixed * mixed)))
    store_lanes(rows, at.TWIST_MASS, _turning_mass(rows, normal))
    store_lanes3(rows, (), at.SLIDES, vec3(dot(grip[0], along), dot(grip[0], across), grip[1]))
    store_lanes(rows, at.SLID, splat(0))
    store_lanes(rows, at.SLID + 1, splat(0))
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        store_lanes(rows, row + at.LEVER, length(cross(load_lanes3(rows, (), row) - middle, normal)))
