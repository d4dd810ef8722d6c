"""The steel across open cracks. All that lies between the same two bodies acts as one plastic hinge."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..compute.bound_tasks import empty_closure
from ..compute.jit import inline, kernel
from ..compute.rotation import apply, compose, conjugate, load_mat, store_mat
from ..compute.vec import cross, dot, length, load3, normalized, perpendicular, store3, vec3
from ..domain import Arrays
from ..fracture.structure import WORLD
from ..geometry.runs import starts_of
from ..ports.bodies import DYNAMIC, Bodies
from ..ports.inertia import plus, point_inertia, scaled
from ..rigid.constraints.bound import Islands
from ..scene.colliders import Interval
from .footing import Pins
from .graph import Graph
from .health import Health
from .hinge_constraint import HINGE, HingeTable, bind_hinges, end_hinges, keep_hinges, pose_of
from .stress import carry_wrench
from .tuning import PULL_OUT


class Hinges:
    """A type of constraint. Its state is kept by each hinge's first bond."""

    def __init__(self, graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, pins: Pins) -> None:
        self._graph, self._health, self._bodies, self._body_of, self._pins = graph, health, bodies, body_of, pins
        self._kept, self._trial = np.zeros((2, len(graph.ends), 4, 3))
        self._closure, self._first = empty_closure(), np.full(len(body_of), -1, np.int64)
        self._far_pieces = graph.ends[:, 1].copy()
        self._far_pieces[pins.bond] = pins.piece
        self.connect()

    def connect(self) -> None:
        """Call it whenever bodies have split, or steel has changed."""
        graph, health, count = self._graph, self._health, len(self._body_of)
        bonds = np.flatnonzero(health.has_steel & (health.left == 0) & (health.strength > 0))
        far = self._far_pieces[bonds]
        bodies = np.stack([self._body_of[graph.ends[bonds, 0]], np.where(far == WORLD, -1, self._body_of[far])], axis=1)
        is_dynamic = (bodies >= 0) & (self._bodies.mode[bodies] == DYNAMIC)
        acts = (bodies[:, 0] != bodies[:, 1]) & is_dynamic.any(axis=1)
        bonds, bodies = bonds[acts], bodies[acts]
        keys = bodies.max(axis=1).astype(np.int64) * (count + 1) + bodies.min(axis=1)
        _, firsts, sizes = np.unique(keys, return_index=True, return_counts=True)
        hinges, self._members = np.zeros(len(firsts), HINGE), bonds[np.argsort(keys, kind="stable")]
        hinges["bond"], hinges["bodies"], hinges["end"] = bonds[firsts], bodies[firsts], starts_of(sizes)[1:]
        hinges["first"] = hinges["end"] - sizes
        _measure(graph, health, self._body_of, hinges, self._members)
        hinges = hinges[np.argsort(hinges["bond"])]  # bodies' numbers depend on what else is in the scene
        self._ties = np.ascontiguousarray(hinges["bodies"], np.int32)
        self._table = HingeTable(hinges, self._kept, self._trial, self._first, self._pins, graph.face_centre)

    def begin_step(self) -> None:
        """Each solve starts from what is kept."""

    def ties(self, duration: float) -> np.ndarray:
        _wake_hanging(self._table, self._bodies)
        return self._ties

    def bind(self, islands: Islands, step: Interval) -> tuple[int, int]:
        return bind_hinges(self._table, islands, self._bodies, step, self._closure), self._closure.ctypes.data

    def end_solve(self, delta_rotation: np.ndarray, is_turned: np.ndarray) -> None:
        end_hinges(self._table)

    def contacts(self, chosen: np.ndarray) -> None:
        return None

    def keep(self, root: np.ndarray) -> None:
        keep_hinges(self._table, root)

    def end_tick(self, duration: float, carried: np.ndarray) -> None:
        """Adds their forces to what the pieces have carried, and parts those that are pulled out."""
        graph, health, table = self._graph, self._health, self._table
        if _end_tick(graph, health, self._bodies, self._body_of, table, self._members, float(duration), carried):
            self.connect()

    def state(self) -> Arrays:
        return {"hinges": self._kept}


@inline
def _capacity(graph: Graph, health: Health, bond: int) -> float:
    return graph.steel[bond] * health.strength[bond] * graph.area[bond]


@kernel
def _measure(graph: Graph, health: Health, body_of: np.ndarray, hinges: np.ndarray, members: np.ndarray) -> None:
    """Sums the bonds into a section. Its depths are those of a rectangle with the same variance, h² / 12."""
    zero = vec3(0.0, 0.0, 0.0)
    for hinge in hinges:
        force, centre, normal, span = 0.0, zero, zero, 0.0
        for bond in members[hinge.first : hinge.end]:
            capacity = _capacity(graph, health, bond)
            sign = 1.0 if body_of[graph.ends[bond, 0]] == hinge.bodies[0] else -1.0
            force, centre = force + capacity, centre + load3(graph.face_centre, bond) * capacity
            normal, span = normal + load3(graph.normal, bond) * (capacity * sign), span + graph.span[bond] * capacity
        centre, inertia = centre / force, (zero, zero, zero)
        normal = normalized(normal) if length(normal) > 1e-6 * force else load3(graph.normal, hinge.bond)
        for bond in members[hinge.first : hinge.end]:
            weight, (x, y, z) = _capacity(graph, health, bond) / force, load_mat(graph.second_moment, bond)
            trace = x.x + y.y + z.z
            own = vec3(trace, 0, 0) - x, vec3(0, trace, 0) - y, vec3(0, 0, trace) - z
            inertia = plus(
                inertia, plus(scaled(own, weight), point_inertia(load3(graph.face_centre, bond) - centre, weight))
            )
        u = perpendicular(normal)
        v = cross(normal, u)
        angle = 0.5 * math.atan2(2 * dot(u, apply(inertia, v)), dot(u, apply(inertia, u)) - dot(v, apply(inertia, v)))
        u = u * math.cos(angle) + v * math.sin(angle)
        axes = normal, u, cross(normal, u)
        hinge.force, hinge.span = force, span / force
        store3(hinge.centre, (), centre)
        store_mat(hinge.rest_axes, 0, axes)
        for axis in range(3):
            hinge.depths[axis] = math.sqrt(12 * abs(dot(axes[axis], apply(inertia, axes[axis]))))


@kernel
def _wake_hanging(table: HingeTable, bodies: Bodies) -> None:
    """A sleeper wakes when what it hangs from moves."""
    pins = table.pins
    for hinge in table.hinges:
        for side in range(2):
            body, other, pin = hinge.bodies[side], hinge.bodies[1 - side], pins.row[hinge.bond]
            moves = (
                bodies.awake[other] if other >= 0 else length(load3(pins.point[1], pin) - load3(pins.point[0], pin)) > 0
            )
            if body >= 0 and bodies.mode[body] == DYNAMIC and moves and not bodies.awake[body]:
                bodies.still_time[body] = 0.0


@kernel
def _end_tick(
    graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, table: HingeTable, members: np.ndarray,
    duration: float, carried: np.ndarray,
) -> bool:  # fmt: skip
    """Returns whether any has parted."""
    has_parted = False
    for hinge in table.hinges:
        is_parted = _is_pulled_out(table, bodies, hinge)
        has_parted |= is_parted
        for bond in members[hinge.first : hinge.end]:
            health.has_steel[bond] = not is_parted
            for end in range(1 + (graph.ends[bond, 1] != WORLD)):
                piece = graph.ends[bond, end]
                body, weight = body_of[piece], duration * _capacity(graph, health, bond) / hinge.force
                weight *= -1.0 if body == hinge.bodies[0] else 1.0
                force, torque = load3(table.kept, (hinge.bond, 0)) * weight, load3(table.kept, (hinge.bond, 1)) * weight
                carry_wrench(graph, bodies, body, piece, load3(graph.face_centre, bond), force, torque, carried)
    return has_parted


@inline
def _is_pulled_out(table: HingeTable, bodies: Bodies, hinge: Any) -> bool:
    """Rotation opens the crack too, about its edge. Only what it has opened beyond that is a pull on the bars."""
    (first, first_rotation) = pose_of(table, bodies, hinge, 0, 1)
    (second, second_rotation) = pose_of(table, bodies, hinge, 1, 1)
    # The quaternion's vector part: sin(θ / 2) times the axis.
    rotation = apply(load_mat(hinge.rest_axes, 0), compose(conjugate(first_rotation), second_rotation)[1])
    return bool(
        length(second - first) > PULL_OUT * hinge.span + length(rotation * (load3(hinge.depths, ()) + 2 * hinge.span))
    )
