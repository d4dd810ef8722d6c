"""Edges as pairs of vertex numbers. Half-edge 3 t + k runs from corner k of triangle t to its next corner."""

import numpy as np


def half_edges(triangles: np.ndarray) -> np.ndarray:
    """(3 t, 2)."""
    return triangles.take([0, 1, 1, 2, 2, 0], axis=1).reshape(-1, 2)


def next_corner(corner: np.ndarray, steps: int = 1) -> np.ndarray:
    return corner - corner % 3 + (corner + steps) % 3


def edge_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One integer for each pair of ends, whichever way round it is."""
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def ends_of_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


def edge_numbers(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edge of each half-edge, and how many half-edges lie on each edge."""
    _, edges, counts = np.unique(edge_keys(*half_edges(triangles).T), return_inverse=True, return_counts=True)
    return edges, counts


def spans(positions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The vector from the first of each pair to the second."""
    return positions.take(pairs[:, 1], axis=0) - positions.take(pairs[:, 0], axis=0)
