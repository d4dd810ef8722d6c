"""Contacts between hulls and colliders. Triangles have two sides; those that push the same way share one patch."""

from typing import Any, NamedTuple

import numpy as np
from numba import boolean, float32, int64

from ..compute.jit import inline, kernel, routine
from ..compute.memory import stack_floats
from ..compute.rotation import Mat3, apply, apply_transposed, load_quat, mat_from_quat, rotate, store_quat
from ..compute.threads import parallel_for
from ..compute.vec import Real, Vec3, cross, dot, length, like, load3, normalized, store3, vec3
from ..geometry.closest import closest_on_triangle
from .clipping import POINT_ROWS, keep_four, tip_point, touch_points
from .convex import Convex, lowest
from .hull_contacts import has_shifted
from .pairs import MESH_PATCHES, ON_MESH, Pairs, first_mesh_slot
from .patches import (
    NORMAL,
    OFFSET,
    PATCH_ROWS,
    PLANE,
    SIZES,
    SURFACE_SPIN,
    SURFACE_VELOCITY,
    anchor,
    copy_patch,
    may_strike,
    publish,
    put,
)
from .placement import AWAKE, STILL, Shapes, box_of, convex_of, narrow, orientation_of
from .separation import NO_FACE, Axis, meeting
from .tolerances import REUSE, SAME_PATCH, SLOP
from .tree import Tree
from .triangles import FRONT_FACE, TRIANGLE_ROWS, Terrain, blank_triangle, is_hidden, is_smooth, set_edges, set_faces, spin_of
from ..colliders import corners_at
from ..geometry.triangle import facing_of, blend
from ..geometry.bvh import first_overlap, next_overlap
from .triangles import first_moving_overlap
from ..geometry.triangle import nearest_weights
from ..colliders import Interval

_HULLS_AN_ITEM = 16
# A group of points is drafted as rows: the points, then three rows about the deepest of them.
_GROUP_POINTS = 36
_DIRECTION, _VELOCITY, _SPIN, _GROUP_ROWS = range(_GROUP_POINTS, _GROUP_POINTS + 4)  # with gap, count, collider
_DRAFT_ROWS = MESH_PATCHES * _GROUP_ROWS
_OLD_ROWS = MESH_PATCHES * PATCH_ROWS




class MeshMemory(NamedTuple):
    """Each hull's pose when its patches were made."""

    position: np.ndarray  # (h, 3); infinite if they cannot be used again
    orientation: np.ndarray  # (h, 4) float32


@kernel
def collide_meshes(
    shapes: Shapes, tree: Tree, pairs: Pairs, terrain: Terrain, memory: MeshMemory, centre: np.ndarray, tick: Interval
) -> None:
    items = (len(tree.order) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(_collide_some, items, (shapes, tree, pairs, terrain, memory, centre, tick))


@routine
def _collide_some(
    item: int,
    shapes: Shapes,
    tree: Tree,
    pairs: Pairs,
    terrain: Terrain,
    memory: MeshMemory,
    centre: np.ndarray,
    tick: Interval,
) -> None:
    draft, points, mesh = stack_floats(_DRAFT_ROWS, 4), stack_floats(POINT_ROWS, 4), terrain.mesh
    flat = blank_triangle(stack_floats(TRIANGLE_ROWS, 8))
    for leaf in range(item * _HULLS_AN_ITEM, min((item + 1) * _HULLS_AN_ITEM, len(tree.order))):
        number = int64(tree.order[leaf])
        hull = shapes.hulls[number]
        if hull.state != AWAKE and hull.state != STILL:
            continue
        low, high = box_of(tree, leaf)
        low, high = low - hull.margin * 0.5, high + hull.margin * 0.5
        is_near_motion = first_moving_overlap(terrain, low, high).item >= 0
        if hull.state == STILL and not is_near_motion:  # a fixed hull only needs to know what may break it
            pairs.lists[number, ON_MESH] = 0
            continue
        position, turn = load3(hull.position, ()), orientation_of(hull)
        from_centre = narrow(position - load3(centre, hull.body))
        is_calm = length(load3(hull.travel, ())) + hull.swing < 0.5 * hull.margin and not (hull.ball or is_near_motion)
        slots = range(first_mesh_slot(number), first_mesh_slot(number) + pairs.lists[number, ON_MESH])
        for slot in slots:
            is_calm = is_calm and not may_strike(pairs.patches, slot * PATCH_ROWS, -load3(hull.travel, ()), hull.margin)
        shift, old_turn = narrow(position - load3(memory.position, number)), load_quat(memory.orientation, number)
        if not is_calm or has_shifted(turn, shift, old_turn, like(shift, 0), hull.radius, REUSE * hull.radius):
            groups, walk, shape = int64(0), first_overlap(mesh.tree, low, high), convex_of(shapes, hull)
            while walk.item >= 0:
                groups = _touch(hull, shape, terrain, walk.item, flat, tick, points, draft, groups)
                walk = next_overlap(mesh.tree, low, high, walk)
            if groups or pairs.lists[number, ON_MESH]:
                _make_patches(hull, number, pairs, terrain, draft, groups, from_centre)
            store3(memory.position, number, position if is_calm else like(position, np.inf))
            store_quat(memory.orientation, number, turn)
            shift = like(shift, 0)
        for slot in range(first_mesh_slot(number), first_mesh_slot(number) + pairs.lists[number, ON_MESH]):
            row = slot * PATCH_ROWS
            publish(pairs.patches, row, turn, load3(pairs.patches, row + PLANE), shift, from_centre)


@routine
def _touch(
    hull: Any,
    shape: Convex,
    terrain: Terrain,
    triangle: int,
    flat: Convex,
    tick: Interval,
    points: np.ndarray,
    draft: np.ndarray,
    groups: int,
) -> int:
    """Adds the hull's points on one triangle to the draft, in the hull's frame. Returns the number of groups."""
    position, turn = load3(hull.position, ()), mat_from_quat(orientation_of(hull))
    corners, later = corners_at(terrain.mesh, triangle, tick.first), corners_at(terrain.mesh, triangle, tick.last)
    area = facing_of(corners)
    if not dot(area, area) > 1e-30:
        return groups
    weights = nearest_weights(corners, position)
    nearest, moves = blend(corners, weights), (later[0] - corners[0], later[1] - corners[1], later[2] - corners[2])
    moved, turned = blend(moves, weights), spin_of(corners, moves)
    is_behind = dot(area, nearest - position) > 1e-4 * hull.radius * length(area)
    outward = normalized(-area if is_behind else area)  # towards the hull's centre

    shift, normal = apply_transposed(turn, narrow(nearest - position)), apply_transposed(turn, narrow(outward))
    sweep = apply_transposed(turn, narrow(moved) - load3(hull.travel, ()))
    reach = float32(hull.margin + hull.swing + min(length(turned), 1.0) * hull.radius)
    gap, closing = lowest(shape, normal) - dot(normal, shift), dot(normal, sweep)
    if gap - max(closing, 0) > reach or length(shift) - length(sweep) - hull.radius > reach:
        return groups

    a, b = _local(turn, corners[0] - nearest), _local(turn, corners[2 if is_behind else 1] - nearest)
    outline = a, b, _local(turn, corners[1 if is_behind else 2] - nearest)
    set_faces(flat.rows, outline, normal)
    square = vec3(like(gap, 1), 0, 0), vec3(0, like(gap, 1), 0), vec3(0, 0, like(gap, 1))
    share = min(gap / closing, float32(1)) if gap > 0 and closing > hull.margin else float32(0)
    axis, is_exact = Axis(gap - closing * share, -normal, int64(NO_FACE), int64(FRONT_FACE)), False
    if hull.ball or gap < -0.5 * hull.inner_radius or not is_smooth(terrain, triangle, corners, outward, tick.first):
        set_edges(flat.rows, outline, normal)
        found, found_share = meeting(shape, flat, square, shift, sweep, hull.margin, reach, boolean(False))
        if found_share < 0:
            return groups
        is_exact = not is_hidden(terrain, triangle, corners, like(area, apply(turn, -found.direction)), tick.first)
        if is_exact:
            axis, share = found, found_share
        elif hull.ball or gap < min(found.gap, 0) - hull.margin:
            return groups
    count = touch_points(shape, flat, square, shift + sweep * share, axis, hull.margin, points)
    if not count and is_exact and axis.second_face != FRONT_FACE:
        count = tip_point(shape, flat, square, shift + sweep * share, axis, points)
    count = keep_four(points, count, axis.direction, _near(hull))
    for point in range(count):
        points[point, 3] -= dot(axis.direction, sweep) * share
    velocity = narrow(moved + cross(turned, position - nearest)) / tick.duration
    collider, spin = int64(terrain.mesh.owner[triangle]), narrow(turned) / tick.duration
    return (
        _join(draft, groups, points, count, axis.direction, velocity, spin, collider, _near(hull)) if count else groups
    )


@inline
def _near(hull: Any) -> Real:
    return float32(SLOP) * hull.margin + hull.swing


@inline
def _local(turn: Mat3, arm: Vec3) -> Vec3:
    return apply_transposed(turn, narrow(arm))


@routine
def _join(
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
    """Puts points into the group that faces their way. When all groups are taken, the farthest gives way."""
    gap = points[0, 3]
    for point in range(count):
        gap = min(gap, points[point, 3])
    likest, likeness, farthest = 0, -1.0, 0
    for first in range(0, groups * _GROUP_ROWS, _GROUP_ROWS):
        cosine = dot(load3(draft, first + _DIRECTION), direction)
        if cosine > likeness and draft[first + _SPIN, 3] == collider:
            likest, likeness = first, cosine
        farthest = first if draft[first + _DIRECTION, 3] > draft[farthest + _DIRECTION, 3] else farthest
    first = likest
    has_room = groups < MESH_PATCHES or gap + near < draft[farthest + _DIRECTION, 3]
    if likeness < (SAME_PATCH if has_room else 0.95):
        if groups == MESH_PATCHES and gap >= draft[farthest + _DIRECTION, 3]:
            return groups
        first, groups = groups * _GROUP_ROWS if groups < MESH_PATCHES else farthest, min(groups + 1, MESH_PATCHES)
        draft[first + _DIRECTION, 3], draft[first + _VELOCITY, 3] = np.inf, 0
    held = int64(draft[first + _VELOCITY, 3])
    if held + count > _GROUP_POINTS:
        held = keep_four(draft[first:], held, direction, near)
    for point in range(count):
        put(draft, first + held + point, load3(points, point), points[point, 3])
    draft[first + _VELOCITY, 3] = held + count
    if gap < draft[first + _DIRECTION, 3]:
        put(draft, first + _DIRECTION, direction, gap)
        store3(draft, first + _VELOCITY, velocity)
        put(draft, first + _SPIN, spin, float32(collider))
    return groups


@routine
def _make_patches(
    hull: Any, number: int, pairs: Pairs, terrain: Terrain, draft: np.ndarray, groups: int, from_centre: Vec3
) -> None:
    """Each group inherits the impulses of the old patch that faced most nearly its way."""
    patches, old, old_count = pairs.patches, stack_floats(_OLD_ROWS, 4), pairs.lists[number, ON_MESH]
    for patch in range(old_count):
        copy_patch(patches, (first_mesh_slot(number) + patch) * PATCH_ROWS, old, patch * PATCH_ROWS)
    for group in range(groups):
        rows, slot = draft[group * _GROUP_ROWS :], first_mesh_slot(number) + group
        direction, collider, row = load3(rows, _DIRECTION), int64(rows[_SPIN, 3]), slot * PATCH_ROWS
        normal, likest, likeness = rotate(orientation_of(hull), -direction), -1, 0.7
        for first in range(0, old_count * PATCH_ROWS, PATCH_ROWS):
            if dot(load3(old, first + PLANE), normal) > likeness:
                likest, likeness = first, dot(load3(old, first + PLANE), normal)
        if likest >= 0:
            copy_patch(old, likest, patches, row)
            store3(old, likest + PLANE, like(normal, 0))
        count = keep_four(rows, int64(rows[_VELOCITY, 3]), direction, _near(hull))
        anchor(patches, row, rows, count, -direction, like(normal, 0), likest >= 0)
        store3(patches, row + PLANE, normal)
        store3(patches, row + SIZES, vec3(hull.radius, hull.ball, 0))
        put(
            patches,
            row + OFFSET,
            like(normal, 0),
            float32(max(hull.restitution, terrain.mesh.restitution[collider])),
        )
        patches[row + NORMAL, 3] = hull.grip * np.sqrt(max(terrain.mesh.friction[collider], 0.0))
        store3(patches, row + SURFACE_VELOCITY, load3(rows, _VELOCITY) - cross(load3(rows, _SPIN), from_centre))
        store3(patches, row + SURFACE_SPIN, load3(rows, _SPIN))
        pairs.links[slot].other, pairs.links[slot].touches = -1 - collider, 1
    pairs.lists[number, ON_MESH] = groups
