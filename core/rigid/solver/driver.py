"""Owns the solver's buffers, and grows them as the contacts need."""

import math

import numpy as np

from ...ports.bodies import Bodies, Contacts, Loads, empty_contacts
from ..collision.detector import Collision
from .batches import BATCHES, LISTED, make_plan, plan_batches
from .bracing import brace
from .report import list_contacts, list_rams
from .soft_step import Stepping, make_work, solve_tick


class Solver:
    def __init__(
        self, bodies: Bodies, loads: Loads, collision: Collision, substep_rate: float, may_bounce: bool
    ) -> None:
        self._bodies, self._loads, self._collision = bodies, loads, collision
        self._substep_rate, self._may_bounce = substep_rate, may_bounce
        count = len(bodies.mass)
        self.bracing = np.zeros((2, count))  # kg, of the last tick and of this one
        self._contacts: Contacts
        self._make_room(8 * count, count // 2 + 8)

    def solve(self, gravity: np.ndarray, dt: float) -> None:
        """Leaves the result in `work`. The bodies do not change."""
        collision, bodies = self._collision, self._bodies
        pairs, order = collision.pairs, collision.tree.order
        while not plan_batches(self.plan, pairs, order, collision.hull_body, bodies.mode, bodies.awake):
            listed, batches = int(self.plan.counts[LISTED]), int(self.plan.counts[BATCHES])
            self._make_room(max(len(self.plan.listed), 2 * listed), max(len(self.plan.lanes), 2 * batches))
        substeps = max(1, round(dt * self._substep_rate + 0.3))
        stepping = Stepping(substeps, dt / substeps, self._may_bounce, self.bracing[1])
        if len(bodies.mass) > 1:
            brace(self.plan, pairs.patches, bodies, max(math.hypot(*gravity), 1e-6) * stepping.h, *self.bracing)
        solve_tick(self.work, self.plan, pairs.patches, bodies, self._loads, gravity, stepping)

    def contacts(self, dt: float, with_rams: bool) -> Contacts:
        """Of the last solve. They last until the next call."""
        collision, bodies, contacts = self._collision, self._bodies, self._contacts
        pairs, batches = collision.pairs, int(self.plan.counts[BATCHES])
        count = list_contacts(
            self.work, batches, pairs.links, collision.hull_piece, collision.hull_body, bodies.centre, contacts
        )
        if with_rams:
            count = list_rams(collision.shapes.hulls, pairs, bodies, dt, contacts, count)
        if count > len(contacts.approach):
            self._contacts = empty_contacts(2 * count)
            return self.contacts(dt, with_rams)
        return Contacts(*(array[:count] for array in contacts))

    def _make_room(self, listed: int, batches: int) -> None:
        self.plan = make_plan(len(self._bodies.mass), len(self._collision.hull_body), listed, batches)
        self.work = make_work(self.plan)
        self._contacts = empty_contacts(listed)
