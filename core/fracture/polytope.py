"""A convex polyhedron that is cut down by one plane after another."""

from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, dot, lerp, load3, store3

POINTS, FACES = 0, 1  # places in `Polytope.counts`
_ATTEMPTS = 6


class Polytope(NamedTuple):
    """Row 0 of corners, starts and tags is the polyhedron. Row 1 is the draft of its next cut."""

    counts: np.ndarray  # (2,) int32
    points: np.ndarray  # (points, 3) float64
    settled: np.ndarray  # (points,) bool: the caller's own flag, cleared on new points
    corners: np.ndarray  # (2, corners) int32
    starts: np.ndarray  # (2, faces + 1) int32
    tags: np.ndarray  # (2, faces) int32
    heights: np.ndarray  # (points,) over the cutting plane; exactly 0 within the tolerance
    links: np.ndarray  # (points,) int32: scratch
    crossed: np.ndarray  # (points, 2) int32: the edge that each new point lies on
    rim: np.ndarray  # (corners, 2) int32: the draft's half-edges that lie in the plane


def room_for(faces: int) -> Polytope:
    points, corners = 4 * faces, 8 * faces
    return Polytope(
        np.zeros(2, np.int32),
        np.empty((points, 3)),
        np.empty(points, bool),
        np.empty((2, corners), np.int32),
        np.zeros((2, faces + 1), np.int32),
        np.empty((2, faces), np.int32),
        np.empty(points),
        np.empty(points, np.int32),
        np.empty((points, 2), np.int32),
        np.empty((corners, 2), np.int32),
    )


@routine
def clip(body: Polytope, normal: Vec3, offset: float, tag: int, tolerance: float) -> None:
    """Keeps what has normal · x <= offset, and closes the cut with a face of that tag."""
    for _ in range(_ATTEMPTS):
        above = below = False
        for point in range(body.counts[POINTS]):
            height = dot(normal, load3(body.points, point)) - offset
            body.heights[point] = height if abs(height) > tolerance else 0.0
            above, below = above | (height > tolerance), below | (height < -tolerance)
        if not above:
            return
        if not below:
            body.counts[POINTS] = body.counts[FACES] = 0
            return
        points, faces, rim = _draft(body)
        if _cap(body, points, faces, rim):
            body.tags[1, faces] = tag
            _accept(body, points, faces + 1)
            return
        tolerance *= 4  # rounding tore the rim: count more points as lying in the plane


@inline
def _draft(body: Polytope) -> tuple[int, int, int]:
    """Cuts each face. Returns the counts of points, faces and rim edges."""
    points, faces, corners, rim = int64(body.counts[POINTS]), 0, 0, 0
    for face in range(body.counts[FACES]):
        first, keep = corners, False
        a = body.corners[0, body.starts[0, face + 1] - 1]
        for corner in range(body.starts[0, face], body.starts[0, face + 1]):
            b = body.corners[0, corner]
            if body.heights[a] * body.heights[b] < 0:
                made = _crossing(body, min(a, b), max(a, b), points)
                points = max(points, made + 1)
                body.corners[1, corners] = made
                corners += 1
            if body.heights[b] <= 0:
                body.corners[1, corners] = b
                corners += 1
            keep |= body.heights[b] < 0
            a = b
        if not keep:
            corners = first
            continue
        a = body.corners[1, corners - 1]
        for corner in range(first, corners):
            b = body.corners[1, corner]
            if body.heights[a] == 0 and body.heights[b] == 0:
                body.rim[rim, 0], body.rim[rim, 1] = a, b
                rim += 1
            a = b
        body.tags[1, faces] = body.tags[0, face]
        faces += 1
        body.starts[1, faces] = corners
    return points, faces, rim


@inline
def _crossing(body: Polytope, a: int, b: int, points: int) -> int:
    """The point where edge ab meets the plane: the one made for the face across the edge, or else the next free."""
    for point in range(body.counts[POINTS], points):
        if body.crossed[point, 0] == a and body.crossed[point, 1] == b:
            return point
    t = body.heights[a] / (body.heights[a] - body.heights[b])
    store3(body.points, points, lerp(load3(body.points, a), load3(body.points, b), t))
    body.crossed[points, 0], body.crossed[points, 1] = a, b
    body.heights[points], body.settled[points] = 0.0, False
    return points


@inline
def _cap(body: Polytope, points: int, faces: int, rim: int) -> bool:
    """Adds the face that runs backwards along the rim. False if the rim is not one simple loop."""
    for point in range(points):
        body.links[point] = -1
    for edge in range(rim):
        if body.links[body.rim[edge, 1]] >= 0:
            return False
        body.links[body.rim[edge, 1]] = body.rim[edge, 0]
    if rim < 3:
        return False
    first, point = body.starts[1, faces], body.rim[0, 0]
    for step in range(rim):
        body.corners[1, first + step] = point
        point = body.links[point]
        if point < 0 or (point == body.rim[0, 0]) != (step == rim - 1):
            return False
    body.starts[1, faces + 1] = first + rim
    return True


@inline
def _accept(body: Polytope, points: int, faces: int) -> None:
    """Makes the draft the polyhedron, without the points that no face uses."""
    corners, kept = body.starts[1, faces], 0
    for point in range(points):
        body.links[point] = -1
    for corner in range(corners):
        body.links[body.corners[1, corner]] = 0
    for point in range(points):
        if body.links[point] == 0:
            store3(body.points, kept, load3(body.points, point))
            body.settled[kept], body.links[point] = body.settled[point], kept
            kept += 1
    for corner in range(corners):
        body.corners[0, corner] = body.links[body.corners[1, corner]]
    for face in range(faces):
        body.starts[0, face + 1], body.tags[0, face] = body.starts[1, face + 1], body.tags[1, face]
    body.counts[POINTS], body.counts[FACES] = kept, faces
