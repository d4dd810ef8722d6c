"""Follows the cloth from pose to pose: finds its contacts, repairs its hits and keeps track of its tangles."""

import numpy as np

from ...compute.jit import kernel
from ...compute.lanes import load_rows, store_rows
from ...compute.reductions import greatest, least
from ...compute.vec import load3, maximum, minimum, store3, vec3
from ...geometry.bvh import Bvh, first_overlap
from ...particles.state import Particles
from .constraints import URGENCIES, Constraints, Timing, describe, empty_constraints
from .detector import Detector
from .narrow import Findings, Look
from .pairs import Pairs
from .recoil import NO_RECOIL, Recoil
from .repair import Repair
from .scene import Scene
from .schedule import BODY_GROUP, GROUPS, deal, new_schedule, new_scratch
from .tangles import Tangles
from .tree import CHANGED, Paths, forget_history

NO_CONSTRAINTS = empty_constraints(0, new_schedule(0))

_OUTLIERS = 0.01  # the share of contacts that may outlive their constraints; repairs look after them
_REPAIR_TIME = 0.005  # s at least over which a repair turns into velocity: a harder kick would cause the next hits
_RESOLUTION = 3e-7  # of the largest coordinate


class Tracker:
    """What is worked out afresh from the positions in each span, and so is never saved."""

    def __init__(self, scene: Scene, particles: Particles, name: str) -> None:
        self.scene, self._particles = scene, particles
        self._detector = Detector(scene.surface, scene.paths, name)
        self._marks = self._detector.tree.marks
        self._tangles = Tangles(scene.surface, scene.paths)
        self._repair = Repair(scene.paths, particles.rows, self._marks)
        self._contacts, self._scratch = Pairs(), new_scratch(scene.cloth_rows)
        self._room = NO_CONSTRAINTS
        self._box, self._lookahead, self._resolution = np.zeros((2, 3)), 0.0, 0.0
        self.had_trouble = False

    def prepare(self, origin: np.ndarray) -> None:
        self.scene.choose_solids()
        # Forgets the last span, which a resumed run never saw.
        _follow(self._particles, self.scene.paths, 0.0, self._box)
        if not np.array_equal(origin, self.scene.origin):
            self.scene.move_origin(origin)
            self._detector.refit_still_colliders()

    def take_pose(self, share: float, share_ahead: float, substep: float, horizon: int) -> Recoil:
        """The pose that was `now` becomes `safe`."""
        scene, paths = self.scene, self.scene.paths
        self._lookahead = substep * horizon
        _follow(self._particles, paths, self._lookahead, self._box)
        self._resolution = _RESOLUTION * float(np.abs(self._box).max())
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
        paths, ids = self.scene.paths, self.scene.paths.safe[:, 3].copy()
        paths.safe[:], paths.safe[:, 3] = paths.now, ids
        forget_history(self._detector.tree)
        self._tangles.update(self._detector.crossed_edges(self._resolution, True) if may_be_crossed else None)
        self.had_trouble = False
        self._contacts.clear()
        if found := self._find(Look(False, True, self._resolution)):
            self._contacts.collect(found.contacts)

    def end_step(self, duration: float, looks_ahead: bool) -> None:
        look, repair = Look(True, looks_ahead, self._resolution), self._repair
        repair.begin()
        self._contacts.clear()
        if found := self._find(look):
            self._contacts.collect(found.contacts)
            repair.hits.collect(found.hits)
        while repair.next_round():
            if found := self._detector.search(look, False):
                self._contacts.renew(found.contacts, self._marks)
                repair.hits.collect(found.hits)
        if repair.rounds:
            duration = max(duration, _REPAIR_TIME)
            _accept(self._particles, self.scene.paths, duration, self._lookahead)
            self._pass_on_reactions(duration)
        if repair.failed or len(self._tangles.rows):
            rows = np.concatenate([repair.hits.rows.ravel(), self._tangles.rows])
            self._marks[rows[rows < self.scene.cloth_rows]] |= CHANGED
            self._tangles.update(self._detector.crossed_edges(self._resolution, False))
        self.had_trouble |= bool(repair.hits.count or len(self._tangles.rows))

    def is_quiet(self) -> bool:
        """Whether the last step needed no repair, nothing is tangled, and no obstacle near the cloth moves."""
        scene, stirred = self.scene, self.scene.colliders.stirred
        low, high = self._box + scene.origin
        is_brushed = ((stirred[:, 0] < high) & (stirred[:, 1] > low)).all(axis=1).any()
        return not (self.had_trouble or is_brushed or (scene.solids and scene.solids.body.max() >= 0))

    def tangled_cloths(self) -> np.ndarray:
        rows = self._tangles.rows
        return self.scene.paths.rest[rows[rows < self.scene.cloth_rows], 3].astype(int)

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
        constraints = Constraints(
            self._room.rows[:batches], self._room.values[:batches], schedule.widths, schedule.batches, bodies
        )
        urgencies = np.zeros((GROUPS, URGENCIES), np.int32)
        describe(contacts.rows, contacts.values, scene.paths, scene.materials, timing, schedule, constraints, urgencies)
        lifetime = np.searchsorted(urgencies.sum(axis=0).cumsum(), _OUTLIERS * contacts.count, side="right")
        return constraints, int(lifetime)

    def _find(self, look: Look) -> Findings | None:
        """Cloth that ignores itself needs no search while its box is clear."""
        scene = self.scene
        if scene.meets_only_colliders and not _touches_any(scene.colliders.mesh.tree, self._box + scene.origin):
            return None
        return self._detector.search(look, True)

    def _pass_on_reactions(self, duration: float) -> None:
        scene = self.scene
        for rows, places, pushes in self._repair.reactions if scene.solids else ():
            solid = rows >= scene.first_solid
            if scene.solids and solid.any():
                scene.solids.push(
                    rows[solid] - scene.first_solid, places[solid] + scene.origin, pushes[solid] / duration
                )


@kernel
def _follow(particles: Particles, paths: Paths, lookahead: float, box: np.ndarray) -> None:
    """Moves the cloth's paths on by one step, and writes the (2, 3) box around them."""
    low = high = load_rows(particles.rows, 0)[0]
    for first in range(0, len(particles.rows), 8):
        position, _ = load_rows(particles.rows, first)
        velocity, _ = load_rows(particles.velocity, first)
        before, radius = load_rows(paths.now, first)
        store_rows(paths.safe, first, before, load_rows(paths.safe, first)[1])
        store_rows(paths.now, first, position, radius)
        expected = position + velocity * lookahead
        store_rows(paths.ahead, first, expected, load_rows(paths.ahead, first)[1])
        low = minimum(low, minimum(minimum(before, position), expected) - 2.0 * radius)
        high = maximum(high, maximum(maximum(before, position), expected) + 2.0 * radius)
    store3(box, 0, vec3(least(low.x), least(low.y), least(low.z)))
    store3(box, 1, vec3(greatest(high.x), greatest(high.y), greatest(high.z)))


@kernel
def _touches_any(tree: Bvh, box: np.ndarray) -> bool:
    return first_overlap(tree, load3(box, 0), load3(box, 1)).item >= 0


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
