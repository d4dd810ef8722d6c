"""Gathers all that weighs on the structures between two checks of their stress."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from ..domain import Arrays, Inputs, Span, Surroundings
from ..ports.bodies import Contacts
from ..rigid.domain import RigidDomain
from ..scene.effectors import make_effectors
from ..scene.pull import field_pulls
from .actors import LOOSE
from .exposure import Exposure
from .graph import Graph
from .sleepers import Sleepers
from .stress import Stress, carry, carry_wrenches

_NEAREST = 8  # pieces, among which a push on a body looks for one of that body


class Loading:
    def __init__(self, graph: Graph, stress: Stress, bonded: np.ndarray, surroundings: Surroundings) -> None:
        self._graph, self._stress, self._bonded = graph, stress, bonded
        self._rigid: RigidDomain = surroundings.domains["rigid"]
        self._sleepers = Sleepers(self._rigid.bodies, self._rigid.pieces.body)
        self._exposure = Exposure(graph, self._rigid, bonded, surroundings.media)
        self._tree: cKDTree | None = None
        if len(bonded):
            self._rigid.after_step.append(self._take_contacts)
            self._rigid.on_push.append(self._take_pushes)

    def end_tick(self, tick: Span) -> None:
        if len(self._sleepers.contacts.pieces):
            self._sleepers.drop_woken()
            self._carry(self._sleepers.contacts, tick.duration)
        if tick.last == 1.0:
            self._sleepers.end_frame()
        if self._rigid.linkage:
            pieces, points, wrenches = self._rigid.linkage.wrenches()
            self._carry_wrenches(pieces, points, wrenches * tick.duration)

    def take_media(self, inputs: Inputs, time: float, period: float) -> None:
        if period > 0 and (found := self._exposure.forces(inputs, time)):
            self._carry_impulses(found[0], found[1], found[2] * period)

    def take_fields(self, inputs: Inputs, time: float, period: float, footing: np.ndarray) -> None:
        """Fields weigh on pinned pieces as gravity does. A loose actor is accelerated as a whole, without stress."""
        if not (period > 0 and make_effectors(inputs.fields).pulls):
            return
        bodies, body_of = self._rigid.bodies, self._rigid.pieces.body
        pieces = self._bonded[footing[body_of[self._bonded]] != LOOSE]
        body, rest = body_of[pieces], self._graph.centre[pieces]
        arms = Rotation.from_quat(bodies.orientation[body], scalar_first=True).apply(rest - bodies.rest_centre[body])
        velocities = bodies.velocity[body] + np.cross(bodies.spin[body], arms)
        pulls, rates = field_pulls(inputs.fields, bodies.centre[body] + arms, velocities, time)
        masses = self._graph.mass[pieces, None]
        self._carry_impulses(pieces, rest, (pulls - rates[:, None] * velocities) * masses * period)

    def save(self) -> Arrays:
        return self._sleepers.save()

    def load(self, state: Arrays) -> None:
        self._sleepers.load(state)

    def _take_contacts(self, step: Span, contacts: Contacts) -> None:
        self._carry(contacts, 1.0)
        if step.last == 1.0:
            self._sleepers.note(contacts, step.duration)

    def _take_pushes(self, body: np.ndarray, points: np.ndarray, impulses: np.ndarray) -> None:
        bodies = self._rigid.bodies
        rotation = Rotation.from_quat(bodies.orientation[body], scalar_first=True)
        rest = rotation.apply(points - bodies.centre[body], inverse=True) + bodies.rest_centre[body]
        self._tree = self._tree or cKDTree(self._graph.centre[self._bonded])
        near = self._bonded[self._tree.query(rest, range(1, min(_NEAREST, len(self._bonded)) + 1))[1]]
        is_own = self._rigid.pieces.body[near] == body[:, None]
        rows = np.flatnonzero(is_own.any(axis=1))
        self._carry_impulses(near[rows, is_own[rows].argmax(axis=1)], rest[rows], impulses[rows])

    def _carry(self, contacts: Contacts, scale: float) -> None:
        rigid = self._rigid
        carry(self._graph, rigid.bodies, rigid.pieces.body, contacts, float(scale), rigid.gravity, self._stress)

    def _carry_impulses(self, pieces: np.ndarray, points: np.ndarray, impulses: np.ndarray) -> None:
        self._carry_wrenches(pieces, points, np.stack([impulses, np.zeros_like(impulses)], axis=1))

    def _carry_wrenches(self, pieces: np.ndarray, points: np.ndarray, wrenches: np.ndarray) -> None:
        given = pieces.astype(np.int64), np.ascontiguousarray(points, float), np.ascontiguousarray(wrenches, float)
        carry_wrenches(self._graph, self._rigid.bodies, self._rigid.pieces.body, *given, self._stress.carried)
