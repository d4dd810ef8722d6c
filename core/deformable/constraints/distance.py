"""Distance constraints, C = |x₁ - x₂| - d, solved one after another by XPBD. With no compliance that is PBD."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.lanes import gather_rows, load_lanes, scatter_rows
from ...compute.threads import parallel_for
from ...compute.vec import length, maximum
from ..batching import Batches, compact_patches, in_lanes, make_batches

REST, COMPLIANCE = 0, 1


class Distances(NamedTuple):
    batches: Batches
    values: np.ndarray  # (b, 2, 8) float32: REST in m, COMPLIANCE in m/N
    numbers: np.ndarray  # (b, 8): which constraint each lane holds


def make_distances(ends: np.ndarray, rest: np.ndarray, compliance: np.ndarray, positions: np.ndarray) -> Distances:
    """Constraints between the (k, 2) particles. `positions` only serves to share the work among threads."""
    batches, chosen = make_batches(ends, compact_patches(positions))
    values = in_lanes(chosen, np.broadcast_to(rest, len(ends)), np.broadcast_to(compliance, len(ends)))
    return Distances(batches, values, chosen)


def set_rest_lengths(distances: Distances, rest: np.ndarray) -> None:
    distances.values[:, REST] = rest[distances.numbers]


@routine
def project_distances(rows: np.ndarray, distances: Distances, h: float) -> None:
    """One pass over all constraints, for a substep of h seconds."""
    phases = distances.batches.phase_starts
    for phase in range(len(phases) - 1):
        arguments = (phases[phase], rows, distances, 1 / (h * h))
        parallel_for(_project_patch, phases[phase + 1] - phases[phase], arguments)


@routine
def _project_patch(item: int, first: int, rows: np.ndarray, distances: Distances, per_h2: float) -> None:
    ends, starts, _, _ = distances.batches
    for batch in range(starts[first + item], starts[first + item + 1]):
        a, weight_a = gather_rows(rows, ends, (batch, 0))
        b, weight_b = gather_rows(rows, ends, (batch, 1))
        distance = length(b - a)
        error = distance - load_lanes(distances.values, (batch, REST))
        softness = load_lanes(distances.values, (batch, COMPLIANCE)) * per_h2
        # Δλ = C / (Σ w |∇C|² + α / h²), along ∇C = (b - a) / distance
        pull = (b - a) * (error / maximum((weight_a + weight_b + softness) * distance, 1e-20))
        scatter_rows(rows, ends, (batch, 0), a + pull * weight_a, weight_a)
        scatter_rows(rows, ends, (batch, 1), b - pull * weight_b, weight_b)
