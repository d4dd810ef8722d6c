"""A contact manifold: up to four points that share a normal, as rows of four floats.

Its points are anchored in the owner's hull and its plane in the other shape, so that it stays valid under small
motions.
"""

import numpy as np
from numba import float32

from ...compute.jit import inline, routine
from ...compute.rotation import Quat, compose, conjugate, rotate
from ...compute.vec import Real, Vec3, dot, length, like, load3, store3
from .separation import will_strike

# What the solver reads, in world space:
POINTS = 0  # four rows: the arm from the centre of the owner's body; the separation
NORMAL = 4  # towards the owner; friction
OFFSET = 5  # added to an arm, gives the other body's arm; restitution
FORCES = 6  # N: each point's normal force in the last substep
FRICTION = 7  # N: the force of friction in the last substep; its torque about the normal
# What it is made from:
ANCHORS = 8  # four rows: the point in the owner's hull; its separation less its height over the other's origin
PLANE = 12  # the normal in the other's frame
MADE_ROTATION, MADE_OFFSET = 13, 14  # the relative pose when it was made; the quaternion's w is in the fourth column
SURFACE_VELOCITY, SURFACE_SPIN = 13, 14  # instead, on a collider: its motion at the centre of the owner's body
SIZES = 15  # m: the smaller radius of the two; the arm of rolling resistance; the smaller inner radius
MANIFOLD_ROWS = 16

UNUSED = 1e9  # the separation of a point that is not there


@inline
def store4(manifolds: np.ndarray, row: int, vector: Vec3, fourth: Real) -> None:
    store3(manifolds, row, vector)
    manifolds[row, 3] = fourth


@inline
def normal_force(manifolds: np.ndarray, row: int) -> Real:
    forces = manifolds[row + FORCES]
    return forces[0] + forces[1] + forces[2] + forces[3]


@inline
def may_strike(manifolds: np.ndarray, row: int, travel: Vec3, margin: Real) -> bool:
    """Whether a manifold that had no force in the last tick may touch in this one, given the relative `travel`."""
    closing = float32(2.5) * dot(load3(manifolds, row + NORMAL), travel)
    return not normal_force(manifolds, row) and will_strike(least_separation(manifolds, row), closing, margin)


@inline
def copy_manifold(source: np.ndarray, source_row: int, target: np.ndarray, target_row: int) -> None:
    for row in range(MANIFOLD_ROWS):
        store4(target, target_row + row, load3(source, source_row + row), source[source_row + row, 3])


@routine
def set_anchors(
    manifolds: np.ndarray, row: int, points: np.ndarray, count: int, normal: Vec3, origin: Vec3, warm: bool
) -> None:
    """Takes new points (x, y, z, separation), with the normal and the other's origin, all in the owner's frame.

    If `warm`, each old point hands its force to the nearest new one.
    """
    zero = float32(0)
    first = second = third = fourth = zero
    for old in range(4 if warm else 0):
        nearest, least = 0, float32(np.inf)
        for new in range(count):
            apart = load3(points, new) - load3(manifolds, row + ANCHORS + old)
            nearest = new if dot(apart, apart) < least else nearest
            least = min(least, dot(apart, apart))
        force = manifolds[row + FORCES, old]
        first, second = first + (force if nearest == 0 else zero), second + (force if nearest == 1 else zero)
        third, fourth = third + (force if nearest == 2 else zero), fourth + (force if nearest == 3 else zero)
    forces = manifolds[row + FORCES]
    forces[0], forces[1], forces[2], forces[3] = first, second, third, fourth
    if not warm:
        store4(manifolds, row + FRICTION, like(normal, 0), zero)
    for new in range(4):
        point = load3(points, min(new, count - 1))
        base = points[new, 3] - dot(normal, point - origin) if new < count else float32(UNUSED)
        store4(manifolds, row + ANCHORS + new, point, base)


@inline
def least_separation(manifolds: np.ndarray, row: int) -> Real:
    first = row + POINTS
    return min(min(manifolds[first, 3], manifolds[first + 1, 3]), min(manifolds[first + 2, 3], manifolds[first + 3, 3]))


@inline
def update_points(
    manifolds: np.ndarray, row: int, rotation: Quat, normal: Vec3, from_other: Vec3, from_centre: Vec3
) -> None:
    """Works out the points from the anchors.

    The owner's hull has the orientation `rotation`, and lies `from_other` the other's origin and `from_centre` of its
    body.
    """
    for point in range(4):
        arm = rotate(rotation, load3(manifolds, row + ANCHORS + point))
        separation = manifolds[row + ANCHORS + point, 3] + dot(normal, arm + from_other)
        store4(manifolds, row + POINTS + point, arm + from_centre, separation)
    store3(manifolds, row + NORMAL, normal)


@inline
def has_moved(rotation: Quat, offset: Vec3, old_rotation: Quat, old_offset: Vec3, radius: Real, limit: Real) -> bool:
    """Whether any point of a hull may have moved farther than the limit from one pose to the other."""
    angle = length(compose(rotation, conjugate(old_rotation))[1]) * 2
    return length(offset - old_offset) + angle * radius > limit
