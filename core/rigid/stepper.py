"""Takes the bodies through a tick: collide, solve, and solve again whatever a listener has changed."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..domain import Span
from ..ports.bodies import STATIC, Bodies, Contacts
from ..scene.colliders import Interval
from .collision.detector import Collision
from .collision.placement import RENEW
from .dynamics.graph import NONE
from .dynamics.keyframes import Keyframes
from .dynamics.refinement import collider_steps, find_spinners, make_refinement, refine
from .dynamics.sleep import SleepState, note_islands, wake_islands
from .dynamics.solver import Solver
from .tuning import MOST_REDIRECTIONS, MOST_SOLVES

_NO_TIES, _NO_COLLIDERS = np.empty((0, 2), np.int32), np.empty(0)


class Stepper:
    """Each round repeats only the islands that the last one changed, so no island's result depends on another's."""

    def __init__(
        self, bodies: Bodies, collision: Collision, solver: Solver, keyframes: Keyframes, sleep: SleepState
    ) -> None:
        self._bodies, self._collision, self._solver = bodies, collision, solver
        self._keyframes, self._sleep = keyframes, sleep
        self._refinement = make_refinement(len(bodies.mode))
        self.after_solve: list[Callable[[Span, Contacts], None]] = []
        self.after_step: list[Callable[[Span, Contacts], None]] = []
        self.between_steps: list[Callable[[Span], None]] = []
        self._everyone = np.ones(len(bodies.mode), bool)
        self.has_split = np.zeros(len(bodies.mode), bool)

    def wake_islands(self) -> int:
        bodies = self._bodies
        return wake_islands(bodies.mode, bodies.awake, bodies.still_time, self._sleep.island, self._sleep.flag)

    def may_be_rammed(self) -> bool:
        """Whether animation may drive into a static body, and a listener would hear of it."""
        if not self.after_solve:
            return False
        is_animated = len(self._keyframes.pieces) or self._collision.terrain.mesh.tracks["travel"].any()
        is_fixed = (self._bodies.mode == STATIC) & (self._bodies.mass > 0)
        return bool((is_fixed if is_animated else is_fixed & self._bodies.awake).any())

    def tick(self, tick: Span) -> None:
        steps = self._steps_needed(tick)
        if steps is None:
            self._step(tick, self._everyone)
        else:
            waiting = self._bodies.awake.copy()
            for count in np.unique(steps[waiting | (self._bodies.mode == STATIC) & (self._bodies.mass > 0)]).tolist():
                self._take_steps(tick, count, steps, waiting)
        self._collision.end_tick(tick.duration)

    def _take_steps(self, tick: Span, count: int, steps: np.ndarray, waiting: np.ndarray) -> None:
        """For the bodies that need `count` steps. What they wake or knock loose goes on with them."""
        is_stepping = ~self._bodies.awake | (waiting & (steps == count))
        for number, step in enumerate(tick.parts(count), 1):
            self._step(step, is_stepping, steps == count)
            for listener in self.between_steps if number < count else ():
                listener(step)

    def _steps_needed(self, tick: Span) -> np.ndarray | None:
        """By body, unless one is enough for all."""
        collision, state, fraction = self._collision, self._refinement, tick.last - tick.first
        tracks = collision.terrain.mesh.tracks
        colliders = collider_steps(tracks, fraction) if collision.has_moving_colliders else _NO_COLLIDERS
        state.required[:] = self._keyframes.steps_needed * fraction
        spins = find_spinners(collision.shapes.hulls, collision.hull_body, self._bodies, tick.duration, state.spinning)
        if not (
            spins
            or (len(self._keyframes.pieces) and state.required.max() > 1)
            or (len(colliders) and colliders.max() > 1)
        ):
            return None
        collision.begin_step(True)
        collision.place(tick.duration)
        ties = self._ties(tick.duration)
        self.wake_islands()
        refine(state, collision.shapes, collision.tree, collision.terrain, colliders, ties, self._bodies)
        return state.steps if state.steps.max() > 1 else None

    def _step(self, step: Span, is_stepping: np.ndarray, may_be_rammed: np.ndarray | bool = True) -> None:
        collision, solver, schedule = self._collision, self._solver, self._collision.schedule
        interval = Interval(float(step.first), float(step.last), float(step.duration))
        self._keyframes.follow(interval, is_stepping)
        collision.begin_step(is_stepping)
        solver.begin(interval)
        schedule.is_dirty[:] = is_stepping
        solved, contacts, is_repeated = self._solve(interval), None, False
        for _ in range(MOST_SOLVES - 1 if self.after_solve else 0):
            contacts = solver.contacts(solved & (may_be_rammed | self._bodies.awake), self.may_be_rammed())
            if not self._is_changed_by_listeners(step, contacts):
                break
            solved, is_repeated = self._solve(interval), True
        if self.after_step and (is_repeated or contacts is None):
            contacts = solver.contacts(is_stepping & (may_be_rammed | self._bodies.awake), self.may_be_rammed())
        for listener in self.after_step:
            assert contacts
            listener(step, contacts)
        solver.commit()
        note_islands(solver.graph, self._bodies.awake, self._sleep)
        collision.end_step(interval)

    def _is_changed_by_listeners(self, step: Span, contacts: Contacts) -> bool:
        """If so, the bodies that they split or pushed are stale, and the islands that those were in are dirty."""
        bodies, schedule, root = self._bodies, self._collision.schedule, self._solver.graph.root
        velocity, spin = bodies.velocity.copy(), bodies.spin.copy()
        self.has_split.fill(False)
        for listener in self.after_solve:
            listener(step, contacts)
        if not self.has_split.any() and np.array_equal(velocity, bodies.velocity) and np.array_equal(spin, bodies.spin):
            return False
        changed = self.has_split | ((velocity != bodies.velocity) | (spin != bodies.spin)).any(axis=1)
        is_reached = np.zeros(len(root) + 1, bool)
        is_reached[root[changed]], is_reached[NONE] = True, False
        schedule.is_dirty[:] = is_reached[root]
        self._renew(changed)
        self._wake_touched()
        return True

    def _solve(self, step: Interval) -> np.ndarray:
        """Returns the bodies that it has solved. One that is struck hard must also meet what lies on its new path."""
        collision, schedule = self._collision, self._collision.schedule
        solved = np.zeros(len(schedule.is_dirty), bool)
        for redirection in range(MOST_REDIRECTIONS + 1):
            renewed = np.zeros(len(solved), bool)
            while True:
                renewed |= schedule.stale == RENEW
                collision.place(step.duration)
                collision.collide_hulls()
                ties = self._ties(step.duration)
                if not self._wake_touched():
                    break
            collision.collide_meshes(step, renewed)
            self._solver.solve(ties)
            solved |= schedule.is_dirty
            if redirection == MOST_REDIRECTIONS or not self._solver.redirect():
                break
            schedule.is_dirty.fill(False)
        return solved

    def _ties(self, duration: float) -> np.ndarray:
        types = self._solver.types
        found = [each.ties(duration) for each in types]
        return np.concatenate(found) if len(found) > 1 else found[0] if found else _NO_TIES

    def _wake_touched(self) -> bool:
        was_awake = self._bodies.awake.copy()
        if woken := self.wake_islands():
            self._renew(self._bodies.awake & ~was_awake)
        return woken > 0

    def _renew(self, chosen: np.ndarray) -> None:
        schedule = self._collision.schedule
        schedule.stale[chosen], schedule.velocity[chosen] = RENEW, self._bodies.velocity[chosen]
        schedule.is_dirty[chosen] = True
