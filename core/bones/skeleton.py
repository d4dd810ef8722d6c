"""What describes a rig to the builders. A *pose* is (bones, 4, 4): each bone's matrix in world space, in metres."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

MOST_BONES = 1000  # that are simulated, in one rig
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


class Skeleton(NamedTuple):
    """Parents come before their children. A bone lies along its own Y."""

    names: list[str]
    parents: np.ndarray  # (b,) -1 for none
    lengths: np.ndarray  # (b,) in the armature's own units
    rest: np.ndarray  # a pose

    def descendants(self, root: int) -> np.ndarray:
        """(b,) bool, with the root."""
        below = np.arange(len(self.names)) == root
        for bone in range(root + 1, len(below)):
            below[bone] = self.parents[bone] >= 0 and below[self.parents[bone]]
        return below

    def tails(self, pose: np.ndarray) -> np.ndarray:
        return np.asarray(pose[:, :3, 3] + pose[:, :3, 1] * self.lengths[:, None])

    def nearest(self, pose: np.ndarray, points: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """For each point, the nearest of its (n, k) bones. -1, for none, is chosen only if it has no others."""
        heads = pose[:, :3, 3]
        spans, arms = (self.tails(pose) - heads)[candidates], points[:, None] - heads[candidates]
        along = np.clip((arms * spans).sum(axis=2) / (spans * spans).sum(axis=2), 0, 1)
        squares = np.where(candidates >= 0, np.square(arms - spans * along[..., None]).sum(axis=2), np.inf)
        return np.asarray(candidates[np.arange(len(points)), squares.argmin(axis=1)])


class Skin(NamedTuple):
    points: np.ndarray  # (n, 3) m, in the rest pose
    bones: np.ndarray  # (n,) the one with the most weight on each


@dataclass(frozen=True)
class ChainSettings:
    frequency: float = 1.5  # Hz, without gravity
    damping: float = 0.35  # of the critical
    angle_limit: float = 1.05  # rad from the animated pose, for each bone
    radius: float = 0.0  # m at the root; 0 is a sixth of the bones' length
    taper: float = 0.6  # the radius at the tips, over that at the root


@dataclass(frozen=True)
class Part:
    """Of a ragdoll. Its limits are about its rest pose."""

    bone: str = ""
    mass: float = 1.0  # kg
    size: float = 1.0  # scales the shape that its weights give it
    swing: float = 0.6  # rad
    twist: float = 0.35  # rad
    is_hinge: bool = False  # then it bends by up to `swing`, and one way only
    hinge_axis: tuple[float, ...] = field(default=(1.0, 0.0, 0.0))  # in the bone's own space, right-handed


def rotations_of(pose: np.ndarray) -> np.ndarray:
    """Rotations that keep each bone's Y. A mirrored bone's X is turned over."""
    rotations, y, z = np.empty((*pose.shape[:-2], 3, 3)), pose[..., :3, 1], pose[..., :3, 2]
    rotations[..., 1] = y = y / np.sqrt((y * y).sum(axis=-1, keepdims=True))
    z = z - y * (y * z).sum(axis=-1, keepdims=True)
    rotations[..., 2] = z = z / np.sqrt((z * z).sum(axis=-1, keepdims=True))
    rotations[..., 0] = y[..., _NEXT] * z[..., _LAST] - y[..., _LAST] * z[..., _NEXT]
    return rotations
