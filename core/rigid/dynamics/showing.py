"""The poses of the pieces, as they are shown.

A heap is awake while any of it moves, and the rest trembles by micrometres. Shown, that would cost Blender an update of
each object in each frame, and a bake a key. So a body at rest keeps its pose until its drift could be seen.
A few bodies cost little, and are shown exactly.
"""

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.rotation import Quat, compose, conjugate, load_quat, store_quat
from ...compute.vec import Vec3, dot, length, load3, store3
from ...ports.bodies import DYNAMIC, Bodies, Pieces, to_world
from ..tuning import LARGEST_UNSEEN_DRIFT, LEAST_HEAP, UNSEEN_DRIFT
from .sleep import SleepState, is_resting


@kernel
def pose_pieces(
    bodies: Bodies, pieces: Pieces, state: SleepState, position: np.ndarray, orientation: np.ndarray
) -> None:
    """Updates the pieces of the bodies that have `moved`, and clears that flag."""
    is_seen, island_sizes = state.flag, state.tally
    for body in range(len(is_seen)):
        island_sizes[body] = 0
    for body in range(len(is_seen)):
        island_sizes[state.island[body]] += state.moved[body] and bodies.mode[body] == DYNAMIC
    for body in range(len(is_seen)):
        is_in_heap = bodies.mode[body] == DYNAMIC and island_sizes[state.island[body]] >= LEAST_HEAP
        is_seen[body] = state.moved[body] and not (is_in_heap and is_resting(bodies, state, body))
    for piece in range(len(pieces.body)):
        body = int64(pieces.body[piece])
        if state.moved[body] and not is_seen[body]:
            origin, turn = _pose(bodies, pieces, piece)
            angle = 2 * length(compose(turn, conjugate(load_quat(orientation, piece)))[1])
            arm = length(origin - load3(bodies.centre, body)) + bodies.radius[body]
            drift = length(origin - load3(position, piece)) + angle * arm
            is_seen[body] = drift > min(UNSEEN_DRIFT * bodies.radius[body], LARGEST_UNSEEN_DRIFT)
    for piece in range(len(pieces.body)):
        if is_seen[pieces.body[piece]]:
            (origin, (w, axis)), (old_w, old_axis) = _pose(bodies, pieces, piece), load_quat(orientation, piece)
            sign = 1.0 if w * old_w + dot(axis, old_axis) >= 0 else -1.0
            store3(position, piece, origin)
            store_quat(orientation, piece, (w * sign, axis * sign))
    for body in range(len(is_seen)):
        state.moved[body] = False


@inline
def _pose(bodies: Bodies, pieces: Pieces, piece: int) -> tuple[Vec3, Quat]:
    body = int64(pieces.body[piece])
    turn = compose(load_quat(bodies.orientation, body), load_quat(pieces.orientation, piece))
    return to_world(bodies, body, load3(pieces.position, piece)), turn
