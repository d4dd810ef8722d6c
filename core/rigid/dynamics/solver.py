"""Owns the solver's buffers, and grows them as the constraints need."""

import operator

import numpy as np

from ...ports.bodies import Bodies, Contacts, empty_contacts
from ...scene.colliders import Interval
from ..collision.detector import Collision
from ..constraints.bound import ConstraintType, Islands
from ..constraints.contact import RESULT_ROWS
from ..tuning import SUBSTEP_RATE
from .batches import BATCHES, BLOCKS, RESULTS, TASKS, TIES, make_plan
from .exchange import Exchange
from .graph import find_islands, make_graph
from .integration import Forces, Outcome
from .motion import commit, integrate_unconstrained, redirect
from .passes import make_stacks
from .planning import plan_step
from .report import list_contacts, list_rams
from .step import Stepping, load_tied_tasks, make_sweeps, solve_tasks


class Solver:
    """Call `begin`, then `solve` as often as something changes, then `commit`. Only that moves the bodies."""

    def __init__(self, bodies: Bodies, forces: Forces, collision: Collision, quality: float, may_bounce: bool) -> None:
        self._bodies, self.forces, self._collision = bodies, forces, collision
        self._substep_rate, self._may_bounce = quality * SUBSTEP_RATE, may_bounce
        count = len(bodies.mass)
        self.graph = make_graph(count, 4 * count)
        self._stacks, self._normal_sums = make_stacks(self.graph), np.zeros((count, 3))
        self.outcome = Outcome(*np.zeros((4, count, 3)), np.zeros(count, bool))  # type: ignore[call-arg]
        self._last_islands: Islands | None = None
        self.types: list[ConstraintType] = []
        self._results, self._contacts = np.zeros((RESULT_ROWS, 4), np.float32), empty_contacts(0)
        self._exchange = Exchange(bodies, forces, collision.pairs.manifolds, self._results, self.outcome)
        self._make_room(count // 4 + 8, count // 2 + 8)
        self.begin(Interval(0.0, 1.0, 1.0))

    def substeps(self, dt: float) -> int:
        return max(1, round(dt * self._substep_rate + 0.3))

    def add_type(self, constraints: ConstraintType) -> None:
        """It is solved before those that were added earlier.

        Joints come first, so they are solved last and hold exactly.
        """
        self.types.insert(0, constraints)
        self._sweeps = make_sweeps(self._plan, len(self.types))

    def begin(self, step: Interval) -> None:
        self._step, self._dt, substeps = step, step.duration, self.substeps(step.duration)
        self._stepping = Stepping(substeps, step.duration / substeps, self._may_bounce)
        for each in self.types:
            each.begin_step()
        self._results_used = 1  # the first is for spare lanes

    def solve(self, ties: np.ndarray) -> None:
        """Solves the islands that have a dirty body, and leaves all of their bodies dirty."""
        collision, bodies, stepping = self._collision, self._bodies, self._stepping
        pairs = collision.pairs
        while True:
            find_islands(self.graph, pairs, collision.hull_body, ties, collision.schedule, bodies.mode, bodies.awake)
            if self.graph.found[0] < len(self.graph.contacts):
                break
            self.graph = make_graph(len(bodies.mass), 2 * int(self.graph.found[0]))
            self._stacks = make_stacks(self.graph)
        integrate_unconstrained(self.graph, bodies, self.forces, self.outcome, stepping.substeps, stepping.h)
        while not plan_step(self._plan, self.graph, pairs, bodies, self._stacks, self._results_used):
            self._make_room(2 * int(self._plan.counts[BLOCKS]), 2 * int(self._plan.counts[BATCHES]))
        plan, sweeps = self._plan, self._sweeps
        if not plan.counts[TASKS]:
            return
        self._results_used = int(plan.counts[RESULTS])
        if self._results_used * RESULT_ROWS > len(self._results):
            self._results = np.resize(self._results, (2 * self._results_used * RESULT_ROWS, 4))
        if self._exchange.manifolds is not pairs.manifolds or self._exchange.results is not self._results:
            self._exchange = self._exchange._replace(manifolds=pairs.manifolds, results=self._results)
        if plan.counts[TIES]:
            load_tied_tasks(sweeps, plan, self._exchange, stepping)
        for number, each in enumerate(self.types):
            sweeps.types[number] = each.bind(self._islands(), self._step)
        solve_tasks(sweeps, plan, self._exchange, stepping)
        for each in self.types:
            each.end_solve(self.outcome.delta_rotation, self.outcome.is_turned)

    def redirect(self) -> bool:
        """Whether the last solve has pushed a body off its predicted path. If so it is stale, and has a new one."""
        schedule, moves = self._collision.schedule, self.outcome.delta_position
        return redirect(self.graph.root, schedule, moves, self._bodies.radius, self._dt)

    def contacts(self, chosen: np.ndarray, with_rams: bool) -> Contacts:
        """Of the chosen bodies. They last until the next call."""
        collision, bodies, contacts, count = self._collision, self._bodies, self._contacts, int(self.graph.found[0])
        pairs = collision.pairs
        if count <= len(contacts.approach):
            count = list_contacts(
                self.graph, pairs, self._results, chosen, collision.hull_piece, bodies.centre, contacts
            )
            if with_rams:
                count = list_rams(collision.shapes.hulls, pairs, bodies, chosen, self._dt, contacts, count)
        if count > len(contacts.approach):
            self._contacts = empty_contacts(2 * count)
            return self.contacts(chosen, with_rams)
        found = Contacts(*(array[:count] for array in contacts))
        more = [presses for each in self.types if (presses := each.contacts(chosen))]
        return Contacts(*map(np.concatenate, zip(found, *more, strict=True))) if more else found

    def commit(self) -> None:
        pairs, schedule = self._collision.pairs, self._collision.schedule
        commit(self.graph, pairs, self._results, self.outcome, self._bodies, schedule, self._normal_sums, self._dt)
        for each in self.types:
            each.keep(self.graph.root)

    def _islands(self) -> Islands:
        """The same tuple for as long as it holds, since a kernel takes a new one more slowly."""
        parts = self._sweeps.work, self.graph.root, self.graph.islands, self._plan.solver_body, self._stepping.substeps
        if not (self._last_islands and all(map(operator.is_, parts, self._last_islands))):
            self._last_islands = Islands(*parts)
        return self._last_islands

    def _make_room(self, blocks: int, batches: int) -> None:
        self._plan = make_plan(len(self._bodies.mass), blocks, batches)
        self._sweeps = make_sweeps(self._plan, len(self.types))
