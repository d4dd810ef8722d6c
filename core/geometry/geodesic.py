"""Distances measured within a surface."""

import heapq
import math

import numpy as np

from ..compute.jit import allocating_kernel, inline
from .bulk import corner_after, corner_before, stable_order


def geodesic_distances(
    triangles: np.ndarray, sides: np.ndarray, sources: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` vertices, the distance to the nearest source and that source, or infinity and -1.

    `sides[t, k]` is the length from corner k to the next. An edge without a face is a triangle (a, b, b).
    """
    corners = triangles.ravel().astype(np.int64)
    starts = np.append(0, np.cumsum(np.bincount(corners, minlength=count)))
    distance, nearest = np.full(count, np.inf), np.full(count, -1, np.int64)
    distance[sources], nearest[sources] = 0, sources
    _march(corners, sides.ravel().astype(float), stable_order(corners), starts, distance, nearest)
    return distance, nearest


@inline
def _across(to_a: float, to_b: float, ab: float, ac: float, bc: float) -> float:
    """The distance to c from the point that is so far from a and b, on the far side of ab and in sight of c."""
    if not abs(to_a - to_b) < ab < to_a + to_b:
        return math.inf
    source_x, tip_x = (to_a**2 - to_b**2 + ab**2) / (2 * ab), (ac**2 - bc**2 + ab**2) / (2 * ab)
    source_y, tip_y = math.sqrt(max(to_a**2 - source_x**2, 0.0)), math.sqrt(max(ac**2 - tip_x**2, 0.0))
    crossing = source_x + (tip_x - source_x) * source_y / (source_y + tip_y)
    return math.sqrt((tip_x - source_x) ** 2 + (tip_y + source_y) ** 2) if 0 <= crossing <= ab else math.inf


@allocating_kernel
def _march(
    corners: np.ndarray,
    sides: np.ndarray,
    by_vertex: np.ndarray,
    starts: np.ndarray,
    distance: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Dijkstra's search, which may also cut across a triangle. Obtuse ones make it visit a vertex again."""
    front = [(0.0, vertex) for vertex in range(len(distance)) if distance[vertex] == 0]
    while front:
        reached, a = heapq.heappop(front)
        if reached > distance[a]:
            continue
        for slot in range(starts[a], starts[a + 1]):
            corner = by_vertex[slot]
            ahead, behind = corner_after(corner), corner_before(corner)
            for side in range(2):
                b, c = (corners[ahead], corners[behind]) if side else (corners[behind], corners[ahead])
                ab, ac = (sides[corner], sides[behind]) if side else (sides[behind], sides[corner])
                found = min(reached + ac, _across(reached, distance[b], ab, ac, sides[ahead]))
                if found < distance[c] * 0.9995:
                    distance[c] = found
                    nearest[c] = nearest[b] if distance[b] + sides[ahead] < reached + ac else nearest[a]
                    heapq.heappush(front, (found, c))
