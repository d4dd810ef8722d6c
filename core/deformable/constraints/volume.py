"""Closed surfaces that keep their volume, as if filled with something that cannot be squeezed."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.vec import add3, dot, load3


class Volumes(NamedTuple):
    starts: np.ndarray  # (v + 1,) where each one's particles begin
    particles: np.ndarray
    rest: np.ndarray  # (v,) m³


@routine
def keep_volumes(rows: np.ndarray, facing: np.ndarray, volumes: Volumes) -> None:
    """`facing` is six times the volume's gradient at each particle, and so V = Σ x · facing / 18."""
    for volume in range(len(volumes.rest)):
        first, last = volumes.starts[volume], volumes.starts[volume + 1]
        origin, held, inverse_mass = load3(rows, volumes.particles[first]), 0.0, 0.0
        for place in range(first, last):
            particle = volumes.particles[place]
            gradient = load3(facing, particle)
            held += dot(load3(rows, particle) - origin, gradient)
            inverse_mass += rows[particle, 3] * dot(gradient, gradient)
        push = 6 * (volumes.rest[volume] - held / 18) / max(inverse_mass, 1e-30)
        for place in range(first, last):
            particle = volumes.particles[place]
            add3(rows, particle, load3(facing, particle) * (push * rows[particle, 3]))
