"""A contact patch, or manifold: up to four points that share a normal, as rows of four floats.

Its points are anchored in the owner's hull and its plane in the other shape, so that it stays true while they shift.
"""

import numpy as np
from numba import float32

from ...compute.jit import inline, routine
from ...compute.rotation import Quat, compose, conjugate, rotate
from ...compute.vec import Real, Vec3, dot, length, like, load3, store3
from .separation import will_strike

# What the solver reads, in world space:
POINTS = 0  # four rows: the arm from the centre of the owner's body; the gap
NORMAL = 4  # towards the owner; friction
OFFSET = 5  # added to an arm, gives the other body's arm; restitution
PUSHES = 6  # each point's impulse in the last substep
GRIP = 7  # the impulse of friction in the last substep; its twist about the normal
# What it is made from:
ANCHORS = 8  # four rows: the point in the owner's hull; its gap less its height over the other's origin
PLANE = 12  # the normal in the other's frame
MADE_TURN, MADE_SHIFT = 13, 14  # the owner's pose in the other's frame when it was made; w is MADE_TURN's fourth
SURFACE_VELOCITY, SURFACE_SPIN = 13, 14  # instead, on a collider: its motion at the centre of the owner's body
SIZES = 15  # the smaller radius of the two; the radius of a ball among them, or 0
PATCH_ROWS = 16

UNUSED = 1e9  # the gap of a point that is not there


@inline
def store4(patches: np.ndarray, row: int, vector: Vec3, fourth: Real) -> None:
    store3(patches, row, vector)
    patches[row, 3] = fourth


@inline
def last_push(patches: np.ndarray, row: int) -> Real:
    pushes = patches[row + PUSHES]
    return pushes[0] + pushes[1] + pushes[2] + pushes[3]


@inline
def may_strike(patches: np.ndarray, row: int, travel: Vec3, margin: Real) -> bool:
    """Whether a patch that was open in the last tick may close in this one, as the other shape travels this far."""
    closing = float32(2.5) * dot(load3(patches, row + NORMAL), travel)
    return not last_push(patches, row) and will_strike(least_gap(patches, row), closing, margin)


@inline
def copy_patch(source: np.ndarray, source_row: int, target: np.ndarray, target_row: int) -> None:
    for row in range(PATCH_ROWS):
        store4(target, target_row + row, load3(source, source_row + row), source[source_row + row, 3])


@routine
def set_anchors(
    patches: np.ndarray, row: int, points: np.ndarray, count: int, normal: Vec3, origin: Vec3, warm: bool
) -> None:
    """Takes new points (x, y, z, gap), with the normal and the other's origin, all in the owner's frame.

    If `warm`, each old point hands its impulse to the nearest new one.
    """
    zero = float32(0)
    first = second = third = fourth = zero
    for old in range(4 if warm else 0):
        nearest, least = 0, float32(np.inf)
        for new in range(count):
            apart = load3(points, new) - load3(patches, row + ANCHORS + old)
            nearest = new if dot(apart, apart) < least else nearest
            least = min(least, dot(apart, apart))
        push = patches[row + PUSHES, old]
        first, second = first + (push if nearest == 0 else zero), second + (push if nearest == 1 else zero)
        third, fourth = third + (push if nearest == 2 else zero), fourth + (push if nearest == 3 else zero)
    pushes = patches[row + PUSHES]
    pushes[0], pushes[1], pushes[2], pushes[3] = first, second, third, fourth
    if not warm:
        store4(patches, row + GRIP, like(normal, 0), zero)
    for new in range(4):
        point = load3(points, min(new, count - 1))
        base = points[new, 3] - dot(normal, point - origin) if new < count else float32(UNUSED)
        store4(patches, row + ANCHORS + new, point, base)


@inline
def least_gap(patches: np.ndarray, row: int) -> Real:
    first = row + POINTS
    return min(min(patches[first, 3], patches[first + 1, 3]), min(patches[first + 2, 3], patches[first + 3, 3]))


@inline
def update_points(patches: np.ndarray, row: int, turn: Quat, normal: Vec3, from_other: Vec3, from_centre: Vec3) -> None:
    """Works out the points from the anchors.

    The owner's hull is turned by `turn`, and lies `from_other` the other's origin and `from_centre` of its body.
    """
    for point in range(4):
        arm = rotate(turn, load3(patches, row + ANCHORS + point))
        gap = patches[row + ANCHORS + point, 3] + dot(normal, arm + from_other)
        store4(patches, row + POINTS + point, arm + from_centre, gap)
    store3(patches, row + NORMAL, normal)


@inline
def has_shifted(turn: Quat, shift: Vec3, old_turn: Quat, old_shift: Vec3, radius: Real, limit: Real) -> bool:
    """Whether any point of a hull may have moved farther than the limit from one pose to the other."""
    angle = length(compose(turn, conjugate(old_turn))[1]) * 2
    return length(shift - old_shift) + angle * radius > limit
