"""Measures and groups the edges and triangles of a large mesh in one pass, where numpy would make many arrays."""

import numpy as np
from numba import int64

from ..compute.jit import allocating_kernel, inline, kernel
from ..compute.vec import cross, dot, length, load3, normalized, store3


def edge_lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return _lengths(_reals(points), _numbers(edges), np.array([1]))


def side_lengths(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Of each half-edge."""
    return _lengths(_reals(points), _numbers(triangles), np.array([1, 2, 0]))


def leaving_directions(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(2 e, 3): the unit vector along each edge from its first end, and then from its second."""
    directions = np.empty((2 * len(edges), 3))
    _directions(_reals(points), _numbers(edges), directions)
    return directions


def areas_and_cones(points: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's area, and the signed volume between it and the origin."""
    areas, cones = np.empty((2, len(triangles)))
    _measure(_reals(points), _numbers(triangles), areas, cones)
    return areas, cones


def group_edges(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `group_keys` of their `edge_keys`."""
    return _group(_numbers(edges), int(edges.max(initial=0)) + 1)


def stable_order(keys: np.ndarray) -> np.ndarray:
    """What sorts integers from 0 up. It takes memory for each up to the largest."""
    return _sorted_by(_numbers(keys), int(keys.max(initial=0)) + 1).astype(np.int64)


@inline
def corner_after(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@inline
def corner_before(corner: int) -> int:
    return corner - 1 if corner % 3 else corner + 2


def _reals(array: np.ndarray) -> np.ndarray:
    return np.require(array, float, ["C", "W"])


def _numbers(array: np.ndarray) -> np.ndarray:
    return np.require(array, np.int32, ["C", "W"])


@allocating_kernel
def _lengths(points: np.ndarray, rows: np.ndarray, towards: np.ndarray) -> np.ndarray:
    lengths = np.empty(len(rows) * len(towards))
    for row in range(len(rows)):
        for start, end in enumerate(towards):
            span = load3(points, rows[row, end]) - load3(points, rows[row, start])
            lengths[row * len(towards) + start] = length(span)
    return lengths


@kernel
def _directions(points: np.ndarray, edges: np.ndarray, directions: np.ndarray) -> None:
    for edge in range(len(edges)):
        along = normalized(load3(points, edges[edge, 1]) - load3(points, edges[edge, 0]))
        store3(directions, 2 * edge, along)
        store3(directions, 2 * edge + 1, -along)


@kernel
def _measure(points: np.ndarray, triangles: np.ndarray, areas: np.ndarray, cones: np.ndarray) -> None:
    for triangle in range(len(triangles)):
        a = load3(points, triangles[triangle, 0])
        normal = cross(load3(points, triangles[triangle, 1]) - a, load3(points, triangles[triangle, 2]) - a)
        areas[triangle], cones[triangle] = length(normal) / 2, dot(normal, a) / 6


@allocating_kernel
def _sorted_by(keys: np.ndarray, count: int) -> np.ndarray:
    """A counting sort."""
    starts, order = np.zeros(count + 1, np.int32), np.empty(len(keys), np.int32)
    for key in keys:
        starts[key + 1] += 1
    for key in range(count):
        starts[key + 1] += starts[key]
    for item, key in enumerate(keys):
        order[starts[key]] = item
        starts[key] += 1
    return order


@allocating_kernel
def _group(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sorts by the higher end and then by the lower."""
    ends = np.empty(len(edges), np.int32)
    for edge in range(len(edges)):
        ends[edge] = max(edges[edge, 0], edges[edge, 1])
    by_higher = _sorted_by(ends, count)
    for place, edge in enumerate(by_higher):
        ends[place] = min(edges[edge, 0], edges[edge, 1])
    group, firsts = np.empty(len(edges), np.int64), np.empty(len(edges), np.int64)
    following, groups, last, last_ends = np.empty((len(edges), 2), np.int64), 0, -1, (-1, -1)
    for done, place in enumerate(_sorted_by(ends, count)):
        edge = int64(by_higher[place])
        own = int64(ends[place]), int64(max(edges[edge, 0], edges[edge, 1]))
        if own == last_ends:
            following[done - groups, 0], following[done - groups, 1] = last, edge
        else:
            firsts[groups] = edge
            groups += 1
        group[edge], last, last_ends = groups - 1, edge, own
    return group, firsts[:groups], following[: len(edges) - groups]
