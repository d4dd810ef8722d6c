"""The colliders' triangles with their neighbours, which tell a true edge from a seam in smooth ground."""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, routine
from ...compute.vec import Vec3, cross, dot, length, normalized
from ...geometry.bvh import Bvh, Walk, first_overlap, next_overlap
from ...geometry.triangle import Corners, facing_of
from ...scene.colliders import ColliderMesh, Colliders, vertex_at
from ..tuning import FLAT_EDGE, SMOOTH_EDGE
from .filters import is_ignored


class Terrain(NamedTuple):
    mesh: ColliderMesh
    beyond: np.ndarray  # (t, 3) int32: the far vertex of the triangle across the edge that starts at each corner, or -1
    first_moving_node: int  # of the mesh's tree
    uids: np.ndarray  # (colliders,) int64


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
    first_moving_node = int(mesh.tree.links[0, 0]) if colliders.first_moving_triangle else 0
    return Terrain(mesh, beyond.reshape(-1, 3), first_moving_node, colliders.uids)


@inline
def first_moving_overlap(terrain: Terrain, low: Vec3, high: Vec3) -> Walk:
    """As `first_overlap`, among the triangles of moving colliders alone."""
    return next_overlap(terrain.mesh.tree, low, high, Walk(-1, terrain.first_moving_node, 0))


@inline
def meets(terrain: Terrain, ignored: np.ndarray, uid: int, triangle: int) -> bool:
    return not is_ignored(ignored, uid, terrain.uids[terrain.mesh.owner[triangle]])


@routine
def triangles_in(tree: Bvh, low: Vec3, high: Vec3, first: int, found: np.ndarray) -> tuple[int, int]:
    """Lists by number the triangles from `first` on that touch a box, as far as there is room.

    The tree's own order would change with far colliders. Returns the count, and the number to go on from.
    """
    count, end, walk = int64(0), int64(len(tree.boxes)), first_overlap(tree, low, high)
    while walk.item >= 0:
        if count == len(found):
            _sort(found, count)
            count //= 2
            end = int64(found[count])
        if first <= walk.item < end:
            found[count] = walk.item
            count += 1
        walk = next_overlap(tree, low, high, walk)
    _sort(found, count)
    return count, end


@routine
def _sort(numbers: np.ndarray, count: int) -> None:
    """Shell's sort."""
    stride = count
    while stride > 1:
        stride = max(stride * 5 // 11, 1)
        for index in range(stride, count):
            number, place = numbers[index], index
            while place >= stride and numbers[place - stride] > number:
                numbers[place] = numbers[place - stride]
                place -= stride
            numbers[place] = number


@routine
def is_smooth(terrain: Terrain, triangle: int, corners: Corners, normal: Vec3, t: float) -> bool:
    """Whether the surface goes on over every edge, level or bending gently towards the side that `normal` points to."""
    for side in range(3):
        if terrain.beyond[triangle, side] < 0:
            return False
        arm = vertex_at(terrain.mesh, terrain.beyond[triangle, side], t) - corners[side]
        width = length(cross(arm, normalized(corners[(side + 1) % 3] - corners[side])))
        if not -FLAT_EDGE * width <= dot(arm, normal) <= SMOOTH_EDGE * width:
            return False
    return True


@routine
def is_hidden(terrain: Terrain, triangle: int, corners: Corners, direction: Vec3, t: float) -> bool:
    """Whether a contact normal leans over an internal edge: that would be a ghost collision on smooth ground."""
    normal, most, leaned_over = normalized(facing_of(corners)), FLAT_EDGE, -1
    for side in range(3):
        lean = dot(direction, normalized(cross(corners[(side + 1) % 3] - corners[side], normal)))
        if lean > most:
            most, leaned_over = lean, side
    if leaned_over < 0 or terrain.beyond[triangle, leaned_over] < 0:
        return False
    start, end = corners[leaned_over], corners[(leaned_over + 1) % 3]
    arm = vertex_at(terrain.mesh, terrain.beyond[triangle, leaned_over], t) - start
    rise = dot(direction, arm) - max(dot(direction, end - start), 0.0)
    return rise > FLAT_EDGE * length(cross(arm, normalized(end - start)))
