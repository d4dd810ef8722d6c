"""Writes down what happens to bodies and bonds, as events."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import int64
from scipy.spatial.transform import Rotation

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, load_mat, load_quat, rotate, unrotate
from ..compute.vec import Vec3, dot, load3, store3, vec3
from ..events import BREAK, IMPACT, NO_PIECE, REST, SPLIT, Events, join_events, make_events
from ..ports.bodies import Bodies, Contacts, to_world, velocity_at
from ..rigid.domain import RigidDomain
from ..rigid.joints.linkage import Breaks
from .collisions import Solved, body_or_collider, is_dynamic, normal_impulse_of, work_per_impulse
from .graph import Graph
from .tuning import SLOWEST_IMPACT


class _Buffer(NamedTuple):
    """The events that the kernels fill in, and what they read."""

    events: Events
    bodies: Bodies
    body_of: np.ndarray
    materials: np.ndarray


class Journal:
    def __init__(self, graph: Graph, bodies: Bodies, body_of: np.ndarray, materials: np.ndarray) -> None:
        self._graph = graph
        self._buffer = _Buffer(make_events(max(len(body_of), len(graph.ends))), bodies, body_of, materials)
        self._row_of_body = np.full(len(body_of), -1, np.int32)
        self._loudest = np.zeros(len(body_of))
        self._written: list[Events] = []

    def breaks(self, time: float, bonds: np.ndarray, strength: np.ndarray) -> None:
        _write_breaks(self._buffer, self._graph, bonds)
        self._buffer.events.energy[: len(bonds)] = self._graph.energy[bonds] * strength[bonds]
        self._keep(BREAK, time, len(bonds))

    def snaps(self, time: float, joints: Breaks) -> None:
        """A broken joint is a break without an area."""
        buffer, (piece, _) = self._buffer, joints.pieces.T
        body = buffer.body_of[piece]
        rotation = Rotation.from_quat(buffer.bodies.orientation[body], scalar_first=True)
        arm = rotation.apply(joints.points - buffer.bodies.rest_centre[body])
        motion = {"position": buffer.bodies.centre[body] + arm, "mass": buffer.bodies.mass[body]}
        motion["velocity"] = buffer.bodies.velocity[body] + np.cross(buffer.bodies.spin[body], arm)
        kind = {"kind": BREAK, "time": time, "material": buffer.materials[piece]}
        self._written.append(make_events(len(body), pieces=joints.pieces, energy=joints.energy, **kind, **motion))

    def splits(self, time: float, pieces: np.ndarray) -> None:
        """Takes one piece of each new body."""
        _write_bodies(self._buffer, pieces.astype(np.int64))
        self._keep(SPLIT, time, len(pieces))

    def rests(self, time: float, bodies: np.ndarray) -> None:
        some_piece = np.zeros(len(self._buffer.body_of), np.int64)
        some_piece[self._buffer.body_of] = np.arange(len(some_piece))
        _write_bodies(self._buffer, some_piece[bodies])
        self._keep(REST, time, len(bodies))

    def impacts(self, time: float, contacts: Contacts, rigid: RigidDomain) -> None:
        solved = Solved(*rigid.solved_motion, rigid.islands)
        self._keep(IMPACT, time, _write_impacts(self._buffer, contacts, solved, self._row_of_body, self._loudest))

    def peek(self) -> Events:
        return join_events(self._written)

    def take(self) -> Events:
        """All since the last call."""
        events, self._written = self.peek(), []
        return events

    def _keep(self, kind: int, time: float, count: int) -> None:
        if count:
            events = Events(*(column[:count].copy() for column in self._buffer.events))
            events.kind[:], events.time[:] = kind, time
            self._written.append(events)


@routine
def _write(buffer: _Buffer, row: int, piece: int, other: int, point: Vec3, normal: Vec3) -> None:
    events, body = buffer.events, int64(buffer.body_of[piece])
    events.pieces[row, 0], events.pieces[row, 1] = piece, max(other, NO_PIECE)
    events.material[row], events.mass[row], events.area[row] = buffer.materials[piece], buffer.bodies.mass[body], 0.0
    store3(events.position, row, point)
    store3(events.normal, row, normal)
    store3(events.velocity, row, velocity_at(buffer.bodies, body, point))


@kernel
def _write_breaks(buffer: _Buffer, graph: Graph, bonds: np.ndarray) -> None:
    for row, bond in enumerate(bonds):
        piece = int64(graph.ends[bond, 0])
        body = int64(buffer.body_of[piece])
        normal = rotate(load_quat(buffer.bodies.orientation, body), load3(graph.normal, bond))
        point = to_world(buffer.bodies, body, load3(graph.face_centre, bond))
        _write(buffer, row, piece, int64(graph.ends[bond, 1]), point, normal)
        buffer.events.area[row] = graph.area[bond]


@kernel
def _write_bodies(buffer: _Buffer, pieces: np.ndarray) -> None:
    bodies = buffer.bodies
    for row, piece in enumerate(pieces):
        body = int64(buffer.body_of[piece])
        _write(buffer, row, piece, int64(NO_PIECE), load3(bodies.centre, body), vec3(0.0, 0.0, 0.0))
        velocity = load3(bodies.velocity, body)
        spin = unrotate(load_quat(bodies.orientation, body), load3(bodies.spin, body))
        turning = dot(spin, apply(load_mat(bodies.inertia, body), spin))
        buffer.events.energy[row] = 0.5 * (bodies.mass[body] * dot(velocity, velocity) + turning)


@inline
def _lighter_side(bodies: Bodies, first: int, second: int) -> int:
    if is_dynamic(bodies, first) and is_dynamic(bodies, second):
        return int(bodies.mass[second] < bodies.mass[first])
    return int(is_dynamic(bodies, second))


@kernel
def _write_impacts(
    buffer: _Buffer, contacts: Contacts, solved: Solved, row_of_body: np.ndarray, loudest: np.ndarray
) -> int:
    """One event a body, with all the energy of its hits, at the place of the hardest. Returns their number."""
    count = 0
    for contact in range(len(contacts.pieces)):
        hardness = normal_impulse_of(contacts, contact) * contacts.approach[contact]
        if contacts.approach[contact] > SLOWEST_IMPACT and hardness > 0:
            first, second = contacts.pieces[contact, 0], contacts.pieces[contact, 1]
            side = _lighter_side(buffer.bodies, int64(buffer.body_of[first]), body_or_collider(buffer.body_of, second))
            piece, other = int64(contacts.pieces[contact, side]), int64(contacts.pieces[contact, 1 - side])
            row = int64(row_of_body[buffer.body_of[piece]])
            if row < 0:
                row = row_of_body[buffer.body_of[piece]] = count
                buffer.events.energy[row] = loudest[row] = 0.0
                count += 1
            taken, returned = work_per_impulse(buffer.bodies, buffer.body_of, contacts, solved, contact)
            buffer.events.energy[row] += normal_impulse_of(contacts, contact) * max(taken - returned, 0.0)
            if hardness > loudest[row]:
                loudest[row] = hardness
                normal = load3(contacts.normal, contact) * (2.0 * side - 1)
                _write(buffer, row, piece, other, load3(contacts.point, contact), normal)
    for row in range(count):
        row_of_body[buffer.body_of[buffer.events.pieces[row, 0]]] = -1
    return count
