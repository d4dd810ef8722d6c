"""A collider's triangle as a convex shape, and what its neighbours say about its edges."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numba import float32, int64

from ..colliders import ColliderMesh, Colliders
from ..compute.jit import inline, routine
from ..compute.lanes import load_lanes, store_lanes
from ..compute.vec import Vec3, cross, dot, length, lerp, load3, normalized
from ..geometry.bvh import Bvh, overlaps
from .convex import BULGE, EDGE_FACES, EDGE_ROWS, FACE_ROWS, FAR, LEVEL, ON_EDGE, OUTLINE, SECOND_NORMAL, SIDES, Convex
from ..geometry.bvh import Walk, next_overlap
from ..geometry.triangle import Corners, facing_of
from ..colliders import vertex_at


_FACES = 3
_EDGES = _FACES + FACE_ROWS
_OUTLINES = _EDGES + EDGE_ROWS
FRONT_FACE = 8 * _FACES
TRIANGLE_ROWS = _OUTLINES + 3
_LEVEL_EDGE = 0.01  # the sine of a bend too slight to count
_GENTLE_BEND = 0.3


class Terrain(NamedTuple):
    mesh: ColliderMesh
    beyond: np.ndarray  # (t, 3) int32: the far vertex of the triangle across the edge that starts at each corner, or -1
    first_moving_node: int  # of the mesh's tree




def make_terrain(colliders: Colliders) -> Terrain:
    """Vertices at the same place count as one, so that a mesh split for its UVs or normals is still smooth."""
    mesh = colliders.mesh
    group = np.maximum(np.arange(len(mesh.start)) - colliders.first_moving_vertex + 1, 0)
    group = np.searchsorted(colliders.vertex_starts, np.arange(len(group)), "right") * (group > 0)
    order = np.lexsort((*mesh.start.T, group))
    is_new = (np.diff(mesh.start[order], axis=0) != 0).any(axis=1) | (np.diff(group[order]) != 0)
    welded = np.zeros(len(order), np.int64)
    welded[order[1:]] = np.cumsum(is_new)

    start, end = welded[mesh.triangles].ravel(), welded[np.roll(mesh.triangles, -1, axis=1)].ravel()
    keys = np.minimum(start, end) * len(welded) + np.maximum(start, end)
    order = np.argsort(keys, kind="stable")
    same = np.concatenate([[False], np.diff(keys[order]) == 0, [False]])
    twins = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])  # edges of exactly two triangles
    far, beyond = np.roll(mesh.triangles, -2, axis=1).ravel(), np.full(len(keys), -1, np.int32)
    beyond[order[twins]], beyond[order[twins + 1]] = far[order[twins + 1]], far[order[twins]]
    return Terrain(mesh, beyond.reshape(-1, 3), int(mesh.tree.links[0, 0]) if colliders.first_moving_triangle else 0)






@inline
def first_moving_overlap(terrain: Terrain, low: Vec3, high: Vec3) -> Walk:
    """As `first_overlap`, among the triangles of moving colliders alone."""
    return next_overlap(terrain.mesh.tree, low, high, Walk(-1, terrain.first_moving_node, 0))









@inline
def spin_of(corners: Corners, velocities: Corners) -> Vec3:
    """The turning that best explains the corners' velocities."""
    ab, ac = corners[1] - corners[0], corners[2] - corners[0]
    u, v, area = velocities[1] - velocities[0], velocities[2] - velocities[0], cross(ab, ac)
    twist = dot(cross(ab, u) + cross(ac, v), area) / (dot(ab, ab) + dot(ac, ac))
    return (cross(area, cross(u, ac) + cross(ab, v)) + area * twist) / dot(area, area)


@routine
def is_smooth(terrain: Terrain, triangle: int, corners: Corners, normal: Vec3, share: float) -> bool:
    """Whether the surface goes on over every edge, level or bending gently towards the side that `normal` points to."""
    for side in range(3):
        if terrain.beyond[triangle, side] < 0:
            return False
        arm = vertex_at(terrain.mesh, terrain.beyond[triangle, side], share) - corners[side]
        width = length(cross(arm, normalized(corners[(side + 1) % 3] - corners[side])))
        if not -_LEVEL_EDGE * width <= dot(arm, normal) <= _GENTLE_BEND * width:
            return False
    return True


@routine
def is_hidden(terrain: Terrain, triangle: int, corners: Corners, push: Vec3, share: float) -> bool:
    """Whether a push leans out over an edge where the surface goes on: that would be a bump on smooth ground."""
    normal, most, leaned_over = normalized(facing_of(corners)), _LEVEL_EDGE, -1
    for side in range(3):
        lean = dot(push, normalized(cross(corners[(side + 1) % 3] - corners[side], normal)))
        if lean > most:
            most, leaned_over = lean, side
    if leaned_over < 0 or terrain.beyond[triangle, leaned_over] < 0:
        return False
    start, end = corners[leaned_over], corners[(leaned_over + 1) % 3]
    arm = vertex_at(terrain.mesh, terrain.beyond[triangle, leaned_over], share) - start
    rise = dot(push, arm) - max(dot(push, end - start), 0.0)
    return rise > _LEVEL_EDGE * length(cross(arm, normalized(end - start)))


def _template() -> np.ndarray:
    rows = np.zeros((TRIANGLE_ROWS, 8), np.float32)
    rows[_FACES + LEVEL, 2:], rows[_FACES + SIDES] = FAR, 3
    rows[_FACES + OUTLINE, 1] = _OUTLINES
    rows[_EDGES + BULGE] = 1.5
    rows[_EDGES + EDGE_FACES : _OUTLINES] = FRONT_FACE + np.arange(8) % 2
    return rows


_TEMPLATE = _template()


@inline
def _put(rows: np.ndarray, row: int, which: int, vector: Vec3) -> None:
    rows[row, which], rows[row + 1, which], rows[row + 2, which] = vector.x, vector.y, vector.z


@inline
def blank_triangle(rows: np.ndarray) -> Convex:
    """Prepares scratch of TRIANGLE_ROWS for `set_faces` and `set_edges`."""
    for row in range(TRIANGLE_ROWS):
        store_lanes(rows, row, load_lanes(_TEMPLATE, row))
    zero = float32(0)
    return Convex(rows, int64(0), int64(_FACES), int64(_EDGES), int64(_OUTLINES), zero, zero)


@inline
def set_faces(rows: np.ndarray, corners: Corners, normal: Vec3) -> None:
    """The corners go anticlockwise about the normal, around an origin that is on the triangle."""
    for which in range(8):
        _put(rows, int64(0), which, corners[min(which, 2)])
    for which in range(3):
        _put(rows, int64(_OUTLINES), which, corners[2 - which])
    for which in range(2):
        _put(rows, int64(_FACES), which, -normal if which else normal)


@inline
def set_edges(rows: np.ndarray, corners: Corners, normal: Vec3) -> None:
    """An edge's normals sweep half a turn, from front to back: that takes two arcs, which overlap a little."""
    for which in range(6):
        start, facing = corners[which >> 1], -normal if which & 1 else normal
        along = corners[((which >> 1) + 1) % 3] - start
        _put(rows, int64(_EDGES), which, facing)
        _put(rows, int64(_EDGES + SECOND_NORMAL), which, normalized(cross(along, normal)) - facing * 0.002)
        _put(rows, int64(_EDGES + ON_EDGE), which, start - along * (dot(start, along) / dot(along, along)))
