"""Lets cloth go where animation has caught it.

A collider cannot be pushed, so a finger that hooks a hem, or a hand that sinks into a hip, would stretch the cloth
without end. Where cloth is overstrained at a moving collider, or has no room, it is let go in two stages:

1. The rows that touch *slip*: they ignore moving colliders for an instant. The cloth around draws them out of a
   crevice, and keeps them on its side of the limb.
2. If it is caught there again, the part of the collider *gives way* for a moment, and passes through. The cloth then
   follows the other side of the pinch, as in flypapering (Baraff, Witkin and Kass 2003).

The cloth's wearer never gives way: a hand comes back out of a skirt by itself, but a leg would not go back in.
"""

import numpy as np

from ...compute.jit import allocating_kernel
from ...compute.vec import dot, load3, maximum, minimum
from ...domain import Arrays
from ...geometry.surface import norms
from ..tuning import AROUND, BESIDE, BRUSHING_TIME, GIVING_WAY_TIME, SLIPPING_TIME
from .pairs import Pairs
from .scene import Scene
from .sides import Sides
from .waivers import GIVING_WAY, SLIPPING, SNAG_FLAGS, are_let_go, on_obstacle

_SAVED = ("caught", "times", "keys", "until")


class Snags:
    def __init__(self, count: int) -> None:
        self._count = count
        # The cloth's rows that have slipped of late, and when.
        self._caught, self._times = np.empty(0, np.int64), np.empty(0)
        self._keys, self._until = np.empty(0, np.int64), np.empty(0)  # of the colliders' vertices that gave way
        self._giving_way = np.empty(0, np.int64)  # those of the keys that still do
        self._slipping = np.empty(0, np.int64)  # those of the rows that still do

    @property
    def is_any(self) -> bool:
        return bool(len(self._caught) or len(self._giving_way))

    def begin_span(self, scene: Scene, time: float) -> bool:
        """Returns whether anything meets again what it may have crossed."""
        was_any = bool(len(self._caught) or len(self._keys))
        is_recent, lasts = self._times > time - GIVING_WAY_TIME, self._until > time - BRUSHING_TIME
        self._caught, self._times = self._caught[is_recent], self._times[is_recent]
        self._keys, self._until = self._keys[lasts], self._until[lasts]
        self._giving_way = self._keys[self._until > time]
        if was_any or scene.has_waivers:
            self._slipping = self._caught[self._times > time - SLIPPING_TIME]
            self._waive(scene)
        return was_any

    def stop_slipping(self, scene: Scene, time: float) -> np.ndarray:
        """Returns the rows whose instant is over."""
        if not len(self._slipping):
            return self._slipping
        lasts = np.isin(self._slipping, self._caught[self._times > time - SLIPPING_TIME])
        over, self._slipping = self._slipping[~lasts], self._slipping[lasts]
        scene.paths.waivers[over] &= ~SLIPPING
        return over

    def let_go(self, scene: Scene, sides: Sides, pairs: Pairs, time: float, strained: np.ndarray | None) -> bool:
        """Of those pairs, or of the ones beside the strained rows. False if none is on a moving collider."""
        last = np.maximum(*pairs.rows.T[::3])
        chosen = np.flatnonzero((last >= scene.first_moving) & (last < scene.first_solid))
        if strained is not None:
            chosen = chosen[_are_near(scene, pairs.rows[chosen].min(axis=1), strained)]
        if not len(chosen):
            return False
        touching = pairs.rows[chosen]
        rows = np.unique(touching[touching < self._count])
        is_again = len(self._caught) and _are_near(scene, self._caught, rows).any()
        touched = np.unique(touching[touching >= scene.first_moving])
        if len(known := touched[np.isin(scene.moving_keys[touched - scene.first_moving], self._keys)]):
            self._give_way(scene.moving_keys[_culprits(scene, known)], time)  # it may be on the wearer's side by now
        elif is_again and len(part := _brushing_part(scene, sides, touching, pairs.values[chosen])):
            self._give_way(scene.moving_keys[part], time)
        else:
            self._slip(rows, time)
        self._waive(scene)
        return True

    def thin_out(self, scene: Scene, pairs: Pairs) -> None:
        """Drops those that have been let go since they were found."""
        pairs.keep(~are_let_go(scene.paths.waivers, pairs.rows))

    def forget_rows(self) -> None:
        """For a net whose particles are about to be numbered anew."""
        self._caught, self._times = self._caught[:0], self._times[:0]

    def save(self) -> Arrays:
        state = self._caught, self._times, self._keys, self._until
        return {f"contact/snags/{name}": array.copy() for name, array in zip(_SAVED, state, strict=True)}

    def load(self, state: Arrays) -> None:
        self._caught, self._times, self._keys, self._until = (state[f"contact/snags/{name}"].copy() for name in _SAVED)

    def _slip(self, rows: np.ndarray, time: float) -> None:
        others = ~np.isin(self._caught, rows)
        self._caught = np.concatenate([self._caught[others], rows])
        self._times = np.concatenate([self._times[others], np.full(len(rows), time)])
        self._slipping = np.union1d(self._slipping, rows)

    def _give_way(self, keys: np.ndarray, time: float) -> None:
        others = ~np.isin(self._keys, keys)
        self._keys = np.concatenate([self._keys[others], keys])
        self._until = np.concatenate([self._until[others], np.full(len(keys), time + GIVING_WAY_TIME)])
        self._giving_way = np.union1d(self._giving_way, keys)

    def _waive(self, scene: Scene) -> None:
        waivers, gives_way = scene.paths.waivers, np.isin(scene.moving_keys, self._giving_way)
        waivers &= ~np.int64(SNAG_FLAGS | on_obstacle(SNAG_FLAGS))
        waivers[: scene.cloth_rows] |= GIVING_WAY
        waivers[self._slipping] |= SLIPPING
        waivers[scene.first_moving : scene.first_solid] |= np.where(
            gives_way, np.int64(on_obstacle(SNAG_FLAGS)), np.int64(on_obstacle(SLIPPING))
        )
        scene.leave_out(gives_way)
        scene.has_waivers = self.is_any


@allocating_kernel
def nearest_rows(pose: np.ndarray, rows: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """For each of the rows, the nearest of the others that is within reach, or -1. Those are few, but not none."""
    nearest = np.full(len(rows), -1, np.int64)
    low = high = load3(pose, others[0])
    for other in others:
        low, high = minimum(low, load3(pose, other)), maximum(high, load3(pose, other))
    for place, row in enumerate(rows):
        least, outside = reach * reach, load3(pose, row) - minimum(maximum(load3(pose, row), low), high)
        for other in others[: len(others) if dot(outside, outside) < least else 0]:
            gap = load3(pose, other) - load3(pose, row)
            if dot(gap, gap) < least:
                nearest[place], least = other, dot(gap, gap)
    return nearest


def _are_near(scene: Scene, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    reach = BESIDE * scene.sheets.spacing
    return nearest_rows(scene.paths.now, rows.astype(np.int64), others.astype(np.int64), reach) >= 0


def _brushing_part(scene: Scene, sides: Sides, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Among the rows of moving colliders: those that give way for these pairs. None, if they are the wearer's."""
    if not len(rows := rows[~sides.are_on_wearer(rows, values)]):
        return np.empty(0, np.int64)
    part = _culprits(scene, np.unique(rows[rows >= scene.first_moving]))
    return part[:0] if sides.is_wearer(part + scene.first_moving) else part


def _culprits(scene: Scene, touched: np.ndarray) -> np.ndarray:
    """Among the rows of moving colliders: the touched ones that move most against the cloth, and their like nearby."""
    safe, ahead = scene.paths.safe[:, :3], scene.paths.ahead[:, :3]
    sample = slice(0, scene.sheets.count, scene.sheets.count // 256 + 1)
    drift = np.median(ahead[sample] - safe[sample], axis=0)
    against = norms(ahead[touched] - safe[touched] - drift)
    culprits = touched[against >= 0.5 * against.max()]
    moving = np.arange(scene.first_moving, scene.first_solid, dtype=np.int64)
    nearest = nearest_rows(scene.paths.now, moving, culprits.astype(np.int64), AROUND * scene.sheets.spacing)
    near = np.flatnonzero(nearest >= 0)
    move, theirs = (ahead[each] - safe[each] - drift for each in (moving[near], nearest[near]))
    return near[norms(move - theirs) <= norms(move)]
