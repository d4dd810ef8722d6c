"""A convex shape laid out in rows of eight lanes, so that eight vertices, faces or edges are tested at once.

A shape's rows are its vertex blocks, face blocks, edge blocks and outlines, in that order. A *feature* is a block's
first row x 8 + a lane. A ball is one vertex with a radius.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import lane_bits, load_lanes, splat
from ...compute.memory import aligned_zeros
from ...compute.reductions import least, lowest_bit
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, cross, dot, length, like, load3, minimum, normalized, store3, vec3
from ...geometry.closest import closest_on_segment
from ...geometry.runs import owners_of, starts_of
from ..tuning import BALL_RATIO
from .hulls import Hulls
from .revolution import CORNERS, FRAME, PROFILE_ROWS

VERTEX_ROWS = 3
LEVEL, OUTLINE, SIDES, FACE_ROWS = 3, 4, 5, 6  # after the normal: its plane's d, its outline's first row and length
SECOND_NORMAL, ON_EDGE, BULGE, EDGE_FACES, EDGE_ROWS = 3, 6, 9, 10, 12  # bulge: 1 / cos(half the normals' angle)
FAR = 1e18  # where unused lanes are put

_GROUPS_AN_ITEM = 512


class Convex(NamedTuple):
    """Row numbers within a shape count from its first row, as float32 cannot hold large whole numbers."""

    rows: np.ndarray  # (n, 8) float32
    vertices: int  # the first row of each part
    faces: int
    edges: int
    outlines: int
    inner_radius: float  # of a sphere about the origin that is inside it
    ball: float  # its radius, or 0
    profile: int  # the first row of the solid of revolution that it is a part of, or 0


def ball_radii(hulls: Hulls) -> np.ndarray:
    return np.where(hulls.inner_radius > BALL_RATIO * hulls.radius, np.cbrt(hulls.volume * 3 / (4 * np.pi)), 0.0)


def pack_hulls(hulls: Hulls) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all hulls, and (h, 5): where each one's vertices, faces, edges, outlines and profile begin."""
    of_face, sides = owners_of(hulls.face_start), np.diff(hulls.corner_start)
    outline_start = starts_of(_blocks(hulls.corner_start) * VERTEX_ROWS)
    sizes = [_blocks(hulls.vertex_start) * VERTEX_ROWS, _blocks(hulls.face_start) * FACE_ROWS]
    sizes += [_blocks(hulls.edge_start) * EDGE_ROWS, np.diff(outline_start[hulls.face_start])]
    *begins, total = starts_of(np.column_stack(sizes).ravel())
    first = np.reshape(begins, (-1, 4))
    is_round = (hulls.profile[:, FRAME, CORNERS] > 0) & (ball_radii(hulls) == 0)
    rows = aligned_zeros((total + PROFILE_ROWS * is_round.sum(), 8))
    rows[total:] = hulls.profile[is_round].reshape(-1, 8)

    outline = outline_start[:-1] + (first[:, 3] - outline_start[hulls.face_start[:-1]])[of_face]
    number = np.arange(len(of_face)) - hulls.face_start[of_face]
    feature = (first[of_face, 1] - first[of_face, 0] + number // 8 * FACE_ROWS) * 8 + number % 8
    edges = np.empty((len(hulls.edges), EDGE_ROWS), np.float32)
    _describe_edges(
        hulls.edges.astype(np.int32, "C", copy=False), hulls.planes, hulls.vertices, feature.astype("f"), edges
    )
    faces = np.concatenate([hulls.planes, (outline - first[of_face, 0])[:, None], sides[:, None]], 1, dtype="f")
    _pack(rows, first[:, 0], hulls.vertex_start, hulls.vertices)
    _pack(rows, first[:, 1], hulls.face_start, faces, [0, 0, 1, FAR, 0, 0])
    _pack(rows, first[:, 2], hulls.edge_start, edges, [0, 0, 1, 0, 0, 1, 0, 0, FAR, 1, 0, 0])
    _pack(rows, outline, hulls.corner_start, hulls.vertices.take(hulls.corners, axis=0))
    return rows, np.column_stack([first, (total + PROFILE_ROWS * (is_round.cumsum() - 1)) * is_round])


@kernel
def _describe_edges(
    edges: np.ndarray, planes: np.ndarray, vertices: np.ndarray, feature: np.ndarray, items: np.ndarray
) -> None:
    for edge in range(len(edges)):
        left, right, own = load3(planes, edges[edge, 1]), load3(planes, edges[edge, 2]), items[edge]
        store3(own, (), left)
        store3(own[SECOND_NORMAL:], (), right)
        store3(own[ON_EDGE:], (), load3(vertices, edges[edge, 0]))
        own[BULGE] = 2 / max(length(left + right), 1e-6)
        own[EDGE_FACES], own[EDGE_FACES + 1] = feature[edges[edge, 1]], feature[edges[edge, 2]]


def _blocks(start: np.ndarray) -> np.ndarray:
    return (np.diff(start) + 7) // 8


def _pack(
    rows: np.ndarray, first_row: np.ndarray, start: np.ndarray, items: np.ndarray, filler: Sequence[float] = ()
) -> None:
    """Spare lanes take the filler, or else repeat the group's last item."""
    groups = first_row.astype(np.int64), start.astype(np.int64)
    _fill_blocks(rows, *groups, np.ascontiguousarray(items, np.float32), np.array(filler, np.float32))


@kernel
def _fill_blocks(
    rows: np.ndarray, first_row: np.ndarray, start: np.ndarray, items: np.ndarray, filler: np.ndarray
) -> None:
    count = (len(first_row) + _GROUPS_AN_ITEM - 1) // _GROUPS_AN_ITEM
    parallel_for(_fill_some, count, (rows, first_row, start, items, filler))


@routine
def _fill_some(
    some: int, rows: np.ndarray, first_row: np.ndarray, start: np.ndarray, items: np.ndarray, filler: np.ndarray
) -> None:
    width = items.shape[1]
    for group in range(some * _GROUPS_AN_ITEM, min((some + 1) * _GROUPS_AN_ITEM, len(first_row))):
        count = start[group + 1] - start[group]
        for place in range((count + 7) & ~7):
            row, item = first_row[group] + width * (place >> 3), start[group] + min(place, count - 1)
            for column in range(width):
                rows[row + column, place & 7] = (
                    filler[column] if place >= count and len(filler) else items[item, column]
                )


@inline
def load_vectors(rows: np.ndarray, row: int) -> Vec3:
    """The vectors in this row and the two after it."""
    return vec3(load_lanes(rows, row), load_lanes(rows, row + 1), load_lanes(rows, row + 2))


@inline
def number_at(rows: np.ndarray, feature: int) -> Real:
    return rows[np.uint64(feature) >> np.uint64(3), np.uint64(feature & 7)]


@inline
def vector_at(rows: np.ndarray, feature: int) -> Vec3:
    return vec3(number_at(rows, feature), number_at(rows, feature + 8), number_at(rows, feature + 16))


@inline
def lane_of(wide: Real, value: Real) -> int:
    """The first lane that holds the value."""
    return lowest_bit(lane_bits(wide == value)) & 7


@inline
def lowest(shape: Convex, direction: Vec3) -> Real:
    """The least of direction · x over the shape."""
    if shape.ball:
        return -shape.ball
    along, low = splat(direction), splat(FAR)
    for row in range(shape.vertices, shape.faces, VERTEX_ROWS):
        low = minimum(low, dot(load_vectors(shape.rows, row), along))
    return least(low)


@routine
def lowest_vertex(shape: Convex, direction: Vec3) -> Vec3:
    low, feature = float32(FAR), 8 * shape.vertices
    for row in range(shape.vertices, shape.faces, VERTEX_ROWS):
        heights = dot(load_vectors(shape.rows, row), splat(direction))
        height = least(heights)
        feature = 8 * row + lane_of(heights, height) if height < low else feature
        low = minimum(low, height)
    return vector_at(shape.rows, feature)


@inline
def outline_of(shape: Convex, face: int) -> tuple[int, int]:
    """The first row of a face's outline, and its number of corners."""
    first, sides = number_at(shape.rows, face + 8 * OUTLINE), number_at(shape.rows, face + 8 * SIDES)
    return shape.vertices + int64(first), int64(sides)


@inline
def corner_of(shape: Convex, outline: int, corner: int) -> Vec3:
    return vector_at(shape.rows, 8 * (outline + (corner >> 3) * VERTEX_ROWS) + (corner & 7))


@routine
def distance_to(shape: Convex, point: Vec3) -> tuple[Real, Vec3]:
    """From the surface to the point, negative inside, and the outward direction there."""
    if shape.ball:
        return length(point) - shape.ball, normalized(point + vec3(0, 0, float32(1e-12)))
    highest, nearest, direction = float32(-FAR), float32(FAR), like(point, 0)
    for row in range(shape.faces, shape.edges, FACE_ROWS):
        for face in range(8 * row, 8 * row + 8):
            normal = vector_at(shape.rows, face)
            height = dot(normal, point) - number_at(shape.rows, face + 8 * LEVEL)
            if height > highest and nearest == float32(FAR):
                highest, direction = height, normal
            if not 0 < height < nearest:
                continue
            outline, sides = outline_of(shape, face)
            start, is_over_face = corner_of(shape, outline, sides - 1), sides > 2
            for corner in range(sides):
                end = corner_of(shape, outline, corner)
                if dot(cross(end - start, normal), point - start) > 0 or sides < 3:
                    away = point - start - (end - start) * closest_on_segment(point, start, end)
                    is_over_face = False
                    if length(away) < nearest:
                        nearest, direction = length(away), normalized(away + normal * height * 1e-3)
                start = end
            if is_over_face:
                return height, normal
    return (highest if highest <= 0 else nearest), direction
