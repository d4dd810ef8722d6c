"""Keeps particles at their places in the cells of a lattice, and passes what acts on them to its nodes."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.lanes import gather_rows, load_lanes, scatter_rows
from ...compute.threads import parallel_for
from ..batching import Batches, in_lanes, make_batches, there_and_back


class Embedding(NamedTuple):
    batches: Batches  # a cell's eight nodes, and the particle
    weights: np.ndarray  # (b, 8, 8) float32


def make_embedding(particles: np.ndarray, nodes: np.ndarray, weights: np.ndarray, patch_of: np.ndarray) -> Embedding:
    """Symmetric Gauss-Seidel. A sweep in one direction through many particles in one cell would pump energy into it."""
    batches, chosen = make_batches(np.column_stack([nodes, particles]), patch_of)
    return Embedding(there_and_back(batches), in_lanes(np.r_[chosen, chosen[::-1]], *weights.T))


@routine
def solve_embedding(rows: np.ndarray, embedding: Embedding) -> None:
    phases = embedding.batches.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_solve_patch, phases[phase + 1] - phases[phase], (phases[phase], rows, embedding))


@routine
def _solve_patch(item: int, first: int, rows: np.ndarray, embedding: Embedding) -> None:
    (table, starts, _, _), weights = embedding.batches, embedding.weights
    for batch in range(starts[first + item], starts[first + item + 1]):
        point, own = gather_rows(rows, table, (batch, 8))
        astray, inverse_effective_mass = point * 0, own + 1e-20
        for corner in range(8):
            (node, inverse_mass), weight = (
                gather_rows(rows, table, (batch, corner)),
                load_lanes(weights, (batch, corner)),
            )
            astray, inverse_effective_mass = (
                astray + (point - node) * weight,
                inverse_effective_mass + inverse_mass * weight * weight,
            )
        pull = astray / inverse_effective_mass
        scatter_rows(rows, table, (batch, 8), point - pull * own, own)
        for corner in range(8):
            (node, inverse_mass), weight = (
                gather_rows(rows, table, (batch, corner)),
                load_lanes(weights, (batch, corner)),
            )
            scatter_rows(rows, table, (batch, corner), node + pull * (inverse_mass * weight), inverse_mass)
