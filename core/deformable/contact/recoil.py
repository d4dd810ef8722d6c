"""Rigid bodies within the substeps of cloth. They give way at once, which keeps any ratio of masses stable."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, routine
from ...compute.rotation import apply, load_mat
from ...compute.vec import Vec3, add3, cross, dot, load3, store3

# The rows of a body's motion: how far it is off its expected course, in m and rad; how much each of those grows in
# a substep; and how much that grows in turn, without any cloth.
SHIFT, TURN, KICK, TWIST, PULL, WIND_UP = range(6)


class Recoil(NamedTuple):
    """For one contact step. Positions are seen from the cloth's origin."""

    rows: np.ndarray  # int32, by a body's number among all solids: its row in the arrays below
    motion: np.ndarray  # (bodies, 6, 3) float64
    centres: np.ndarray  # (bodies, 2, 3) float64: the centre of mass, and its expected move in a substep
    inverse_mass: np.ndarray  # (bodies,) float64
    inverse_inertia: np.ndarray  # (bodies, 3, 3) float64, along the world's axes
    ties: np.ndarray  # (ties, 2) int64: a particle, and the row of the body that holds it
    holds: np.ndarray  # (ties, 3, 3) float64: the point that holds it, its expected move in a substep, and scratch
    pushes: (
        np.ndarray
    )  # (particles, 4) float64, or empty: the sum of each one's pushes in kg m, and the last row pushed


NO_RECOIL = Recoil(
    np.zeros(0, np.int32),
    np.zeros((0, 6, 3)),
    np.zeros((0, 2, 3)),
    np.zeros(0),
    np.zeros((0, 3, 3)),
    np.zeros((0, 2), np.int64),
    np.zeros((0, 3, 3)),
    np.zeros((0, 4)),
)


@routine
def carry_ties(positions: np.ndarray, recoil: Recoil, substep: int) -> None:
    """Before the cloth's constraints: moves the bodies on, and puts tied particles where they are held."""
    motion = recoil.motion
    for body in range(len(motion)):
        for row in range(2):
            add3(motion, (body, KICK + row), load3(motion, (body, PULL + row)))
            add3(motion, (body, SHIFT + row), load3(motion, (body, KICK + row)))
    for tie in range(len(recoil.ties)):
        particle, body = recoil.ties[tie, 0], recoil.ties[tie, 1]
        point = load3(recoil.holds, (tie, 0)) + load3(recoil.holds, (tie, 1)) * substep
        store3(positions, particle, point + displacement(recoil, body, point - expected_centre(recoil, body, substep)))
        store3(recoil.holds, (tie, 2), load3(positions, particle))


@routine
def pull_on_ties(positions: np.ndarray, recoil: Recoil, substep: int) -> None:
    """After all constraints: whatever moved a tied particle has pulled on its body."""
    for tie in range(len(recoil.ties)):
        particle, body, held = recoil.ties[tie, 0], recoil.ties[tie, 1], load3(recoil.holds, (tie, 2))
        arm = held - expected_centre(recoil, body, substep) - load3(recoil.motion, (body, SHIFT))
        push_body(recoil, body, particle, (load3(positions, particle) - held) / positions[particle, 3], arm)


@inline
def expected_centre(recoil: Recoil, body: int, substep: int) -> Vec3:
    return load3(recoil.centres, (body, 0)) + load3(recoil.centres, (body, 1)) * substep


@inline
def displacement(recoil: Recoil, body: int, arm: Vec3) -> Vec3:
    return load3(recoil.motion, (body, SHIFT)) + cross(load3(recoil.motion, (body, TURN)), arm)


@inline
def yielding_of(recoil: Recoil, body: int, arm: Vec3, direction: Vec3) -> float:
    """1 / mass, as felt at that point along that unit vector."""
    lever = cross(arm, direction)
    return recoil.inverse_mass[body] + dot(lever, apply(load_mat(recoil.inverse_inertia, body), lever))


@inline
def push_body(recoil: Recoil, body: int, particle: int, push: Vec3, arm: Vec3) -> None:
    """`push` is in kg m: an impulse times the substep."""
    if particle < len(recoil.pushes):
        add3(recoil.pushes, particle, push)
        recoil.pushes[particle, 3] = body
    kick, twist = push * recoil.inverse_mass[body], apply(load_mat(recoil.inverse_inertia, body), cross(arm, push))
    add3(recoil.motion, (body, SHIFT), kick)
    add3(recoil.motion, (body, KICK), kick)
    add3(recoil.motion, (body, TURN), twist)
    add3(recoil.motion, (body, TWIST), twist)
