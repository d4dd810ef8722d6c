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


def group_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The group of each key, the first member of each group, and pairs of members that follow one another."""
    order = np.argsort(keys, kind="stable")
    opens = np.ones(len(keys), bool)
    opens[1:] = keys[order[1:]] != keys[order[:-1]]
    group = np.empty(len(keys), np.int64)
    group[order] = np.cumsum(opens) - 1
    return group, order[opens], np.c_[order[:-1], order[1:]][~opens[1:]]


def hinges_of(triangles: np.ndarray) -> np.ndarray:
    """(h, 2): half-edges that lie on the same edge."""
    return group_keys(edge_keys(*half_edges(triangles).T))[2]


def spans(positions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The vector from the first of each pair to the second."""
    return positions.take(pairs[:, 1], axis=0) - positions.take(pairs[:, 0], axis=0)
