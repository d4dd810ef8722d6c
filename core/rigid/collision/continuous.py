"""Continuous collision with colliders: waking what they move into, and stopping hulls from tunnelling."""

import math
from typing import Any

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, add3, dot, length, lerp, load3, maximum, minimum, normalized
from ...geometry.bvh import first_overlap, next_overlap
from ...geometry.triangle import blend, facing_of, nearest_weights
from ...ports.bodies import Bodies, to_world
from ...scene.colliders import Interval, corners_at
from .pairs import ON_MESH, Pairs, first_mesh_slot
from .placement import ASLEEP, AWAKE, Shapes
from .terrain import Terrain, first_moving_overlap, meets
from .tree import Tree, box_of

_HULLS_AN_ITEM = 64
_ON_PLANE = 1e-4  # of its radius: a centre this near a triangle is on neither side, so it must not be pressed there


@kernel
def wake_near_colliders(shapes: Shapes, tree: Tree, pairs: Pairs, terrain: Terrain, still_time: np.ndarray) -> None:
    """Resets the still time of each sleeper that a triangle moves near during this frame, or has jumped away from."""
    mesh = terrain.mesh
    for leaf in range(len(tree.order)):
        number = int64(tree.order[leaf])
        hull, (low, high) = shapes.hulls[number], box_of(tree, leaf)
        if hull.state != ASLEEP:
            continue
        for slot in range(first_mesh_slot(number), first_mesh_slot(number) + pairs.lists[number, ON_MESH]):
            if mesh.tracks[-1 - pairs.links[slot].other].is_cut:
                still_time[hull.body] = 0.0
        walk = first_moving_overlap(terrain, low, high)
        while walk.item >= 0 and still_time[hull.body]:
            if meets(terrain, shapes.ignored, hull.uid, walk.item) and _comes_near(terrain, walk.item, hull):
                still_time[hull.body] = 0.0
            walk = next_overlap(mesh.tree, low, high, walk)


@inline
def _comes_near(terrain: Terrain, triangle: int, hull: Any) -> bool:
    track, position = terrain.mesh.tracks[terrain.mesh.owner[triangle]], load3(hull.position, ())
    start, moved = corners_at(terrain.mesh, triangle, 0.0), 0.0
    for step in range(1, track.steps + 1 if track.travel > 0 else 0):
        now = corners_at(terrain.mesh, triangle, step / track.steps)
        moved = max(moved, length(now[0] - start[0]), length(now[1] - start[1]), length(now[2] - start[2]))
    distance = length(blend(start, nearest_weights(start, position)) - position)
    return (moved > 0 or track.is_cut) and distance < moved + hull.radius + hull.margin


@kernel
def stop_tunnelling(shapes: Shapes, terrain: Terrain, bodies: Bodies, tick: Interval, crossed: np.ndarray) -> None:
    """Takes back each body that has carried a hull's centre through a triangle.

    Contacts are made for the motion that a body has when the tick begins, so this catches one that was struck during
    it, or crushed. `crossed` is (h,) scratch.
    """
    items = (len(crossed) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(_check_some, items, (shapes, terrain, bodies, tick, crossed))
    for number in range(len(crossed)):
        if crossed[number]:
            hull = shapes.hulls[number]
            body = int64(hull.body)
            end = to_world(bodies, body, load3(shapes.rest_centre, number))
            t, back, normal, speed = first_crossing(
                terrain, shapes.ignored, hull, load3(hull.position, ()), end, tick, 2 * _ON_PLANE
            )
            if t <= 1:
                add3(bodies.centre, body, back)
                add3(bodies.velocity, body, normal * max(speed - dot(load3(bodies.velocity, body), normal), 0.0))


@routine
def _check_some(
    item: int, shapes: Shapes, terrain: Terrain, bodies: Bodies, tick: Interval, crossed: np.ndarray
) -> None:
    for number in range(item * _HULLS_AN_ITEM, min((item + 1) * _HULLS_AN_ITEM, len(crossed))):
        hull = shapes.hulls[number]
        crossed[number] = False
        if hull.state == AWAKE and not length(load3(hull.way_out, ())):
            start, end = load3(hull.position, ()), to_world(bodies, int64(hull.body), load3(shapes.rest_centre, number))
            low, high = _box_of_path(hull, start, end)
            if first_overlap(terrain.mesh.tree, low, high).item >= 0:  # most are spared the call
                crossed[number] = first_crossing(terrain, shapes.ignored, hull, start, end, tick, 2 * _ON_PLANE)[0] <= 1


@inline
def _box_of_path(hull: Any, start: Vec3, end: Vec3) -> tuple[Vec3, Vec3]:
    return minimum(start, end) - 0.01 * hull.margin, maximum(start, end) + 0.01 * hull.margin


@routine
def first_crossing(
    terrain: Terrain, ignored: np.ndarray, hull: Any, start: Vec3, end: Vec3, tick: Interval, clearance: float
) -> tuple[float, Vec3, Vec3, float]:
    """The fraction of the tick (over 1 for a miss), the displacement that undoes it, the normal, and the triangle's
    speed along that. A path that ends within `clearance` radii of a triangle counts as crossing it.
    """
    low, high = _box_of_path(hull, start, end)
    first, back, normal, speed = 2.0, start * 0, start * 0, 0.0
    mesh, crossed = terrain.mesh, int64(-1)
    walk = first_overlap(mesh.tree, low, high)
    while walk.item >= 0:
        triangle, walk = walk.item, next_overlap(mesh.tree, low, high, walk)
        before, after = corners_at(mesh, triangle, tick.first), corners_at(mesh, triangle, tick.last)
        facing = normalized(facing_of(after))
        above, below = dot(start - before[0], normalized(facing_of(before))), dot(end - after[0], facing)
        below -= math.copysign(clearance * hull.radius, above)
        if above * below >= 0 or abs(above) < _ON_PLANE * hull.radius or above / (above - below) > first:
            continue
        t = above / (above - below)
        if (t == first and triangle > crossed) or not meets(terrain, ignored, hull.uid, triangle):
            continue
        point = lerp(start, end, t)
        corners = corners_at(mesh, triangle, tick.first + (tick.last - tick.first) * t)
        weights = nearest_weights(corners, point)
        if length(blend(corners, weights) - point) < 0.5 * hull.inner_radius:
            first, crossed, normal = t, triangle, facing if above > 0 else -facing
            moved = blend(after, weights) - blend(before, weights)
            back = (start + moved - end) * (1 - t * max(1 - hull.inner_radius / abs(above), 0.0))
            speed = dot(moved, normal) / tick.duration
    return first, back, normal, speed
