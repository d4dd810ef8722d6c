"""How often a surface, closed or not, winds about points."""

import numpy as np
from numba import int64

from ..compute.jit import kernel
from ..compute.vec import cross, dot, length, load3
from .bvh import Bvh, bvh_around, load_box, skip, slots_of
from .surface import area_vectors, cone_volumes, norms
from .triangle import load_corners, seen_from


class Winding:
    """The generalised winding number. Far clusters of triangles count as one dipole each."""

    def __init__(self, corners: np.ndarray) -> None:
        if cone_volumes(corners - corners.mean(axis=(0, 1))).sum() < 0:
            corners = corners[:, ::-1]
        self.corners = np.ascontiguousarray(corners)
        self.tree = bvh_around(corners)
        # A node's triangles are a run of the tree's items, so its sums are differences of running sums.
        vectors, links = area_vectors(corners)[self.tree.items], self.tree.links
        areas = norms(vectors)[:, None]
        rows = np.hstack([vectors, areas * corners[self.tree.items].mean(axis=1), areas])
        running = np.vstack([np.zeros(7), np.cumsum(rows, axis=0)])
        sums = running[np.append(links[:, 1], len(rows))[links[:, 0]]] - running[links[:, 1]]
        self.dipoles = np.stack([sums[:, :3], sums[:, 3:6] / np.maximum(sums[:, 6:], 1e-300)], axis=1)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        numbers = np.empty(len(points))
        _wind(self.tree, self.corners, self.dipoles, np.ascontiguousarray(points), numbers)
        return numbers


@kernel
def _wind(tree: Bvh, corners: np.ndarray, dipoles: np.ndarray, points: np.ndarray, numbers: np.ndarray) -> None:
    for row in range(len(points)):
        point, node, angle = load3(points, row), int64(0), 0.0
        while node < len(tree.links):
            low, high = load_box(tree.bounds, node)
            offset = load3(dipoles, (node, 1)) - point
            if length(offset) > 1.5 * length(high - low):
                angle += dot(load3(dipoles, (node, 0)), offset) / length(offset) ** 3
                node = skip(tree, node)
                continue
            for slot in slots_of(tree, node):
                a, b, c = seen_from(load_corners(corners, tree.items[slot]), point)
                la, lb, lc = length(a), length(b), length(c)
                denominator = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
                angle += 2 * np.arctan2(dot(a, cross(b, c)), denominator)
            node += 1
        numbers[row] = angle / (4 * np.pi)
