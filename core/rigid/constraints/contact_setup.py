"""Works out what stays the same through a step for a batch of manifolds: arms, masses, and where friction acts."""

from typing import Any

import numpy as np
from numba import int64

from ...compute.jit import inline
from ...compute.lanes import gather_rows, load_lanes, load_lanes3, splat, store_lanes, store_lanes3
from ...compute.rotation import apply
from ...compute.vec import Real, Vec3, cross, dot, length, maximum, minimum, perpendicular, select, vec3
from .. import tuning
from ..collision import manifold
from . import contact as at
from .contact import POINT_ROWS, POINTS, POINTS_END, along_normal, levers, responses
from .solver_body import DIAGONAL, KICK, MANIFOLD, OFF_DIAGONAL, OTHER, OWN, VELOCITY, Work, load_motion

_LEVEL = 0.002  # of the radius: points whose separations differ by less land together


@inline
def _gather(manifolds: np.ndarray, row: int, work: Work, batch: int) -> tuple[Vec3, Real]:
    return gather_rows(manifolds[row:], work.indices, (batch, MANIFOLD))


@inline
def _inverse_effective_mass(rows: np.ndarray, arm: Vec3, along: Vec3, impulse_direction: Vec3) -> Real:
    """The speed along one direction that a unit impulse along another gives at the arm."""
    (own, other), far = responses(rows), arm + load_lanes3(rows, (), at.OFFSET)
    angular_response = dot(cross(arm, along), apply(own[1], cross(arm, impulse_direction)))
    angular_response += dot(cross(far, along), apply(other[1], cross(far, impulse_direction)))
    return (own[0] + other[0]) * dot(along, impulse_direction) + angular_response


@inline
def _inverse(value: Real) -> Real:
    return select(value > 1e-30, 1 / value, 0)


@inline
def prepare(work: Work, batch: int, manifolds: np.ndarray, h: Any) -> None:
    rows, indices = work.batches[batch], work.indices
    for side, first in ((OWN, at.OWN_RESPONSE), (OTHER, at.OTHER_RESPONSE)):
        diagonal, inverse_mass = gather_rows(work.response[DIAGONAL:], indices, (batch, side))
        store_lanes3(rows, (), first, diagonal)
        store_lanes3(rows, (), first + 3, gather_rows(work.response[OFF_DIAGONAL:], indices, (batch, side))[0])
        store_lanes(rows, first + 6, inverse_mass)
    normal, friction = _gather(manifolds, int64(manifold.NORMAL), work, batch)
    offset, restitution = _gather(manifolds, int64(manifold.OFFSET), work, batch)
    sizes, kicks = _gather(manifolds, int64(manifold.SIZES), work, batch)[0], work.response[KICK:]
    kick = gather_rows(kicks, indices, (batch, OTHER))[0] - gather_rows(kicks, indices, (batch, OWN))[0]
    store_lanes3(rows, (), at.NORMAL, normal)
    store_lanes3(rows, (), at.OFFSET, offset)
    store_lanes(rows, at.FRICTION, friction)
    store_lanes(rows, at.RESTITUTION, restitution)
    store_lanes(rows, at.ACCELERATION, dot(kick, normal) / h)
    _prepare_scales(rows, sizes.x, sizes.y, sizes.z)
    for row in (at.BOUNCING, at.TOTAL_FRICTION, at.TOTAL_FRICTION + 1, at.IMPULSES + 4, at.IMPULSES + 5):
        store_lanes(rows, row, splat(0))

    motion, level = load_motion(work, batch, int64(VELOCITY)), _LEVEL * sizes.x + 1e-9
    forces, last_force = _gather(manifolds, int64(manifold.FORCES), work, batch)
    centre, weights, load = normal * 0, splat(1e-30), forces.x + forces.y + forces.z + last_force
    # What animation pinches cannot give way, so its forces would grow from step to step, and fling it once it is free.
    most = tuning.SPECIFIC_STRENGTH * _inverse(2 * sizes.x * load_lanes(rows, at.INVERSE_MASS))
    duration = select(load > most, most / load, 1) * h
    for point in range(4):
        row, force = POINTS + point * POINT_ROWS, (forces.x, forces.y, forces.z, last_force)[point]
        arm, separation = _gather(manifolds, manifold.POINTS + point, work, batch)
        mass = _inverse(_inverse_effective_mass(rows, arm, normal, normal))
        store_lanes3(rows, (), row, arm)
        store_lanes(rows, row + at.SEPARATION, separation)
        store_lanes(rows, row + at.MASS, select(separation < manifold.UNUSED / 2, mass, 0))
        store_lanes(rows, row + at.TOTAL, splat(0))
        store_lanes(rows, row + at.APPROACH, -along_normal(motion, normal, levers(rows, row, normal)))
        store_lanes(rows, at.IMPULSES + point, force * duration)
        # Friction acts where the load is: where it was, or else at the points that are about to touch.
        nearness = 1 / (1 + maximum(separation, 0) / level)
        weight = nearness * nearness * (0.1 + force * _inverse(load))
        centre, weights = centre + arm * weight, weights + weight
    sliding, twisting = _gather(manifolds, int64(manifold.FRICTION), work, batch)
    _prepare_friction(rows, centre / weights, sliding * duration, twisting * duration)


@inline
def _prepare_scales(rows: np.ndarray, radius: Real, rolling_arm: Real, inner_radius: Real) -> None:
    own, other = responses(rows)
    size = minimum(inner_radius / tuning.ORDINARY_INNER_RADIUS, 1)
    speed = minimum(radius * tuning.DEPENETRATION_RATE, tuning.FASTEST_DEPENETRATION)
    store_lanes(rows, at.ROLLING_ARM, rolling_arm)
    store_lanes(rows, at.DEFLECTION, minimum(inner_radius * tuning.DEFLECTION, tuning.LARGEST_DEFLECTION))
    store_lanes(rows, at.DEPENETRATION, speed)
    store_lanes(rows, at.INVERSE_MASS, own[0] + other[0])
    store_lanes(rows, at.INVERSE_MOMENT, (own[0] + other[0]) * _inverse(radius))
    store_lanes(rows, at.WEIGHT, _inverse(size))


@inline
def _prepare_friction(rows: np.ndarray, centre: Vec3, sliding: Vec3, twisting: Real) -> None:
    normal, (own, other) = load_lanes3(rows, (), at.NORMAL), responses(rows)
    along = perpendicular(normal)
    across = cross(normal, along)
    a, b = _inverse_effective_mass(rows, centre, along, along), _inverse_effective_mass(rows, centre, across, across)
    unit = _inverse(a + b)  # keeps the determinant within float32 for any mass
    a, b, mixed = a * unit, b * unit, _inverse_effective_mass(rows, centre, along, across) * unit
    store_lanes3(rows, (), at.TANGENT, along)
    store_lanes3(rows, (), at.CENTRE, centre)
    store_lanes3(rows, (), at.SLIDE_MASS, vec3(b, a, -mixed) * (unit * _inverse(a * b - mixed * mixed)))
    store_lanes(rows, at.TWIST_MASS, _inverse(dot(normal, apply(own[1], normal) + apply(other[1], normal))))
    store_lanes3(rows, (), at.FRICTIONS, vec3(dot(sliding, along), dot(sliding, across), twisting))
    store_lanes3(rows, (), at.ROLLING, normal * 0)
    for row in range(POINTS, POINTS_END, POINT_ROWS):
        store_lanes(rows, row + at.LEVER, length(cross(load_lanes3(rows, (), row) - centre, normal)))
