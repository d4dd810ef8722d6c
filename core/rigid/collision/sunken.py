"""Decides which side of a floor a body is on that begins sunk in it.

Otherwise a triangle pushes each hull to the side that its centre is on. That would drop a deeply sunk body through the
floor, and clamp a concave one around it.
"""

from typing import Any

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.rotation import rotate, unrotate
from ...compute.vec import Vec3, dot, length, load3
from ...scene.colliders import Interval
from ..shapes.convex import lowest_vertex
from ..tuning import DEEPEST_SUNK, FLOOR_COSINE
from .continuous import first_crossing
from .manifold import MANIFOLD_ROWS, POINTS
from .pairs import MESH_MANIFOLDS, ON_MESH, Pairs
from .placement import AWAKE, Shapes, convex_of, narrow, orientation_of
from .terrain import Terrain

_BOTTOM, _LOWEST_CENTRE, _TOP, _FLOOR = range(4)


def find_sunken(shapes: Shapes, terrain: Terrain, gravity: np.ndarray, count: int) -> np.ndarray:
    """At time zero, for `count` bodies. Marks the hulls of those that are sunk, and returns each body's depth."""
    up = -gravity / size if 0 < (size := np.linalg.norm(gravity)) < np.inf else np.array([0.0, 0.0, 1.0])
    heights, hulls = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count, 1)), shapes.hulls
    _measure(shapes, terrain, up, heights)
    bottom, centre, top, floor = heights.T
    is_sunk = (centre < floor) & (floor - bottom < DEEPEST_SUNK * (top - bottom))
    hulls["way_out"], hulls["top"] = is_sunk[hulls["body"], None] * up, np.where(is_sunk, top, 0)[hulls["body"]]
    return np.where(is_sunk, floor - bottom, 0.0)


def release_sunken(hulls: np.ndarray, pairs: Pairs) -> bool:
    """Unmarks the bodies that have come out. Returns whether any is left."""
    marked = np.flatnonzero(hulls["way_out"].any(axis=1))
    slots = 1 + MESH_MANIFOLDS * marked[:, None] + np.arange(MESH_MANIFOLDS)
    separations = pairs.manifolds.reshape(-1, MANIFOLD_ROWS, 4)[slots, POINTS : POINTS + 4, 3].min(axis=2)
    is_in_use = np.arange(MESH_MANIFOLDS) < pairs.lists[marked, ON_MESH, None]
    is_deep = is_in_use & (separations < -hulls["inner_radius"][marked, None] / 10)
    hulls["way_out"][marked] *= np.isin(hulls["body"][marked], hulls["body"][marked[is_deep.any(axis=1)]])[:, None]
    return bool(is_deep.any())


@inline
def is_floor_of(hull: Any, point: Vec3, facing: Vec3) -> bool:
    """Whether the hull is sunk, and a triangle with that point and area vector is what it is sunk in."""
    up = load3(hull.way_out, ())
    return bool(abs(dot(facing, up)) > FLOOR_COSINE * length(facing) and dot(point, up) < hull.top)


@kernel
def _measure(shapes: Shapes, terrain: Terrain, upward: np.ndarray, heights: np.ndarray) -> None:
    up = load3(upward, ())
    for number in range(len(shapes.hulls)):
        hull = shapes.hulls[number]
        shape, rotation, centre = convex_of(shapes, hull), orientation_of(hull), load3(hull.position, ())
        bottom, top, own = centre - up * hull.ball, centre + up * hull.ball, heights[int64(hull.body)]
        if not hull.ball:
            bottom = centre + rotate(rotation, lowest_vertex(shape, unrotate(rotation, narrow(up))))
            top = centre + rotate(rotation, lowest_vertex(shape, unrotate(rotation, narrow(-up))))
        own[_BOTTOM], own[_TOP] = min(own[_BOTTOM], dot(bottom, up)), max(own[_TOP], dot(top, up))
        own[_LOWEST_CENTRE] = min(own[_LOWEST_CENTRE], dot(centre, up) - 1e-3 * hull.radius)
        t, _, normal, _ = first_crossing(terrain, shapes.ignored, hull, top, bottom, Interval(0.0, 0.0, 1.0), 0.0)
        if t <= 1 and dot(normal, up) > FLOOR_COSINE and hull.state == AWAKE:
            own[_FLOOR] = max(own[_FLOOR], dot(top + (bottom - top) * t, up))
