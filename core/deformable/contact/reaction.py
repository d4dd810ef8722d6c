"""Rigid bodies within the substeps of cloth. They give way at once, which keeps any ratio of masses stable."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, routine
from ...compute.rotation import apply, load_mat
from ...compute.vec import Vec3, add3, cross, dot, load3, store3

# The rows of a body's motion: how far it is off its predicted path, in m and rad; how much each of those grows in
# a substep; and how much that grows in turn without any cloth, in two rows.
DELTA_POSITION, DELTA_ROTATION, DELTA_VELOCITY, DELTA_SPIN, DELTA_GROWTH = range(5)


class Reaction(NamedTuple):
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


NO_REACTION = Reaction(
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
def carry_ties(positions: np.ndarray, reaction: Reaction, substep: int) -> None:
    """Before the cloth's constraints: moves the bodies on, and puts tied particles where they are held."""
    motion = reaction.motion
    for body in range(len(motion)):
        for row in range(2):
            add3(motion, (body, DELTA_VELOCITY + row), load3(motion, (body, DELTA_GROWTH + row)))
            add3(motion, (body, DELTA_POSITION + row), load3(motion, (body, DELTA_VELOCITY + row)))
    for tie in range(len(reaction.ties)):
        particle, body = reaction.ties[tie, 0], reaction.ties[tie, 1]
        point = load3(reaction.holds, (tie, 0)) + load3(reaction.holds, (tie, 1)) * substep
        store3(
            positions, particle, point + displacement(reaction, body, point - expected_centre(reaction, body, substep))
        )
        store3(reaction.holds, (tie, 2), load3(positions, particle))


@routine
def pull_on_ties(positions: np.ndarray, reaction: Reaction, substep: int) -> None:
    """After all constraints: whatever moved a tied particle has pulled on its body."""
    for tie in range(len(reaction.ties)):
        particle, body, held = reaction.ties[tie, 0], reaction.ties[tie, 1], load3(reaction.holds, (tie, 2))
        arm = held - expected_centre(reaction, body, substep) - load3(reaction.motion, (body, DELTA_POSITION))
        push_body(reaction, body, particle, (load3(positions, particle) - held) / positions[particle, 3], arm)


@inline
def expected_centre(reaction: Reaction, body: int, substep: int) -> Vec3:
    return load3(reaction.centres, (body, 0)) + load3(reaction.centres, (body, 1)) * substep


@inline
def displacement(reaction: Reaction, body: int, arm: Vec3) -> Vec3:
    return load3(reaction.motion, (body, DELTA_POSITION)) + cross(load3(reaction.motion, (body, DELTA_ROTATION)), arm)


@inline
def inverse_mass_of(reaction: Reaction, body: int, arm: Vec3, direction: Vec3) -> float:
    """1 / mass, as felt at that point along that unit vector."""
    lever = cross(arm, direction)
    return reaction.inverse_mass[body] + dot(lever, apply(load_mat(reaction.inverse_inertia, body), lever))


@inline
def push_body(reaction: Reaction, body: int, particle: int, push: Vec3, arm: Vec3) -> None:
    """`push` is in kg m: an impulse times the substep."""
    if particle < len(reaction.pushes):
        add3(reaction.pushes, particle, push)
        reaction.pushes[particle, 3] = body
    kick, twist = push * reaction.inverse_mass[body], apply(load_mat(reaction.inverse_inertia, body), cross(arm, push))
    add3(reaction.motion, (body, DELTA_POSITION), kick)
    add3(reaction.motion, (body, DELTA_VELOCITY), kick)
    add3(reaction.motion, (body, DELTA_ROTATION), twist)
    add3(reaction.motion, (body, DELTA_SPIN), twist)
