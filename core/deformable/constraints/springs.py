"""Damped springs as explicit forces, for Verlet integration."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.lanes import gather_rows, load_lanes, scatter_rows
from ...compute.threads import parallel_for
from ...compute.vec import dot, length, maximum
from ..batching import Batches, in_lanes, make_batches
from ..particles import Particles

REST, STIFFNESS, DAMPING = range(3)


class Springs(NamedTuple):
    batches: Batches
    values: np.ndarray  # (b, 3, 8) float32: REST in m, STIFFNESS in N/m, DAMPING in N s/m


def make_springs(
    ends: np.ndarray, rest: np.ndarray, stiffness: np.ndarray, damping: np.ndarray, patch_of: np.ndarray
) -> Springs:
    batches, chosen = make_batches(ends, patch_of)
    return Springs(batches, in_lanes(chosen, rest, stiffness, damping))


@routine
def apply_springs(particles: Particles, springs: Springs, h: float) -> None:
    """Adds the springs' part of a h² to particles that have drifted. The forces are those at the substep's start."""
    phases = springs.batches.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_apply_patch, phases[phase + 1] - phases[phase], (phases[phase], particles, springs, h))


@routine
def _apply_patch(item: int, first: int, particles: Particles, springs: Springs, h: float) -> None:
    ends, starts, _, _ = springs.batches
    for batch in range(starts[first + item], starts[first + item + 1]):
        end_a, end_b = (batch, 0), (batch, 1)
        span = gather_rows(particles.previous, ends, end_b)[0] - gather_rows(particles.previous, ends, end_a)[0]
        parting = gather_rows(particles.velocity, ends, end_b)[0] - gather_rows(particles.velocity, ends, end_a)[0]
        distance = length(span)
        along = span * (1 / maximum(distance, 1e-12))
        force = load_lanes(springs.values, (batch, STIFFNESS)) * (distance - load_lanes(springs.values, (batch, REST)))
        force += load_lanes(springs.values, (batch, DAMPING)) * dot(parting, along)
        pull = along * (force * (h * h))
        a, weight_a = gather_rows(particles.rows, ends, end_a)
        b, weight_b = gather_rows(particles.rows, ends, end_b)
        scatter_rows(particles.rows, ends, end_a, a + pull * weight_a, weight_a)
        scatter_rows(particles.rows, ends, end_b, b - pull * weight_b, weight_b)
