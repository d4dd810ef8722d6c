"""Casts many short rays at triangles that stand still. It needs no world, unlike `rigid/queries.py`."""

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.vec import Vec3, cross, dot, load3, maximum, minimum, normalized, store3, vec3
from ..geometry.bvh import Bvh, bvh_around, first_overlap, next_overlap
from ..geometry.triangle import Corners, facing_of, load_corners, seen_from


class Scenery:
    def __init__(self, corners: np.ndarray, is_one_sided: np.ndarray) -> None:
        """Rays pass out through the back of a one-sided triangle, so that they can start inside a solid."""
        self._corners, self._is_one_sided = np.ascontiguousarray(corners, float), is_one_sided
        self._tree = bvh_around(self._corners, 1e-6)

    def cast(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fraction of the way at which each ray first hits, or infinity; and the normal there, against the ray."""
        fractions, normals = np.full(len(starts), np.inf), np.zeros((len(starts), 3))
        rays = np.stack([starts, ends], axis=1).astype(float)
        _cast(self._tree, self._corners, self._is_one_sided, rays, fractions, normals)
        return fractions, normals


@kernel
def _cast(
    tree: Bvh,
    corners: np.ndarray,
    is_one_sided: np.ndarray,
    rays: np.ndarray,
    fractions: np.ndarray,
    normals: np.ndarray,
) -> None:
    for ray in range(len(rays)):
        start, end = load3(rays, (ray, 0)), load3(rays, (ray, 1))
        way, low, high = end - start, minimum(start, end), maximum(start, end)
        walk = first_overlap(tree, low, high)
        while walk.item >= 0:
            triangle = seen_from(load_corners(corners, walk.item), start)
            fraction, closing = _crossing(triangle, way), dot(facing_of(triangle), way)
            if fraction < fractions[ray] and not (closing > 0 and is_one_sided[walk.item]):
                fractions[ray] = fraction
                store3(normals, ray, normalized(facing_of(triangle)) * (1.0 if closing < 0 else -1.0))
            walk = next_overlap(tree, low, high, walk)


@inline
def _crossing(triangle: Corners, way: Vec3) -> float:
    """The fraction of the way from the origin at which a ray passes through the triangle, or infinity."""
    (a, b, c), normal = triangle, facing_of(triangle)
    fraction = dot(normal, a) / dot(normal, way)
    weights = vec3(dot(way, cross(b, c)), dot(way, cross(c, a)), dot(way, cross(a, b))) / dot(normal, way)
    return fraction if 0 <= fraction <= 1 and min(weights.x, weights.y, weights.z) > -1e-9 else np.inf
