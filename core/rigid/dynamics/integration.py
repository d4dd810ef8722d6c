"""What a step does to its solver bodies, a *block* of eight at a time: load, accelerate, move and store."""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline
from ...compute.lanes import gather_rows, load_lanes, load_lanes3, scatter_rows, splat, store_lanes, store_lanes3
from ...compute.rotation import (
    Mat3,
    Quat,
    apply,
    compose,
    inverse,
    load_mat,
    load_quat,
    rotate,
    store_quat,
    unit_quat,
    unrotate,
)
from ...compute.vec import Vec3, cross, dot, like, load3, select, sqrt, store3, vec3
from ...ports.bodies import Bodies, Loads
from ...ports.inertia import plus, scaled
from ..collision.manifold import MANIFOLD_ROWS, SURFACE_SPIN, SURFACE_VELOCITY
from ..constraints.solver_body import (
    ANGULAR_KICK,
    ANGULAR_VELOCITY,
    BODY_ROWS,
    DELTA_POSITION,
    DIAGONAL,
    KICK,
    OFF_DIAGONAL,
    VELOCITY,
    Work,
    extrapolate,
    load_symmetric,
)

# A block's rows of lanes. The inertia is that of the step's beginning, scaled to a trace of 1, and ROTATION is the
# quaternion since then. INTEGRATED is the part of the delta rotation that is in it.
INERTIA, INVERSE_INERTIA, ROTATION, INTEGRATED, _STARTS, _DIRECTIONS, _UNBOUNCED, BLOCK_ROWS = (
    0,
    6,
    12,
    16,
    19,
    25,
    31,
    37,
)
_EIGHT_BODIES = BODY_ROWS * np.arange(8, dtype=np.int32)[None]


class Outcome(NamedTuple):
    """By body: where the step would leave it."""

    velocity: np.ndarray  # (b, 3)
    angular_velocity: np.ndarray  # (b, 3)
    delta_position: np.ndarray  # (b, 3)
    orientation: np.ndarray  # (b, 4)


class Forces(NamedTuple):
    loads: Loads
    gravity: np.ndarray  # (3,) m/s²
    gravity_scale: np.ndarray  # (b,)


@inline
def accelerations(bodies: Bodies, forces: Forces, body: int) -> tuple[float, Mat3, Vec3, Vec3]:
    """The inverse mass and inertia, with what the loads add to them, and the linear and angular acceleration."""
    loads, turning = forces.loads, load_mat(bodies.inverse_inertia, body)
    inverse_mass, added = 1 / (bodies.mass[body] + loads.added_mass[body]), load_mat(loads.added_inertia, body)
    if added[0].x + added[1].y + added[2].z > 0:
        turning = inverse(plus(inverse(turning), added))
    weight = load3(forces.gravity, ()) * (bodies.mass[body] * forces.gravity_scale[body])
    return (
        inverse_mass,
        turning,
        (weight + load3(loads.force, body)) * inverse_mass,
        apply(turning, load3(loads.torque, body)),
    )


@inline
def turned(orientation: Quat, turn: Vec3) -> Quat:
    """For small turns, by the series for the tangent of half the angle."""
    square = dot(turn, turn)
    return unit_quat(compose((like(square, 1), turn * (0.5 + square * (1 / 24 + square / 240))), orientation))


@inline
def _gather(array: np.ndarray, block: int, row: int) -> Vec3:
    return gather_rows(array[8 * BODY_ROWS * block + row :], _EIGHT_BODIES, 0)[0]


@inline
def _scatter(array: np.ndarray, block: int, row: int, vector: Vec3) -> None:
    scatter_rows(array[8 * BODY_ROWS * block + row :], _EIGHT_BODIES, 0, vector, splat(0))


@inline
def _store_symmetric(rows: np.ndarray, first: int, which: int, m: Mat3) -> None:
    rows[first, which], rows[first + 1, which], rows[first + 2, which] = m[0].x, m[1].y, m[2].z
    rows[first + 3, which], rows[first + 4, which], rows[first + 5, which] = m[0].y, m[0].z, m[1].z


@inline
def load_block(
    work: Work,
    rows: np.ndarray,
    block: int,
    sources: np.ndarray,
    manifolds: np.ndarray,
    bodies: Bodies,
    forces: Forces,
    h: float,
) -> None:
    for row in range(_STARTS):
        store_lanes(rows, row, splat(1 if row == ROTATION else 0))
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
        if body >= 0 and not manifold:
            inverse_mass, turning, linear, angular = accelerations(bodies, forces, body)
            store3(work.response, row + DIAGONAL, vec3(turning[0].x, turning[1].y, turning[2].z))
            store3(work.response, row + OFF_DIAGONAL, vec3(turning[0].y, turning[0].z, turning[1].z))
            store3(work.response, row + KICK, linear * h)
            store3(work.response, row + ANGULAR_KICK, angular * h)
            work.response[row + DIAGONAL, 3], inertia = inverse_mass, inverse(turning)
            trace = inertia[0].x + inertia[1].y + inertia[2].z
            _store_symmetric(rows, int64(INERTIA), which, scaled(inertia, 1 / trace))
            _store_symmetric(rows, int64(INVERSE_INERTIA), which, scaled(turning, trace))


@inline
def _rotation(rows: np.ndarray) -> Quat:
    return load_lanes(rows, ROTATION), load_lanes3(rows, (), ROTATION + 1)


@inline
def rotation_of(blocks: np.ndarray, index: int) -> Quat:
    """One solver body's, since the step began."""
    rows, which = blocks[index >> 3], index & 7
    axis = vec3(rows[ROTATION + 1, which], rows[ROTATION + 2, which], rows[ROTATION + 3, which])
    return rows[ROTATION, which] + 0.0, like(vec3(0.0, 0.0, 0.0), axis)


@inline
def accelerate(work: Work, rows: np.ndarray, block: int, h: Any) -> None:
    """Adds the forces, and Euler's equations: seen from the body, its angular momentum turns against it."""
    rotation, angular = _rotation(rows), _gather(work.motion, block, int64(ANGULAR_VELOCITY))
    before = after = unrotate(rotation, angular)
    momentum = turned_momentum = apply(load_symmetric(rows, int64(INERTIA)), before)
    for _ in range(2):  # the implicit midpoint rule, with Cayley's rotation
        turn = (before + after) * (-0.5 * h)
        swept = cross(turn, momentum)
        change = (swept + cross(turn, swept) * 0.5) / (1 + 0.25 * dot(turn, turn))
        after, turned_momentum = before + apply(load_symmetric(rows, int64(INVERSE_INERTIA)), change), momentum + change
    energy, new_energy = dot(before, momentum), dot(after, turned_momentum)
    after *= select(
        (energy > 1e-20) & (new_energy > 1e-20), sqrt(energy / new_energy), 1
    )  # a needle magnifies any error
    angular += rotate(rotation, after - before) + _gather(work.response, block, int64(ANGULAR_KICK))
    _scatter(work.motion, block, int64(ANGULAR_VELOCITY), angular)
    linear = _gather(work.motion, block, int64(VELOCITY)) + _gather(work.response, block, int64(KICK))
    _scatter(work.motion, block, int64(VELOCITY), linear)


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
def move(work: Work, rows: np.ndarray, block: int, h: Any) -> None:
    for row in range(2):
        delta = _gather(work.motion, block, DELTA_POSITION + row) + _gather(work.motion, block, VELOCITY + row) * h
        _scatter(work.motion, block, DELTA_POSITION + row, delta)
    w, axis = turned(_rotation(rows), delta - load_lanes3(rows, (), INTEGRATED))
    store_lanes(rows, ROTATION, w)
    store_lanes3(rows, (), ROTATION + 1, axis)
    store_lanes3(rows, (), INTEGRATED, delta)


@inline
def store_block(
    work: Work, blocks: np.ndarray, block: int, sources: np.ndarray, orientation: np.ndarray, outcome: Outcome
) -> None:
    for index in range(8 * block, 8 * block + 8):
        body, row = int64(sources[index, 0]), index * BODY_ROWS
        if body >= 0 and not sources[index, 1]:
            store3(outcome.velocity, body, load3(work.motion, row + VELOCITY))
            store3(outcome.angular_velocity, body, load3(work.motion, row + ANGULAR_VELOCITY))
            store3(outcome.delta_position, body, load3(work.motion, row + DELTA_POSITION))
            store_quat(outcome.orientation, body, compose(rotation_of(blocks, index), load_quat(orientation, body)))
