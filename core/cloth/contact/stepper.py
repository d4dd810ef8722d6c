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

from ...colliders import Colliders
from ...compute.jit import kernel
from ...compute.lanes import load_rows, splat, store_rows
from ...compute.reductions import greatest
from ...compute.vec import maximum
from ...domain import Span
from ...particles.state import Particles
from .constraints import URGENCIES, Constraints, Timing, describe, empty_constraints
from .detector import Detector
from .narrow import Look
from .pace import Pace, heaviest_load
from .pairs import Pairs
from .recoil import NO_RECOIL, Recoil
from .repair import Repair
from .scene import Scene, Sheet, Solids
from .schedule import BODY_GROUP, GROUPS, deal, new_schedule, new_scratch
from .tangles import Tangles
from .tree import CHANGED, Paths, forget_history

# Runs `count` substeps from the `first` of the span on, solving these contacts in each.
Substeps: TypeAlias = Callable[[int, int, Constraints, Recoil], None]

NO_CONSTRAINTS = empty_constraints(0, new_schedule(0))

_OUTLIERS = 0.01  # the share of contacts that may outlive their constraints; repairs look after them
_RESOLUTION = 3e-7  # of the largest coordinate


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
        self._search: _Search | None = None
        self.pace = Pace()

    def add_solids(self, solids: Solids) -> None:
        self._solids, self._search = solids, None

    def advance(self, span: Span, substeps: int, least: int, origin: np.ndarray, run: Substeps) -> None:
        """The cloth alone would take the `least` substeps. `origin` is where in the world its particles have zero."""
        if not self._has_work():
            run(0, substeps, NO_CONSTRAINTS, NO_RECOIL)
            return
        if self._search is None:
            scene = Scene(self._rest, self._joined, self._sheets, self._colliders, self._solids)
            self._search = _Search(scene, self._particles, self._sheets[0].name)
        search, substep = self._search, span.duration / substeps
        if self._solids:
            self._solids.begin(span)
        search.prepare(origin)
        done, count, constraints = 0, 0, NO_CONSTRAINTS
        while True:
            horizon = _even_share(substeps - done, self.pace.step_time / substep)
            now, ahead = (span.first + (span.last - span.first) * each / substeps for each in (done, done + horizon))
            recoil = search.take_pose(now, ahead, substep, horizon)
            if done:
                search.end_step(count * substep, looks_ahead=horizon > 0)
            else:
                search.begin_span(self.pace.may_be_crossed)
            if not horizon:
                break
            constraints, lifetime = search.constraints(Timing(substep, horizon, self.pace.push_speed))
            count = min(horizon, _even_share(substeps - done, lifetime))
            run(done, count, constraints, recoil)
            if self._solids:
                self._solids.absorb(recoil, substep, count)
            done += count
            self.pace.after_step(count * substep, max(lifetime, 1) * substep)
        velocity = self._particles.velocity
        speed = float(np.abs(velocity[:: len(velocity) // 256 + 1, :3]).sum(axis=1).mean())
        self.pace.after_span(span.duration, substeps, least, heaviest_load(constraints), speed)
        self.pace.may_be_crossed = search.had_trouble

    def _has_work(self) -> bool:
        sheets = [sheet for sheet in self._sheets if len(sheet.triangles) + len(sheet.ropes)]
        others = len(self._colliders.mesh.triangles) or self._solids or len(sheets) > 1
        return bool(sheets and (others or sheets[0].self_collision))


def _even_share(left: int, most: float) -> int:
    """The length of the first of the fewest equal steps that cover what is left."""
    steps = -(-left // max(1, int(most + 1e-6)))
    return -(-left // steps) if left else 0


class _Search:
    """What is worked out afresh from the positions in each span, and so is never saved."""

    def __init__(self, scene: Scene, particles: Particles, name: str) -> None:
        self.scene, self._particles = scene, particles
        self._detector = Detector(scene.surface, scene.paths, name)
        self._marks = self._detector.tree.marks
        self._tangles = Tangles(scene.surface, scene.paths)
        self._repair = Repair(scene.paths, particles.rows, self._marks)
        self._contacts, self._scratch = Pairs(), new_scratch(scene.cloth_rows)
        self._room = NO_CONSTRAINTS
        self._resolution = self._lookahead = 0.0
        self.had_trouble = False

    def prepare(self, origin: np.ndarray) -> None:
        self.scene.choose_solids()
        if not np.array_equal(origin, self.scene.origin):
            self.scene.move_origin(origin)
            self._detector.refit_still_colliders()

    def take_pose(self, share: float, share_ahead: float, substep: float, horizon: int) -> Recoil:
        """The pose that was `now` becomes `safe`."""
        scene, paths = self.scene, self.scene.paths
        self._lookahead = substep * horizon
        self._resolution = _RESOLUTION * _follow(self._particles, paths, self._lookahead)
        first = scene.cloth_rows + scene.colliders.first_moving_vertex
        paths.safe[first:, :3] = paths.now[first:, :3]
        scene.place_colliders(share, paths.now)
        scene.place_colliders(share_ahead, paths.ahead)
        if not scene.solids:
            return NO_RECOIL
        return scene.solids.predict(
            scene.origin, substep, horizon, paths.now[scene.first_solid :], paths.ahead[scene.first_solid :]
        )

    def begin_span(self, may_be_crossed: bool) -> None:
        np.copyto(self.scene.paths.safe, self.scene.paths.now, where=np.array([True, True, True, False]))
        forget_history(self._detector.tree)
        self._tangles.update(self._detector.crossed_edges(self._resolution, True) if may_be_crossed else None)
        self.had_trouble = False
        self._contacts.clear()
        if found := self._detector.search(Look(False, True, self._resolution), True):
            self._contacts.collect(found.contacts)

    def end_step(self, duration: float, looks_ahead: bool) -> None:
        look, repair = Look(True, looks_ahead, self._resolution), self._repair
        repair.begin()
        self._contacts.clear()
        if found := self._detector.search(look, True):
            self._contacts.collect(found.contacts)
            repair.hits.collect(found.hits)
        while repair.next_round():
            if found := self._detector.search(look, False):
                self._contacts.renew(found.contacts, self._marks)
                repair.hits.collect(found.hits)
        if repair.rounds:
            _accept(self._particles, self.scene.paths, duration, self._lookahead)
            self._pass_on_reactions(duration)
        if repair.failed or len(self._tangles.rows):
            rows = np.concatenate([repair.hits.rows.ravel(), self._tangles.rows])
            self._marks[rows[rows < self.scene.cloth_rows]] |= CHANGED
            self._tangles.update(self._detector.crossed_edges(self._resolution, False))
        self.had_trouble |= bool(repair.hits.count or len(self._tangles.rows))

    def constraints(self, timing: Timing) -> tuple[Constraints, int]:
        """Also returns the number of substeps for which they are good."""
        contacts, scene = self._contacts, self.scene
        if self._tangles.parting.count:
            contacts.extend(self._tangles.parting.rows, self._tangles.parting.values)
        if not contacts.count:
            return NO_CONSTRAINTS, URGENCIES
        schedule = new_schedule(contacts.count)
        batches = deal(contacts.rows, scene.materials.body, self._scratch, schedule)
        if batches > len(self._room.rows):
            self._room = empty_constraints(2 * batches, schedule)
        bodies = np.empty(contacts.count - schedule.members[BODY_GROUP], np.int32)
        constraints = Constraints(self._room.rows, self._room.values, schedule.widths, schedule.batches, bodies)
        urgencies = np.zeros((GROUPS, URGENCIES), np.int32)
        describe(contacts.rows, contacts.values, scene.paths, scene.materials, timing, schedule, constraints, urgencies)
        lifetime = np.searchsorted(urgencies.sum(axis=0).cumsum(), _OUTLIERS * contacts.count, side="right")
        return constraints, int(lifetime)

    def _pass_on_reactions(self, duration: float) -> None:
        scene = self.scene
        for rows, pushes in self._repair.reactions if scene.solids else ():
            solid = rows >= scene.first_solid
            if scene.solids and solid.any():
                scene.solids.push(
                    rows[solid] - scene.first_solid,
                    scene.paths.now[rows[solid], :3] + scene.origin,
                    pushes[solid] / duration,
                )


@kernel
def _follow(particles: Particles, paths: Paths, lookahead: float) -> float:
    """Moves the cloth's paths on by one step. Returns its largest coordinate."""
    largest = splat(0.0)
    for first in range(0, len(particles.rows), 8):
        position, _ = load_rows(particles.rows, first)
        velocity, _ = load_rows(particles.velocity, first)
        before, radius = load_rows(paths.now, first)
        store_rows(paths.safe, first, before, load_rows(paths.safe, first)[1])
        store_rows(paths.now, first, position, radius)
        store_rows(paths.ahead, first, position + velocity * lookahead, load_rows(paths.ahead, first)[1])
        size = abs(position)
        largest = maximum(maximum(size.x, size.y), maximum(size.z, largest))
    return greatest(largest)


@kernel
def _accept(particles: Particles, paths: Paths, duration: float, lookahead: float) -> None:
    """Moves the particles to the repaired pose, as if by an impulse when the step began."""
    for first in range(0, len(particles.rows), 8):
        position, inverse_mass = load_rows(particles.rows, first)
        velocity, unused = load_rows(particles.velocity, first)
        repaired, _ = load_rows(paths.now, first)
        kick = (repaired - position) * (1 / duration)
        store_rows(particles.rows, first, repaired, inverse_mass)
        store_rows(particles.velocity, first, velocity + kick, unused)
        expected, tangle = load_rows(paths.ahead, first)
        store_rows(paths.ahead, first, expected + kick * lookahead, tangle)
