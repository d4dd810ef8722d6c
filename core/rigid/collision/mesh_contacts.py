"""Contacts between hulls and colliders. Triangles have two sides."""

from typing import Any, NamedTuple

import numpy as np
from numba import boolean, float32, int64

from ...compute.jit import inline, kernel, routine
from ...compute.memory import stack_floats
from ...compute.prefetch import prefetch
from ...compute.rotation import Mat3, apply, apply_transposed, load_quat, mat_from_quat, store_quat, unrotate
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, cross, dot, length, like, load3, normalized, store3, vec3
from ...geometry.triangle import Corners, blend, facing_of, nearest_weights, spin_of
from ...ports.bodies import STATIC, Bodies
from ...scene.colliders import Interval, corners_at
from ..shapes.convex import Convex, distance_to, lowest, lowest_vertex
from ..shapes.triangle_shape import FRONT_FACE, TRIANGLE_ROWS, blank_triangle, set_edges, set_faces
from ..tuning import REUSE, SAME_MANIFOLD, SIDE_COSINE
from .clipping import POINT_ROWS, face_contact, reduce_manifold
from .manifold import (
    MANIFOLD_ROWS,
    PLANE,
    has_moved,
    may_strike,
    store4,
    update_points,
)
from .merging import DRAFT_ROWS, add_to_group, make_manifolds, near_distance
from .pairs import ON_MESH, Pairs, first_mesh_slot
from .placement import ANIMATED, AWAKE, STILL, Shapes, convex_of, narrow, orientation_of, prefetch_hull, rolls
from .separation import NO_FACE, Axis, is_seam, time_of_impact
from .sunken import is_floor_of
from .terrain import Terrain, first_moving_overlap, is_hidden, is_smooth, meets, triangles_in
from .tree import Tree, box_of, hull_ahead

_HULLS_AN_ITEM = 16
_TRIANGLES_AT_ONCE = 4096


class MeshMemory(NamedTuple):
    """Each hull's pose when its manifolds were made."""

    position: np.ndarray  # (h, 3); infinite if they cannot be used again
    orientation: np.ndarray  # (h, 4) float32


@kernel
def collide_meshes(
    shapes: Shapes,
    tree: Tree,
    pairs: Pairs,
    terrain: Terrain,
    memory: MeshMemory,
    bodies: Bodies,
    chosen: np.ndarray,
    tick: Interval,
) -> None:
    """Updates the manifolds of the chosen bodies."""
    items = (len(tree.order) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(
        _collide_some,
        items,
        (shapes, tree, pairs, terrain, memory, bodies.centre, bodies.spin, bodies.mode, chosen, tick),
    )


@routine
def _collide_some(
    item: int,
    shapes: Shapes,
    tree: Tree,
    pairs: Pairs,
    terrain: Terrain,
    memory: MeshMemory,
    centre: np.ndarray,
    spin: np.ndarray,
    mode: np.ndarray,
    chosen: np.ndarray,
    tick: Interval,
) -> None:
    draft, points, mesh = stack_floats(DRAFT_ROWS, 4), stack_floats(POINT_ROWS, 4), terrain.mesh
    found = stack_floats(1, _TRIANGLES_AT_ONCE)[0].view(np.int32)
    flat = blank_triangle(stack_floats(TRIANGLE_ROWS, 8))
    for leaf in range(item * _HULLS_AN_ITEM, min((item + 1) * _HULLS_AN_ITEM, len(tree.order))):
        number = int64(tree.order[leaf])
        hull = shapes.hulls[number]
        _prefetch(shapes, pairs, memory, hull_ahead(tree, leaf, 6), hull_ahead(tree, leaf, 2))
        if not chosen[hull.body] or not (
            hull.state in (AWAKE, STILL) or (hull.state == ANIMATED and mode[hull.body] == STATIC)
        ):
            continue
        low, high = box_of(tree, leaf)
        low, high = low - hull.margin * 0.5, high + hull.margin * 0.5
        is_near_motion = first_moving_overlap(terrain, low, high).item >= 0
        if hull.state == STILL and not is_near_motion:  # a static hull needs only the contacts that may break it
            pairs.lists[number, ON_MESH] = 0
            continue
        position, rotation = load3(hull.position, ()), orientation_of(hull)
        from_centre = narrow(position - load3(centre, hull.body))
        is_calm = length(load3(hull.travel, ())) + hull.swing < 0.5 * hull.margin and not (
            rolls(hull) or is_near_motion
        )
        slots = range(first_mesh_slot(number), first_mesh_slot(number) + pairs.lists[number, ON_MESH])
        for slot in slots:
            is_calm = is_calm and not may_strike(
                pairs.manifolds, slot * MANIFOLD_ROWS, -load3(hull.travel, ()), hull.margin
            )
        offset, old_rotation = narrow(position - load3(memory.position, number)), load_quat(memory.orientation, number)
        if not is_calm or has_moved(rotation, offset, old_rotation, like(offset, 0), hull.radius, REUSE * hull.radius):
            groups, first, shape = int64(0), int64(0), convex_of(shapes, hull)
            delta_rotation = unrotate(rotation, narrow(load3(spin, hull.body) * tick.duration))
            while first < len(mesh.owner):
                count, first = triangles_in(mesh.tree, low, high, first, found)
                for index in range(count):
                    each = int64(found[index])
                    if meets(terrain, shapes.ignored, hull.uid, each):
                        groups = _collide_triangle(
                            hull, shape, delta_rotation, terrain, each, flat, tick, points, draft, groups
                        )
            if groups or pairs.lists[number, ON_MESH]:
                make_manifolds(hull, number, pairs, terrain, draft, groups, from_centre)
            store3(memory.position, number, position if is_calm else like(position, np.inf))
            store_quat(memory.orientation, number, rotation)
            offset = like(offset, 0)
        for slot in range(first_mesh_slot(number), first_mesh_slot(number) + pairs.lists[number, ON_MESH]):
            row = slot * MANIFOLD_ROWS
            update_points(pairs.manifolds, row, rotation, load3(pairs.manifolds, row + PLANE), offset, from_centre)


@inline
def _prefetch(shapes: Shapes, pairs: Pairs, memory: MeshMemory, later: int, soon: int) -> None:
    prefetch_hull(shapes, later)
    prefetch(pairs.lists, later)
    prefetch(memory.position, later)
    prefetch(memory.orientation, later)
    for row in range(0, MANIFOLD_ROWS * pairs.lists[soon, ON_MESH], 4):
        prefetch(pairs.manifolds, first_mesh_slot(soon) * MANIFOLD_ROWS + row)


@routine
def _collide_triangle(
    hull: Any,
    shape: Convex,
    delta_rotation: Vec3,
    terrain: Terrain,
    triangle: int,
    flat: Convex,
    tick: Interval,
    points: np.ndarray,
    draft: np.ndarray,
    groups: int,
) -> int:
    """Adds the hull's points on one triangle to the draft, in the hull's frame. Returns the number of groups.

    `delta_rotation` is the hull's predicted rotation in this tick.
    """
    position, rotation = load3(hull.position, ()), mat_from_quat(orientation_of(hull))
    corners, later = corners_at(terrain.mesh, triangle, tick.first), corners_at(terrain.mesh, triangle, tick.last)
    area = facing_of(corners)
    if not dot(area, area) > 1e-30:
        return groups
    weights = nearest_weights(corners, position)
    nearest, moves = blend(corners, weights), (later[0] - corners[0], later[1] - corners[1], later[2] - corners[2])
    moved, surface_rotation = blend(moves, weights), spin_of(corners, moves)
    is_sunk = is_floor_of(hull, nearest, area)
    ahead = like(area, load3(hull.way_out, ())) * hull.radius if is_sunk else position - nearest
    is_behind = dot(area, ahead) < -1e-4 * hull.radius * length(area)
    outward = normalized(-area if is_behind else area)  # towards the hull's centre

    offset, normal = apply_transposed(rotation, narrow(nearest - position)), apply_transposed(rotation, narrow(outward))
    sweep = apply_transposed(rotation, narrow(moved) - load3(hull.travel, ()))
    reach = float32(hull.margin + hull.swing + min(length(surface_rotation), 1.0) * hull.radius)
    separation, closing = lowest(shape, normal) - dot(normal, offset), dot(normal, sweep)
    if separation - max(closing, 0) > reach or length(offset) - length(sweep) - hull.radius > reach:
        return groups

    a, b = _local(rotation, corners[0] - nearest), _local(rotation, corners[2 if is_behind else 1] - nearest)
    outline = a, b, _local(rotation, corners[1 if is_behind else 2] - nearest)
    set_faces(flat.rows, outline, normal)
    identity = vec3(like(separation, 1), 0, 0), vec3(0, like(separation, 1), 0), vec3(0, 0, like(separation, 1))
    t = min(separation / closing, float32(1)) if separation > 0 and closing > hull.margin else float32(0)
    axis, is_exact = Axis(separation - closing * t, -normal, int64(NO_FACE), int64(FRONT_FACE)), False
    is_deep = separation < -0.5 * hull.inner_radius
    if not is_sunk and (hull.ball or is_deep or not is_smooth(terrain, triangle, corners, outward, tick.first)):
        set_edges(flat.rows, outline, normal)
        found, found_t = time_of_impact(shape, flat, identity, offset, sweep, hull.margin, reach, boolean(False))
        if found_t < 0:
            return groups
        is_exact = not is_hidden(terrain, triangle, corners, like(area, apply(rotation, -found.direction)), tick.first)
        is_exact &= not (shape.profile and dot(found.direction, normal) < -SAME_MANIFOLD)  # a facet, about to lie flat
        if is_exact:
            axis, t = found, found_t
        elif hull.ball or separation < min(found.separation, 0) - hull.margin:
            return groups
    floor = apply_transposed(rotation, load3(hull.floor, ()))
    if axis.second_face != FRONT_FACE or abs(dot(normal, floor)) < SIDE_COSINE:
        top = max(dot(floor, outline[0]), dot(floor, outline[1]), dot(floor, outline[2])) + dot(floor, offset)
        if is_seam(axis, floor, lowest(shape, floor) - top, sweep, hull.margin):
            return groups
    count = max(face_contact(shape, flat, identity, offset + sweep * t, axis, hull.margin, points), 0)
    if not count and is_exact and axis.second_face != FRONT_FACE:
        count = _corner_contact(shape, outline, offset + sweep * t, axis, reach, points)
    count = reduce_manifold(points, count, axis.direction, near_distance(hull))
    if count and axis.second_face == FRONT_FACE and hull.swing > 0.5 * hull.margin and not rolls(hull):
        count = _add_next_corner(shape, delta_rotation, outline, normal, offset + sweep * t, points, count)
    for point in range(count):
        points[point, 3] -= dot(axis.direction, sweep) * t
    velocity = narrow(moved + cross(surface_rotation, position - nearest)) / tick.duration
    collider, spin = int64(terrain.mesh.owner[triangle]), narrow(surface_rotation) / tick.duration
    return (
        add_to_group(draft, groups, points, count, axis.direction, velocity, spin, collider, near_distance(hull))
        if count
        else groups
    )


@inline
def _corner_contact(shape: Convex, outline: Corners, origin: Vec3, axis: Axis, reach: Real, points: np.ndarray) -> int:
    """For a hull and a triangle that meet at their borders: the triangle's point nearest to the hull's tip."""
    tip = lowest_vertex(shape, -axis.direction)
    point = blend(outline, nearest_weights(outline, tip - origin)) + origin - axis.direction * axis.separation
    store4(points, int64(0), point, axis.separation)
    return int64(distance_to(shape, like(tip, point))[0] < reach)


@inline
def _add_next_corner(
    shape: Convex, delta_rotation: Vec3, outline: Corners, normal: Vec3, origin: Vec3, points: np.ndarray, count: int
) -> int:
    """A tumbling hull comes down on a corner that is not on its lowest face. The farthest point makes room for it."""
    tip = lowest_vertex(shape, normal - cross(delta_rotation, normal))
    for side in range(3):
        if dot(cross(outline[(side + 1) % 3] - outline[side], tip - origin - outline[side]), normal) < 0:
            return count
    farthest = int64(0)
    for point in range(count):
        if length(load3(points, point) - tip) < 0.01 * shape.inner_radius:
            return count
        farthest = point if points[point, 3] > points[farthest, 3] else farthest
    separation = dot(normal, tip - origin)
    if count < 4 or separation < points[farthest, 3]:
        store4(points, count if count < 4 else farthest, tip, separation)
    return min(count + 1, 4)


@inline
def _local(rotation: Mat3, arm: Vec3) -> Vec3:
    return apply_transposed(rotation, narrow(arm))
