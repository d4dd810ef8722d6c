"""Turns a solid's surface into the closed mesh that floats: no finer and no coarser than the water can feel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.closed_parts import closed_parts
from ..geometry.edges import edge_keys, half_edges
from ..geometry.surface import components, cone_volumes, norms
from .meshes import MOST_TRIANGLES, convex_hull, extents, is_closed, simplified
from .tuning import HULL_EDGES_ALONG, LONGEST_HULL_EDGE
from .vessels import vessel_hull


class Hull(NamedTuple):
    vertices: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3), closed, anticlockwise from outside
    size: np.ndarray  # (3,) m, shortest first
    volume: float  # m³ inside the triangles
    fullness: float  # the fraction of that which keeps water out
    swamped: float  # the same, once it is full of water: less than `fullness` for a vessel or a car
    is_hollow: bool  # no water is shown inside it
    leak: float = 0.0  # 1/s: the fullness that it loses while it floats


def hull_of(vertices: np.ndarray, triangles: np.ndarray, volume: float, cell: float, may_be_vessel: bool) -> Hull:
    """`volume` is that of its material, which for an open mesh is a thin shell."""
    vertices, triangles = np.asarray(vertices, float), np.asarray(triangles, np.int64).reshape(-1, 3)
    vessel = vessel_hull(vertices, triangles) if may_be_vessel else None
    if vessel is not None:
        triangles = vessel
    displacing = volume if vessel is None else _volume(vertices, vessel)
    if vessel is None and not is_closed(vertices[triangles]):
        solid = closed_parts(vertices, triangles)[0]
        if (inside := _volume(vertices, solid)) > 0.5 * volume:  # the sheets joined to it displace next to nothing
            used, solid = np.unique(solid, return_inverse=True)
            vertices, triangles, displacing = vertices[used], solid.reshape(-1, 3), inside
    size = extents(vertices[np.unique(triangles)] if len(triangles) else vertices)
    for cubes in (32, 20, 12):
        if vessel is None and len(triangles) > MOST_TRIANGLES:
            triangles = simplified(vertices / np.maximum(np.ptp(vertices, axis=0), 1e-9), triangles, 1 / cubes)
    enclosed = _volume(vertices, triangles)
    if enclosed < 0:
        triangles, enclosed = triangles[:, ::-1], -enclosed
    if not (is_closed(vertices[triangles]) and 0.6 * displacing < enclosed < 1.6 * displacing):
        vertices, triangles = _wrapping(vertices, 0.005 * size[2] + 1e-6)
        enclosed = _volume(vertices, triangles)
    used, triangles = np.unique(triangles, return_inverse=True)
    longest = max(LONGEST_HULL_EDGE * cell, size[2] / HULL_EDGES_ALONG)
    vertices, triangles = _refined(vertices[used], triangles.reshape(-1, 3).astype(np.int64), longest)
    fullness, swamped = displacing / enclosed, min(volume, displacing) / enclosed
    return Hull(vertices, triangles, size, enclosed, fullness, swamped, swamped < fullness)


def boat_hull(vertices: np.ndarray, triangles: np.ndarray, cell: float) -> Hull:
    """From closed meshes, the largest first, which sets the scale of the waves. It has a deck, so it never fills."""
    is_first = components(len(vertices), *half_edges(triangles).T) == 0
    size, volume = extents(vertices[is_first]), _volume(vertices, triangles)
    return Hull(
        *_refined(vertices, triangles, max(LONGEST_HULL_EDGE * cell, size[2] / HULL_EDGES_ALONG)),
        size,
        volume,
        1,
        1,
        True,
    )


def with_convex_parts(hull: Hull, parts: Sequence[np.ndarray]) -> Hull:
    """Adds the convex hull of each set of points."""
    for points in parts:
        if (triangles := convex_hull(points)) is not None:
            hull = hull._replace(
                vertices=np.concatenate([hull.vertices, points]),
                triangles=np.concatenate([hull.triangles, triangles + len(hull.vertices)]),
            )
    return hull


def _volume(vertices: np.ndarray, triangles: np.ndarray) -> float:
    return float(cone_volumes(vertices[triangles] - vertices[0]).sum())


def _wrapping(vertices: np.ndarray, thickness: float) -> tuple[np.ndarray, np.ndarray]:
    """A coarse convex hull that has a volume even if the points lie in a plane or on a line."""
    directions = np.random.default_rng(0).normal(size=(150, 3)) / np.maximum(np.ptp(vertices, axis=0), thickness)
    outermost = vertices[np.unique([(vertices @ direction).argmax() for direction in directions])]
    corners = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) * thickness / 2
    points = (outermost[:, None] + corners).reshape(-1, 3)
    triangles = convex_hull(points)
    assert triangles is not None
    return points, triangles


def _refined(vertices: np.ndarray, triangles: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """Halves each triangle's longest edge until none is too long. The seams need not match: only areas are summed."""
    while True:
        corners = vertices[triangles]
        lengths = norms(corners - corners[:, [1, 2, 0]])
        too_long = lengths.max(axis=1) > longest
        if not too_long.any() or len(triangles) > 2 * MOST_TRIANGLES:
            return vertices, triangles
        turned = (lengths[too_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[too_long], turned, axis=1).T
        _, first, edge = np.unique(edge_keys(a, b), return_index=True, return_inverse=True)
        middle = len(vertices) + edge
        vertices = np.concatenate([vertices, (vertices[a[first]] + vertices[b[first]]) / 2])
        triangles = np.concatenate([triangles[~too_long], np.c_[a, middle, c], np.c_[middle, b, c]])
