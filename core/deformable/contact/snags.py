"""Lets cloth go where animation has caught it.

A collider cannot be pushed, so a finger that hooks a hem, or a hand that sinks into a hip, would stretch the cloth
without end. Where cloth is overstrained at a moving collider, or has no room, it is let go in two stages:

1. The rows that touch ignore moving colliders for an instant. The cloth around draws them out of a crevice, and keeps
   them on its side of the limb.
2. If it is caught there again, the part of the collider that moves against it gives way for a moment. The cloth then
   follows the other side of the pinch, as in flypapering (Baraff, Witkin and Kass 2003).
"""

import numpy as np
from scipy.spatial import cKDTree

from ...domain import Arrays
from ...geometry.surface import norms
from .pairs import Pairs
from .scene import Scene

_INSTANT, _MOMENT = 0.01, 0.04  # s for which each stage lasts
_BESIDE, _AROUND = 2.0, 3.0  # in edges: from the strain to its snag; and from that to the end of what gives way
_CAUGHT, _MOVING, _LET_GO = 1, 2, 3  # a row's flags. A pair is let go if its rows have both
_SAVED = ("caught", "times", "is_again", "keys", "until")


class Snags:
    def __init__(self, count: int) -> None:
        self._count = count
        # The cloth's rows that have been caught of late, with the time, and whether it was the second stage.
        self._caught, self._times, self._is_again = np.empty(0, np.int64), np.empty(0), np.empty(0, bool)
        self._keys, self._until = np.empty(0, np.int64), np.empty(0)  # of the colliders' vertices that give way
        self._flags: np.ndarray | None = None  # by row of the scene

    @property
    def is_any(self) -> bool:
        return self._flags is not None

    def begin_span(self, scene: Scene, time: float) -> bool:
        """Returns whether anything meets again what it may have crossed."""
        if not (len(self._caught) or len(self._keys)):
            self._flags = None
            return False
        is_recent, lasts = self._times > time - _MOMENT, self._until > time
        self._caught, self._times, self._is_again = (
            self._caught[is_recent],
            self._times[is_recent],
            self._is_again[is_recent],
        )
        self._keys, self._until = self._keys[lasts], self._until[lasts]
        self._flag(scene, time)
        return True

    def let_go(self, scene: Scene, pairs: np.ndarray, time: float, strained: np.ndarray | None) -> bool:
        """Of those (n, 4) pairs, or of the ones beside the strained rows. False if none is on a moving collider."""
        if strained is not None and not len(strained):
            return False
        now, last = scene.paths.now[:, :3], pairs.max(axis=1, initial=0)
        pairs = pairs[(last >= scene.first_moving) & (last < scene.first_solid)]
        beside = _BESIDE * scene.sheets.spacing
        if strained is not None and len(pairs):
            pairs = pairs[
                np.isfinite(cKDTree(now[strained]).query(now[pairs.min(axis=1)], distance_upper_bound=beside)[0])
            ]
        if not len(pairs):
            return False
        rows = np.unique(pairs[pairs < self._count])
        is_again = np.isfinite(cKDTree(now[rows]).query(now[self._caught], distance_upper_bound=beside)[0]).any()
        others = ~np.isin(self._caught, rows)
        self._caught = np.concatenate([self._caught[others], rows])
        self._times = np.concatenate([self._times[others], np.full(len(rows), time)])
        self._is_again = np.concatenate([self._is_again[others], np.full(len(rows), is_again)])
        if is_again:
            keys = scene.moving_keys[_culprits(scene, np.unique(pairs[pairs >= scene.first_moving]))]
            others = ~np.isin(self._keys, keys)
            self._keys = np.concatenate([self._keys[others], keys])
            self._until = np.concatenate([self._until[others], np.full(len(keys), time + _MOMENT)])
        self._flag(scene, time)
        return True

    def is_heeded(self, groups: np.ndarray) -> np.ndarray:
        """For (n, k) rows that meet."""
        assert self._flags is not None
        return np.asarray(np.bitwise_or.reduce(self._flags[groups.T]) != _LET_GO)

    def thin_out(self, pairs: Pairs, first: int = 0) -> None:
        """Drops those that have been let go, from the `first` on."""
        if self.is_any:
            is_heeded = self.is_heeded(pairs.rows)
            is_heeded[:first] = True
            pairs.keep(is_heeded)

    def forget_rows(self) -> None:
        """For a net whose particles are about to be numbered anew."""
        self._caught, self._times, self._is_again = self._caught[:0], self._times[:0], self._is_again[:0]

    def save(self) -> Arrays:
        state = self._caught, self._times, self._is_again, self._keys, self._until
        return {f"contact/snags/{name}": array.copy() for name, array in zip(_SAVED, state, strict=True)}

    def load(self, state: Arrays) -> None:
        self._caught, self._times, self._is_again, self._keys, self._until = (
            state[f"contact/snags/{name}"].copy() for name in _SAVED
        )

    def _flag(self, scene: Scene, time: float) -> None:
        self._flags = flags = np.zeros(len(scene.paths.now), np.uint8)
        flags[self._caught[(self._times > time - _INSTANT) & ~self._is_again]] = _CAUGHT
        gives_way = np.isin(scene.moving_keys, self._keys) if len(self._keys) else False
        flags[scene.first_moving : scene.first_solid] = np.where(gives_way, _LET_GO, _MOVING)


def _culprits(scene: Scene, touched: np.ndarray) -> np.ndarray:
    """Among the rows of moving colliders: the touched ones that move most against the cloth, and their like nearby."""
    safe, now = scene.paths.safe[:, :3], scene.paths.now[:, :3]
    sample = slice(0, scene.sheets.count, scene.sheets.count // 256 + 1)
    drift = np.median(now[sample] - safe[sample], axis=0)
    against = norms(now[touched] - safe[touched] - drift)
    culprits = touched[against >= 0.5 * against.max()]
    moving, reach = now[scene.first_moving : scene.first_solid], _AROUND * scene.sheets.spacing
    distance, nearest = cKDTree(now[culprits]).query(moving, distance_upper_bound=reach)
    near = np.flatnonzero(np.isfinite(distance))
    move, theirs = (now[each] - safe[each] - drift for each in (near + scene.first_moving, culprits[nearest[near]]))
    return near[norms(move - theirs) <= norms(move)]
