"""Quickhull for thousands of small point sets in one call, as polygons, with a budget of vertices.

Points are whole numbers on a fine grid, so "is this point above that triangle" has an exact answer and the result is
always a closed convex surface. The farthest point is added first: what the budget leaves out matters least.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.vec import Vec3, cross, dot, length, load3, normalized, store3

MOST_VERTICES = 256
GRID = 2.0**18  # the largest coordinate; a triple product of differences then fits in 64 bits
_FLAT = 1e-4 * GRID  # a point this near a plane lies in it
_MOST_TRIANGLES = 4 * MOST_VERTICES  # twice a finished hull's: the new stand beside the old for a moment


class Polyhedra(NamedTuple):
    """A flat point set gets no rows at all."""

    starts: np.ndarray  # (hulls + 1, 4): where each hull's vertices, faces, corners and edges begin
    vertices: np.ndarray  # (v,) rows of the points
    planes: np.ndarray  # (f, 4): outward normal and distance from the origin
    corner_start: np.ndarray  # (f,)
    corners: np.ndarray  # (c,) rows of `vertices`, anticlockwise
    edges: np.ndarray  # (e, 3): a row of `vertices` on it, and its two faces


class _Draft(NamedTuple):
    """One hull under way. Its vertices are numbered as they are added."""

    source: np.ndarray  # (vertices,) the point that each is
    corners: np.ndarray  # (triangles, 4): three vertices, and the face it is merged into or -1
    planes: np.ndarray  # (triangles, 4): unit normal, and twice the area
    left_of: np.ndarray  # (vertices, vertices): the triangle on the left of that edge
    notes: np.ndarray  # (3, triangles) scratch
    above: np.ndarray  # (points,) a triangle that the point is above, or -1
    height: np.ndarray  # (points,) over that triangle


def convex_polyhedra(points: np.ndarray, point_start: np.ndarray) -> Polyhedra:
    """`points` are float64 whole numbers within ±GRID."""
    sizes = np.diff(point_start)
    room = int(np.minimum(sizes, MOST_VERTICES).sum())
    result = Polyhedra(
        np.zeros((len(point_start), 4), np.int64),
        np.empty(room, np.int64),
        np.empty((2 * room, 4)),
        np.empty(2 * room, np.int64),
        np.empty(6 * room, np.int64),
        np.empty((3 * room, 3), np.int64),
    )
    draft = _Draft(
        np.empty(MOST_VERTICES, np.int64),
        np.empty((_MOST_TRIANGLES, 4), np.int64),
        np.empty((_MOST_TRIANGLES, 4)),
        np.empty((MOST_VERTICES, MOST_VERTICES), np.int16),
        np.empty((3, _MOST_TRIANGLES), np.int64),
        np.empty(sizes.max(initial=0), np.int64),
        np.empty(sizes.max(initial=0)),
    )
    _build_all(points, point_start.astype(np.int64), draft, result)
    vertices, faces, corners, edges = result.starts[-1]
    lengths = (len(point_start), vertices, faces, faces, corners, edges)
    return Polyhedra(*(array[:count] for array, count in zip(result, lengths, strict=True)))


@kernel
def _build_all(points: np.ndarray, point_start: np.ndarray, draft: _Draft, result: Polyhedra) -> None:
    for hull in range(len(point_start) - 1):
        own = points[point_start[hull] : point_start[hull + 1]]
        for column in range(4):
            result.starts[hull + 1, column] = result.starts[hull, column]
        if _find_tetrahedron(own, draft.source):
            triangles = _grow(own, draft)
            faces = _merge_coplanar(own, draft, triangles, result.planes[result.starts[hull, 1] :])
            _emit(draft, triangles, faces, point_start[hull], result, hull + 1)


@routine
def _find_tetrahedron(points: np.ndarray, source: np.ndarray) -> bool:
    """Each corner is the point farthest from the span of those before. The last lies behind the first three."""
    origin = load3(points, 0)
    along = across = origin * 0
    for corner in range(4):
        farthest, offset = -1.0, along
        for point in range(len(points)):
            arm = load3(points, point) - origin
            arm = arm - along * dot(arm, along) - across * dot(arm, across)
            if dot(arm, arm) > farthest:
                farthest, offset, source[corner] = dot(arm, arm), arm, point
        if farthest < _FLAT**2:
            return False
        if corner == 0:
            origin = load3(points, source[0])
        elif corner == 1:
            along = normalized(offset)
        elif corner == 2:
            across = normalized(offset)
        elif dot(cross(along, across), offset) > 0:
            source[1], source[2] = source[2], source[1]
    return True


@inline
def _corner(points: np.ndarray, draft: _Draft, triangle: int, which: int) -> Vec3:
    return load3(points, draft.source[draft.corners[triangle, which % 3]])


@inline
def _area_vector(points: np.ndarray, draft: _Draft, triangle: int) -> Vec3:
    a = _corner(points, draft, triangle, int64(0))
    return cross(_corner(points, draft, triangle, int64(1)) - a, _corner(points, draft, triangle, int64(2)) - a)


@routine
def _set_triangle(points: np.ndarray, draft: _Draft, triangle: int, a: int, b: int, c: int) -> None:
    corners = draft.corners
    corners[triangle, 0], corners[triangle, 1], corners[triangle, 2], corners[triangle, 3] = a, b, c, -1
    draft.left_of[a, b] = draft.left_of[b, c] = draft.left_of[c, a] = triangle
    area = _area_vector(points, draft, triangle)
    store3(draft.planes, triangle, normalized(area))
    draft.planes[triangle, 3] = length(area)


@routine
def _grow(points: np.ndarray, draft: _Draft) -> int:
    """Returns the number of triangles."""
    for side in range(4):
        _set_triangle(points, draft, side, side, side ^ 1, side ^ 2)
    for point in range(len(points)):
        draft.above[point] = 0
    hidden, fresh = draft.notes[0], draft.notes[1]
    triangles = fresh_count = int64(4)
    for side in range(4):
        hidden[side], fresh[side] = 1, side
    for vertex in range(4, MOST_VERTICES):
        farthest = _reassign(points, draft, fresh_count)
        if farthest < 0:
            break
        draft.source[vertex] = farthest
        triangles, fresh_count = _add_vertex(points, draft, triangles, vertex)
    return triangles


@routine
def _reassign(points: np.ndarray, draft: _Draft, fresh_count: int) -> int:
    """Hands the points above hidden triangles on to the fresh ones. Returns the highest point of all, or -1."""
    hidden, fresh = draft.notes[0], draft.notes[1]
    farthest, highest = -1, 0.0
    for point in range(len(points)):
        if draft.above[point] >= 0 and hidden[draft.above[point]]:
            draft.above[point], draft.height[point] = -1, _FLAT
            for triangle in fresh[:fresh_count]:
                arm = load3(points, point) - _corner(points, draft, triangle, int64(0))
                height = dot(load3(draft.planes, triangle), arm)
                if height > draft.height[point]:
                    draft.above[point], draft.height[point] = triangle, height
        if draft.above[point] >= 0 and draft.height[point] > highest:
            farthest, highest = point, draft.height[point]
    return farthest


@routine
def _add_vertex(points: np.ndarray, draft: _Draft, triangles: int, vertex: int) -> tuple[int, int]:
    """Replaces the triangles that it sees by a cone. Returns the number of triangles, and of those in the cone."""
    hidden, fresh, rim_next = draft.notes[0], draft.notes[1], draft.notes[2]
    apex, count, rim = load3(points, draft.source[vertex]), 0, int64(0)
    for triangle in range(triangles):
        n, arm = _area_vector(points, draft, triangle), apex - _corner(points, draft, triangle, int64(0))
        volume = int(n.x) * int(arm.x) + int(n.y) * int(arm.y) + int(n.z) * int(arm.z)
        hidden[triangle] = volume > 0 and draft.corners[triangle, 3] == -1
    for triangle in range(triangles):
        for side in range(3 if hidden[triangle] else 0):
            a, b = draft.corners[triangle, side], draft.corners[triangle, (side + 1) % 3]
            if not hidden[draft.left_of[b, a]]:
                rim, rim_next[a] = a, b
                count += 1
        if hidden[triangle]:
            draft.corners[triangle, 3] = -2  # the row is free
    row = int64(0)
    for made in range(count):
        while row < triangles and draft.corners[row, 3] != -2:
            row += 1
        if row >= triangles:
            hidden[row], triangles = 0, row + 1
        _set_triangle(points, draft, row, rim, rim_next[rim], vertex)
        fresh[made], rim = row, rim_next[rim]
    return triangles, count


@routine
def _merge_coplanar(points: np.ndarray, draft: _Draft, triangles: int, planes: np.ndarray) -> int:
    """Grows each face from the largest triangle that is left. Returns the number of faces."""
    queue, faces = draft.notes[0], 0
    while True:
        seed, largest = int64(-1), -1.0
        for triangle in range(triangles):
            if draft.corners[triangle, 3] == -1 and draft.planes[triangle, 3] > largest:
                seed, largest = triangle, draft.planes[triangle, 3]
        if seed < 0:
            return faces
        normal = load3(draft.planes, seed)
        level = dot(normal, _corner(points, draft, seed, int64(0)))
        store3(planes, faces, normal)
        planes[faces, 3] = level
        queue[0], draft.corners[seed, 3], waiting = seed, faces, 1
        while waiting:
            waiting -= 1
            triangle = queue[waiting]
            for side in range(3):
                other = int64(draft.left_of[draft.corners[triangle, (side + 1) % 3], draft.corners[triangle, side]])
                joins = draft.corners[other, 3] == -1 and dot(load3(draft.planes, other), normal) > 0.5
                for which in range(3):
                    joins = joins and level - dot(normal, _corner(points, draft, other, which)) < 2 * _FLAT
                if joins:
                    queue[waiting], draft.corners[other, 3] = other, faces
                    waiting += 1
        faces += 1


@routine
def _emit(draft: _Draft, triangles: int, faces: int, first_point: int, result: Polyhedra, row: int) -> None:
    """Writes each face's outline, and the vertices and edges on it."""
    number, following, ends = draft.notes[0], draft.notes[1], result.starts[row]
    for vertex in range(MOST_VERTICES):
        number[vertex] = -1
    for face in range(faces):
        first, sides = 0, 0
        for triangle in range(triangles):
            for side in range(3 if draft.corners[triangle, 3] == face else 0):
                a, b = draft.corners[triangle, side], draft.corners[triangle, (side + 1) % 3]
                beyond = draft.corners[draft.left_of[b, a], 3]
                if beyond == face:
                    continue
                first, following[a], sides = a, b, sides + 1
                if number[a] < 0:
                    number[a], result.vertices[ends[0]] = ends[0], first_point + draft.source[a]
                    ends[0] += 1
                if face < beyond:
                    edge = result.edges[ends[3]]
                    edge[0], edge[1], edge[2] = number[a], ends[1] + face, ends[1] + beyond
                    ends[3] += 1
        result.corner_start[ends[1] + face], vertex = ends[2], first
        for _ in range(sides):
            result.corners[ends[2]], vertex = number[vertex], following[vertex]
            ends[2] += 1
            if vertex == first:
                break
    ends[1] += faces
