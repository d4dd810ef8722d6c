"""Moves the bodies by what the solver found, and the pieces with their bodies."""

import math

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import (
    Quat,
    apply,
    compose,
    inverse,
    load_mat,
    load_quat,
    quat_from_turn,
    rotate,
    store_quat,
    unit_quat,
    unrotate,
)
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, add3, dot, length, like, load3, store3
from ..ports.bodies import Bodies, Pieces, to_world, update_inverses
from .solver.batches import MOVER_ROWS, Plan, is_touching, node_of, regions_an_item
from .solver.constraints import SHIFT, SPIN, TURN, VELOCITY, Work, store_impulses
from .tolerances import TREMOR

_LARGEST_TURN = 0.2  # rad in one step of free tumbling
_MOST_TURNS = 32
_SLIGHT_TURN = 1e-3  # rad in a tick, below which the spin is simply kept
_BODIES_AN_ITEM = 64


@kernel
def move_bodies(work: Work, plan: Plan, patches: np.ndarray, bodies: Bodies, gravity: np.ndarray, dt: float) -> None:
    """Commits the tick."""
    size = regions_an_item(plan)
    parallel_for(_store_regions, len(plan.regions) // size, (size, work, plan, patches))
    size = _BODIES_AN_ITEM if size == 1 and len(plan.regions) > 1 else len(bodies.mode)
    items, g = (len(bodies.mode) + size - 1) // size, length(load3(gravity, ()))
    parallel_for(_move_some, items, (size, work.motion, plan, bodies, g, dt))


@routine
def _store_regions(item: int, size: int, work: Work, plan: Plan, patches: np.ndarray) -> None:
    """Each region also takes the nodes whose first region it is."""
    for region in range(item * size, (item + 1) * size):
        node = node_of(plan, region)
        while node:
            for batch in range(plan.node_start[node], plan.node_start[node + 1]):
                store_impulses(work, batch, patches)
            node = 0 if node & 1 else node >> 1


@routine
def _move_some(item: int, size: int, motion: np.ndarray, plan: Plan, bodies: Bodies, g: float, dt: float) -> None:
    for body in range(item * size, min((item + 1) * size, len(bodies.mode))):
        if not bodies.awake[body]:
            continue
        row, spin = plan.mover_of[body, 0] * MOVER_ROWS, load3(bodies.spin, body)
        if row:
            spin, turn = like(spin, load3(motion, row + SPIN)), like(spin, load3(motion, row + TURN))
            orientation, spin = _tumble(bodies, body, spin, turn, dt)
            add3(bodies.centre, body, load3(motion, row + SHIFT))
            velocity = like(spin, load3(motion, row + VELOCITY))
            kept = _tremor_damping(bodies, body, velocity, spin, g, dt) if is_touching(plan, body) else 1.0
            store3(bodies.velocity, body, velocity * kept)
            store3(bodies.spin, body, spin * kept)
        else:
            orientation = compose(quat_from_turn(spin * dt), load_quat(bodies.orientation, body))
            add3(bodies.centre, body, load3(bodies.velocity, body) * dt)
        store_quat(bodies.orientation, body, unit_quat(orientation))
        update_inverses(bodies, body)


@inline
def _tremor_damping(bodies: Bodies, body: int, velocity: Vec3, spin: Vec3, g: float, dt: float) -> float:
    """The share of its new speed that a body keeps. This stills the tremor of a heavy body on a light one.

    It acts only while the body slows, so it holds back nothing that begins to slide or topple.
    """
    old_velocity, old_spin, radius = load3(bodies.velocity, body), load3(bodies.spin, body), bodies.radius[body]
    before = dot(old_velocity, old_velocity) + 0.3 * radius**2 * dot(old_spin, old_spin)
    after = dot(velocity, velocity) + 0.3 * radius**2 * dot(spin, spin)
    is_tremor = after < before < TREMOR**2 * g * radius and length(velocity - old_velocity) < 0.9 * g * dt
    return math.sqrt(after / before) if is_tremor else 1.0


@inline
def _turned(orientation: Quat, turn: Vec3) -> Quat:
    """For small turns, by the series for the tangent of half the angle."""
    square = dot(turn, turn)
    return unit_quat(compose((1.0, turn * (0.5 + square * (1 / 24 + square / 240))), orientation))


@inline
def _tumble(bodies: Bodies, body: int, spin: Vec3, turn: Vec3, dt: float) -> tuple[Quat, Vec3]:
    """Turns a body so that its angular momentum is kept, which makes its spin wander, by the midpoint rule."""
    orientation, inertia = load_quat(bodies.orientation, body), load_mat(bodies.inertia, body)
    angle = max(length(spin) * dt, length(turn))
    if angle < _SLIGHT_TURN:
        return _turned(orientation, turn), spin
    give, steps = (
        inverse(inertia),
        int(angle / _LARGEST_TURN if angle < _LARGEST_TURN * _MOST_TURNS else _MOST_TURNS) + 1,
    )
    momentum = rotate(orientation, apply(inertia, unrotate(orientation, spin)))
    step, energy, wandered = dt / steps, dot(momentum, spin), spin
    for _ in range(steps):
        half = _turned(orientation, wandered * (0.5 * step))
        midway = rotate(half, apply(give, unrotate(half, momentum)))
        orientation = _turned(orientation, turn / steps + (midway - spin) * step)
        wandered = rotate(orientation, apply(give, unrotate(orientation, momentum)))
        if dot(momentum, wandered) > energy:  # a needle's small inertia magnifies any error
            scale = math.sqrt(energy / dot(momentum, wandered))
            momentum, wandered = momentum * scale, wandered * scale
    return orientation, wandered


@kernel
def pose_pieces(
    bodies: Bodies, pieces: Pieces, moved: np.ndarray, position: np.ndarray, orientation: np.ndarray
) -> None:
    """Updates the pieces of the bodies that have `moved`, and clears that flag."""
    for piece in range(len(pieces.body)):
        body = int64(pieces.body[piece])
        if moved[body]:
            w, axis = compose(load_quat(bodies.orientation, body), load_quat(pieces.orientation, piece))
            old_w, old_axis = load_quat(orientation, piece)
            sign = 1.0 if w * old_w + dot(axis, old_axis) >= 0 else -1.0
            store3(position, piece, to_world(bodies, body, load3(pieces.position, piece)))
            store_quat(orientation, piece, (w * sign, axis * sign))
    for body in range(len(moved)):
        moved[body] = False
