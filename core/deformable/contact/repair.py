"""Undoes the hits that contacts did not foresee, by changing where a step ends.

First each pair is pushed apart along its normal. If that keeps making new hits, their rows are joined into zones that
move as one from the safe pose, and within such a zone nothing can cross. Both ways keep the cloth's momentum.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import add3, dot
from ...geometry.surface import sum_by
from ...geometry.union_find import label_components
from ..tuning import LEAST_LEVERAGE, MOST_ROUNDS, PUSHING_ROUNDS, REPAIR_SWEEPS
from .pairs import GAP, NORMAL, Pairs, normal_of, offset_of
from .tree import BENT, CHANGED, FOLDED, Paths


class Impulses(NamedTuple):
    """What a round did to rigid bodies."""

    rows: np.ndarray  # (k,) one row of each
    places: np.ndarray  # (k, 3) m: where it was pushed
    pushes: np.ndarray  # (k, 3) kg m


class Repair:
    """The rounds that end one contact step."""

    def __init__(self, paths: Paths, cloth: np.ndarray, marks: np.ndarray, first_solid: int) -> None:
        self._paths, self._cloth, self._marks, self._first_solid = paths, cloth, marks, first_solid
        self.hits = Pairs()
        self.rounds = 0
        self._known = 0  # hits that earlier rounds saw
        self._first_in_zones = 0
        self._zones = np.empty(0, int)
        self.impulses: list[Impulses] = []

    def begin(self) -> None:
        self.hits.clear()
        self.impulses.clear()
        self.rounds = self._known = 0

    def next_round(self, may_join: bool) -> bool:
        """Moves rows to undo the hits collected so far, and marks them as changed. False if there is no more to do."""
        self._marks &= ~np.uint8(CHANGED)
        if self.hits.count == self._known or self.rounds == MOST_ROUNDS:
            return False
        if self.rounds < PUSHING_ROUNDS:
            self._push()
            self._first_in_zones = self.hits.count
        elif not (may_join and self._join()):
            return False
        self.rounds, self._known = self.rounds + 1, self.hits.count
        return True

    @property
    def failed(self) -> bool:
        return self.hits.count > self._known

    @property
    def has_met_pins(self) -> bool:
        """Whether a hit had no row that can be moved. It has then crossed, though no later round finds it."""
        return self.hits.count > 0 and not self._are_free(self.hits.rows).any(axis=1).all()

    def unsolved(self) -> Pairs:
        """The hits that pushing did not undo."""
        pairs = Pairs()
        pairs.extend(self.hits.rows[self._first_in_zones :], self.hits.values[self._first_in_zones :])
        return pairs

    def _are_free(self, rows: np.ndarray) -> np.ndarray:
        """Whether each is cloth that can be moved."""
        count = len(self._cloth)
        return np.asarray((rows < count) & (self._cloth[np.minimum(rows, count - 1), 3] > 0))

    def _push(self) -> None:
        rows, values = self.hits.rows, self.hits.values
        pushes = np.zeros(len(rows))
        _push_apart(rows, values, self._paths, self._cloth, self._marks, pushes)
        last = rows.max(axis=1)
        on_obstacle = np.flatnonzero((last >= self._first_solid) & (pushes > 0))
        if not len(on_obstacle):
            return
        side = np.where(rows[on_obstacle, 0] < len(self._cloth), -1, 1) * pushes[on_obstacle]
        rows, values = rows[on_obstacle], values[on_obstacle]
        weights = np.abs(values[:, :NORMAL]) * (rows >= len(self._cloth))
        places = np.einsum("ij,ijk->ik", weights, self._paths.now[rows, :3])
        self.impulses.append(Impulses(last[on_obstacle], places, values[:, NORMAL:GAP] * side[:, None]))

    def _join(self) -> bool:
        """False if the zones did not grow: then pins or obstacles pull one of them two ways."""
        rows, values = self.hits.rows[self._first_in_zones :], self.hits.values[self._first_in_zones :]
        safe, now, ahead = self._paths[:3]
        free = self._are_free(rows)
        rows, values, free = (each[free.any(axis=1)] for each in (rows, values, free))
        if not len(rows):
            return False
        members = np.unique(rows[free])
        leader = np.searchsorted(members, rows[np.arange(len(rows)), free.argmax(axis=1)])
        zone = label_components(len(members), leader[np.nonzero(free)[0]], np.searchsorted(members, rows[free]))
        zones, guided = zone.max() + 1, ~free * (np.abs(values[:, :4]) + 1e-6)
        guides = np.bincount(zone[leader], guided.sum(axis=1), zones)
        shape = np.array([len(members), zones, np.count_nonzero(guides)])
        if self.rounds > PUSHING_ROUNDS and np.array_equal(shape, self._zones):
            return False
        self._zones = shape

        mass, moves = 1 / self._cloth[members, 3:].astype(float), now[members, :3] - safe[members, :3]
        move = sum_by(zone, mass * moves, zones) / sum_by(zone, mass, zones)
        led = np.einsum("ij,ijk->ik", guided, now[rows, :3] - safe[rows, :3])
        move[guides > 0] = sum_by(zone[leader], led, zones)[guides > 0] / guides[guides > 0, None]
        change = move[zone] - moves
        now[members, :3] = safe[members, :3] + move[zone]
        ahead[members, :3] += change
        self._marks[members] |= CHANGED | BENT | FOLDED

        obstacle = np.full(zones, -1)
        np.maximum.at(obstacle, zone[leader], rows.max(axis=1))
        centres = sum_by(zone, mass * now[members, :3], zones) / sum_by(zone, mass, zones)
        of_zones = obstacle, centres, -sum_by(zone, mass * change, zones)
        self.impulses.append(Impulses(*(each[obstacle >= self._first_solid] for each in of_zones)))
        return True


@kernel
def _push_apart(
    rows: np.ndarray, values: np.ndarray, paths: Paths, cloth: np.ndarray, marks: np.ndarray, pushes: np.ndarray
) -> None:
    for _ in range(REPAIR_SWEEPS):
        for hit in range(len(rows)):
            normal = normal_of(values, hit)
            missing = values[hit, GAP] - dot(normal, offset_of(rows, values, hit, paths.now))
            if missing < 0.1 * values[hit, GAP]:
                continue
            inverse_mass = lightest = 0.0
            for slot in range(4):
                if rows[hit, slot] < len(cloth):
                    inverse_mass += cloth[rows[hit, slot], 3] * values[hit, slot] ** 2
                    lightest = max(lightest, cloth[rows[hit, slot], 3])
            if lightest == 0:
                continue
            push = missing / max(inverse_mass, LEAST_LEVERAGE * lightest)
            pushes[hit] += push
            for slot in range(4):
                row = rows[hit, slot]
                if row < len(cloth):
                    move = normal * (push * values[hit, slot] * cloth[row, 3])
                    add3(paths.now, row, move)
                    add3(paths.ahead, row, move)
                    marks[row] |= CHANGED | BENT | FOLDED
