"""Integrates the bodies that have no constraint, and commits a step's outcome."""

import math

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.prefetch import prefetch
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
from ...ports.bodies import Bodies, update_inverses
from ..collision import manifold
from ..collision.pairs import Pairs
from ..collision.placement import EXTEND, Schedule
from ..constraints.contact import FORCES, FRICTION_FORCE, RESULT_ROWS
from ..tuning import LEAST_PATH_ERROR, PATH_ERROR, TUMBLE_ANGLE
from .graph import NONE, Graph, is_constrained, prefetch_manifold
from .integration import Forces, Outcome, accelerations

_MOST_TUMBLE_STEPS = 32
_SMALL_ANGLE = 1e-3  # rad in a step, below which the angular velocity is simply kept
_BODIES_AN_ITEM, _CONTACTS_AN_ITEM = 128, 1024


@kernel
def integrate_unconstrained(
    graph: Graph, bodies: Bodies, forces: Forces, outcome: Outcome, substeps: int, h: float
) -> None:
    """Finds the outcome of each dirty body that is an island without constraints."""
    items = (len(graph.root) + _BODIES_AN_ITEM - 1) // _BODIES_AN_ITEM
    parallel_for(_integrate_some, items, (graph, bodies, forces, outcome, substeps, h))


@routine
def _integrate_some(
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
    """Predicts a new path for each dirty body that the solver has pushed off its old one.

    Returns whether there is any.
    """
    any_left_path = False
    for body in range(len(root)):
        if root[body] != NONE and schedule.is_dirty[body]:
            path, delta = load3(schedule.velocity, body) * dt, load3(delta_position, body)
            if (
                length(delta - path * closest_on_segment(delta, path * 0, path))
                > PATH_ERROR * radius[body] + LEAST_PATH_ERROR
            ):
                store3(schedule.velocity, body, delta / dt)
                schedule.stale[body], any_left_path = EXTEND, True
    return any_left_path


@kernel
def commit(
    graph: Graph,
    pairs: Pairs,
    results: np.ndarray,
    outcome: Outcome,
    bodies: Bodies,
    schedule: Schedule,
    normal_sums: np.ndarray,
    dt: float,
) -> None:
    """Moves the bodies, and keeps the contacts' forces for the next step. `normal_sums` is (b, 3) scratch."""
    count = graph.found[0]
    parallel_for(
        _keep_forces, (count + _CONTACTS_AN_ITEM - 1) // _CONTACTS_AN_ITEM, (graph.contacts[:count], pairs, results)
    )
    items = (len(graph.root) + _BODIES_AN_ITEM - 1) // _BODIES_AN_ITEM
    parallel_for(_commit_some, items, (graph, pairs.manifolds, outcome, bodies, schedule, normal_sums, dt))


@routine
def _commit_some(
    item: int,
    graph: Graph,
    manifolds: np.ndarray,
    outcome: Outcome,
    bodies: Bodies,
    schedule: Schedule,
    normal_sums: np.ndarray,
    dt: float,
) -> None:
    if item == 0:  # it cannot be divided, so the other threads move bodies meanwhile
        _note_floors(graph, manifolds, normal_sums, schedule.floor)
    _move_some(item, graph.root, outcome, bodies, schedule.is_stepping, dt)


@inline
def _note_floors(graph: Graph, manifolds: np.ndarray, normal_sums: np.ndarray, floor: np.ndarray) -> None:
    for body in range(len(normal_sums)):
        store3(normal_sums, body, vec3(0.0, 0.0, 0.0))
    for index, contact in enumerate(graph.contacts[: graph.found[0]]):
        prefetch_manifold(graph.contacts, index, manifolds)
        row = contact.slot * manifold.MANIFOLD_ROWS
        force = load3(manifolds, row + manifold.NORMAL) * manifold.normal_force(manifolds, row)
        add3(normal_sums, contact.body, force)
        if contact.is_dynamic:
            add3(normal_sums, contact.other, -force)
    for body in range(len(normal_sums)):
        if length(load3(normal_sums, body)) > 0:
            store3(floor, body, normalized(load3(normal_sums, body)))


@routine
def _keep_forces(item: int, contacts: np.ndarray, pairs: Pairs, results: np.ndarray) -> None:
    for index in range(item * _CONTACTS_AN_ITEM, min((item + 1) * _CONTACTS_AN_ITEM, len(contacts))):
        prefetch_manifold(contacts, index, pairs.manifolds)
        slot = contacts[index].slot
        prefetch(pairs.links[:, None], contacts[min(index + 16, len(contacts) - 1)].slot)
        row, result = slot * manifold.MANIFOLD_ROWS, pairs.links[slot].result * RESULT_ROWS
        for column in range(4):
            pairs.manifolds[row + manifold.FORCES, column] = results[result + FORCES, column]
            pairs.manifolds[row + manifold.FRICTION, column] = results[result + FRICTION_FORCE, column]


@inline
def _move_some(
    item: int, root: np.ndarray, outcome: Outcome, bodies: Bodies, is_stepping: np.ndarray, dt: float
) -> None:
    for body in range(item * _BODIES_AN_ITEM, min((item + 1) * _BODIES_AN_ITEM, len(root))):
        if root[body] != NONE:
            spin, delta = load3(outcome.angular_velocity, body), load3(outcome.delta_rotation, body)
            if outcome.is_turned[body]:
                orientation = compose(quat_from_turn(delta), load_quat(bodies.orientation, body))
            else:
                orientation, spin = _tumble(bodies, body, spin, delta, dt)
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
def _rotated(orientation: Quat, delta: Vec3) -> Quat:
    """For small rotations, by the series for the tangent of half the angle."""
    square = dot(delta, delta)
    return unit_quat(compose((1.0, delta * (0.5 + square * (1 / 24 + square / 240))), orientation))


@inline
def _tumble(bodies: Bodies, body: int, spin: Vec3, delta: Vec3, dt: float) -> tuple[Quat, Vec3]:
    """Gyroscopic motion by the midpoint rule: the angular momentum is conserved, so the angular velocity precesses."""
    orientation, inertia = load_quat(bodies.orientation, body), load_mat(bodies.inertia, body)
    angle = max(length(spin) * dt, length(delta))
    if angle < _SMALL_ANGLE:
        return _rotated(orientation, delta), spin
    inverse_inertia = inverse(inertia)
    steps = int(angle / TUMBLE_ANGLE if angle < TUMBLE_ANGLE * _MOST_TUMBLE_STEPS else _MOST_TUMBLE_STEPS) + 1
    momentum = rotate(orientation, apply(inertia, unrotate(orientation, spin)))
    step, energy, new_spin = dt / steps, dot(momentum, spin), spin
    for _ in range(steps):
        half = _rotated(orientation, new_spin * (0.5 * step))
        midway = rotate(half, apply(inverse_inertia, unrotate(half, momentum)))
        orientation = _rotated(orientation, delta / steps + (midway - spin) * step)
        new_spin = rotate(orientation, apply(inverse_inertia, unrotate(orientation, momentum)))
        if dot(momentum, new_spin) > energy:  # a needle's small inertia magnifies any error
            scale = math.sqrt(energy / dot(momentum, new_spin))
            momentum, new_spin = momentum * scale, new_spin * scale
    return orientation, new_spin
