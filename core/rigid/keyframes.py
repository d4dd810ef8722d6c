"""Carries keyframed bodies along their animation."""

import math

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.rotation import (
    Quat,
    compose,
    conjugate,
    load_quat,
    rotate,
    unit_quat,
)
from ..compute.vec import Vec3, length, load3, store3
from ..ports.bodies import FIXED, FREE, HELD, Bodies, Pieces, set_mode


@inline
def _turn_between(start: Quat, end: Quat) -> Vec3:
    """The shorter way, as an axis times an angle."""
    w, axis = compose(end, conjugate(start))
    sine = length(axis)
    return axis * (math.copysign(2 * math.atan2(sine, abs(w)), w) / sine) if sine > 1e-12 else axis * 0


@kernel
def follow_keys(
    bodies: Bodies,
    pieces: Pieces,
    keyed: np.ndarray,
    held: np.ndarray,
    position: np.ndarray,
    orientation: np.ndarray,
    time_left: float,
) -> None:
    """Gives each held body the steady motion that brings its piece to this pose in the time left; lets others go."""
    for key in range(len(keyed)):
        piece, body = keyed[key], int64(pieces.body[keyed[key]])
        if bodies.mode[body] == FIXED:
            continue
        if held[key] or bodies.mode[body] == HELD:
            set_mode(bodies, body, HELD if held[key] else FREE)
        if held[key]:
            target = compose(unit_quat(load_quat(orientation, key)), conjugate(load_quat(pieces.orientation, piece)))
            centre = load3(position, key) + rotate(
                target, load3(bodies.rest_centre, body) - load3(pieces.position, piece)
            )
            shift, turn = (
                centre - load3(bodies.centre, body),
                _turn_between(load_quat(bodies.orientation, body), target),
            )
            bodies.awake[body] = length(shift) + length(turn) * bodies.radius[body] > 1e-6 * bodies.radius[body]
            store3(bodies.velocity, body, shift * (bodies.awake[body] / time_left))
            store3(bodies.spin, body, turn * (bodies.awake[body] / time_left))
