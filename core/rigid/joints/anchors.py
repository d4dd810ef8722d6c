"""Ends on a collider follow one of its triangles, so they also hold to a mesh that bends."""

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.rotation import Quat, compose, rotate, unit_quat
from ...compute.vec import Vec3, cross, dot, length, load3, normalized, perpendicular
from ...geometry.triangle import Corners, blend, facing_of, nearest_weights
from ...scene.colliders import ColliderMesh, corners_at


@inline
def _rest_corners(mesh: ColliderMesh, triangle: int) -> Corners:
    corners = mesh.triangles[triangle]
    return load3(mesh.rest, corners[0]), load3(mesh.rest, corners[1]), load3(mesh.rest, corners[2])


@kernel
def nearest_triangle(mesh: ColliderMesh, is_chosen: np.ndarray, place: np.ndarray) -> int:
    """At time zero, of the chosen colliders. It is -1 if none of theirs has an area."""
    best, nearest, point = -1, np.inf, load3(place, ())
    for triangle in range(len(mesh.triangles)):
        if is_chosen[mesh.owner[triangle]]:
            corners = _rest_corners(mesh, triangle)
            distance = length(blend(corners, nearest_weights(corners, point)) - point)
            if distance < nearest and length(facing_of(corners)) > 1e-6 * length(corners[1] - corners[0]) ** 2:
                best, nearest = triangle, distance
    return best


@inline
def _shortest_arc(start: Vec3, end: Vec3, opposite: Vec3) -> Quat:
    """Between unit vectors. A rotation by π is about `opposite`."""
    return unit_quat((1 + dot(start, end), cross(start, end))) if dot(start, end) > 1e-12 - 1 else (0.0, opposite)


@inline
def carried(mesh: ColliderMesh, triangle: int, point: Vec3, fraction: float) -> tuple[Vec3, Quat]:
    """Where a point of the rest frame is at that fraction of the frame, and its rotation since time zero."""
    rest, now = _rest_corners(mesh, triangle), corners_at(mesh, triangle, fraction)
    normal, new_normal = normalized(facing_of(rest)), normalized(facing_of(now))
    tilt = _shortest_arc(normal, new_normal, perpendicular(normal))
    edge, new_edge = rotate(tilt, normalized(rest[1] - rest[0])), normalized(now[1] - now[0])
    rotation, weights = compose(_shortest_arc(edge, new_edge, new_normal), tilt), nearest_weights(rest, point)
    return blend(now, weights) + rotate(rotation, point - blend(rest, weights)), rotation
