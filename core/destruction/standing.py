"""Finds what a structure's pins stand on."""

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import cross, load3, vec3
from ..geometry.bvh import Bvh, bvh_around, first_overlap, next_overlap
from ..geometry.triangle import facing_of, load_corners, seen_from
from .tuning import FOOT_CLEARANCE, FOOT_DEPTH

_TIE = 0.01  # likewise: surfaces this near are at one height


def standing_on(feet: np.ndarray, sizes: np.ndarray, vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """For each foot the nearest triangle straight below or above it, or -1. Of two at one height, the later."""
    found = np.full(len(feet), -1, np.int64)
    if not len(feet):
        return found
    low, high, room = feet.min(axis=0), feet.max(axis=0), FOOT_DEPTH * sizes.max()
    is_beyond = np.concatenate([vertices < low - room, vertices > high + room], axis=1)
    near = np.flatnonzero(~is_beyond[triangles].all(axis=1).any(axis=1))
    if len(near):
        corners = np.ascontiguousarray(vertices[triangles[near]], float)
        _find(bvh_around(corners), corners, np.ascontiguousarray(feet, float), np.array(sizes, float), found)
    return np.append(near, -1)[found]


@kernel
def _find(tree: Bvh, corners: np.ndarray, feet: np.ndarray, sizes: np.ndarray, found: np.ndarray) -> None:
    for number in range(len(feet)):
        foot, size, nearest = load3(feet, number), sizes[number], np.inf
        low, high = foot - vec3(0.0, 0.0, FOOT_CLEARANCE * size), foot + vec3(0.0, 0.0, FOOT_DEPTH * size)
        walk = first_overlap(tree, low, high)
        while walk.item >= 0:
            a, b, c = triangle = seen_from(load_corners(corners, walk.item), foot)
            weights = vec3(cross(b, c).z, cross(c, a).z, cross(a, b).z) / facing_of(triangle).z
            height = (weights.x * a.z + weights.y * b.z + weights.z * c.z) / size
            if min(weights.x, weights.y, weights.z) > -1e-9 and -FOOT_CLEARANCE <= height <= FOOT_DEPTH:
                is_tie = abs(abs(height) - nearest) < _TIE
                if walk.item > found[number] if is_tie else abs(height) < nearest:
                    found[number], nearest = walk.item, abs(height)
            walk = next_overlap(tree, low, high, walk)
