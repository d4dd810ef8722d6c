"""Casts many short rays at triangles that stand still."""

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import cross, dot, load3, maximum, minimum, normalized, store3
from ..geometry.bvh import Bvh, build_bvh, overlaps


class Scenery:
    def __init__(self, corners: np.ndarray, is_one_sided: np.ndarray) -> None:
        """Rays pass out through the back of a one-sided triangle, so that they can start inside a solid."""
        self._corners, self._is_one_sided = np.ascontiguousarray(corners, float), is_one_sided
        slack = 1e-6 * (1 + np.abs(corners).max(initial=0))
        self._tree = build_bvh(np.stack([corners.min(axis=1) - slack, corners.max(axis=1) + slack], axis=1))

    def cast(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of the way at which each ray first hits, or infinity; and the normal there, against the ray."""
        shares, normals = np.full(len(starts), np.inf), np.zeros((len(starts), 3))
        rays = np.stack([starts, ends], axis=1).astype(float)
        _cast(self._tree, self._corners, self._is_one_sided, rays, shares, normals)
        return shares, normals


@kernel
def _cast(
    tree: Bvh, corners: np.ndarray, is_one_sided: np.ndarray, rays: np.ndarray, shares: np.ndarray, normals: np.ndarray
) -> None:
    for ray in range(len(rays)):
        start, end = load3(rays, (ray, 0)), load3(rays, (ray, 1))
        way, node = end - start, 0
        while node < len(tree.links):
            if not overlaps(tree.bounds, node, minimum(start, end), maximum(start, end)):
                node = tree.links[node, 0]
                continue
            for slot in range(tree.links[node, 1], tree.links[node, 1] + tree.links[node, 2]):
                face = tree.items[slot]
                a, b = load3(corners, (face, 0)) - start, load3(corners, (face, 1)) - start
                c = load3(corners, (face, 2)) - start
                normal = cross(b - a, c - a)
                closing = dot(normal, way)
                share = dot(normal, a) / closing
                if not (0 <= share <= 1 and share < shares[ray]) or (closing > 0 and is_one_sided[face]):
                    continue
                sides = (
                    dot(way, cross(a, b)) / closing,
                    dot(way, cross(b, c)) / closing,
                    dot(way, cross(c, a)) / closing,
                )
                if min(sides[0], sides[1], sides[2]) > -1e-9:
                    shares[ray] = share
                    store3(normals, ray, normalized(normal) * (1.0 if closing < 0 else -1.0))
            node += 1
