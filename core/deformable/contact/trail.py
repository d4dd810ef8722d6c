"""The poses that cloth has passed through in a frame, and which of them a bake needs besides the frame's two ends.

Colliders move between frames as they are animated, and cloth is blended in straight lines. A blend that strays from a
contact's pose towards the collider, by more than the gap, would show the collider through the cloth.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import add3, dot, lerp, load3, normalized
from .pairs import Pairs, normal_of
from .scene import Scene


class Pose(NamedTuple):
    fraction: float  # of the frame
    rows: np.ndarray  # (n, 4) float32: x, y, z, and the gap that it keeps from colliders
    away: np.ndarray  # (n, 3) float32: the direction in which colliders push each row, or zeros


class Trail:
    def __init__(self) -> None:
        self._poses: list[Pose] = []

    def rewind(self, fraction: float) -> None:
        """Forgets all from this fraction of the frame on."""
        self._poses = [pose for pose in self._poses if pose.fraction < fraction]

    def add(self, fraction: float, scene: Scene, contacts: Pairs) -> None:
        if scene.first_solid > scene.cloth_rows:
            rows = scene.paths.now[: scene.cloth_rows].copy()
            away = np.zeros((len(rows), 3), np.float32)
            _add_pushes(contacts.rows, contacts.values, scene.first_solid, away)
            self._poses.append(Pose(fraction, rows, away))

    def keys(self, first: int, end: int, most: int) -> list[Pose]:
        """For these rows. The pose that the blend misses most is added, until it misses none (Douglas and Peucker)."""
        poses = self._poses
        if len(poses) < 3 or poses[0].fraction > 0 or poses[-1].fraction < 1 - 1e-9:
            return []
        depths, chosen = np.zeros(len(poses)), [0, len(poses) - 1]
        stale = 0, len(poses) - 1
        for _ in range(most):
            for place in range(stale[0] + 1, stale[1]):
                after = bisect_left(chosen, place)
                before, pose, later = poses[chosen[after - 1]], poses[place], poses[chosen[after]]
                t = (pose.fraction - before.fraction) / (later.fraction - before.fraction)
                depths[place] = _depth(before.rows, later.rows, t, pose.rows, pose.away, first, end)
            if depths[worst := int(depths.argmax())] <= 0:
                break
            after = bisect_left(chosen, worst)
            stale = chosen[after - 1], chosen[after]
            chosen.insert(after, worst)
        return [poses[place] for place in chosen[1:-1]]


@kernel
def _add_pushes(rows: np.ndarray, values: np.ndarray, first_solid: int, away: np.ndarray) -> None:
    """Rigid bodies are left out: they are blended between frames too."""
    for contact in range(len(rows)):
        if len(away) <= max(rows[contact, 0], rows[contact, 3]) < first_solid:
            for slot in range(4):
                if rows[contact, slot] < len(away):
                    add3(away, rows[contact, slot], normal_of(values, contact) * values[contact, slot])


@kernel
def _depth(
    before: np.ndarray, later: np.ndarray, t: float, rows: np.ndarray, away: np.ndarray, first: int, end: int
) -> float:
    """In m: how far the blend at t sinks into colliders."""
    deepest = 0.0
    for row in range(first, end):
        push = load3(away, row)
        if dot(push, push) > 0:
            strayed = load3(rows, row) - lerp(load3(before, row), load3(later, row), np.float32(t))
            deepest = max(deepest, dot(strayed, normalized(push)) - rows[row, 3])
    return deepest


def warm_up() -> None:
    rows = np.zeros((1, 4), np.float32)
    _depth(rows, rows, 0.5, rows, np.zeros((1, 3), np.float32), 0, 1)
