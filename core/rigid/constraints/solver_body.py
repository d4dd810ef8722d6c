"""The solver's float32 copies of the bodies. A step can be solved again, since nothing else changes until it is kept.

Something that impulses cannot move, such as a collider, is a solver body with an inverse mass of zero.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from ...compute.jit import inline
from ...compute.lanes import gather_rows, load_lanes3, scatter_rows, splat, store_lanes3
from ...compute.rotation import Mat3
from ...compute.vec import Real, Vec3, vec3

# A solver body's rows in `motion`. The deltas are sums over the substeps so far.
VELOCITY, ANGULAR_VELOCITY, DELTA_POSITION, DELTA_ROTATION, BODY_ROWS = range(5)
# and in `response`: inverse inertia xx, yy, zz and inverse mass; xy, xz, yz; what forces add to the two velocities in
# a substep.
DIAGONAL, OFF_DIAGONAL, KICK, ANGULAR_KICK = range(4)
# A batch's rows of indices: the first rows of its manifold, bodies and results; its island's row.
MANIFOLD, OWN, OTHER, RESULT, ISLAND, INDEX_ROWS = range(6)
# An island's columns in `control`: the weight of the last direction in this pass; 1 while it iterates; the time into
# the substep at which it bounces.
BETA, IS_ACTIVE, IMPACT_TIME = range(3)
# and in `sums`, for one pass: the energy of the changes; their squared speeds, scaled by size; the first bounce.
ENERGY, ERROR, FIRST_IMPACT = range(3)

Motion: TypeAlias = tuple[Vec3, Vec3, Vec3, Vec3]  # linear and angular of the owner, then of the other


class Work(NamedTuple):
    motion: np.ndarray  # (bodies x BODY_ROWS, 4) float32
    response: np.ndarray  # likewise
    batches: np.ndarray  # (batches, rows, 8) float32
    indices: np.ndarray  # (batches, INDEX_ROWS, 8) int32
    control: np.ndarray  # (island rows, 4) float32; the first is for spare lanes, and never active
    sums: np.ndarray  # likewise, with padding


@inline
def load_motion(work: Work, batch: int, linear: int) -> Motion:
    """`linear` is VELOCITY or DELTA_POSITION."""
    indices, moving, turning = work.indices, work.motion[linear:], work.motion[linear + 1 :]
    return (
        gather_rows(moving, indices, (batch, OWN))[0],
        gather_rows(turning, indices, (batch, OWN))[0],
        gather_rows(moving, indices, (batch, OTHER))[0],
        gather_rows(turning, indices, (batch, OTHER))[0],
    )


@inline
def store_motion(work: Work, batch: int, linear: int, motion: Motion) -> None:
    indices, moving, turning, zero = work.indices, work.motion[linear:], work.motion[linear + 1 :], splat(0)
    scatter_rows(moving, indices, (batch, OWN), motion[0], zero)
    scatter_rows(turning, indices, (batch, OWN), motion[1], zero)
    scatter_rows(moving, indices, (batch, OTHER), motion[2], zero)
    scatter_rows(turning, indices, (batch, OTHER), motion[3], zero)


@inline
def symmetric(on: Vec3, off: Vec3) -> Mat3:
    """From xx, yy, zz and xy, xz, yz."""
    return vec3(on.x, off.x, off.y), vec3(off.x, on.y, off.z), vec3(off.y, off.z, on.z)


@inline
def load_symmetric(rows: np.ndarray, first: int) -> Mat3:
    return symmetric(load_lanes3(rows, (), first), load_lanes3(rows, (), first + 3))


@inline
def extrapolate(rows: np.ndarray, start: int, direction: int, value: Vec3, beta: Real, is_first: bool) -> Vec3:
    """The step of nonlinear conjugate gradients between two passes (Silcowitz-Hansen, Niebe and Erleben 2010).

    It is linear, so taking it for impulses and velocities alike keeps them consistent.
    """
    if is_first:
        store_lanes3(rows, (), direction, splat(vec3(0.0, 0.0, 0.0)))
    else:
        value = value + load_lanes3(rows, (), direction) * beta
        store_lanes3(rows, (), direction, value - load_lanes3(rows, (), start))
    store_lanes3(rows, (), start, value)
    return value
