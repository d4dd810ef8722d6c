"""What a step does to its solver bodies, a *block* of eight at a time: load, accelerate, move and store."""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline
from ...compute.lanes import gather_rows, load_lanes3, scatter_rows, splat, store_lanes3
from ...compute.rotation import (
    Mat3,
    apply,
    inverse,
    load_mat,
)
from ...compute.vec import Vec3, add3, cross, like, load3, store3, vec3
from ...ports.bodies import Bodies, Loads
from ...ports.inertia import plus
from ..collision.manifold import MANIFOLD_ROWS, SURFACE_SPIN, SURFACE_VELOCITY
from ..constraints.solver_body import (
    ANGULAR_KICK,
    ANGULAR_VELOCITY,
    BODY_ROWS,
    DELTA_POSITION,
    DELTA_ROTATION,
    DIAGONAL,
    KICK,
    OFF_DIAGONAL,
    VELOCITY,
    Work,
    extrapolate,
)

_STARTS, _DIRECTIONS, _UNBOUNCED, BLOCK_ROWS = range(0, 19, 6)  # a block's rows of lanes
_EIGHT_BODIES = BODY_ROWS * np.arange(8, dtype=np.int32)[None]


class Outcome(NamedTuple):
    """By body: what the step would do to it, if its inertia tensor did not rotate with it."""

    velocity: np.ndarray  # (b, 3)
    angular_velocity: np.ndarray  # (b, 3)
    delta_position: np.ndarray  # (b, 3)
    delta_rotation: np.ndarray  # (b, 3)
    is_turned: np.ndarray  # (b,) bool: its inertia tensor did rotate with it, as it does on a joint


class Forces(NamedTuple):
    loads: Loads
    gravity: np.ndarray  # (3,) m/s²
    gravity_scale: np.ndarray  # (b,)


@inline
def accelerations(bodies: Bodies, forces: Forces, body: int) -> tuple[float, Mat3, Vec3, Vec3]:
    """The inverse mass and inertia, with what the loads add to them, and the linear and angular acceleration."""
    loads, angular_response = forces.loads, load_mat(bodies.inverse_inertia, body)
    inverse_mass, added = 1 / (bodies.mass[body] + loads.added_mass[body]), load_mat(loads.added_inertia, body)
    if added[0].x + added[1].y + added[2].z > 0:
        angular_response = inverse(plus(inverse(angular_response), added))
    weight = load3(forces.gravity, ()) * (bodies.mass[body] * forces.gravity_scale[body])
    return (
        inverse_mass,
        angular_response,
        (weight + load3(loads.force, body)) * inverse_mass,
        apply(angular_response, load3(loads.torque, body)),
    )


@inline
def _gather(array: np.ndarray, block: int, row: int) -> Vec3:
    return gather_rows(array[8 * BODY_ROWS * block + row :], _EIGHT_BODIES, 0)[0]


@inline
def _scatter(array: np.ndarray, block: int, row: int, vector: Vec3) -> None:
    scatter_rows(array[8 * BODY_ROWS * block + row :], _EIGHT_BODIES, 0, vector, splat(0))


@inline
def load_block(
    work: Work,
    block: int,
    sources: np.ndarray,
    manifolds: np.ndarray,
    bodies: Bodies,
    forces: Forces,
    substeps: int,
    h: float,
) -> None:
    for which in range(8):
        index = 8 * block + which
        body, manifold, row = int64(sources[index, 0]), sources[index, 1] * MANIFOLD_ROWS, index * BODY_ROWS
        for part in range(row, row + BODY_ROWS):
            for column in range(4):
                work.motion[part, column] = work.response[part, column] = 0
        if body >= 0:
            store3(work.motion, row + VELOCITY, load3(bodies.velocity, body))
            store3(work.motion, row + ANGULAR_VELOCITY, load3(bodies.spin, body))
        elif manifold:
            store3(work.motion, row + VELOCITY, load3(manifolds, manifold + SURFACE_VELOCITY))
            store3(work.motion, row + ANGULAR_VELOCITY, load3(manifolds, manifold + SURFACE_SPIN))
        if manifold:  # a rotating surface's velocity under a carried body changes by ω x v h in each substep
            carried = like(load3(work.motion, row), load3(bodies.velocity, sources[index, 2]))
            kick = cross(load3(work.motion, row + ANGULAR_VELOCITY), carried) * like(carried.x, h)
            store3(work.response, row + KICK, kick)
            add3(work.motion, row + VELOCITY, kick * (-0.5 * (substeps + 1)))
        elif body >= 0:
            inverse_mass, angular_response, linear, angular = accelerations(bodies, forces, body)
            store3(
                work.response, row + DIAGONAL, vec3(angular_response[0].x, angular_response[1].y, angular_response[2].z)
            )
            store3(
                work.response,
                row + OFF_DIAGONAL,
                vec3(angular_response[0].y, angular_response[0].z, angular_response[1].z),
            )
            store3(work.response, row + KICK, linear * h)
            store3(work.response, row + ANGULAR_KICK, angular * h)
            work.response[row + DIAGONAL, 3] = inverse_mass


@inline
def extrapolate_block(work: Work, rows: np.ndarray, block: int, islands: np.ndarray, is_first: bool) -> None:
    beta = gather_rows(work.control, islands, block)[0].x
    for row in range(2):
        velocity = _gather(work.motion, block, VELOCITY + row)
        velocity = extrapolate(rows, _STARTS + 3 * row, _DIRECTIONS + 3 * row, velocity, beta, is_first)
        _scatter(work.motion, block, VELOCITY + row, velocity)


@inline
def time_bounces(work: Work, rows: np.ndarray, block: int, islands: np.ndarray, is_first: bool) -> None:
    """Moves each body as if it had kept its old velocity until the last round's time of impact."""
    time = gather_rows(work.control, islands, block)[0].z
    for row in range(2):
        velocity = _gather(work.motion, block, VELOCITY + row)
        if not is_first:
            early = (load_lanes3(rows, (), _UNBOUNCED + 3 * row) - velocity) * time
            _scatter(
                work.motion, block, DELTA_POSITION + row, _gather(work.motion, block, DELTA_POSITION + row) + early
            )
        store_lanes3(rows, (), _UNBOUNCED + 3 * row, velocity)


@inline
def accelerate(work: Work, block: int) -> None:
    for row in range(2):
        velocity = _gather(work.motion, block, VELOCITY + row) + _gather(work.response, block, KICK + row)
        _scatter(work.motion, block, VELOCITY + row, velocity)


@inline
def move(work: Work, block: int, h: Any) -> None:
    for row in range(2):
        delta = _gather(work.motion, block, DELTA_POSITION + row) + _gather(work.motion, block, VELOCITY + row) * h
        _scatter(work.motion, block, DELTA_POSITION + row, delta)


@inline
def store_block(work: Work, block: int, sources: np.ndarray, outcome: Outcome) -> None:
    for index in range(8 * block, 8 * block + 8):
        body, row = int64(sources[index, 0]), index * BODY_ROWS
        if body >= 0 and not sources[index, 1]:
            store3(outcome.velocity, body, load3(work.motion, row + VELOCITY))
            store3(outcome.angular_velocity, body, load3(work.motion, row + ANGULAR_VELOCITY))
            store3(outcome.delta_position, body, load3(work.motion, row + DELTA_POSITION))
            store3(outcome.delta_rotation, body, load3(work.motion, row + DELTA_ROTATION))
            outcome.is_turned[body] = False
