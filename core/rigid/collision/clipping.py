"""Contact points of two convex shapes: the incident face, clipped to the reference face (Sutherland-Hodgman)."""

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, routine
from ...compute.lanes import load_lanes, splat
from ...compute.reductions import greatest
from ...compute.rotation import Mat3, apply, apply_transposed
from ...compute.vec import Real, Vec3, cross, dot, lerp, load3, store3
from ..shapes.convex import (
    FACE_ROWS,
    FAR,
    LEVEL,
    Convex,
    corner_of,
    lane_of,
    load_vectors,
    lowest_vertex,
    outline_of,
    vector_at,
)
from ..shapes.quickhull import MOST_VERTICES
from ..tuning import ROLLING_COSINE
from .manifold import store4
from .rolling import ON_FACETS, meridian
from .separation import NO_FACE, Axis

_RUN = 2 * MOST_VERTICES + 8  # the longest outline that a cut can leave
POINT_ROWS = 3 * _RUN  # the scratch that `face_contact` needs
ELSEWHERE = -1


@routine
def _support_face(shape: Convex, direction: Vec3, margin: Real) -> int:
    """Of the faces around the farthest vertex, the one that looks most nearly that way."""
    tip, best, face = splat(lowest_vertex(shape, -direction)), float32(-np.inf), 8 * shape.faces
    for row in range(shape.faces, shape.edges, FACE_ROWS):
        normals = load_vectors(shape.rows, row)
        scores = dot(normals, splat(direction)) + (dot(normals, tip) - load_lanes(shape.rows, row + LEVEL)) * (
            4 / margin
        )
        score = greatest(scores)
        face = 8 * row + lane_of(scores, score) if score > best else face
        best = max(best, score)
    return face


@routine
def face_contact(
    first: Convex, second: Convex, rotation: Mat3, offset: Vec3, axis: Axis, margin: Real, points: np.ndarray
) -> int:
    """Writes points on the first shape with their separations along the axis: none if the faces miss each other.

    It returns their number, or ELSEWHERE if another hull of a round mesh has them.
    """
    direction, back = axis.direction, apply_transposed(rotation, -axis.direction)
    if first.ball or second.ball:
        store4(
            points,
            0,
            direction * first.ball if first.ball else offset - direction * (second.ball + axis.separation),
            axis.separation,
        )
        return 1
    first_face = _support_face(first, direction, margin) if axis.first_face == NO_FACE else axis.first_face
    second_face = _support_face(second, back, margin) if axis.second_face == NO_FACE else axis.second_face
    first_normal = vector_at(first.rows, first_face)
    second_normal = apply(rotation, vector_at(second.rows, second_face))

    # The face whose normal is closer to the axis is the reference; the other is clipped to it.
    first_is_reference = dot(first_normal + second_normal, direction) > 1e-6
    first_sides = second_sides = int64(ON_FACETS)
    if first.profile and dot(second_normal, direction) < -ROLLING_COSINE:
        first_sides = meridian(first, direction, axis.separation, points, int64(_RUN))
    if second.profile and first_sides == ON_FACETS and dot(first_normal, direction) > ROLLING_COSINE:
        second_sides = meridian(second, back, axis.separation, points, int64(_RUN))
        for corner in range(_RUN, _RUN + second_sides):
            store3(points, corner, apply(rotation, load3(points, corner)) + offset)
    if not first_sides * second_sides:
        return int64(ELSEWHERE)
    is_round = max(first_sides, second_sides) > 0
    first_is_reference, least = (second_sides > 0, float32(-FAR)) if is_round else (first_is_reference, axis.separation)
    first_row, second_row = (2 * _RUN, _RUN) if first_is_reference else (_RUN, 2 * _RUN)
    if first_sides == ON_FACETS:
        outline, first_sides = outline_of(first, first_face)
        for corner in range(first_sides):
            store3(points, first_row + corner, corner_of(first, outline, corner))
    if second_sides == ON_FACETS:
        outline, second_sides = outline_of(second, second_face)
        for corner in range(second_sides):
            store3(points, second_row + corner, apply(rotation, corner_of(second, outline, corner)) + offset)
    sides, count = (first_sides, second_sides) if first_is_reference else (second_sides, first_sides)
    normal, up = (first_normal, direction) if first_is_reference else (second_normal, -direction)

    source, start = int64(_RUN), load3(points, 2 * _RUN + sides - 1)
    for corner in range(sides):
        end = load3(points, 2 * _RUN + corner)
        count = _clip(points, source, count, start, cross(end - start, up))
        source, start = _RUN - source, end
    # A triangle's origin is on its plane and near the hull; its corners may be kilometres away.
    level = dot(normal, start if first_is_reference or second.inner_radius else offset)
    slant = float32(1) / max(dot(normal, up), float32(0.01))
    for index in range(count):
        point = load3(points, source + index)
        separation = (dot(normal, point) - level) * slant
        store4(points, index, point - up * separation if first_is_reference else point, max(separation, least))
    return count


@inline
def _clip(points: np.ndarray, source: int, count: int, origin: Vec3, outward: Vec3) -> int:
    """Copies the part of a polygon behind a plane from one run of rows to the other. Has no branch to mispredict."""
    target = first = _RUN - source
    before = load3(points, source + max(count - 1, 0))
    height_before = dot(before - origin, outward)
    for row in range(source, source + count):
        point = load3(points, row)
        height = dot(point - origin, outward)
        store3(points, target, lerp(before, point, height_before / (height_before - height)))
        target += (height <= 0) != (height_before <= 0)
        store3(points, target, point)
        target = min(target + (height <= 0), first + _RUN - 2)
        before, height_before = point, height
    return target - first


@routine
def vertex_contact(first: Convex, second: Convex, rotation: Mat3, offset: Vec3, axis: Axis, points: np.ndarray) -> int:
    """For shapes that meet corner to corner: the smaller one's nearest vertex."""
    if second.inner_radius < first.inner_radius:
        tip = apply(rotation, lowest_vertex(second, apply_transposed(rotation, axis.direction))) + offset
        store4(points, int64(0), tip - axis.direction * axis.separation, axis.separation)
    else:
        store4(points, int64(0), lowest_vertex(first, -axis.direction), axis.separation)
    return 1


@inline
def _swap(points: np.ndarray, a: int, b: int) -> None:
    point, separation = load3(points, a), points[a, 3]
    store4(points, a, load3(points, b), points[b, 3])
    store4(points, b, point, separation)


@routine
def reduce_manifold(points: np.ndarray, count: int, normal: Vec3, near: Real) -> int:
    """Moves to the front the deepest point, and three that span the most area with it.

    Points within `near` of the deepest come first: those farther off are unlikely to touch during this tick.
    """
    if count <= 4:
        return count
    deepest = int64(0)
    for index in range(count):
        deepest = index if points[index, 3] < points[deepest, 3] else deepest
    _swap(points, int64(0), deepest)
    origin, least = load3(points, 0), points[0, 3]
    for place in range(1, 4):
        second, third = load3(points, 1) - origin, load3(points, 2) - origin
        inward = normal if dot(cross(second, third), normal) > 0 else -normal
        best, best_score = place, float32(-FAR)
        for index in range(place, count):
            arm = load3(points, index) - origin
            if place == 1:
                score = dot(arm, arm)
            elif place == 2:
                score = abs(dot(cross(second, arm), normal))
            else:  # the area that it adds outside the triangle
                beyond = min(dot(cross(second, arm), inward), dot(cross(arm, third), inward))
                score = max(-min(beyond, dot(cross(third - second, arm - second), inward)), float32(0))
            excess = (points[index, 3] - least) / near
            score /= float32(1) + excess * excess
            best = index if score > best_score else best
            best_score = max(best_score, score)
        _swap(points, place, best)
    return 4
