"""Measures and connectivity of triangle meshes, in plain numpy."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

_NEXT, _PREVIOUS = [1, 2, 0], [2, 0, 1]


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Normal times area, of triangles given as (n, 3, 3) corners."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return 0.5 * (u[:, _NEXT] * v[:, _PREVIOUS] - u[:, _PREVIOUS] * v[:, _NEXT])


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Zero vectors stay zero."""
    return vectors / np.maximum(norms(vectors), 1e-30)[..., None]


def cone_volumes(corners: np.ndarray) -> np.ndarray:
    """The signed volume between each triangle and the origin. Over a closed surface they add up to its volume."""
    return np.einsum("ij,ij->i", area_vectors(corners), corners[:, 0]) / 3


def sum_by(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The sum of the rows of each label."""
    return np.stack([np.bincount(labels, column, count) for column in values.T], axis=1).astype(float)


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Labels `count` items, from 0 up, so that those which a chain of pairs joins are alike."""
    graph = coo_matrix((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(graph, directed=False)[1]


def coincident(points: np.ndarray, distance: float) -> np.ndarray:
    """Labels points so that those within the distance of one another are alike."""
    pairs = cKDTree(points).query_pairs(distance, output_type="ndarray")
    return components(len(points), pairs[:, 0], pairs[:, 1])


def sample_surface(corners: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points spread evenly by area, the same on each call, and the triangle of each."""
    areas, steps = np.cumsum(norms(area_vectors(corners))), np.arange(count) + 0.5
    chosen = np.minimum(np.searchsorted(areas, steps * areas[-1] / count), len(corners) - 1)
    u, v = np.sqrt(steps * 0.7548776662 % 1), steps * 0.5698402910 % 1  # the plastic number's even sequence
    return np.einsum("ki,ikj->ij", [1 - u, u * (1 - v), u * v], corners[chosen]), chosen


def winding_number(corners: np.ndarray, point: np.ndarray) -> float:
    """How often the surface wraps the point: 1 inside, 0 outside, and between the two near a hole."""
    a, b, c = unit(corners - point).transpose(1, 0, 2)
    denominator = 1 + np.einsum("ij,ij->i", a, b + c) + np.einsum("ij,ij->i", b, c)
    return float(np.arctan2(np.einsum("ij,ij->i", a, np.cross(b, c)), denominator).sum() / (2 * np.pi))
