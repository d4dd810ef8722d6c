"""Shows and bakes the motion of solid objects: plain bodies, chunks, chassis and wheels.

A *motion* is the rigid (4, 4) transform, in metres, that takes an object from where it stood at time zero to where it
is now. Scale, mirroring, rotation modes, parents and the unit scale all end here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.errors import FlotsamError
from ..objects import owner_of
from ..read.motion import is_animated
from ..read.stage import Stage
from ..rotations import continuous, quaternions_of
from .placement import Placement
from .pose_keys import Curve, blank_action, key_poses, needed_keys
from .pose_preview import PosePreview, hide_poses
from .writer import Bake

__all__ = ["PoseWriter", "hide_poses"]

_POSE_BYTES = 7 * 72  # Blender's keyframes are large
_MOST_POSES = 20_000_000  # 10 GB of keys
_POSES_A_BATCH = 200_000


class PoseWriter:
    def __init__(self, stage: Stage, objects: Sequence[Object], passive: Sequence[Object] = ()) -> None:
        """Motions come for `objects`, then for `passive`: those that others pose, but that may be parents of these."""
        self._objects = list(objects)
        self._placement = Placement(stage, [*objects, *passive])
        self._preview = PosePreview(self._placement, len(objects))
        self._owners = [owner_of(obj) for obj in objects]

    def show(self, motions: np.ndarray, depsgraph: Depsgraph, left_alone: np.ndarray | None = None) -> None:
        """Those marked in `left_alone` follow their own animation."""
        self._preview.show(np.array(motions, float), depsgraph, left_alone)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        """At most: what rests takes no keys."""
        posed = [owner for owner in self._owners if owner in owners]
        if len(posed) * count > _MOST_POSES:
            raise FlotsamError(
                f'"{posed[-1].name}" and the other solids come to {len(posed):,} objects over {count:,} frames, and '
                f"a bake holds {_MOST_POSES:,} poses. Use fewer chunks, or shorten the frame range."
            )
        return len(posed) * count * _POSE_BYTES

    def bake(
        self,
        bake: Bake,
        times: np.ndarray,
        motions_of: Callable[[np.ndarray], np.ndarray],
        extra_curves: Mapping[Object, Sequence[Curve]] | None = None,
        among: np.ndarray | None = None,
    ) -> Iterator[float]:
        """`times` are in frames after time zero, and `motions_of(numbers)` is (times, numbers, 4, 4).

        `among` limits it to the objects with those numbers.
        """
        placement, times = self._placement, np.asarray(times, float)
        chosen = np.flatnonzero([owner in bake.owners for owner in self._owners])
        chosen = chosen if among is None else np.intersect1d(chosen, among)
        drifting = chosen[placement.drifts[chosen]]
        tracks = np.empty((bake.count if len(drifting) else 0, len(drifting), 4, 4), np.float32)
        for index, track in enumerate(tracks):
            depsgraph = bake.clock.at(index)
            track[:] = [placement.socket(number, depsgraph) for number in drifting]
            yield 0.0
        if len(chosen):
            bake.clock.at(0)  # the values that Free Bake restores are those of time zero
        size, blank = max(1, _POSES_A_BATCH // len(times)), blank_action(bake)
        for first in range(0, len(chosen), size):
            numbers = chosen[first : first + size]
            sockets = placement.sockets[numbers]
            if (drifts := placement.drifts[numbers]).any():
                sockets = np.repeat(sockets[None], len(times), axis=0)
                sockets[:, drifts] = _sampled(tracks[:, np.searchsorted(drifting, numbers[drifts])], times)
            poses = self._poses(numbers, motions_of, sockets)
            needed = needed_keys(poses)
            for place, number in enumerate(numbers):
                obj, keys = self._objects[number], np.flatnonzero(needed[:, place])
                extras = (extra_curves or {}).get(obj, ())
                if len(keys) or extras or is_animated(obj) or obj.constraints:
                    keys = keys if len(keys) else np.zeros(1, int)
                    key_poses(bake, blank, obj, times[keys], poses[keys, place], extras)
                yield (first + place) / len(chosen)

    def _poses(
        self, numbers: np.ndarray, motions_of: Callable[[np.ndarray], np.ndarray], sockets: np.ndarray
    ) -> np.ndarray:
        """(times, numbers, 7) float32: locations and quaternions."""
        motions, carriers = motions_of(numbers), self._placement.carriers[numbers]
        carried = motions_of(np.where(carriers >= 0, carriers, numbers)) if (carriers >= 0).any() else motions
        locations, rotations = self._placement.channels(numbers, motions, carried, sockets)
        return np.concatenate([locations, continuous(quaternions_of(rotations))], axis=-1, dtype=np.float32)


def _sampled(track: np.ndarray, times: np.ndarray) -> np.ndarray:
    before = np.clip(times.astype(int), 0, len(track) - 2)
    fraction = (times - before)[:, None, None, None]
    return track[before] * (1 - fraction) + track[before + 1] * fraction
