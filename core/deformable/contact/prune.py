"""Between the broad and the narrow phase: drops pairs of triangles that a plane parts, and features out of range."""

from typing import Any

import numpy as np

from ...compute.jit import inline, routine
from ...compute.lanes import gather_rows, lane_bits, splat
from ...compute.reductions import lowest_bit
from ...compute.vec import Real, Vec3, dot, length, load3, maximum, minimum, normalized, select
from ...geometry.closest import closest_on_segment
from ...geometry.triangle import Corners, facing_of
from .surface import Surface
from .tree import Paths, Tree, leaf_box

_FIRST_OF_THREE = np.array([sum(1 << 3 * b for b in range(8) if bits >> b & 1) for bits in range(256)], np.int64)


@routine
def unparted_pairs(
    surface: Surface, paths: Paths, first: int, second: int, pairs: int, face_reach: float, rim_reach: float
) -> int:
    """Tries two planes for each pair: one along the second triangle, and one across it. Reaches are in thicknesses."""
    now, radius = _eight_triangles(surface, paths.now, second)
    safe, ahead = _eight_triangles(surface, paths.safe, second)[0], _eight_triangles(surface, paths.ahead, second)[0]
    normal, centre = normalized(facing_of(now)), now[0] + now[1] + now[2]
    of_now, of_safe, of_ahead = _span(normal, now), _span(normal, safe), _span(normal, ahead)
    kept = 0
    while pairs:
        shift = lowest_bit(pairs) & 56
        rows = surface.corners[first, :, shift >> 3]
        ours_now, ours_safe = _one_triangle(paths.now, rows), _one_triangle(paths.safe, rows)
        ours_ahead = _one_triangle(paths.ahead, rows)
        towards = ours_now[0] + ours_now[1] + ours_now[2] - centre
        height = dot(towards, normal)
        aside, is_up = towards - normal * height, height > 0
        thickness = radius + paths.now[np.uint32(rows[0]), 3]
        clear = minimum(_height(normal, ours_now, of_now, is_up), _height(normal, ours_ahead, of_ahead, is_up))
        above = (clear > face_reach * thickness) & (_height(normal, ours_safe, of_safe, is_up) > 0.1 * thickness)
        thickness *= length(aside)  # on the scale of the gaps along it
        beside = minimum(_gap(aside, ours_now, now), _gap(aside, ours_ahead, ahead)) > rim_reach * thickness + 1e-12
        beside &= _gap(aside, ours_safe, safe) > 0.1 * thickness
        kept |= pairs & (255 ^ lane_bits(above | beside)) << shift
        pairs &= ~(255 << shift)
    return kept


@routine
def features_in_range(surface: Surface, tree: Tree, paths: Paths, first: int, second: int) -> tuple[int, int]:
    """The second leaf's vertices and edges that come near the first leaf. On a floor that is seldom any."""
    low, high = leaf_box(tree, first)
    centre, reach = splat((low + high) * 0.5), splat(length(high - low) * 0.5)
    now, _ = _eight_triangles(surface, paths.now, second)
    safe, ahead = _eight_triangles(surface, paths.safe, second)[0], _eight_triangles(surface, paths.ahead, second)[0]
    travel = splat(0.0)
    for corner in range(3):
        travel = maximum(travel, maximum(length(safe[corner] - now[corner]), length(ahead[corner] - now[corner])))
    vertices = edges = 0
    for corner in range(3):
        start, end = now[corner], now[(corner + 1) % 3]
        on_edge = start + (end - start) * closest_on_segment(centre, start, end)
        vertices |= _FIRST_OF_THREE[lane_bits(length(start - centre) < reach + travel)] << corner
        edges |= _FIRST_OF_THREE[lane_bits(length(on_edge - centre) < reach + travel)] << corner
    return vertices & surface.vertices[second], edges & surface.edges[second]


@inline
def _eight_triangles(surface: Surface, positions: np.ndarray, leaf: int) -> tuple[Corners, Real]:
    a, fourth = gather_rows(positions, surface.corners, (leaf, 0))
    b, _ = gather_rows(positions, surface.corners, (leaf, 1))
    c, _ = gather_rows(positions, surface.corners, (leaf, 2))
    return (a, b, c), fourth


@inline
def _one_triangle(positions: np.ndarray, rows: np.ndarray) -> Corners:
    return splat(load3(positions, rows[0])), splat(load3(positions, rows[1])), splat(load3(positions, rows[2]))


@inline
def _span(axis: Vec3, corners: Corners) -> tuple[Real, Real]:
    a, b, c = dot(axis, corners[0]), dot(axis, corners[1]), dot(axis, corners[2])
    return minimum(a, minimum(b, c)), maximum(a, maximum(b, c))


@inline
def _height(normal: Vec3, corners: Corners, other: tuple[Real, Real], is_up: Any) -> Real:
    """Over the other's span along the normal, or under it."""
    low, high = _span(normal, corners)
    return select(is_up, low - other[1], other[0] - high)


@inline
def _gap(axis: Vec3, front: Corners, back: Corners) -> Real:
    return _span(axis, front)[0] - _span(axis, back)[1]
