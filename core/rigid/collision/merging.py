"""Merges a hull's contact points on many triangles into a few manifolds, one for each direction of their normals."""

from typing import Any

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, routine
from ...compute.memory import stack_floats
from ...compute.rotation import rotate
from ...compute.vec import Real, Vec3, cross, dot, like, load3, store3, vec3
from ..tuning import SAME_MANIFOLD, SLOP
from .clipping import reduce_manifold
from .manifold import (
    MANIFOLD_ROWS,
    NORMAL,
    OFFSET,
    PLANE,
    SIZES,
    SURFACE_SPIN,
    SURFACE_VELOCITY,
    copy_manifold,
    set_anchors,
    store4,
)
from .pairs import MESH_MANIFOLDS, ON_MESH, Pairs, first_mesh_slot
from .placement import orientation_of
from .terrain import Terrain

# A group of points is drafted as rows: the points, then three rows about the deepest of them.
_GROUP_POINTS = 36
_DIRECTION, _VELOCITY, _SPIN, _GROUP_ROWS = range(_GROUP_POINTS, _GROUP_POINTS + 4)  # with separation, count, collider
DRAFT_ROWS = MESH_MANIFOLDS * _GROUP_ROWS
_OLD_ROWS = MESH_MANIFOLDS * MANIFOLD_ROWS


@inline
def near_distance(hull: Any) -> Real:
    """m beyond the deepest point, within which another may touch during this tick."""
    return float32(SLOP) * hull.margin + hull.swing


@routine
def add_to_group(
    draft: np.ndarray,
    groups: int,
    points: np.ndarray,
    count: int,
    direction: Vec3,
    velocity: Vec3,
    spin: Vec3,
    collider: int,
    near: Real,
) -> int:
    """Adds points to the group with the closest normal. When all groups are taken, the farthest is replaced."""
    separation = points[0, 3]
    for point in range(count):
        separation = min(separation, points[point, 3])
    closest, best_cosine, farthest = 0, -1.0, 0
    for first in range(0, groups * _GROUP_ROWS, _GROUP_ROWS):
        cosine = dot(load3(draft, first + _DIRECTION), direction)
        if cosine > best_cosine and draft[first + _SPIN, 3] == collider:
            closest, best_cosine = first, cosine
        farthest = first if draft[first + _DIRECTION, 3] > draft[farthest + _DIRECTION, 3] else farthest
    first = closest
    has_room = groups < MESH_MANIFOLDS or separation + near < draft[farthest + _DIRECTION, 3]
    if best_cosine < (SAME_MANIFOLD if has_room else 0.95):
        if groups == MESH_MANIFOLDS and separation >= draft[farthest + _DIRECTION, 3]:
            return groups
        first, groups = groups * _GROUP_ROWS if groups < MESH_MANIFOLDS else farthest, min(groups + 1, MESH_MANIFOLDS)
        draft[first + _DIRECTION, 3], draft[first + _VELOCITY, 3] = np.inf, 0
    point_count = int64(draft[first + _VELOCITY, 3])
    if point_count + count > _GROUP_POINTS:
        point_count = reduce_manifold(draft[first:], point_count, direction, near)
    for point in range(count):
        store4(draft, first + point_count + point, load3(points, point), points[point, 3])
    draft[first + _VELOCITY, 3] = point_count + count
    if separation < draft[first + _DIRECTION, 3]:
        store4(draft, first + _DIRECTION, direction, separation)
        store3(draft, first + _VELOCITY, velocity)
        store4(draft, first + _SPIN, spin, float32(collider))
    return groups


@routine
def make_manifolds(
    hull: Any, number: int, pairs: Pairs, terrain: Terrain, draft: np.ndarray, groups: int, from_centre: Vec3
) -> None:
    """Each group inherits the forces of the old manifold with the closest normal."""
    manifolds, old, old_count = pairs.manifolds, stack_floats(_OLD_ROWS, 4), pairs.lists[number, ON_MESH]
    for manifold in range(old_count):
        copy_manifold(manifolds, (first_mesh_slot(number) + manifold) * MANIFOLD_ROWS, old, manifold * MANIFOLD_ROWS)
    for group in range(groups):
        rows, slot = draft[group * _GROUP_ROWS :], first_mesh_slot(number) + group
        direction, collider, row = load3(rows, _DIRECTION), int64(rows[_SPIN, 3]), slot * MANIFOLD_ROWS
        normal, closest, best_cosine = rotate(orientation_of(hull), -direction), int64(-1), 0.7
        for first in range(0, old_count * MANIFOLD_ROWS, MANIFOLD_ROWS):
            if dot(load3(old, first + PLANE), normal) > best_cosine:
                closest, best_cosine = first, dot(load3(old, first + PLANE), normal)
        if closest >= 0:
            copy_manifold(old, closest, manifolds, row)
            store3(old, closest + PLANE, like(normal, 0))
        count = reduce_manifold(rows, int64(rows[_VELOCITY, 3]), direction, near_distance(hull))
        set_anchors(manifolds, row, rows, count, -direction, like(normal, 0), closest >= 0)
        store3(manifolds, row + PLANE, normal)
        store3(manifolds, row + SIZES, vec3(hull.radius, hull.rolling_arm, hull.inner_radius))
        store4(
            manifolds,
            row + OFFSET,
            like(normal, 0),
            float32(max(hull.restitution, terrain.mesh.restitution[collider])),
        )
        manifolds[row + NORMAL, 3] = hull.root_friction * np.sqrt(max(terrain.mesh.friction[collider], 0.0))
        store3(manifolds, row + SURFACE_VELOCITY, load3(rows, _VELOCITY) - cross(load3(rows, _SPIN), from_centre))
        store3(manifolds, row + SURFACE_SPIN, load3(rows, _SPIN))
        pairs.links[slot].other, pairs.links[slot].touches = -1 - collider, 1
        pairs.links[slot].is_animated = terrain.mesh.tracks[collider].travel > 0
    pairs.lists[number, ON_MESH] = groups
