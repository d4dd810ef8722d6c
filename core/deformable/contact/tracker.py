"""Follows the cloth from pose to pose: finds its contacts, repairs its hits and keeps track of its tangles."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ...compute.jit import kernel
from ...compute.lanes import load_rows, splat, store_rows
from ...compute.reductions import greatest
from ...compute.vec import length, load3, maximum, store3
from ...geometry.bvh import Bvh, first_overlap
from ..particles import Particles
from ..tuning import MOST_ATTEMPTS, REPAIR_TIME
from .constraints import URGENCIES, Constraints, Timing, describe, empty_constraints
from .detector import Detector
from .narrow import Findings, Look
from .pace import Crossed
from .pairs import Pairs
from .repair import Repair
from .rims import drop_inner_rims
from .scene import Scene
from .schedule import BODY_GROUP, GROUPS, deal, new_schedule, new_scratch
from .sides import Sides
from .snags import Snags
from .tangles import Tangles
from .tree import CHANGED, Paths, forget_history

NO_CONSTRAINTS = empty_constraints(0, new_schedule(0))

Strained: TypeAlias = Callable[[np.ndarray], np.ndarray]  # takes a pose, and returns the rows that it overstrains

_RESOLUTION = 3e-7  # of the largest coordinate


class Tracker:
    """What is worked out afresh from the positions in each span, and so is never saved."""

    def __init__(self, scene: Scene, particles: Particles, snags: Snags) -> None:
        self.scene, self._particles, self._snags = scene, particles, snags
        self._detector = Detector(scene.surface, scene.paths, scene.name)
        self._marks = self._detector.tree.marks
        self._tangles = Tangles(scene.surface, scene.paths, scene.sheets)
        self._repair = Repair(scene.paths, particles.rows, self._marks, scene.first_solid)
        self.contacts, self._scratch = Pairs(), new_scratch(scene.cloth_rows)
        self._room = NO_CONSTRAINTS
        self._box, self._lookahead, self._resolution = np.zeros((2, 3)), 0.0, 0.0
        self.may_cross = Crossed.NOTHING

    def prepare(self, origin: np.ndarray) -> None:
        # Forgets the last span, which a resumed run never saw.
        _follow(self._particles, self.scene.paths, 0.0)
        if not np.array_equal(origin, self.scene.origin):
            self.scene.move_origin(origin)
            self._detector.refit_still_colliders()

    def take_pose(self, fraction: float, fraction_ahead: float, lookahead: float, box: np.ndarray) -> None:
        """The pose that was `now` becomes `safe`. The box, in world space, holds the cloth at all three moments."""
        scene, paths = self.scene, self.scene.paths
        self._lookahead, self._box = lookahead, box
        _follow(self._particles, paths, lookahead)
        self._resolution = _RESOLUTION * float(np.abs(box - scene.origin).max())
        _copy_positions(paths.now, paths.safe, scene.first_moving)
        scene.place_obstacles(fraction, 0.0, paths.now)
        scene.place_obstacles(fraction_ahead, lookahead, paths.ahead)

    def begin_span(self, may_cross: Crossed, time: float) -> None:
        if self._snags.begin_span(self.scene, time):
            may_cross = may_cross or Crossed.OBSTACLES
        _copy_positions(self.scene.paths.now, self.scene.paths.safe, 0)
        forget_history(self._detector.tree)
        self._tangles.update(self._detector.crossed_edges(self._resolution, True, may_cross) if may_cross else None)
        self.may_cross = Crossed.NOTHING
        self.contacts.clear()
        if found := self._find(Look(False, True, self._resolution)):
            self.contacts.collect(found.contacts)

    def let_go(self, strained: np.ndarray, time: float) -> bool:
        """Of what has caught those rows in the step just tried. False if no moving collider has."""
        if not (len(strained) and self._let_go(self.contacts, time, strained)):
            return False
        self._snags.thin_out(self.scene, self.contacts)
        return True

    def end_step(self, duration: float, looks_ahead: bool, strained: Strained | None, time: float) -> float:
        """Returns the farthest that a repair has moved the cloth, in m. Without `strained` it cannot be caught."""
        look, repair, scene, snags = Look(True, looks_ahead, self._resolution), self._repair, self.scene, self._snags
        for attempt in range(MOST_ATTEMPTS):
            self._find_hits(look)
            if not (strained and attempt < MOST_ATTEMPTS - 1):
                self._undo_hits(look, True)
                break
            if not self._is_let_go_in_repair(look, strained, time):
                break
            _take_back(self._particles, scene.paths, self._lookahead)
        moved = 0.0
        if repair.rounds:
            duration = max(duration, REPAIR_TIME)
            moved = _accept(self._particles, self.scene.paths, duration, self._lookahead)
            self._pass_on_impulses(duration)
        if repair.failed or repair.has_met_pins or self._tangles.has_cloth_in_cloth:
            self.may_cross = Crossed.ANYTHING
        elif snags.is_any or repair.hits.count or len(self._tangles.rows):
            self.may_cross = self.may_cross or Crossed.OBSTACLES
        returned = snags.stop_slipping(scene, time)
        if repair.failed or len(self._tangles.rows) or len(returned):
            rows = np.concatenate([repair.hits.rows.ravel(), self._tangles.rows, returned])
            self._marks[rows[rows < self.scene.cloth_rows]] |= CHANGED
            self._tangles.update(self._detector.crossed_edges(self._resolution, False, self.may_cross))
            if len(returned) and looks_ahead and (found := self._detector.search(look._replace(back=False), False)):
                self.contacts.renew(found.contacts, self._marks)
        return moved

    def tangled_cloths(self) -> np.ndarray:
        rows = self._tangles.rows
        return self.scene.paths.rest[rows[rows < self.scene.cloth_rows], 3].astype(int)

    def constraints(self, timing: Timing) -> tuple[Constraints, int]:
        """Also returns the number of substeps for which they are good."""
        contacts, scene = self.contacts, self.scene
        drop_inner_rims(contacts, scene.cloth_rows)
        if self._tangles.depenetration.count:
            contacts.extend(self._tangles.depenetration.rows, self._tangles.depenetration.values)
            self._tangles.depenetration.clear()
        if not contacts.count:
            return NO_CONSTRAINTS, URGENCIES
        schedule = new_schedule(contacts.count)
        batches = deal(contacts.rows, scene.materials.body, self._scratch, schedule)
        if batches > len(self._room.rows):
            self._room = empty_constraints(2 * batches, schedule)
        bodies = np.empty(contacts.count - schedule.members[BODY_GROUP], np.int32)
        constraints = Constraints(
            self._room.rows[:batches], self._room.values[:batches], schedule.widths, schedule.batches, bodies
        )
        urgencies, pairs = np.zeros((GROUPS, URGENCIES), np.int32), (contacts.rows, contacts.values)
        return constraints, describe(*pairs, scene.paths, scene.materials, timing, schedule, constraints, urgencies)

    def _let_go(self, pairs: Pairs, time: float, strained: np.ndarray | None) -> bool:
        sides = Sides(self.scene, self._detector.tree, self.contacts)
        return self._snags.let_go(self.scene, sides, pairs, time, strained)

    def _find_hits(self, look: Look) -> None:
        self._repair.begin()
        self.contacts.clear()
        if found := self._find(look):
            self.contacts.collect(found.contacts)
            self._repair.hits.collect(found.hits)

    def _undo_hits(self, look: Look, may_join: bool) -> None:
        while self._repair.next_round(may_join):
            if found := self._detector.search(look, False):
                self.contacts.renew(found.contacts, self._marks)
                self._repair.hits.collect(found.hits)

    def _is_let_go_in_repair(self, look: Look, strained: Strained, time: float) -> bool:
        """Repairs the hits, unless a moving collider leaves the cloth no room or would overstrain it."""
        repair, scene = self._repair, self.scene
        self._undo_hits(look, False)
        if repair.failed and self._let_go(repair.unsolved(), time, None):
            return True
        self._undo_hits(look, True)
        if repair.failed:
            return self._let_go(repair.unsolved(), time, None)
        if not (repair.rounds and len(caught := strained(scene.paths.now))):
            return False
        return self._let_go(repair.hits, time, caught)

    def _find(self, look: Look) -> Findings | None:
        """Cloth that ignores itself needs no search while its box is clear."""
        scene = self.scene
        if scene.meets_only_colliders and not _touches_any(scene.colliders.mesh.tree, self._box):
            return None
        return self._detector.search(look, True)

    def _pass_on_impulses(self, duration: float) -> None:
        scene = self.scene
        for rows, places, pushes in self._repair.impulses:
            if scene.bodies and len(rows):
                scene.bodies.push(scene.materials.body[rows], places + scene.origin, pushes / duration)


@kernel
def _follow(particles: Particles, paths: Paths, lookahead: float) -> None:
    """Moves the cloth's paths on by one step."""
    for first in range(0, len(particles.rows), 8):
        position, _ = load_rows(particles.rows, first)
        velocity, _ = load_rows(particles.velocity, first)
        before, radius = load_rows(paths.now, first)
        store_rows(paths.safe, first, before, load_rows(paths.safe, first)[1])
        store_rows(paths.now, first, position, radius)
        expected = position + velocity * lookahead
        store_rows(paths.ahead, first, expected, load_rows(paths.ahead, first)[1])


@kernel
def _copy_positions(source: np.ndarray, target: np.ndarray, first: int) -> None:
    for row in range(first, len(source)):
        store3(target, row, load3(source, row))


def _take_back(particles: Particles, paths: Paths, lookahead: float) -> None:
    """A repair that has not been accepted."""
    count = len(particles.rows)
    paths.now[:count, :3] = particles.rows[:, :3]
    paths.ahead[:count, :3] = particles.rows[:, :3] + particles.velocity[:, :3] * np.float32(lookahead)


@kernel
def _touches_any(tree: Bvh, box: np.ndarray) -> bool:
    return first_overlap(tree, load3(box, 0), load3(box, 1)).item >= 0


@kernel
def _accept(particles: Particles, paths: Paths, duration: float, lookahead: float) -> float:
    """Moves the particles to the repaired pose, as if by an impulse when the step began. Returns the longest move."""
    farthest = splat(0.0)
    for first in range(0, len(particles.rows), 8):
        position, inverse_mass = load_rows(particles.rows, first)
        velocity, unused = load_rows(particles.velocity, first)
        repaired, _ = load_rows(paths.now, first)
        kick, farthest = (repaired - position) * (1 / duration), maximum(farthest, length(repaired - position))
        store_rows(particles.rows, first, repaired, inverse_mass)
        store_rows(particles.velocity, first, velocity + kick, unused)
        expected, tangle = load_rows(paths.ahead, first)
        store_rows(paths.ahead, first, expected + kick * lookahead, tangle)
    return float(greatest(farthest))
