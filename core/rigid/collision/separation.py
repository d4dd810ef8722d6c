"""The separating axis test: the axis along which two convex shapes are farthest apart, or overlap least.

Everything is in the first shape's frame, where a point p of the second is at `rotation p + offset`. The axis points
from the first to the second. It is a face's normal, or the cross product of two edges. Most of those need no test:
along any axis the separation is at most that of a single point of the other shape.
"""

from typing import NamedTuple

from numba import float32, int64

from ...compute.jit import inline, routine
from ...compute.lanes import lane, lane_bits, load_lanes, splat
from ...compute.memory import stack_floats
from ...compute.reductions import greatest, lowest_bit
from ...compute.rotation import Mat3, apply, apply_transposed, transposed
from ...compute.vec import Real, Vec3, cross, dot, length, maximum, minimum, select
from ..shapes.convex import (
    BULGE,
    EDGE_FACES,
    EDGE_ROWS,
    FACE_ROWS,
    FAR,
    LEVEL,
    ON_EDGE,
    SECOND_NORMAL,
    Convex,
    distance_to,
    lane_of,
    load_vectors,
    lowest,
    lowest_vertex,
    number_at,
    vector_at,
)
from ..shapes.quickhull import MOST_VERTICES
from ..tuning import AXIS_BIAS, LOOK_AHEAD, SEAM_ANGLE, SLOP

_MOST_EDGE_BLOCKS = 3 * MOST_VERTICES // 8
_MOST_ADVANCES = 8
NO_FACE = -1


class Axis(NamedTuple):
    separation: Real  # m, negative where they overlap
    direction: Vec3
    first_face: int  # the face of each shape that looks most nearly at the other, or NO_FACE if not yet known
    second_face: int


@inline
def separation_along(first: Convex, second: Convex, rotation: Mat3, offset: Vec3, direction: Vec3) -> Real:
    return dot(direction, offset) + lowest(second, apply_transposed(rotation, direction)) + lowest(first, -direction)


@inline
def _heights(shape: Convex, row: int, point: Vec3) -> Real:
    return dot(load_vectors(shape.rows, row), splat(point)) - load_lanes(shape.rows, row + LEVEL)


@routine
def _best_face(first: Convex, second: Convex, rotation: Mat3, offset: Vec3, to_beat: Real) -> tuple[Real, int]:
    """Among the first shape's faces. Starts with the one that the other's centre is highest above."""
    top, likely = float32(-FAR), 8 * first.faces
    for row in range(first.faces, first.edges, FACE_ROWS):
        heights = _heights(first, row, offset)
        height = greatest(heights)
        likely = 8 * row + lane_of(heights, height) if height > top else likely
        top = maximum(top, height)
    best, best_face = to_beat, int64(NO_FACE)
    row, waiting = likely >> 3, 1 << (likely & 7)
    next_row = first.faces
    while True:
        while waiting:
            face = 8 * row + lowest_bit(waiting)
            waiting &= waiting - 1
            normal = vector_at(first.rows, face)
            height = dot(normal, offset) - number_at(first.rows, face + 8 * LEVEL)
            separation = height + lowest(second, apply_transposed(rotation, normal))
            best_face = face if separation > best else best_face
            best = maximum(best, separation)
        if next_row == first.edges:
            return best, best_face
        row, next_row = next_row, next_row + FACE_ROWS
        waiting = lane_bits(_heights(first, row, offset) > best + second.inner_radius)
        waiting &= ~(1 << (likely & 7)) if row == likely >> 3 else -1


@inline
def _edge_heights(shape: Convex, row: int, point: Vec3) -> Real:
    """At least the point's height along any direction between each edge's two normals."""
    arm = splat(point) - load_vectors(shape.rows, row + ON_EDGE)
    height = maximum(dot(load_vectors(shape.rows, row), arm), dot(load_vectors(shape.rows, row + SECOND_NORMAL), arm))
    return maximum(height, height * load_lanes(shape.rows, row + BULGE))


@inline
def _likely_edges(shape: Convex, row: int, other: Convex, centre: Vec3, vertex: Vec3, to_beat: Real) -> int:
    by_centre = _edge_heights(shape, row, centre) > to_beat + other.inner_radius
    return lane_bits(by_centre & (_edge_heights(shape, row, vertex) > to_beat))


@inline
def _nearer_face(shape: Convex, edge: int, direction: Vec3) -> int:
    is_second = dot(vector_at(shape.rows, edge + 8 * SECOND_NORMAL) - vector_at(shape.rows, edge), direction) > 0
    return 8 * shape.vertices + int64(number_at(shape.rows, edge + 8 * (EDGE_FACES + is_second)))


@routine
def _best_edges(first: Convex, second: Convex, rotation: Mat3, offset: Vec3, axis: Axis, bias: Real) -> Axis:
    """Two edges give an axis where their arcs cross on the Gauss map."""
    best, direction = axis.separation + bias, axis.direction
    vertex = apply(rotation, lowest_vertex(second, apply_transposed(rotation, direction))) + offset
    blocks, count = stack_floats(_MOST_EDGE_BLOCKS, 1), 0
    for row in range(first.edges, first.outlines, EDGE_ROWS):
        blocks[count, 0] = row - first.edges
        count += _likely_edges(first, row, second, offset, vertex, best) != 0
    if not count:
        return axis
    centre = apply_transposed(rotation, -offset)
    vertex = apply_transposed(rotation, lowest_vertex(first, -direction) - offset)
    first_edge = second_edge = int64(-1)
    for row in range(second.edges, second.outlines, EDGE_ROWS):
        waiting = _likely_edges(second, row, first, centre, vertex, best)
        while waiting:
            edge = 8 * row + lowest_bit(waiting)
            waiting &= waiting - 1
            start = -apply(rotation, vector_at(second.rows, edge))
            end = -apply(rotation, vector_at(second.rows, edge + 8 * SECOND_NORMAL))
            point = splat(apply(rotation, vector_at(second.rows, edge + 8 * ON_EDGE)) + offset)
            along = cross(start, end)
            after_start, before_end = splat(cross(along, start)), splat(cross(end, along))
            for block in range(count):
                own = first.edges + int64(blocks[block, 0])
                left, right = load_vectors(first.rows, own), load_vectors(first.rows, own + SECOND_NORMAL)
                left_side, right_side = dot(left, splat(along)), dot(right, splat(along))
                crossing = left * abs(right_side) + right * abs(left_side)
                meet = (left_side * right_side < 0) & (dot(crossing, after_start) > 0) & (dot(crossing, before_end) > 0)
                if not lane_bits(meet):
                    continue
                size = length(crossing)
                separations = select(
                    meet & (size > 1e-12), dot(crossing, point - load_vectors(first.rows, own + ON_EDGE)) / size, -FAR
                )
                if greatest(separations) > best:
                    best = greatest(separations)
                    which = lane_of(separations, best)
                    direction, first_edge, second_edge = lane(crossing / size, which), 8 * own + which, edge
    if first_edge < 0:
        return axis
    back = apply_transposed(rotation, -direction)
    return Axis(best, direction, _nearer_face(first, first_edge, direction), _nearer_face(second, second_edge, back))


@routine
def _best_axis(first: Convex, second: Convex, rotation: Mat3, offset: Vec3, bias: Real, enough: Real) -> Axis:
    """A later candidate must win by `bias`, so that ties do not flicker. Stops early at a separation over `enough`."""
    none, back = int64(NO_FACE), apply_transposed(rotation, -offset)
    if first.ball:
        distance, outward = distance_to(second, back)
        return Axis(distance - first.ball, -apply(rotation, outward), none, none)
    if second.ball:
        distance, outward = distance_to(first, offset)
        return Axis(distance - second.ball, outward, none, none)
    separation, face = _best_face(second, first, transposed(rotation), back, float32(-FAR))
    axis = Axis(separation, -apply(rotation, vector_at(second.rows, max(face, 0))), none, face)
    if separation <= enough:
        separation, face = _best_face(first, second, rotation, offset, separation + bias)
        if face != NO_FACE:
            axis = Axis(separation, vector_at(first.rows, face), face, none)
    return axis if axis.separation > enough else _best_edges(first, second, rotation, offset, axis, bias)


@routine
def time_of_impact(
    first: Convex,
    second: Convex,
    rotation: Mat3,
    offset: Vec3,
    travel: Vec3,
    margin: Real,
    reach: Real,
    is_pressed: bool,
) -> tuple[Axis, Real]:
    """Conservative advancement: moves the second shape along `travel` until it is within `reach` of the first.

    Returns the axis there and the fraction of `travel`, which is negative for a miss. So a fast body neither passes
    through a thin one nor bounces off one that it would have missed. `is_pressed`: they had a normal force in the last
    tick.
    """
    slop, t = margin * float32(SLOP), float32(0)
    bias, enough = margin * float32(AXIS_BIAS), reach + length(travel)
    for _ in range(_MOST_ADVANCES):
        axis = _best_axis(first, second, rotation, offset + travel * t, bias, enough)
        closing = -dot(axis.direction, travel)
        if axis.separation <= reach:
            break
        if axis.separation - reach >= closing * (float32(1) - t):
            return axis, float32(-1)
        t = minimum(t + (axis.separation - reach * float32(0.5)) / closing, float32(1))

    # Resting shapes overlap slightly, and must not catch on the side of a neighbour that is level with their floor. So
    # look ahead: if another axis keeps them apart for the whole tick, to within the slop, use that one.
    ahead, farther = axis, t
    if is_pressed or not will_strike(axis.separation, closing * (float32(LOOK_AHEAD) - t), margin):
        return axis, t
    for _ in range(_MOST_ADVANCES):
        farther += (ahead.separation + slop * float32(2)) / closing
        ahead = _best_axis(first, second, rotation, offset + travel * farther, bias, enough)
        closing = -dot(ahead.direction, travel)
        now = ahead.separation + closing * farther
        if ahead.separation <= -slop:
            break
        if min(now, now - closing * float32(LOOK_AHEAD)) > -slop:
            return ahead, farther
        if closing <= 0:  # a graze is a miss, unless it skims the surface and may yet settle on it
            is_skimming = -dot(axis.direction, travel) < 0.1 * length(travel)
            return axis, t if is_skimming or axis.separation < slop else float32(-1)
    return axis, t


@inline
def will_strike(separation: Real, closing: Real, margin: Real) -> bool:
    """Whether shapes that are not yet pressed together come to be, as their separation falls by `closing`."""
    return separation > -SLOP * margin and closing > max(separation, AXIS_BIAS * margin)


@inline
def is_seam(axis: Axis, floor: Vec3, floor_separation: Real, travel: Vec3, margin: Real) -> bool:
    """Whether the axis is that of an edge that is level with the floor on which the first shape slides.

    `floor` is that floor's normal, and `floor_separation` is measured along it. A resting shape overlaps its floor
    slightly, and would catch on such an edge.
    """
    stays_above = min(floor_separation, floor_separation - dot(travel, floor)) > -SLOP * margin
    closing = -dot(axis.direction, travel - floor * dot(travel, floor))
    return bool(stays_above and closing > AXIS_BIAS * margin and length(cross(axis.direction, floor)) > SEAM_ANGLE)
