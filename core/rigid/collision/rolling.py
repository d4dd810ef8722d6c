"""Where a solid of revolution touches a flat face: on the line of its profile that looks at that face."""

import numpy as np
from numba import float32, int64

from ...compute.jit import inline, routine
from ...compute.vec import Real, Vec3, clamp, dot, length, load3, store3
from ..shapes.convex import Convex, lowest, number_at
from ..shapes.revolution import AXIS, CORNERS, FRAME, HEIGHTS, ORIGIN, RADII, ROUND, WIDEST
from ..tuning import UPRIGHT_TILT

ON_FACETS = -1


@inline
def _corner(shape: Convex, number: int, axis: Vec3, outward: Vec3) -> Vec3:
    height = number_at(shape.rows, 8 * (shape.profile + HEIGHTS) + number)
    radius = number_at(shape.rows, 8 * (shape.profile + RADII) + number)
    return load3(shape.rows[shape.profile + FRAME, ORIGIN:], ()) + axis * height + outward * radius


@routine
def meridian(shape: Convex, direction: Vec3, separation: Real, points: np.ndarray, row: int) -> int:
    """Writes the profile's farthest corner that way and its two neighbours, cut to this hull's length.

    The face is `separation` beyond the hull. Returns 3; or 0 if another hull of the mesh is there to touch it; or
    ON_FACETS.
    """
    frame = shape.rows[shape.profile + FRAME]
    axis, count = load3(frame[AXIS:], ()), int64(frame[CORNERS])
    outward = direction - axis * dot(axis, direction)
    if length(outward) < UPRIGHT_TILT:
        return int64(ON_FACETS)
    outward, best = outward / length(outward), int64(0)
    for corner in range(1, count):
        if dot(_corner(shape, corner, axis, outward) - _corner(shape, best, axis, outward), direction) > 0:
            best = corner
    tip, slack = _corner(shape, best, axis, outward), float32(3 * ROUND) * frame[WIDEST]
    beyond = dot(tip, direction) + lowest(shape, -direction)
    if beyond > slack:  # a face that is well inside the profile is in a hollow
        return int64(0 if separation - beyond > -slack else ON_FACETS)
    low, high = lowest(shape, axis) - slack, slack - lowest(shape, -axis)
    for which in range(3):
        way = _corner(shape, min(max(best + which - 1, 0), count - 1), axis, outward) - tip
        room = (high if dot(way, axis) > 0 else low) - dot(tip, axis)
        fraction = clamp(room / dot(way, axis), 0, 1) if abs(dot(way, axis)) > 1e-4 * slack else float32(1)
        store3(points, row + which, tip + way * fraction)
    return int64(3)
