"""Where each hull is during a tick, and the box that it sweeps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import splat
from ...compute.memory import aligned_zeros
from ...compute.prefetch import prefetch
from ...compute.reductions import greatest, least
from ...compute.rotation import Mat3, Quat, load_quat, mat_from_quat
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, cross, dot, length, like, load3, maximum, minimum, store3, vec3
from ...ports.bodies import DYNAMIC, STATIC, Bodies, Pieces, to_world
from ..setup import Piece
from ..shapes.convex import FAR, VERTEX_ROWS, Convex, ball_radii, load_vectors, pack_hulls
from ..shapes.hulls import Hulls
from ..shapes.revolution import FRAME, WIDEST
from ..tuning import LEAST_MARGIN, MARGIN
from .tree import Tree, hull_ahead, refit, set_leaf

# A hull's state. Its body is static or kinematic, at rest; dynamic, asleep; static or kinematic, moving; dynamic,
# awake; or awake, but not in this step.
STILL, ASLEEP, ANIMATED, AWAKE, WAITING = 0, 1, 2, 3, -1
# A body's contacts are up to date; need adding to, for a new predicted path; or must all be found again.
CURRENT, EXTEND, RENEW = range(3)
_HULLS_AN_ITEM = 64

HULL = np.dtype(
    [
        ("position", "f8", 3),
        ("top", "f8"),  # see `sunken`: m along the way out, below which triangles are what it began sunk in
        ("way_out", "f4", 3),  # unit, or zero
        ("rotation_w", "f4"),
        ("rotation", "f4", 3),
        ("travel", "f4", 3),  # m that its centre would move in this tick, if nothing touched it
        ("swing", "f4"),  # m that rotation adds for its other points, at most
        ("floor", "f4", 3),  # as in `Schedule`
        ("body", "i4"),
        ("state", "i2"),
        ("is_newborn", "i2"),  # its body was split off in this tick
        ("parts", "i4", 5),  # as in `Convex`
        ("radius", "f4"),
        ("inner_radius", "f4"),
        ("ball", "f4"),
        ("margin", "f4"),
        ("root_friction", "f4"),  # the square root of its friction
        ("restitution", "f4"),
        ("piece", "i4"),
        ("family", "i4"),  # its body at time zero
        ("rolling_arm", "f4"),  # m: the torque that resists rolling, over the load
        ("knot", "i4"),  # the knot of bodies that it began in, or 0
        ("skin", "f4"),  # m that have crumbled off it, towards the pieces that it began beside
        ("uid", "i4"),  # of its object, or an alias: see `filters`
        ("rest", "f4", 3),  # its centre at time zero
        ("is_ductile", "i2"),  # two such hulls that began side by side have a hinge in place of contacts
        ("is_gone", "i1"),
        ("is_static", "i1"),  # its body is, though it may move with what it is pinned to
    ]
)


class Shapes(NamedTuple):
    hulls: np.ndarray  # (h,) HULL
    rest_centre: np.ndarray  # (h, 3)
    rows: np.ndarray  # see `Convex`
    ignored: np.ndarray  # see `filters`


class Schedule(NamedTuple):
    """By body. A step may be solved several times, and each round repeats only what a change has reached."""

    is_stepping: np.ndarray  # bool: it takes part in this step
    stale: np.ndarray  # int8: CURRENT, EXTEND or RENEW
    is_dirty: np.ndarray  # bool: its island must be solved
    velocity: np.ndarray  # (b, 3) m/s: of its predicted path, along which its contacts are found
    floor: np.ndarray  # (b, 3): its floor normal: the direction of its last net normal force


def make_shapes(hulls: Hulls, pieces: Pieces, given: Sequence[Piece]) -> Shapes:
    table = aligned_zeros((len(hulls.piece),), HULL)
    rows, table["parts"] = pack_hulls(hulls)
    table["position"], table["piece"], table["family"] = hulls.centre, hulls.piece, pieces.body[hulls.piece]
    table["radius"], table["inner_radius"], table["ball"] = hulls.radius, hulls.inner_radius, ball_radii(hulls)
    table["rest"] = hulls.centre
    table["margin"] = MARGIN * hulls.radius + LEAST_MARGIN
    table["root_friction"] = np.sqrt(pieces.friction[hulls.piece])
    table["restitution"] = pieces.restitution[hulls.piece]
    rolling_radius = np.where(table["ball"] > 0, table["ball"], hulls.profile[:, FRAME, WIDEST])
    table["rolling_arm"] = rolling_radius * np.array([max(each.rolling_resistance, 0) for each in given])[hulls.piece]
    return Shapes(table, np.ascontiguousarray(hulls.centre), rows, np.empty(0, np.int64))


@inline
def convex_of(shapes: Shapes, hull: Any) -> Convex:
    parts = hull.parts
    vertices, faces, edges, outlines = int64(parts[0]), int64(parts[1]), int64(parts[2]), int64(parts[3])
    return Convex(shapes.rows, vertices, faces, edges, outlines, hull.inner_radius, hull.ball, int64(parts[4]))


@inline
def prefetch_hull(shapes: Shapes, number: int) -> None:
    """A field in each cache line of its record."""
    hull = shapes.hulls[number]
    prefetch(hull.position[:, None], 0)
    prefetch(hull.travel[:, None], 1)
    prefetch(hull.parts[:, None], 4)
    prefetch(hull.rest[:, None], 2)


@inline
def rolls(hull: Any) -> bool:
    """Whether it is round. If so its contact points do not rotate with it, and are made anew in each step."""
    return bool(hull.ball > 0 or hull.parts[4] > 0)


@inline
def orientation_of(hull: Any) -> Quat:
    return hull.rotation_w, load3(hull.rotation, ())


@inline
def narrow(vector: Vec3) -> Vec3:
    return like(vec3(float32(0), 0, 0), vector)


@kernel
def place_hulls(
    shapes: Shapes, tree: Tree, bodies: Bodies, schedule: Schedule, hull_body: np.ndarray, dt: float, every: bool
) -> int:
    """Updates the hulls that are stale or change their state, or every hull. Returns how many move."""
    items = (len(tree.order) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(_place_some, items, (shapes, tree, bodies, schedule, hull_body, dt, every))
    refit(tree)
    moving = 0
    for body in hull_body:
        moving += bodies.awake[body] & schedule.is_stepping[body]
    return moving


@routine
def _place_some(
    item: int,
    shapes: Shapes,
    tree: Tree,
    bodies: Bodies,
    schedule: Schedule,
    hull_body: np.ndarray,
    dt: float,
    every: bool,
) -> None:
    for slot in range(item * _HULLS_AN_ITEM, min((item + 1) * _HULLS_AN_ITEM, len(tree.order))):
        number = tree.order[slot]
        prefetch_hull(shapes, hull_ahead(tree, slot, 8))
        hull, body = shapes.hulls[number], int64(hull_body[number])
        state = 2 * bodies.awake[body] + (bodies.mode[body] == DYNAMIC)
        state = WAITING if bodies.awake[body] and not schedule.is_stepping[body] else state
        if not (every or state != hull.state or (state >= ANIMATED and schedule.stale[body])):
            continue
        _prefetch_body(bodies, schedule, int64(hull_body[hull_ahead(tree, slot, 4)]))
        prefetch(shapes.rest_centre, hull_ahead(tree, slot, 4))
        soon = shapes.hulls[hull_ahead(tree, slot, 4)].parts
        for row in range(soon[0], min(soon[1], soon[0] + 16), 2):
            prefetch(shapes.rows, row)
        position = to_world(bodies, body, load3(shapes.rest_centre, number))
        spin, arm = load3(bodies.spin, body), position - load3(bodies.centre, body)
        angle = length(spin) * (dt if state >= ANIMATED else 0.0)
        arc = 0.5 * angle * length(arm)  # its path bends away from the tangent
        hull.body, hull.state, hull.is_static = body, state, bodies.mode[body] == STATIC
        hull.rotation_w, rotation = load_quat(bodies.orientation, body)
        hull.swing = min(angle, 1.0) * (arc + (0.0 if hull.ball else hull.radius))
        store3(hull.position, (), position)
        store3(hull.rotation, (), rotation)
        store3(hull.floor, (), load3(schedule.floor, body))
        store3(
            hull.travel, (), (load3(schedule.velocity, body) + cross(spin, arm)) * (dt if state >= ANIMATED else 0.0)
        )

        low, high = _extent(convex_of(shapes, hull), mat_from_quat(orientation_of(hull)))
        travel, padding = load3(hull.travel, ()), 0.5 * hull.margin + hull.swing + 2e-7 * length(position)
        low, high = low - padding + minimum(travel, 0), high + padding + maximum(travel, 0)
        if hull.is_gone:
            low, high = like(low, FAR), like(high, -FAR)
        rank = hull.radius if state == AWAKE else FAR  # of two hulls that are awake, the smaller looks for the larger
        set_leaf(tree, slot, position + low, position + high, body, rank)


@inline
def _prefetch_body(bodies: Bodies, schedule: Schedule, body: int) -> None:
    for rows in (bodies.centre, bodies.rest_centre, bodies.orientation, bodies.spin, schedule.velocity, schedule.floor):
        prefetch(rows, body)


@kernel
def widen_by_bodies(box: np.ndarray, bodies: Bodies) -> None:
    """Widens a (2, 3) box by those that are awake: the others' hulls are where they were last placed."""
    low, high = load3(box, 0), load3(box, 1)
    for body in range(len(bodies.awake)):
        if bodies.awake[body]:
            centre, radius = load3(bodies.centre, body), bodies.radius[body]
            low, high = minimum(low, centre - radius), maximum(high, centre + radius)
    store3(box, 0, low)
    store3(box, 1, high)


@inline
def _extent(shape: Convex, rotation: Mat3) -> tuple[Vec3, Vec3]:
    if shape.ball:
        return like(rotation[0], -shape.ball), like(rotation[0], shape.ball)
    low = splat(like(rotation[0], FAR))
    high = -low
    for row in range(shape.vertices, shape.faces, VERTEX_ROWS):
        points = load_vectors(shape.rows, row)
        rotated = vec3(
            dot(points, splat(rotation[0])), dot(points, splat(rotation[1])), dot(points, splat(rotation[2]))
        )
        low, high = minimum(low, rotated), maximum(high, rotated)
    return vec3(least(low.x), least(low.y), least(low.z)), vec3(greatest(high.x), greatest(high.y), greatest(high.z))
