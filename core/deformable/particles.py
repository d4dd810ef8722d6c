"""Particles, and the step that carries them between two rounds of constraints."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.lanes import load_rows, splat, store_rows
from ..compute.memory import aligned_zeros
from ..compute.numbers import LANES
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, like, select

BLOCK = 1024  # particles in one item of a parallel loop


class Particles(NamedTuple):
    """Each array is (n, 4) float32. Immovable rows fill n up to a multiple of eight."""

    rows: np.ndarray  # x, y, z in m, and 1 / mass
    previous: np.ndarray  # the rows when the substep began
    velocity: np.ndarray  # m/s; the fourth column is unused


def padded_rows(count: int) -> np.ndarray:
    """Zeros in the shape of the arrays of that many particles."""
    return aligned_zeros((-(-count // LANES) * LANES, 4))


def make_particles(positions: np.ndarray, inverse_mass: np.ndarray) -> Particles:
    count = len(positions)
    rows = padded_rows(count)
    rows[:count, :3], rows[:count, 3] = positions, inverse_mass
    rows[count:, :3] = rows[:1, :3]
    previous = padded_rows(count)
    previous[:] = rows
    return Particles(rows, previous, padded_rows(count))


@inline
def block_count(rows: np.ndarray) -> int:
    return (len(rows) + BLOCK - 1) // BLOCK


@inline
def block_bounds(rows: np.ndarray, block: int) -> tuple[int, int]:
    return block * BLOCK, min((block + 1) * BLOCK, len(rows))


@inline
def coast(particles: Particles, first: int, velocity: Vec3, h: float) -> None:
    """Begins a substep for eight particles: gives them this velocity, and moves them by it."""
    position, inverse_mass = load_rows(particles.rows, first)
    velocity = select(inverse_mass > 0, velocity, like(velocity, 0))
    store_rows(particles.previous, first, position, inverse_mass)
    store_rows(particles.velocity, first, velocity, splat(0))
    store_rows(particles.rows, first, position + velocity * h, inverse_mass)


@routine
def drift(particles: Particles, h: float, acceleration: Vec3, damping: float) -> None:
    """Verlet's x(t+h) = 2 x(t) - x(t-h) + a h², kept as v += a h, x += v h, which float32 rounds far less.

    `damping` is in 1/s.
    """
    parallel_for(_drift_block, block_count(particles.rows), (particles, h, acceleration * h, 1 / (1 + damping * h)))


@routine
def derive_velocity(particles: Particles, h: float) -> None:
    """Ends a substep: whatever moved a particle off its course has changed its velocity."""
    parallel_for(_derive_block, block_count(particles.rows), (particles, h))


@routine
def _drift_block(block: int, particles: Particles, h: float, kick: Vec3, kept: float) -> None:
    begin, end = block_bounds(particles.rows, block)
    for first in range(begin, end, LANES):
        velocity, _ = load_rows(particles.velocity, first)
        coast(particles, first, (velocity + kick) * kept, h)


@routine
def _derive_block(block: int, particles: Particles, h: float) -> None:
    begin, end = block_bounds(particles.rows, block)
    for first in range(begin, end, LANES):
        position, _ = load_rows(particles.rows, first)
        previous, _ = load_rows(particles.previous, first)
        velocity, unused = load_rows(particles.velocity, first)
        # This is (position - previous) / h, less the rounding of the course itself.
        store_rows(particles.velocity, first, velocity + (position - (previous + velocity * h)) * (1 / h), unused)
