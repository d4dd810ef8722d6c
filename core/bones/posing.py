"""Turns the motion of a rig's pieces into its pose. Only a ragdoll's root is moved, so no bone stretches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .linking import Link
from .skeleton import Skeleton, rotations_of


class AnimatedLinks:
    """Where the pieces would be if the chains kept to their animation. No bone of a chain stretches."""

    def __init__(self, links: Sequence[Link], first: np.ndarray) -> None:
        """`first` is the pose of time zero."""
        self._bones = np.array([link.bone for link in links])
        self._parents = np.array([-1 if link.is_part else link.parent for link in links])
        self._first_heads, self._first_rotations = first[self._bones, :3, 3], rotations_of(first[self._bones])
        self._lineage = np.eye(len(links))  # each link, and those that it hangs from
        for number in np.flatnonzero(self._parents >= 0):
            self._lineage[number] += self._lineage[self._parents[number]]

    def base_of(self, link: int) -> int:
        """The anchor or the ragdoll's part that its chain hangs from."""
        return int(self._lineage[link].argmax())

    def motions(self, pose: np.ndarray) -> np.ndarray:
        """(links, 3, 4), from the world at time zero."""
        own, parents, heads = pose[self._bones], self._parents, self._first_heads
        rotations = rotations_of(own) @ self._first_rotations.swapaxes(1, 2)
        spans = np.einsum("nij,nj->ni", rotations[parents], heads - heads[parents])
        shifts = self._lineage @ np.where(parents[:, None] < 0, own[:, :3, 3], spans)
        shifts -= np.einsum("nij,nj->ni", rotations, heads)
        return np.concatenate([rotations, shifts[..., None]], axis=2)


class _Level(NamedTuple):
    """The driven bones that have equally many above them."""

    bones: np.ndarray
    parents: np.ndarray
    local: np.ndarray  # (bones, 4, 4) in the parent's space; at the top in the world's
    moved: np.ndarray  # those that a piece turns
    pieces: np.ndarray
    unturned: np.ndarray  # (moved, 3, 3): their axes, with their scale, if the pieces had not turned


class Poser:
    def __init__(self, skeleton: Skeleton, links: Sequence[tuple[int, bool]], first: np.ndarray) -> None:
        """`links` has each piece's bone, or -1 for an anchor, and whether it is limp. `first` is a pose."""
        self._parents, self._first, self._first_rotations = skeleton.parents, first[:, :3, 3], rotations_of(first)
        self._piece, self._is_limp = np.full(len(first), -1), np.zeros(len(first), bool)
        is_driven = self._is_limp.copy()
        for piece, (bone, is_part) in enumerate(links):
            if bone >= 0:
                self._piece[bone], self._is_limp[bone], is_driven[bone] = piece, is_part, True
        depths = np.zeros(len(first), int)
        for bone, parent in enumerate(skeleton.parents):
            if parent >= 0 and is_driven[parent]:
                is_driven[bone], depths[bone] = True, depths[parent] + 1
                self._is_limp[bone] |= self._is_limp[parent] and self._piece[bone] < 0
        self.bones = np.flatnonzero(is_driven)
        self.is_limp = self._is_limp[self.bones]  # for each of `bones`: it follows its animation up to the release
        self._levels = [np.flatnonzero(is_driven & (depths == depth)) for depth in range(depths.max() + 1)]
        self._is_all_limp, self._levels_now = bool(self.is_limp.all()), list[_Level]()
        self._released: np.ndarray | None = None

    def pose(self, animated: np.ndarray, released: np.ndarray | None, motions: np.ndarray) -> np.ndarray:
        """`released` is the animated pose at the ragdoll's release, once that has passed. `motions` are the pieces'."""
        if released is None or released is not self._released or not self._is_all_limp:
            self._released, self._levels_now = released, self._prepared(animated, released)
        pose = animated.copy()
        for depth, (bones, parents, local, moved, pieces, unturned) in enumerate(self._levels_now):
            pose[bones] = pose[parents] @ local if depth else local
            pose[moved, :3, :3] = motions[pieces, :3, :3] @ unturned
            for root in () if depth else moved[self._is_limp[moved]]:
                pose[root, :3, 3] = motions[self._piece[root], :3] @ np.append(self._first[root], 1)
        return pose

    def _prepared(self, animated: np.ndarray, released: np.ndarray | None) -> list[_Level]:
        """All that the pieces have no part in. For a ragdoll without chains it is the same from its release on."""
        parents, is_limp = self._parents, self._is_limp[:, None, None] & (released is not None)
        own = animated if released is None else np.where(is_limp, released, animated)
        above = animated[parents] if released is None else np.where(is_limp, released[parents], animated[parents])
        local, is_moved = np.linalg.solve(above, own), (self._piece >= 0) & (is_limp[:, 0, 0] | ~self._is_limp)
        unturned = self._first_rotations @ rotations_of(own).swapaxes(1, 2) @ own[:, :3, :3]
        levels = []
        for depth, bones in enumerate(self._levels):
            moved, placed = bones[is_moved[bones]], (local if depth else own)[bones]
            levels.append(_Level(bones, parents[bones], placed, moved, self._piece[moved], unturned[moved]))
        return levels
