"""The solver bodies one at a time and in float64, for the types of constraint that are not solved eight at a time."""

from typing import NamedTuple

import numpy as np
from numba import float64, int64

from ...compute.jit import inline
from ...compute.rotation import Mat3, apply
from ...compute.vec import Vec3, add3, cross, like, load3, vec3
from ...ports.inertia import inverse_mass_along
from .bound import Islands
from .solver_body import (
    ANGULAR_VELOCITY,
    BODY_ROWS,
    DELTA_POSITION,
    DELTA_ROTATION,
    DIAGONAL,
    OFF_DIAGONAL,
    VELOCITY,
    symmetric,
)


class SolverBodies(NamedTuple):
    motion: np.ndarray  # as in `Work`
    response: np.ndarray


@inline
def row_of(islands: Islands, body: int, root: int) -> int:
    """A body's first row, or 0 unless it is in that island: another may be on another thread."""
    return int64(islands.solver_body[body] * BODY_ROWS if islands.root[body] == root else 0)


@inline
def _wide(rows: np.ndarray, row: int) -> Vec3:
    return like(vec3(0.0, 0.0, 0.0), load3(rows, row))


@inline
def velocities(bodies: SolverBodies, row: int) -> tuple[Vec3, Vec3]:
    return _wide(bodies.motion, row + VELOCITY), _wide(bodies.motion, row + ANGULAR_VELOCITY)


@inline
def deltas(bodies: SolverBodies, row: int) -> tuple[Vec3, Vec3]:
    """Of position and rotation, since the step began."""
    return _wide(bodies.motion, row + DELTA_POSITION), _wide(bodies.motion, row + DELTA_ROTATION)


@inline
def inverses(bodies: SolverBodies, row: int) -> tuple[float, Mat3]:
    """Of mass and inertia, as the step began."""
    inertia = symmetric(_wide(bodies.response, row + DIAGONAL), _wide(bodies.response, row + OFF_DIAGONAL))
    return float64(bodies.response[row + DIAGONAL, 3]), inertia


@inline
def inverse_effective_mass(bodies: SolverBodies, row: int, arm: Vec3, direction: Vec3) -> float:
    inverse_mass, inverse_inertia = inverses(bodies, row)
    return inverse_mass_along(inverse_mass, inverse_inertia, arm, direction)


@inline
def push(bodies: SolverBodies, row: int, arm: Vec3, impulse: Vec3) -> None:
    inverse_mass, inverse_inertia = inverses(bodies, row)
    add3(bodies.motion, row + VELOCITY, impulse * inverse_mass)
    add3(bodies.motion, row + ANGULAR_VELOCITY, apply(inverse_inertia, cross(arm, impulse)))


@inline
def extrapolated(memory: np.ndarray, value: float, beta: float, is_first: bool) -> float:
    """As `solver_body.extrapolate`. The memory is two numbers: the last start, and the direction."""
    value += 0.0 if is_first else beta * memory[1]
    memory[0], memory[1] = value, 0.0 if is_first else value - memory[0]
    return value
