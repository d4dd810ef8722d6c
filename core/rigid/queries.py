"""Ray and sphere casts against hulls and colliders, for kernels. `RigidDomain.scene()` gives the `Scene`."""

from typing import NamedTuple

import numpy as np
from numba import float64, int64

from ..compute.jit import inline, routine
from ..compute.rotation import quat_from_turn, rotate, unrotate
from ..compute.vec import Vec3, cross, dot, length, like, load3, maximum, minimum, normalized
from ..geometry.bvh import first_overlap, next_overlap
from ..geometry.triangle import blend, facing_of, nearest_weights
from ..ports.bodies import Bodies, Pieces
from ..scene.colliders import Interval, corners_at
from .collision.filters import is_ignored
from .collision.placement import Shapes, convex_of, narrow, orientation_of
from .collision.terrain import Terrain, meets
from .collision.tree import Tree, first_hull, next_hull
from .shapes.convex import distance_to
from .shapes.hulls import Hulls

_MOST_STEPS = 24
_TIE = 1e-3  # m: hits this close to the nearest are all worked out, so that the trees' order decides nothing


class Scene(NamedTuple):
    bodies: Bodies
    pieces: Pieces
    hulls: Hulls
    shapes: Shapes
    tree: Tree
    terrain: Terrain
    uids: np.ndarray  # (pieces,) int64


class Hit(NamedTuple):
    distance: float  # m that the centre went; infinite for a miss, and 0 for a sphere that starts overlapping
    point: Vec3  # on the surface
    normal: Vec3  # out of it
    velocity: Vec3  # of the surface there
    friction: float  # the surface's own
    body: int  # -1 for a collider or a miss
    piece: int  # likewise


@routine
def cast(
    scene: Scene,
    span: Interval,
    elapsed: float,
    origin: Vec3,
    direction: Vec3,
    reach: float,
    radius: float,
    caster: int,
) -> Hit:
    """What a sphere, or a ray if its radius is 0, first meets along a unit direction.

    It passes through the body of the piece `caster`, unless that is -1, and through all that this ignores. Colliders
    are taken as the span begins, with their mean velocity through it, and hulls `elapsed` s along their way. The
    distance to a convex shape is convex along a line, so Newton's steps close in on it and never pass it.
    """
    end, shapes, tree = origin + direction * reach, scene.shapes, scene.terrain.mesh.tree
    low, high = narrow(minimum(origin, end) - radius), narrow(maximum(origin, end) + radius)
    body, uid = (int64(scene.pieces.body[caster]), int64(scene.uids[caster])) if caster >= 0 else (-1, 0)
    hit = miss = Hit(np.inf, end, -direction, origin * 0, 0.0, int64(-1), int64(-1))
    walk, winner = first_overlap(tree, low, high), int64(-1)
    while walk.item >= 0:
        if meets(scene.terrain, shapes.ignored, uid, walk.item):
            found = _cast_triangle(
                scene, walk.item, span, origin, direction, min(reach, hit.distance + _TIE), radius, miss
            )
            if found.distance < hit.distance or (found.distance == hit.distance and walk.item < winner):
                hit, winner = found, int64(walk.item)
        walk = next_overlap(tree, low, high, walk)
    hull, node, pending = first_hull(scene.tree, low, high, body)
    winner = int64(-1)
    while hull >= 0:
        if not is_ignored(shapes.ignored, uid, shapes.hulls[hull].uid):
            found = _cast_hull(scene, hull, elapsed, origin, direction, min(reach, hit.distance + _TIE), radius, miss)
            if found.distance < hit.distance or (found.distance == hit.distance and hull < winner):
                hit, winner = found, int64(hull)
        hull, node, pending = next_hull(scene.tree, low, high, body, node, pending)
    return hit


@inline
def _cast_triangle(
    scene: Scene, triangle: int, span: Interval, origin: Vec3, direction: Vec3, reach: float, radius: float, miss: Hit
) -> Hit:
    mesh, travelled = scene.terrain.mesh, 0.0
    corners = corners_at(mesh, triangle, span.first)
    normal = normalized(facing_of(corners))
    normal = -normal if dot(normal, direction) > 0 else normal
    for _ in range(_MOST_STEPS):
        centre = origin + direction * travelled
        weights = nearest_weights(corners, centre)
        away = centre - blend(corners, weights)
        outward = normalized(away) if length(away) > 1e-6 else normal
        if length(away) - radius < 1e-6:
            moved = blend(corners_at(mesh, triangle, span.last), weights) - blend(corners, weights)
            velocity = moved * (1 / span.duration if mesh.tracks[mesh.owner[triangle]].travel else 0.0)
            friction = mesh.friction[mesh.owner[triangle]]
            return Hit(travelled, centre - away, outward, velocity, friction, int64(-1), int64(-1))
        if length(away) - radius >= -dot(outward, direction) * (reach - travelled):
            break
        travelled -= (length(away) - radius) / dot(outward, direction)
    return miss


@inline
def _cast_hull(
    scene: Scene, number: int, elapsed: float, origin: Vec3, direction: Vec3, reach: float, radius: float, miss: Hit
) -> Hit:
    hull, travelled = scene.shapes.hulls[number], 0.0
    shape, rotation, body = convex_of(scene.shapes, hull), orientation_of(hull), int64(hull.body)
    velocity, spin = load3(scene.bodies.velocity, body), load3(scene.bodies.spin, body)
    middle, delta_rotation = load3(scene.bodies.centre, body) + velocity * elapsed, quat_from_turn(spin * elapsed)
    position = middle + rotate(delta_rotation, load3(hull.position, ()) - load3(scene.bodies.centre, body))
    for _ in range(_MOST_STEPS):
        centre = origin + direction * travelled
        distance, outward = distance_to(shape, unrotate(rotation, narrow(unrotate(delta_rotation, centre - position))))
        normal = rotate(delta_rotation, like(origin, rotate(rotation, outward)))
        if distance - radius < 1e-5 * (hull.radius + radius):
            point, friction = centre - normal * distance, float64(hull.root_friction) ** 2
            return Hit(
                travelled, point, normal, velocity + cross(spin, point - middle), friction, body, int64(hull.piece)
            )
        if distance - radius >= -dot(normal, direction) * (reach - travelled):
            break
        travelled -= (distance - radius) / dot(normal, direction)
    return miss
