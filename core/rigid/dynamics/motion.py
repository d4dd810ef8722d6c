"""Flies the bodies that have no constraint, keeps a step's outcome, and moves the pieces with their bodies."""

import math

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.rotation import (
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
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, add3, dot, length, load3, normalized, store3, vec3
from ...geometry.closest import closest_on_segment
from ...ports.bodies import Bodies, Pieces, to_world, update_inverses
from ..collision import manifold
from ..collision.pairs import Pairs
from ..collision.placement import EXTEND, Schedule
from ..constraints.contact import FORCES, FRICTION_FORCE, RESULT_ROWS
from .graph import NONE, Graph, is_constrained
from .integration import Forces, Outcome, accelerations

_LARGEST_TURN = 0.2  # rad in one step of free tumbling
_MOST_TURNS = 32
_SLIGHT_TURN = 1e-3  # rad in a step, below which the angular velocity is simply kept
_ASTRAY, _LEAST_ASTRAY = 0.4, 0.02  # of its radius, plus metres: a body this far off its path may meet other things
_BODIES_AN_ITEM, _CONTACTS_AN_ITEM = 128, 1024


@kernel
def fly(graph: Graph, bodies: Bodies, forces: Forces, outcome: Outcome, substeps: int, h: float) -> None:
    """Finds the outcome of each dirty body that is an island without constraints."""
    items = (len(graph.root) + _BODIES_AN_ITEM - 1) // _BODIES_AN_ITEM
    parallel_for(_fly_some, items, (graph, bodies, forces, outcome, substeps, h))


@routine
def _fly_some(
    item: int, graph: Graph, bodies: Bodies, forces: Forces, outcome: Outcome, substeps: int, h: float
) -> None:
    dt, lead = substeps * h, 0.5 * (substeps + 1) * h  # the sum of the substeps of semi-implicit Euler
    for body in range(item * _BODIES_AN_ITEM, min((item + 1) * _BODIES_AN_ITEM, len(graph.root))):
        if graph.root[body] == body and graph.islands[body].is_dirty and not is_constrained(graph, body):
            _, _, linear, angular = accelerations(bodies, forces, body)
            velocity, spin = load3(bodies.velocity, body), load3(bodies.spin, body)
            store3(outcome.velocity, body, velocity + linear * dt)
            store3(outcome.angular_velocity, body, spin + angular * dt)
            store3(outcome.delta_position, body, (velocity + linear * lead) * dt)
            store3(outcome.delta_rotation, body, (spin + angular * lead) * dt)
            outcome.is_turned[body] = False


@kernel
def redirect(root: np.ndarray, schedule: Schedule, delta_position: np.ndarray, radius: np.ndarray, dt: float) -> bool:
    """Gives a new path to each dirty body that the solver has flung off its own. Returns whether there is any."""
    any_is_astray = False
    for body in range(len(root)):
        if root[body] != NONE and schedule.is_dirty[body]:
            path, delta = load3(schedule.velocity, body) * dt, load3(delta_position, body)
            if (
                length(delta - path * closest_on_segment(delta, path * 0, path))
                > _ASTRAY * radius[body] + _LEAST_ASTRAY
            ):
                store3(schedule.velocity, body, delta / dt)
                schedule.stale[body], any_is_astray = EXTEND, True
    return any_is_astray


@kernel
def commit(
    graph: Graph,
    pairs: Pairs,
    results: np.ndarray,
    outcome: Outcome,
    bodies: Bodies,
    is_stepping: np.ndarray,
    dt: float,
) -> None:
    """Moves the bodies, and keeps the contacts' forces for the next step to start from."""
    count = graph.found[0]
    parallel_for(
        _keep_forces, (count + _CONTACTS_AN_ITEM - 1) // _CONTACTS_AN_ITEM, (graph.contacts[:count], pairs, results)
    )
    items = (len(graph.root) + _BODIES_AN_ITEM - 1) // _BODIES_AN_ITEM
    parallel_for(_move_some, items, (graph.root, outcome, bodies, is_stepping, dt))


@kernel
def note_floors(graph: Graph, manifolds: np.ndarray, pushes: np.ndarray, floor: np.ndarray) -> None:
    """After `commit`. `pushes` is (b, 3) scratch."""
    for body in range(len(pushes)):
        store3(pushes, body, vec3(0.0, 0.0, 0.0))
    for contact in graph.contacts[: graph.found[0]]:
        row = contact.slot * manifold.MANIFOLD_ROWS
        push = load3(manifolds, row + manifold.NORMAL) * manifold.normal_force(manifolds, row)
        add3(pushes, contact.body, push)
        if contact.is_dynamic:
            add3(pushes, contact.other, -push)
    for body in range(len(pushes)):
        if length(load3(pushes, body)) > 0:
            store3(floor, body, normalized(load3(pushes, body)))


@routine
def _keep_forces(item: int, contacts: np.ndarray, pairs: Pairs, results: np.ndarray) -> None:
    for index in range(item * _CONTACTS_AN_ITEM, min((item + 1) * _CONTACTS_AN_ITEM, len(contacts))):
        slot = contacts[index].slot
        row, result = slot * manifold.MANIFOLD_ROWS, pairs.links[slot].result * RESULT_ROWS
        for column in range(4):
            pairs.manifolds[row + manifold.FORCES, column] = results[result + FORCES, column]
            pairs.manifolds[row + manifold.FRICTION, column] = results[result + FRICTION_FORCE, column]


@routine
def _move_some(
    item: int, root: np.ndarray, outcome: Outcome, bodies: Bodies, is_stepping: np.ndarray, dt: float
) -> None:
    for body in range(item * _BODIES_AN_ITEM, min((item + 1) * _BODIES_AN_ITEM, len(root))):
        if root[body] != NONE:
            spin, turn = load3(outcome.angular_velocity, body), load3(outcome.delta_rotation, body)
            if outcome.is_turned[body]:
                orientation = compose(quat_from_turn(turn), load_quat(bodies.orientation, body))
            else:
                orientation, spin = _tumble(bodies, body, spin, turn, dt)
            add3(bodies.centre, body, load3(outcome.delta_position, body))
            store3(bodies.velocity, body, load3(outcome.velocity, body))
            store3(bodies.spin, body, spin)
        elif bodies.awake[body] and is_stepping[body]:
            orientation = compose(quat_from_turn(load3(bodies.spin, body) * dt), load_quat(bodies.orientation, body))
            add3(bodies.centre, body, load3(bodies.velocity, body) * dt)
        else:
            continue
        store_quat(bodies.orientation, body, unit_quat(orientation))
        update_inverses(bodies, body)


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
    inverse_inertia, steps = (
        inverse(inertia),
        int(angle / _LARGEST_TURN if angle < _LARGEST_TURN * _MOST_TURNS else _MOST_TURNS) + 1,
    )
    momentum = rotate(orientation, apply(inertia, unrotate(orientation, spin)))
    step, energy, wandered = dt / steps, dot(momentum, spin), spin
    for _ in range(steps):
        half = _turned(orientation, wandered * (0.5 * step))
        midway = rotate(half, apply(inverse_inertia, unrotate(half, momentum)))
        orientation = _turned(orientation, turn / steps + (midway - spin) * step)
        wandered = rotate(orientation, apply(inverse_inertia, unrotate(orientation, momentum)))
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
