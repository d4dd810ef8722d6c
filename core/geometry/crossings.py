"""Finds triangles that pass through each other. It shares nothing with the solvers, so it can check them."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from .surface import area_vectors, norms

_AT_ONCE = 200_000  # pairs


def crossing_pairs(vertices: np.ndarray, triangles: np.ndarray, subjects: int | None = None) -> np.ndarray:
    """The (n, 2) pairs of triangles that cross and share no vertex. To touch is not to cross.

    With `subjects`, a pair must include one of that many leading triangles.
    """
    corners = np.asarray(vertices, float)[triangles]
    low, high = corners.min(axis=1), corners.max(axis=1)
    found = [np.empty((0, 2), int)]
    for pairs in _nearby(low, high, len(triangles) if subjects is None else subjects):
        for axis in range(3):
            first, second = pairs.T
            pairs = pairs[(low[first, axis] <= high[second, axis]) & (low[second, axis] <= high[first, axis])]
        pairs = pairs[(triangles[pairs[:, 0], :, None] != triangles[pairs[:, 1], None, :]).all(axis=(1, 2))]
        one, other = corners[pairs[:, 0]], corners[pairs[:, 1]]
        found.append(pairs[_pierces(one, other) | _pierces(other, one)])
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)


def _nearby(low: np.ndarray, high: np.ndarray, subjects: int) -> Iterator[np.ndarray]:
    """Pairs whose boxes may overlap. Boxes are sorted into sizes, so that a floor does not widen every search."""
    centres, reach = (low + high) / 2, (high - low).max(axis=1) / 2
    size = np.frexp(np.maximum(reach, 1e-9))[1]
    classes = [np.flatnonzero(size == each) for each in np.unique(size)]
    trees = [cKDTree(centres[members]) for members in classes]
    for members in classes:
        ours = members[members < subjects]
        for some in np.array_split(ours, len(ours) // 4000 + 1) if len(ours) else ():
            tree = cKDTree(centres[some])
            for others, other_tree in zip(classes, trees, strict=True):
                limit = (reach[some].max() + reach[others].max()) * (1 + 1e-9)
                near = tree.sparse_distance_matrix(other_tree, limit, p=np.inf, output_type="ndarray")
                pairs = np.stack([some[near["i"]], others[near["j"]]], axis=1)
                yield from np.array_split(pairs[pairs[:, 0] < pairs[:, 1]], len(pairs) // _AT_ONCE + 1)


def _pierces(blades: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Whether an edge of each of the first triangles passes through the second."""
    normals = area_vectors(targets)
    heights = np.einsum("nij,nj->ni", blades - targets[:, :1], normals)
    # What float32 cannot resolve counts as lying in the plane.
    heights[np.abs(heights) <= (1e-7 * np.abs(blades).max(axis=(1, 2)) * norms(normals))[:, None]] = 0
    pair, start = np.nonzero(heights * np.roll(heights, -1, axis=1) < 0)
    end = (start + 1) % 3
    t = heights[pair, start] / (heights[pair, start] - heights[pair, end])
    spokes = targets[pair] - (blades[pair, start] + t[:, None] * (blades[pair, end] - blades[pair, start]))[:, None]
    turns = np.einsum("nij,nj->ni", np.cross(spokes, np.roll(spokes, -1, axis=1)), normals[pair])
    return np.bincount(pair[(turns >= 0).all(axis=1)], minlength=len(blades)) > 0
