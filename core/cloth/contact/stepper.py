"""Runs a cloth's substeps in contact steps, each of which ends in a pose that nothing crossed to reach.

1. Look ahead along the present velocities, and turn the pairs that will touch into linear constraints.
2. Run some substeps with them. They give thickness and friction, and nearly always keep pairs apart.
3. Look back over the step, continuously in time, and repair whatever hit all the same.

One search serves as 3 for a step and as 1 for the next. Steps shorten as touching pairs move faster against each
other; no velocity is ever limited.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ...domain import Arrays, Span
from ...particles.state import Particles
from ...scene.colliders import Colliders
from .cache import ContactCache
from .constraints import URGENCIES, Constraints, Timing
from .pace import Pace, heaviest_load
from .recoil import NO_RECOIL, Recoil
from .scene import Scene, Sheet, Solids
from .tracker import NO_CONSTRAINTS, Tracker

# Runs `count` substeps from the `first` of the span on, solving these contacts in each.
Substeps: TypeAlias = Callable[[int, int, Constraints, Recoil], None]


class ContactStepper:
    def __init__(
        self, particles: Particles, rest: np.ndarray, kin: np.ndarray, sheets: Sequence[Sheet], colliders: Colliders
    ) -> None:
        """`rest` is in world space. Particles of the same `kin`, such as a seam's two ends, count as one vertex."""
        self._particles, self._sheets, self._colliders = particles, sheets, colliders
        spare = len(particles.rows) - len(rest)
        self._rest = np.pad(rest, ((0, spare), (0, 0)), "edge")
        self._joined = np.pad(np.unique(kin, return_inverse=True)[1], (0, spare), "edge")
        self._solids: Solids | None = None
        self._tracker: Tracker | None = None
        self.pace, self._cache = Pace(len(rest)), ContactCache()
        self._crossed = np.zeros((2, len(sheets)), bool)  # which cloths began crossed, and which were crossed later

    def add_solids(self, solids: Solids) -> None:
        self._solids, self._tracker = solids, None

    def _ready_tracker(self) -> Tracker | None:
        """Builds what contact needs, unless it has been. None if the cloth has nothing to touch."""
        if self._tracker is None and self._has_work():
            scene = Scene(self._rest, self._joined, self._sheets, self._colliders, self._solids)
            self._tracker = Tracker(scene, self._particles, self._sheets[0].name)
        return self._tracker

    def forget_contacts(self) -> None:
        self._cache.clear()

    def save(self) -> Arrays:
        return self.pace.save() | self._cache.save() | {"contact/crossed": self._crossed.copy()}

    def load(self, state: Arrays) -> None:
        self.pace.load(state)
        self._cache.load(state)
        self._crossed = state["contact/crossed"].copy()

    def warnings(self) -> list[str]:
        began, later = self._crossed
        hint = "Select Crossings shows where."
        return [
            f'"{sheet.name}" starts crossed, and may stay so in places. {hint}'
            if at_start
            else f'"{sheet.name}" was pinched, or pulled by its pins, until it crossed. {hint}'
            for sheet, at_start, since in zip(self._sheets, began, later, strict=True)
            if at_start or since
        ]

    def advance(self, span: Span, substeps: int, least: int, origin: np.ndarray, run: Substeps) -> None:
        """The cloth alone would take the `least` substeps. `origin` is where in the world its particles have zero."""
        tracker, substep = self._ready_tracker(), span.duration / substeps
        if tracker is None:
            run(0, substeps, NO_CONSTRAINTS, NO_RECOIL)
            return
        if self._solids:
            self._solids.begin(span)
        tracker.prepare(origin)
        done, count, burden, constraints = 0, 0, 0.0, NO_CONSTRAINTS
        while True:
            horizon = _even_share(substeps - done, self.pace.step_time / substep)
            now, ahead = (span.first + (span.last - span.first) * each / substeps for each in (done, done + horizon))
            recoil = tracker.take_pose(now, ahead, substep, horizon)
            if done:
                tracker.end_step(count * substep, looks_ahead=horizon > 0)
            else:
                tracker.begin_span(self.pace.may_be_crossed)
            self._crossed[int(self.pace.age > 0), tracker.tangled_cloths()] = True
            if not horizon:
                break
            constraints, lifetime = self._constraints(tracker, Timing(substep, horizon, self.pace.is_starting))
            count = min(horizon, _even_share(substeps - done, lifetime))
            run(done, count, constraints, recoil)
            self._cache.age(count)
            if self._solids:
                self._solids.absorb(recoil, substep, count)
                burden = max(burden, self._solids.burden(constraints.bodies))
            done += count
            self.pace.after_step(count * substep, max(lifetime, 1) * substep)
        velocity = self._particles.velocity
        speed = float(np.abs(velocity[:: len(velocity) // 256 + 1, :3]).sum(axis=1).mean())
        self.pace.after_span(span.duration, substeps, least, heaviest_load(constraints), burden, speed)
        self.pace.may_be_crossed = tracker.had_trouble
        if tracker.had_trouble:
            self._cache.clear()

    def _constraints(self, tracker: Tracker, timing: Timing) -> tuple[Constraints, int]:
        """With the number of substeps for which they are good."""
        if not (self.pace.is_resting and tracker.is_quiet()):
            self._cache.clear()
            return tracker.constraints(timing)
        conditions = np.array([timing.substep, timing.is_starting])
        if kept := self._cache.find(self._particles.rows, conditions):
            return kept, URGENCIES
        constraints, lifetime = tracker.constraints(timing)
        self._cache.keep(constraints, tracker.scene.paths.now[: tracker.scene.cloth_rows], conditions)
        return constraints, lifetime

    def _has_work(self) -> bool:
        sheets = [sheet for sheet in self._sheets if len(sheet.triangles) + len(sheet.ropes)]
        others = len(self._colliders.mesh.triangles) or self._solids or len(sheets) > 1
        return bool(sheets and (others or sheets[0].self_collision))


def _even_share(left: int, most: float) -> int:
    """The length of the first of the fewest equal steps that cover what is left."""
    steps = -(-left // max(1, int(most + 1e-6)))
    return -(-left // steps) if left else 0
