"""Moves kinematic bodies along their animation."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64
from scipy.spatial.transform import Rotation

from ...compute.jit import inline, kernel
from ...compute.rotation import (
    Quat,
    compose,
    conjugate,
    load_quat,
    quat_from_turn,
    rotate,
    rotation_between,
    store_quat,
    unit_quat,
)
from ...compute.vec import Vec3, dot, length, load3, normalized, store3
from ...ports.bodies import DYNAMIC, KINEMATIC, STATIC, Bodies, Pieces, set_mode, to_world
from ...scene.colliders import Interval
from ...scene.trajectory import MOST_MATRIX_SAMPLES
from ..setup import Piece, RigidInputs
from ..tuning import ANIMATED_ANGLE


class _Paths(NamedTuple):
    """By keyframed piece: knots at equal steps through the frame, the first at its beginning."""

    piece: np.ndarray  # (k,)
    steps: np.ndarray  # (k,)
    position: np.ndarray  # (k, knots, 3), of the piece's frame
    orientation: np.ndarray  # (k, knots, 4), of its body


class Keyframes:
    def __init__(self, bodies: Bodies, pieces: Pieces, given: Sequence[Piece]) -> None:
        self._bodies, self._pieces = bodies, pieces
        self.pieces = keyed = np.flatnonzero([piece.keyframed for piece in given])
        shape = len(keyed), MOST_MATRIX_SAMPLES + 1
        self._paths = _Paths(keyed, np.ones(len(keyed), np.int64), np.zeros((*shape, 3)), np.zeros((*shape, 4)))
        self.steps_needed = np.zeros(len(bodies.mode))  # by body: straight steps in this frame
        self._all = np.ones(len(bodies.mode), bool)
        self.will_change = len(keyed) > 0  # whether the next frame may switch a body between kinematic and dynamic

    def begin_frame(self, before: RigidInputs, after: RigidInputs) -> dict[int, np.ndarray]:
        """Switches bodies between kinematic and dynamic. Returns the (4, 4) jump of each whose animation has a cut."""
        bodies, pieces, paths = self._bodies, self._pieces, self._paths
        is_kinematic, is_cut = np.ascontiguousarray(before.held, bool), np.zeros(len(self.pieces), bool)
        paths.steps[:], self.will_change = 1, bool((is_kinematic != after.held).any())
        for row, trajectory in after.trajectories.items():
            is_cut[row], paths.steps[row] = is_kinematic[row] and trajectory.cut is not None, len(trajectory.samples)
            knots = trajectory.knots(np.eye(4))
            paths.position[row, : len(knots)] = knots[:, :3, :3] @ pieces.position[self.pieces[row]] + knots[:, :3, 3]
            paths.orientation[row, : len(knots)] = Rotation.from_matrix(knots[:, :3, :3]).as_quat(scalar_first=True)
        position, orientation = (np.ascontiguousarray(each, float) for each in (after.position, after.orientation))
        self.steps_needed.fill(0.0)
        _begin_frame(bodies, pieces, paths, is_kinematic, is_cut, position, orientation, self.steps_needed)
        cuts = ((row, each.cut) for row, each in after.trajectories.items() if is_cut[row])
        return {int(pieces.body[self.pieces[row]]): cut.jump for row, cut in cuts if cut}

    def follow(self, step: Interval, chosen: np.ndarray | None = None) -> None:
        """Gives the chosen kinematic bodies the steady motion that brings them to their pose at the step's end."""
        if len(self.pieces):
            _follow(self._bodies, self._pieces, self._paths, self._all if chosen is None else chosen, step)


@inline
def _centre_at(bodies: Bodies, pieces: Pieces, piece: int, position: Vec3, orientation: Quat) -> Vec3:
    """Of the body, when its piece's frame is at that position."""
    return position + rotate(orientation, load3(bodies.rest_centre, pieces.body[piece]) - load3(pieces.position, piece))


@kernel
def _begin_frame(
    bodies: Bodies,
    pieces: Pieces,
    paths: _Paths,
    is_kinematic: np.ndarray,
    is_cut: np.ndarray,
    position: np.ndarray,
    orientation: np.ndarray,
    steps_needed: np.ndarray,
) -> None:
    for row in range(len(paths.piece)):
        piece, body = paths.piece[row], int64(pieces.body[paths.piece[row]])
        if bodies.mode[body] != STATIC and (is_kinematic[row] or bodies.mode[body] == KINEMATIC):
            set_mode(bodies, body, KINEMATIC if is_kinematic[row] else DYNAMIC)
        if bodies.mode[body] != KINEMATIC:
            continue
        positions, orientations, steps = paths.position[row], paths.orientation[row], paths.steps[row]
        if is_cut[row]:
            start = load_quat(orientations, 0)
            store3(bodies.centre, body, _centre_at(bodies, pieces, piece, load3(positions, 0), start))
            store_quat(bodies.orientation, body, start)
        store3(positions, 0, to_world(bodies, body, load3(pieces.position, piece)))
        store_quat(orientations, 0, load_quat(bodies.orientation, body))
        store3(positions, steps, load3(position, row))
        end = compose(unit_quat(load_quat(orientation, row)), conjugate(load_quat(pieces.orientation, piece)))
        store_quat(orientations, steps, end)
        fastest = 0.0
        for step in range(steps):
            fastest = max(
                fastest, length(rotation_between(load_quat(orientations, step), load_quat(orientations, step + 1)))
            )
        steps_needed[body] = steps * max(1.0, fastest / ANIMATED_ANGLE)


@inline
def _pose_at(paths: _Paths, row: int, fraction: float) -> tuple[Vec3, Quat]:
    """Along the screw between two knots: a steady rotation about a fixed axis, and a slide along it."""
    step = min(int64(fraction * paths.steps[row]), paths.steps[row] - 1)
    t, start = fraction * paths.steps[row] - step, load_quat(paths.orientation[row], step)
    rotation = rotation_between(start, load_quat(paths.orientation[row], step + 1))
    chord, angle = load3(paths.position, (row, step + 1)) - load3(paths.position, (row, step)), length(rotation)
    slide = normalized(rotation) * dot(normalized(rotation), chord)
    scale = math.sin(0.5 * t * angle) / math.sin(0.5 * angle) if angle > 1e-6 else t
    moved = slide * t + rotate(quat_from_turn(rotation * (0.5 * (t - 1))), chord - slide) * scale
    return load3(paths.position, (row, step)) + moved, compose(quat_from_turn(rotation * t), start)


@kernel
def _follow(bodies: Bodies, pieces: Pieces, paths: _Paths, chosen: np.ndarray, step: Interval) -> None:
    for row in range(len(paths.piece)):
        piece, body = paths.piece[row], int64(pieces.body[paths.piece[row]])
        if bodies.mode[body] == KINEMATIC and chosen[body]:
            position, orientation = _pose_at(paths, row, step.last)
            delta = _centre_at(bodies, pieces, piece, position, orientation) - load3(bodies.centre, body)
            rotation = rotation_between(load_quat(bodies.orientation, body), orientation)
            bodies.awake[body] = length(delta) + length(rotation) * bodies.radius[body] > 1e-6 * bodies.radius[body]
            store3(bodies.velocity, body, delta * (bodies.awake[body] / step.duration))
            store3(bodies.spin, body, rotation * (bodies.awake[body] / step.duration))
