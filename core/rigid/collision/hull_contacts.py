"""Contacts between hulls."""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, kernel, routine
from ...compute.memory import stack_floats
from ...compute.prefetch import prefetch
from ...compute.rotation import Quat, apply_transposed, compose, conjugate, mat_from_quat, rotate, unrotate
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, dot, length, load3, normalized, store3, vec3
from ..tuning import REUSE, SLOP
from .clipping import ELSEWHERE, POINT_ROWS, face_contact, reduce_manifold, vertex_contact
from .manifold import (
    MADE_OFFSET,
    MADE_ROTATION,
    MANIFOLD_ROWS,
    NORMAL,
    OFFSET,
    PLANE,
    POINTS,
    SIZES,
    UNUSED,
    has_moved,
    least_separation,
    may_strike,
    normal_force,
    set_anchors,
    store4,
    update_points,
)
from .pairs import COUNT, FIRST, Pairs, prefetch_links
from .placement import (
    ANIMATED,
    ASLEEP,
    AWAKE,
    CURRENT,
    EXTEND,
    Schedule,
    Shapes,
    convex_of,
    narrow,
    orientation_of,
    prefetch_hull,
    rolls,
)
from .separation import NO_FACE, Axis, is_seam, separation_along, time_of_impact
from .tree import Tree, hull_ahead

_HULLS_AN_ITEM = 16


class _Relative(NamedTuple):
    """The other hull of a pair, relative to its owner."""

    rotation: Quat  # in the owner's frame
    apart: Vec3  # m from the owner, along the world's axes
    seen_from_other: Vec3  # the owner's place in the other's frame
    travel: Vec3  # m in this tick, along the world's axes


@kernel
def collide_hulls(
    shapes: Shapes, tree: Tree, pairs: Pairs, schedule: Schedule, centre: np.ndarray, still_time: np.ndarray
) -> None:
    """Updates the manifolds of the pairs that have a stale body. A sleeper that is touched has its still time reset."""
    items = (len(tree.order) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(_collide_some, items, (shapes, tree, pairs, schedule, centre, still_time))


@routine
def _collide_some(
    item: int, shapes: Shapes, tree: Tree, pairs: Pairs, schedule: Schedule, centre: np.ndarray, still_time: np.ndarray
) -> None:
    points = stack_floats(POINT_ROWS, 4)
    end = min((item + 1) * _HULLS_AN_ITEM, len(tree.order))
    for leaf in range(item * _HULLS_AN_ITEM, end):
        hull, run = shapes.hulls[tree.order[leaf]], pairs.lists[tree.order[leaf]]
        if hull.state < ANIMATED:
            continue
        prefetch_hull(shapes, hull_ahead(tree, leaf, 8))
        prefetch_links(pairs, hull_ahead(tree, leaf, 3))
        if leaf + 1 < end and schedule.stale[hull.body]:
            _prefetch_pairs(shapes, pairs, tree.order[leaf + 1])
        for slot in range(int64(run[FIRST]), run[FIRST] + run[COUNT]):
            link = pairs.links[slot]
            other = shapes.hulls[link.other]
            stale, touched = max(schedule.stale[hull.body], schedule.stale[other.body]), link.touches
            if stale == CURRENT or (stale == EXTEND and touched):
                continue
            link.touches = _collide(shapes, hull, other, link, pairs.manifolds, slot * MANIFOLD_ROWS, centre, points)
            link.is_animated = other.state == ANIMATED
            if (touched or link.touches) and not schedule.is_dirty[hull.body]:
                schedule.is_dirty[hull.body] = True
            if not link.touches:
                link.allowance = 0.0
            elif other.state == ASLEEP:
                still_time[other.body] = 0.0


@inline
def _prefetch_pairs(shapes: Shapes, pairs: Pairs, number: int) -> None:
    """Fetches a hull's manifolds, and if it moves fast enough to need them, its neighbours' shapes."""
    hull, run = shapes.hulls[number], pairs.lists[number]
    is_fast = length(load3(hull.travel, ())) + hull.swing > 0.25 * hull.margin
    for slot in range(run[FIRST], run[FIRST] + run[COUNT] * (hull.state == AWAKE)):
        for row in range(0, MANIFOLD_ROWS if pairs.links[slot].touches else 0, 4):
            prefetch(pairs.manifolds, slot * MANIFOLD_ROWS + row)
        parts = shapes.hulls[pairs.links[slot].other].parts
        for row in range(parts[0], min(parts[2], parts[0] + 32) if is_fast else 0, 2):
            prefetch(shapes.rows, row)
    for row in range(
        hull.parts[0], min(hull.parts[3] + 48, hull.parts[0] + 160, len(shapes.rows)) if is_fast else 0, 2
    ):
        prefetch(shapes.rows, row)


@inline
def _collide(
    shapes: Shapes,
    hull: Any,
    other: Any,
    link: Any,
    manifolds: np.ndarray,
    row: int,
    centre: np.ndarray,
    points: np.ndarray,
) -> bool:
    """Brings the pair's manifold up to date. Returns whether they touch, or are about to."""
    were_neighbours = (
        hull.family == other.family
        and length(load3(hull.rest, ()) - load3(other.rest, ())) < hull.radius + other.radius
    )
    if were_neighbours and hull.is_ductile and other.is_ductile:
        return False
    own_rotation, other_rotation = orientation_of(hull), orientation_of(other)
    apart = narrow(load3(other.position, ()) - load3(hull.position, ()))
    travel = load3(other.travel, ()) - load3(hull.travel, ())
    pose = _Relative(compose(conjugate(own_rotation), other_rotation), apart, unrotate(other_rotation, -apart), travel)
    t = float32(0)
    if not (link.touches and _may_reuse(hull, other, pose, manifolds, row)):
        t = _make_manifold(shapes, hull, other, pose, link, manifolds, row, points)
        if t < 0:
            return False
    own_centre = load3(centre, hull.body)
    normal = rotate(other_rotation, load3(manifolds, row + PLANE))
    update_points(manifolds, row, own_rotation, normal, -apart, narrow(load3(hull.position, ()) - own_centre))
    offset = narrow(own_centre - load3(centre, other.body)) - travel * t
    store4(manifolds, row + OFFSET, offset, max(hull.restitution, other.restitution))
    manifolds[row + NORMAL, 3] = hull.root_friction * other.root_friction
    for point in range(4 if were_neighbours else 0):
        manifolds[row + POINTS + point, 3] += hull.skin + other.skin
    if link.allowance:
        link.allowance = min(link.allowance, max(-least_separation(manifolds, row), 0))
        for point in range(4):
            manifolds[row + POINTS + point, 3] += link.allowance
    if hull.knot and hull.knot == other.knot and hull.family != other.family:
        return _push_centres_apart(manifolds, row, offset)
    return True


@inline
def _may_reuse(hull: Any, other: Any, pose: _Relative, manifolds: np.ndarray, row: int) -> bool:
    """Whether the points of the last tick will do: the two are slow, and have hardly moved since those were made."""
    margin, limit = min(hull.margin, other.margin), REUSE * min(hull.radius, other.radius)
    made_rotation = (manifolds[row + MADE_ROTATION, 3], load3(manifolds, row + MADE_ROTATION))
    made_offset = load3(manifolds, row + MADE_OFFSET)
    return not (
        rolls(hull)
        or rolls(other)
        or may_strike(manifolds, row, pose.travel, margin)
        or length(pose.travel) + hull.swing + other.swing > margin
        or has_moved(pose.rotation, pose.seen_from_other, made_rotation, made_offset, hull.radius, limit)
    )


@inline
def _make_manifold(
    shapes: Shapes,
    hull: Any,
    other: Any,
    pose: _Relative,
    link: Any,
    manifolds: np.ndarray,
    row: int,
    points: np.ndarray,
) -> Real:
    """Returns the fraction of the tick at which the two meet, which is negative if they do not."""
    first, second, rotation = convex_of(shapes, hull), convex_of(shapes, other), mat_from_quat(pose.rotation)
    offset, sweep = unrotate(orientation_of(hull), pose.apart), unrotate(orientation_of(hull), pose.travel)
    margin, old_axis = min(hull.margin, other.margin), load3(link.axis, ())
    reach = margin + hull.swing + other.swing
    if (
        not link.touches
        and separation_along(first, second, rotation, offset, old_axis) + min(dot(old_axis, sweep), 0) > reach
    ):
        return float32(-1)
    is_pressed = link.touches != 0 and normal_force(manifolds, row) > 0
    axis, t = time_of_impact(first, second, rotation, offset, sweep, margin, reach, is_pressed)
    if t < 0:
        store3(link.axis, (), axis.direction)
        return t
    is_level = False
    for side in range(2 if length(sweep) > SLOP * margin else 0):
        floor = unrotate(orientation_of(hull), -load3(other.floor, ()) if side else load3(hull.floor, ()))
        separation = separation_along(first, second, rotation, offset, -floor)
        if not is_level and is_seam(axis, floor, separation, sweep, margin):
            axis, is_level = Axis(separation - dot(floor, sweep) * t, -floor, int64(NO_FACE), int64(NO_FACE)), True
    offset += sweep * t
    count = face_contact(first, second, rotation, offset, axis, margin, points)
    if count == ELSEWHERE or (is_level and not (count and (is_pressed or not hull.ball + other.ball))):
        return float32(-1)
    store3(link.axis, (), axis.direction)
    near = float32(SLOP) * margin + hull.swing + other.swing
    count = reduce_manifold(
        points, count or vertex_contact(first, second, rotation, offset, axis, points), axis.direction, near
    )
    is_warm = link.touches != 0 and dot(old_axis, axis.direction) > 0.7
    set_anchors(manifolds, row, points, count, -axis.direction, offset, is_warm)
    store3(manifolds, row + PLANE, apply_transposed(rotation, -axis.direction))
    radius, inner_radius = min(hull.radius, other.radius), min(hull.inner_radius, other.inner_radius)
    store3(manifolds, row + SIZES, vec3(radius, max(hull.rolling_arm, other.rolling_arm), inner_radius))
    store4(manifolds, row + MADE_ROTATION, pose.rotation[1], pose.rotation[0])
    store3(manifolds, row + MADE_OFFSET, pose.seen_from_other)
    return t


@routine
def _push_centres_apart(manifolds: np.ndarray, row: int, apart: Vec3) -> bool:
    separation, zero = least_separation(manifolds, row), float32(0)
    for point in range(4):
        store4(
            manifolds,
            row + POINTS + point,
            apart * 0,
            float32(UNUSED) if point else separation - manifolds[row + SIZES, 0],
        )
    store4(manifolds, row + NORMAL, normalized(apart + vec3(zero, 0, float32(1e-9))), zero)
    store4(manifolds, row + OFFSET, apart * 0, zero)
    return separation < 0
