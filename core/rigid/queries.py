"""Ray and sphere casts against hulls and colliders, for kernels. `RigidDomain.scene()` gives the `Scene`."""

from typing import NamedTuple

import numpy as np
from numba import float64, int64

from ..compute.jit import inline, routine
from ..compute.rotation import rotate, unrotate
from ..compute.vec import Vec3, dot, length, like, load3, maximum, minimum, normalized
from ..geometry.bvh import first_overlap, next_overlap
from ..geometry.triangle import blend, facing_of, nearest_weights
from ..ports.bodies import Bodies, Pieces, velocity_at
from ..scene.colliders import ColliderMesh, corners_at
from .collision.placement import Shapes, convex_of, narrow, orientation_of
from .collision.tree import Tree, first_hull, next_hull
from .shapes.convex import distance_to
from .shapes.hulls import Hulls

_MOST_STEPS = 24


class Scene(NamedTuple):
    bodies: Bodies
    pieces: Pieces
    hulls: Hulls
    shapes: Shapes
    tree: Tree
    mesh: ColliderMesh
    frame_time: float  # s


class Hit(NamedTuple):
    distance: float  # m that the centre went; infinite for a miss, and 0 for a sphere that starts overlapping
    point: Vec3  # on the surface
    normal: Vec3  # out of it
    velocity: Vec3  # of the surface there
    friction: float  # the surface's own
    body: int  # -1 for a collider or a miss
    piece: int  # likewise


@routine
def cast(scene: Scene, share: float, origin: Vec3, direction: Vec3, reach: float, radius: float, ignored: int) -> Hit:
    """What a sphere, or a ray if its radius is 0, first meets along a unit direction, leaving out the body `ignored`.

    Colliders are taken at that share of the frame. The distance to a convex shape is convex along a line, so
    Newton's steps close in on it from the near side and never pass it.
    """
    end = origin + direction * reach
    low, high = narrow(minimum(origin, end) - radius), narrow(maximum(origin, end) + radius)
    hit, tree = Hit(np.inf, end, -direction, origin * 0, 0.0, int64(-1), int64(-1)), scene.mesh.tree
    walk = first_overlap(tree, low, high)
    while walk.item >= 0:
        hit = _cast_triangle(scene, walk.item, share, origin, direction, min(reach, hit.distance), radius, hit)
        walk = next_overlap(tree, low, high, walk)
    hull, node, pending = first_hull(scene.tree, low, high, int64(ignored))
    while hull >= 0:
        hit = _cast_hull(scene, hull, origin, direction, min(reach, hit.distance), radius, hit)
        hull, node, pending = next_hull(scene.tree, low, high, int64(ignored), node, pending)
    return hit


@inline
def _cast_triangle(
    scene: Scene, triangle: int, share: float, origin: Vec3, direction: Vec3, reach: float, radius: float, hit: Hit
) -> Hit:
    mesh, gone = scene.mesh, 0.0
    corners = corners_at(mesh, triangle, share)
    normal = normalized(facing_of(corners))
    normal = -normal if dot(normal, direction) > 0 else normal
    for _ in range(_MOST_STEPS):
        centre = origin + direction * gone
        weights = nearest_weights(corners, centre)
        away = centre - blend(corners, weights)
        outward = normalized(away) if length(away) > 1e-6 else normal
        if length(away) - radius < 1e-6:
            moved = blend(corners_at(mesh, triangle, 1.0), weights) - blend(corners_at(mesh, triangle, 0.0), weights)
            friction = mesh.friction[mesh.owner[triangle]]
            return Hit(gone, centre - away, outward, moved / scene.frame_time, friction, int64(-1), int64(-1))
        if length(away) - radius >= -dot(outward, direction) * (reach - gone):
            break
        gone -= (length(away) - radius) / dot(outward, direction)
    return hit


@inline
def _cast_hull(scene: Scene, number: int, origin: Vec3, direction: Vec3, reach: float, radius: float, hit: Hit) -> Hit:
    hull, gone = scene.shapes.hulls[number], 0.0
    shape, turn = convex_of(scene.shapes, hull), orientation_of(hull)
    for _ in range(_MOST_STEPS):
        centre = origin + direction * gone
        distance, outward = distance_to(shape, unrotate(turn, narrow(centre - load3(hull.position, ()))))
        normal = like(origin, rotate(turn, outward))
        if distance - radius < 1e-5 * (hull.radius + radius):
            point, body = centre - normal * distance, int64(hull.body)
            velocity, friction = velocity_at(scene.bodies, body, point), float64(hull.grip) ** 2
            return Hit(gone, point, normal, velocity, friction, body, int64(hull.piece))
        if distance - radius >= -dot(normal, direction) * (reach - gone):
            break
        gone -= (distance - radius) / dot(normal, direction)
    return hit
