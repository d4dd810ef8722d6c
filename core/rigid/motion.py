"""Moves the bodies: by what the solver found, or along their keyframes."""

import math

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import (
    Quat,
    apply,
    compose,
    conjugate,
    inverse,
    load_mat,
    load_quat,
    mat_from_quat,
    product,
    quat_from_turn,
    rotate,
    store_mat,
    store_quat,
    transposed,
    unit_quat,
    unrotate,
)
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, add3, dot, length, like, load3, store3
from .batches import BATCHES, MOVER_ROWS, MOVERS, Plan
from .bodies import FIXED, FREE, HELD, Bodies, Pieces, to_world
from .constraints import SHIFT, SPIN, TURN, VELOCITY, Work, remember
from .solver import BATCHES_AN_ITEM, MOVERS_AN_ITEM, items_for

_LARGEST_TURN = 0.2  # rad in one step of free tumbling
_MOST_TURNS = 32


@inline
def update_inverses(bodies: Bodies, body: int) -> None:
    turn, scale = mat_from_quat(load_quat(bodies.orientation, body)), 1.0 if bodies.mode[body] == FREE else 0.0
    rest = inverse(load_mat(bodies.inertia, body))
    scaled = rest[0] * scale, rest[1] * scale, rest[2] * scale
    bodies.inverse_mass[body] = scale / bodies.mass[body]
    store_mat(bodies.inverse_inertia, body, product(product(turn, scaled), transposed(turn)))


@kernel
def move_bodies(work: Work, plan: Plan, patches: np.ndarray, bodies: Bodies, dt: float) -> None:
    movers, batches = plan.movers[: plan.counts[MOVERS]], plan.counts[BATCHES]
    parallel_for(_remember_some, items_for(batches, np.int64(BATCHES_AN_ITEM)), (work, batches, patches))
    parallel_for(_move_some, items_for(len(movers), np.int64(MOVERS_AN_ITEM)), (work.motion, movers, bodies, dt))
    for body in range(len(bodies.mode)):
        if bodies.mode[body] == HELD and bodies.awake[body]:
            add3(bodies.centre, body, load3(bodies.velocity, body) * dt)
            turned = compose(quat_from_turn(load3(bodies.spin, body) * dt), load_quat(bodies.orientation, body))
            store_quat(bodies.orientation, body, unit_quat(turned))


@routine
def _remember_some(item: int, work: Work, batches: int, patches: np.ndarray) -> None:
    for batch in range(item * BATCHES_AN_ITEM, min((item + 1) * BATCHES_AN_ITEM, batches)):
        remember(work, batch, patches)


@routine
def _move_some(item: int, motion: np.ndarray, movers: np.ndarray, bodies: Bodies, dt: float) -> None:
    for mover in range(max(item * MOVERS_AN_ITEM, 1), min((item + 1) * MOVERS_AN_ITEM, len(movers))):
        if movers[mover, 1]:
            continue
        body, row = np.int64(movers[mover, 0]), mover * MOVER_ROWS
        old_spin = load3(bodies.spin, body)
        spin, turn = like(old_spin, load3(motion, row + SPIN)), like(old_spin, load3(motion, row + TURN))
        orientation, spin = _tumble(bodies, body, spin, turn, dt)
        add3(bodies.centre, body, load3(motion, row + SHIFT))
        store3(bodies.velocity, body, load3(motion, row + VELOCITY))
        store3(bodies.spin, body, spin)
        store_quat(bodies.orientation, body, unit_quat(orientation))
        update_inverses(bodies, body)


@inline
def _tumble(bodies: Bodies, body: int, spin: Vec3, turn: Vec3, dt: float) -> tuple[Quat, Vec3]:
    """Turns a body so that its angular momentum is kept, which makes its spin wander, by the midpoint rule."""
    orientation, inertia = load_quat(bodies.orientation, body), load_mat(bodies.inertia, body)
    give, steps = inverse(inertia), int(min(length(spin) * dt / _LARGEST_TURN, _MOST_TURNS)) + 1
    momentum = rotate(orientation, apply(inertia, unrotate(orientation, spin)))
    step, energy, wandered = dt / steps, dot(momentum, spin), spin
    for _ in range(steps):
        half = compose(quat_from_turn(wandered * (0.5 * step)), orientation)
        midway = rotate(half, apply(give, unrotate(half, momentum)))
        orientation = compose(quat_from_turn(turn / steps + (midway - spin) * step), orientation)
        wandered = rotate(orientation, apply(give, unrotate(orientation, momentum)))
        if dot(momentum, wandered) > energy:  # a needle's small inertia magnifies any error
            scale = math.sqrt(energy / dot(momentum, wandered))
            momentum, wandered = momentum * scale, wandered * scale
    return orientation, wandered


@inline
def _turn_between(start: Quat, end: Quat) -> Vec3:
    """The shorter way, as an axis times an angle."""
    w, axis = compose(end, conjugate(start))
    sine = length(axis)
    return axis * (math.copysign(2 * math.atan2(sine, abs(w)), w) / sine) if sine > 1e-12 else axis * 0


@kernel
def follow_keys(
    bodies: Bodies,
    pieces: Pieces,
    keyed: np.ndarray,
    held: np.ndarray,
    position: np.ndarray,
    orientation: np.ndarray,
    time_left: float,
) -> None:
    """Gives each held body the steady motion that brings its piece to this pose in the time left; lets others go."""
    for key in range(len(keyed)):
        piece, body = keyed[key], np.int64(pieces.body[keyed[key]])
        if bodies.mode[body] == FIXED:
            continue
        if held[key] or bodies.mode[body] == HELD:
            bodies.mode[body], bodies.awake[body], bodies.still_time[body] = HELD if held[key] else FREE, True, 0.0
            update_inverses(bodies, body)
        if held[key]:
            target = compose(unit_quat(load_quat(orientation, key)), conjugate(load_quat(pieces.orientation, piece)))
            centre = load3(position, key) + rotate(
                target, load3(bodies.rest_centre, body) - load3(pieces.position, piece)
            )
            shift, turn = (
                centre - load3(bodies.centre, body),
                _turn_between(load_quat(bodies.orientation, body), target),
            )
            bodies.awake[body] = length(shift) + length(turn) * bodies.radius[body] > 1e-6 * bodies.radius[body]
            store3(bodies.velocity, body, shift * (bodies.awake[body] / time_left))
            store3(bodies.spin, body, turn * (bodies.awake[body] / time_left))


@kernel
def pose_pieces(
    bodies: Bodies, pieces: Pieces, moved: np.ndarray, position: np.ndarray, orientation: np.ndarray
) -> None:
    """Updates the pieces of the bodies that have `moved`, and clears that flag."""
    for piece in range(len(pieces.body)):
        body = np.int64(pieces.body[piece])
        if moved[body]:
            w, axis = compose(load_quat(bodies.orientation, body), load_quat(pieces.orientation, piece))
            old_w, old_axis = load_quat(orientation, piece)
            sign = 1.0 if w * old_w + dot(axis, old_axis) >= 0 else -1.0
            store3(position, piece, to_world(bodies, body, load3(pieces.position, piece)))
            store_quat(orientation, piece, (w * sign, axis * sign))
    for body in range(len(moved)):
        moved[body] = False
