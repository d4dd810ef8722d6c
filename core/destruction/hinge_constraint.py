"""A plastic hinge in the rigid solver: it holds two bodies as they are, with forces and moments up to its limits.

Plastic flow moves its rest pose. Under an axial force of n times its capacity, a section keeps 1 - n² of its plastic
moment. The moment of a cracked concrete section comes from that pull, and from the contact at its edge.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64

from ..compute.bound_tasks import bind
from ..compute.jit import inline, kernel, routine
from ..compute.rotation import (
    Mat3,
    Quat,
    apply,
    apply_transposed,
    load_mat,
    load_quat,
    quat_from_turn,
    rotate,
    rotation_between,
    store_mat,
)
from ..compute.vec import Vec3, add3, clamp, cross, dot, load3, store3, vec3
from ..ports.bodies import Bodies, to_world, velocity_at
from ..rigid.constraints.bound import BEGIN, END, PASS, Islands, unpack
from ..rigid.constraints.scalar import SolverBodies, deltas, extrapolated, inverses, push, row_of, velocities
from ..rigid.constraints.solver_body import ANGULAR_VELOCITY, BETA, ENERGY, ERROR
from ..scene.colliders import Interval
from .footing import Pins
from .tuning import HINGE_RECOVERY

_LINEAR, _ANGULAR = range(2)
_SWEEPS = 2  # over three rows, in each pass

HINGE = np.dtype(
    [
        ("bond", "i8"),
        ("bodies", "i8", 2),  # the second may be -1: then the bond is a pin
        ("first", "i8"),  # its run of member bonds
        ("end", "i8"),
        ("force", "f8"),  # N that it bears
        ("span", "f8"),  # m
        ("centre", "f8", 3),  # in the rest frame
        ("rest_axes", "f8", (1, 3, 3)),  # rows: the normal, and the section's principal axes
        ("depths", "f8", 3),  # m, across each of those
        # In this step, in world space or along `axes`. Pairs are for the two sides, or are linear and angular.
        ("next", "i8"),  # of its island, or -1
        ("rows", "i8", 2),
        ("axes", "f8", (1, 3, 3)),
        ("first_arms", "f8", (2, 3)),
        ("arms", "f8", (2, 3)),
        ("driven", "f8", (2, 3)),  # the relative velocities that come from a side outside the solver
        ("response", "f8", (2, 3, 3)),  # velocities from unit impulses
        ("impulse", "f8", (2, 3)),  # on the second
        ("drift", "f8", (2, 3)),  # from its pose at rest
        ("bias", "f8", (2, 3)),
        ("memory", "f8", (2, 3, 2)),
        ("substep", "f8"),  # s
    ]
)


class HingeTable(NamedTuple):
    hinges: np.ndarray  # HINGE
    kept: np.ndarray  # (b, 4, 3) in world space: force and torque on the second side; linear and angular drift
    trial: np.ndarray
    first_hinge: np.ndarray  # by the root of an island
    pins: Pins
    face_centre: np.ndarray


@inline
def pose_of(table: HingeTable, bodies: Bodies, hinge: Any, side: int, end: int) -> tuple[Vec3, Quat]:
    """Where one side has the hinge's centre, and its orientation. A pin is taken at one end of the tick."""
    body, centre = hinge.bodies[side], load3(hinge.centre, ())
    if body >= 0:
        return to_world(bodies, body, centre), load_quat(bodies.orientation, body)
    pin = table.pins.row[hinge.bond]
    rotation = load_quat(table.pins.rotation[end], pin)
    return load3(table.pins.point[end], pin) + rotate(rotation, centre - load3(table.face_centre, hinge.bond)), rotation


@inline
def _root_of(hinge: Any, root: np.ndarray) -> int:
    return int64(max(root[hinge.bodies[0]], root[hinge.bodies[1]] if hinge.bodies[1] >= 0 else -1))


@kernel
def bind_hinges(table: HingeTable, islands: Islands, bodies: Bodies, step: Interval, closure: np.ndarray) -> int:
    """Lists the hinges of each dirty island, and gives them the state in which the step begins."""
    table.first_hinge[:] = -1
    for number in range(len(table.hinges) - 1, -1, -1):
        hinge = table.hinges[number]
        root = _root_of(hinge, islands.root)
        if root >= 0 and islands.records[root].is_dirty:
            hinge.next, table.first_hinge[root] = table.first_hinge[root], number
            _load(table, islands, bodies, hinge, root, step.duration / islands.substeps)
    return bind(_do_stage, (table.hinges, table.first_hinge, islands), closure)


@routine
def _load(table: HingeTable, islands: Islands, bodies: Bodies, hinge: Any, root: int, h: float) -> None:
    (first, rotation), (second, _) = pose_of(table, bodies, hinge, 0, 0), pose_of(table, bodies, hinge, 1, 0)
    point, (x, y, z), pins = (first + second) * 0.5, load_mat(hinge.rest_axes, 0), table.pins
    axes = rotate(rotation, x), rotate(rotation, y), rotate(rotation, z)
    velocity = spin = vec3(0.0, 0.0, 0.0)
    for side in range(2):
        body, sign = hinge.bodies[side], 2.0 * side - 1
        hinge.rows[side] = row_of(islands, body, root) if body >= 0 else 0
        store3(hinge.first_arms, side, point - load3(bodies.centre, body) if hinge.rows[side] else point * 0)
        if body < 0:
            pin = pins.row[hinge.bond]
            spin += (
                rotation_between(load_quat(pins.rotation[0], pin), load_quat(pins.rotation[1], pin)) / pins.duration[0]
            )
            velocity += (pose_of(table, bodies, hinge, 1, 1)[0] - second) / pins.duration[0]
        elif not hinge.rows[side]:
            velocity, spin = velocity + velocity_at(bodies, body, point) * sign, spin + load3(bodies.spin, body) * sign
    store_mat(hinge.axes, 0, axes)
    store3(hinge.driven, _LINEAR, velocity)
    store3(hinge.driven, _ANGULAR, spin)
    hinge.substep = h
    for half in range(2):
        store3(hinge.impulse, half, apply(axes, load3(table.kept, (hinge.bond, half))) * h)
        store3(hinge.drift, half, apply(axes, load3(table.kept, (hinge.bond, 2 + half))))


@routine
def _do_stage(item: int, hinges: np.ndarray, first_hinge: np.ndarray, islands: Islands) -> int:
    root, stage, counter = unpack(item)
    number, work, island = first_hinge[root], islands.work, islands.records[root].row
    bodies = SolverBodies(work.motion, work.response)
    beta = float64(work.control[island, BETA])
    energy = 0.0
    error = 0.0
    while number >= 0:
        hinge = hinges[number]
        if stage == BEGIN:
            _begin_substep(hinge, bodies)
        elif stage == PASS:
            for row in range(6 if counter >= 0 else 0):
                half, axis = row // 3, row % 3
                hinge.impulse[half, axis] = extrapolated(
                    hinge.memory[half, axis], hinge.impulse[half, axis], beta, counter == 0
                )
            own_energy, own_error = _solve(hinge, bodies)
            energy, error = energy + own_energy, error + own_error
        elif stage == END:
            _end_substep(hinge, bodies)
        number = hinge.next
    if stage == PASS:
        work.sums[island, ENERGY] += energy
        work.sums[island, ERROR] += error
    return int64(stage == BEGIN and first_hinge[root] >= 0)


@inline
def _relative(hinge: Any, bodies: SolverBodies, half: int) -> Vec3:
    """The second side's velocity against the first's, along the axes."""
    (v, w), (other_v, other_w) = velocities(bodies, hinge.rows[0]), velocities(bodies, hinge.rows[1])
    own = other_w - w if half else other_v + cross(other_w, load3(hinge.arms, 1)) - v - cross(w, load3(hinge.arms, 0))
    return apply(load_mat(hinge.axes, 0), own + load3(hinge.driven, half))


@inline
def _exchange(hinge: Any, bodies: SolverBodies, half: int, impulse: Vec3) -> None:
    impulse = apply_transposed(load_mat(hinge.axes, 0), impulse)
    for side in range(2):
        row, signed = hinge.rows[side], impulse * (2.0 * side - 1)
        if row and half:
            add3(bodies.motion, row + ANGULAR_VELOCITY, apply(inverses(bodies, row)[1], signed))
        elif row:
            push(bodies, row, load3(hinge.arms, side), signed)


@inline
def _limits(hinge: Any, half: int) -> Vec3:
    most = hinge.force * hinge.substep
    pull = min(abs(hinge.impulse[_LINEAR, 0]) / most, 1.0)
    return load3(hinge.depths, ()) * (most * (1 - pull * pull) / 4) if half else vec3(most, most, most)


@routine
def _begin_substep(hinge: Any, bodies: SolverBodies) -> None:
    axes = load_mat(hinge.axes, 0)
    for side in range(2):
        store3(
            hinge.arms, side, rotate(quat_from_turn(deltas(bodies, hinge.rows[side])[1]), load3(hinge.first_arms, side))
        )
    for axis in range(3):
        linear = angular = vec3(0.0, 0.0, 0.0)
        for side in range(2):
            (inverse_mass, inverse_inertia), arm = inverses(bodies, hinge.rows[side]), load3(hinge.arms, side)
            linear += axes[axis] * inverse_mass + cross(apply(inverse_inertia, cross(arm, axes[axis])), arm)
            angular += apply(inverse_inertia, axes[axis])
        store3(hinge.response, (_LINEAR, axis), apply(axes, linear))
        store3(hinge.response, (_ANGULAR, axis), apply(axes, angular))
    for half in range(2):
        limits = _limits(hinge, half)
        store3(hinge.bias, half, load3(hinge.drift, half) * (HINGE_RECOVERY / hinge.substep))
        store3(hinge.impulse, half, clamp(load3(hinge.impulse, half), -limits, limits))
        _exchange(hinge, bodies, half, load3(hinge.impulse, half))


@inline
def _clamped(response: Mat3, velocity: Vec3, before: Vec3, limits: Vec3) -> Vec3:
    """Projected Gauss-Seidel on three rows."""
    (a, b, c), (x, y, z) = response, (before.x, before.y, before.z)
    for _ in range(_SWEEPS):
        x = min(max(x - (velocity.x + dot(a, vec3(x, y, z) - before)) / a.x, -limits.x), limits.x)
        y = min(max(y - (velocity.y + dot(b, vec3(x, y, z) - before)) / b.y, -limits.y), limits.y)
        z = min(max(z - (velocity.z + dot(c, vec3(x, y, z) - before)) / c.z, -limits.z), limits.z)
    return vec3(x, y, z)


@inline
def _solve(hinge: Any, bodies: SolverBodies) -> tuple[float, float]:
    """Returns the energy of its changes, and their squared speeds."""
    energy = error = 0.0
    for half in range(2):
        response, before = load_mat(hinge.response, half), load3(hinge.impulse, half)
        impulse = _clamped(
            response, _relative(hinge, bodies, half) + load3(hinge.bias, half), before, _limits(hinge, half)
        )
        store3(hinge.impulse, half, impulse)
        _exchange(hinge, bodies, half, impulse - before)
        speeds = apply(response, impulse - before)
        energy = energy + dot(speeds, impulse - before)
        error = error + dot(speeds, speeds) * (hinge.span**2 if half else 1.0)
    return energy, error


@routine
def _end_substep(hinge: Any, bodies: SolverBodies) -> None:
    """A row at its limit yields. The others add up their drift, including the curvature of the arms' paths."""
    h, curvature = hinge.substep, vec3(0.0, 0.0, 0.0)
    for side in range(2):
        spin = velocities(bodies, hinge.rows[side])[1]
        curvature += cross(spin, cross(spin, load3(hinge.arms, side))) * ((side - 0.5) * h * h)
    for half in range(2):
        limits, drift = _limits(hinge, half) * 0.999, _relative(hinge, bodies, half) * h
        add3(hinge.drift, half, drift if half else drift + apply(load_mat(hinge.axes, 0), curvature))
        for axis in range(3):
            hinge.drift[half, axis] *= abs(hinge.impulse[half, axis]) < (limits.x, limits.y, limits.z)[axis]


@kernel
def end_hinges(table: HingeTable) -> None:
    for number in table.first_hinge:
        while number >= 0:
            hinge = table.hinges[number]
            for half in range(2):
                axes = load_mat(hinge.axes, 0)
                store3(
                    table.trial, (hinge.bond, half), apply_transposed(axes, load3(hinge.impulse, half)) / hinge.substep
                )
                store3(table.trial, (hinge.bond, 2 + half), apply_transposed(axes, load3(hinge.drift, half)))
            number = hinge.next


@kernel
def keep_hinges(table: HingeTable, root: np.ndarray) -> None:
    for hinge in table.hinges:
        for row in range(4 if _root_of(hinge, root) >= 0 else 0):
            store3(table.kept, (hinge.bond, row), load3(table.trial, (hinge.bond, row)))
