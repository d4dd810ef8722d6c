"""Runs a cloth's substeps in contact steps, each of which ends in a pose that nothing crossed to reach.

1. Look ahead along the present velocities, and turn the pairs that will touch into linear constraints.
2. Run some substeps with them. They give thickness and friction, and nearly always keep pairs apart.
   If a moving collider has caught the cloth, let it go and run them again.
3. Look back over the step, continuously in time, and repair whatever hit all the same.

One search serves as 3 for a step and as 1 for the next. Steps shorten as touching pairs move faster against each
other; no velocity is ever limited.
"""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ...domain import Arrays, Span
from ...geometry.boxes import contains, grown, no_box, union
from ...scene.colliders import Colliders
from ..bounds import widen_box
from ..particles import Particles
from ..tuning import CAREFUL_STEP, MOST_RETAKES, RASH_REPAIR, SHORTEST_STEP
from .cache import ContactCache
from .constraints import URGENCIES, Constraints, Timing
from .obstacles import ColliderView, RigidBodies
from .pace import Crossed, Pace, heaviest_load
from .reaction import NO_REACTION, Reaction
from .scene import Scene, Sheets
from .snags import Snags
from .tracker import NO_CONSTRAINTS, Strained, Tracker
from .trail import Trail

# Runs `count` substeps from the `first` of the span on, solving these contacts in each.
Substeps: TypeAlias = Callable[[int, int, Constraints, Reaction], None]

_COVER = 0.5  # of the cloth's box: how much farther out obstacles are gathered, so that it is seldom done
_PIECE_COVER = 0.05  # m: the same for the rigid pieces that are posed in a span
_NO_PIECES = np.empty(0, np.int64)


class ContactStepper:
    """Belongs to one net. For each span call `begin`, then `advance`."""

    def __init__(
        self, particles: Particles, sheets: Sheets, colliders: Colliders, state: Sequence[np.ndarray] = ()
    ) -> None:
        """`state` is all that substeps change besides the particles, so that a step can be taken back."""
        self._state = particles.rows, particles.velocity, *state
        self._particles, self.sheets, self.view = particles, sheets, ColliderView(colliders, sheets.members)
        self.pace, self.cache, self.snags = Pace(sheets.count), ContactCache(), Snags(sheets.count)
        self.trail = Trail()
        self.rate = 0.0  # Hz: the substeps of the last span, if contact asked for more than the cloth did
        self.crossed = np.zeros((2, len(sheets.members)), bool)  # which cloths began crossed, and which were later
        self.box = no_box()  # around all that the cloth has met or looked at in the span
        self._tracker: Tracker | None = None  # None while there is nothing to touch
        self._cover = no_box()  # the tracker has all colliders in it
        self._piece_cover = no_box()  # and all pieces in this one
        self._overrun, self._longest_step = no_box(), math.inf  # learnt from the attempts that were given up
        self._bodies: RigidBodies | None = None
        self._pieces, self._origin, self._chords = _NO_PIECES, np.zeros(3), 1

    def save(self) -> Arrays:
        return self.pace.save() | self.cache.save() | self.snags.save() | {"contact/crossed": self.crossed.copy()}

    def load(self, state: Arrays) -> None:
        self.pace.load(state)
        self.cache.load(state)
        self.snags.load(state)
        self.crossed = state["contact/crossed"].copy()

    def suspend_self_collision(self, is_suspended: np.ndarray) -> None:
        """Takes a bool for each sheet, which holds until the next call."""
        wanted = [
            sheet.self_collision and not off for sheet, off in zip(self.sheets.members, is_suspended, strict=True)
        ]
        if wanted != self.sheets.self_collision:
            self.sheets.self_collision, self._tracker, self._cover = wanted, None, no_box()

    def forget_attempts(self) -> None:
        """When one has come through."""
        self._overrun, self._longest_step = no_box(), math.inf

    def warnings(self) -> list[str]:
        began, later = self.crossed
        hint = "Select Crossings shows where."
        return [
            f'"{sheet.name}" starts crossed, and may stay so in places. {hint}'
            if at_start
            else f'"{sheet.name}" was pinched, or pulled by its pins, until it crossed. {hint}'
            for sheet, at_start, since in zip(self.sheets.members, began, later, strict=True)
            if at_start or since
        ]

    def bounds(self, origin: np.ndarray, lookahead: float, first: int = 0, end: int | None = None) -> np.ndarray:
        """The box in which these particles may touch something, if they keep their velocities for so long."""
        box, end = no_box(), self.sheets.count if end is None else end
        widen_box(self._particles, first, end, float(lookahead), self.sheets.thickness, origin, box)
        return box

    def begin(self, span: Span, least: int, origin: np.ndarray, bodies: RigidBodies | None) -> int:
        """Returns the number of substeps to take, where the cloth alone would take the `least`.

        `origin` is where in the world its particles have zero. Without `bodies` it passes through them.
        """
        self.box, self._origin, self._bodies = self.bounds(origin, span.duration), origin, bodies
        self._gather(union(self.box, self._overrun))
        piece_bodies = bodies.begin(span, self._pieces, origin) if bodies else _NO_PIECES
        if self._tracker:
            self._tracker.scene.choose_pieces(self._pieces, piece_bodies)
            self._tracker.prepare(origin)
        if span.first == 0 and self.view.jumps(self.box):
            self.pace.may_cross = Crossed.ANYTHING
        chords = self.view.chords(self.box, self.sheets.thickness) * (span.last - span.first)
        self._chords = max(1, math.ceil(chords - 0.01))
        substeps = max(self.pace.substeps(span.duration, least), self._chords)
        self.rate = substeps / span.duration if substeps > least else 0.0
        return substeps

    def advance(self, span: Span, substeps: int, least: int, run: Substeps, strained: Strained) -> bool:
        """False if the cloth came near obstacles that had been left out, or if a step was too long to repair gently.

        Then put it back, and begin again.
        """
        tracker, bodies, pace, substep = self._tracker, self._bodies, self.pace, span.duration / substeps
        done, count, burden, constraints = 0, 0, 0.0, NO_CONSTRAINTS
        self.trail.rewind(span.first)
        watched = strained if tracker and self.view.stirs(self.box) else None
        while True:
            step_time = min(pace.step_time, self._longest_step)
            horizon = _even_share(substeps - done, min(step_time / substep, substeps / self._chords))
            if done and not self._stays_covered(horizon * substep):
                return False
            if tracker:
                now, ahead = (span.first + (span.last - span.first) * n / substeps for n in (done, done + horizon))
                tracker.take_pose(now, ahead, substep * horizon, self.box)
                if not done:
                    tracker.begin_span(pace.may_cross, pace.age)
                elif moved := tracker.end_step(count * substep, horizon > 0, watched, pace.age):
                    is_long = not watched and (count - 1) * substep > 1.5 * CAREFUL_STEP  # else it may be a snag
                    if is_long and moved > RASH_REPAIR * self.sheets.spacing:
                        self._longest_step = CAREFUL_STEP
                        return False
                    if not self._stays_covered(horizon * substep):
                        return False
                self.crossed[int(pace.age > 0), tracker.tangled_cloths()] = True
                self.trail.add(now if horizon else span.last, tracker.scene, tracker.contacts)
            if not horizon:
                break
            start = [each.copy() for each in self._state] if watched else []
            for retakes in range(MOST_RETAKES + 1):
                reaction = bodies.predict(self._origin, substep, horizon) if bodies else NO_REACTION
                constraints, lifetime = self._constraints(Timing(substep, horizon, pace.is_starting))
                lifetime = max(lifetime, int(SHORTEST_STEP / substep)) if watched else lifetime
                count = min(horizon, _even_share(substeps - done, lifetime))
                run(done, count, constraints, reaction)
                if not (tracker and watched and retakes < MOST_RETAKES):
                    break
                if not tracker.let_go(watched(self._particles.rows), pace.age):
                    break
                for array, kept in zip(self._state, start, strict=True):
                    array[:] = kept
            self.cache.age(count)
            if bodies:
                bodies.absorb(reaction, substep, count)
                burden = max(burden, bodies.burden(constraints.bodies))
            done += count
            pace.after_step(count * substep, max(lifetime, 1) * substep)
        velocity = self._particles.velocity
        speed = float(np.abs(velocity[:: len(velocity) // 256 + 1, :3]).sum(axis=1).mean())
        pace.after_span(span.duration, substeps, least, heaviest_load(constraints), burden, speed)
        pace.may_cross = tracker.may_cross if tracker else Crossed.NOTHING
        if pace.may_cross:
            self.cache.clear()
        return True

    def _gather(self, box: np.ndarray) -> None:
        """Sees to it that the tracker has all obstacles in the box."""
        bodies, scene = self._bodies, self._tracker.scene if self._tracker else None
        self._piece_cover = grown(box, _PIECE_COVER)
        self._pieces = bodies.pieces_in(self._piece_cover) if bodies else _NO_PIECES
        is_covered = contains(self._cover, self._piece_cover)
        if not is_covered:
            self._cover = grown(self._piece_cover, _COVER * float((box[1] - box[0]).max()))
        elif not (self.view.colliders.first_moving < len(self.view.colliders.members) or len(self._pieces)):
            return
        parts = self.view.parts_in(self._cover)
        if not (scene.holds(parts, self._pieces) if scene else not (parts or len(self._pieces) or self.sheets.touch)):
            pieces = bodies.pieces_in(self._cover) if bodies else _NO_PIECES
            self._tracker = Tracker(Scene(self.sheets, self.view, parts, bodies, pieces), self._particles, self.snags)

    def _stays_covered(self, lookahead: float) -> bool:
        box, count = self.box, self.sheets.count
        widen_box(self._particles, 0, count, lookahead, self.sheets.thickness, self._origin, box)
        if contains(self._piece_cover if self._bodies else self._cover, box):
            return True
        parts, scene = self.view.parts_in(box), self._tracker.scene if self._tracker else None
        has_pieces = not self._bodies or np.isin(self._bodies.pieces_in(box), self._pieces).all()
        if has_pieces and (scene.holds(parts, _NO_PIECES) if scene else not parts):
            return True
        self._overrun = union(box, self._piece_cover)
        return False

    def _constraints(self, timing: Timing) -> tuple[Constraints, int]:
        """With the number of substeps for which they are good."""
        tracker = self._tracker
        if not (tracker and self.pace.is_resting) or tracker.may_cross or self._is_stirred():
            self.cache.clear()
            return tracker.constraints(timing) if tracker else (NO_CONSTRAINTS, URGENCIES)
        conditions = np.array([timing.substep, timing.is_starting, self._bodies is None])
        if kept := self.cache.find(self._particles.rows, conditions):
            return kept, URGENCIES
        constraints, lifetime = tracker.constraints(timing)
        self.cache.keep(constraints, tracker.scene.paths.now[: tracker.scene.cloth_rows], conditions)
        return constraints, lifetime

    def _is_stirred(self) -> bool:
        return self.view.stirs(self.box) or bool(self._bodies and self._bodies.stirs(self.box))


def _even_share(left: int, most: float) -> int:
    """The length of the first of the fewest equal steps that cover what is left."""
    steps = -(-left // max(1, int(most + 1e-6)))
    return -(-left // steps) if left else 0
