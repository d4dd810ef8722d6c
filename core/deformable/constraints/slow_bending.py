"""Solves the hinges once for several substeps: a multirate method.

Stretch and contact may need ten times the substeps that bending does. The hinges then take one implicit step over k
substeps, from where the particles would be at its end. Their answer δ becomes a steady force: δ / k² in each substep.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.lanes import load_rows, store_rows
from ...compute.numbers import LANES
from ...compute.threads import parallel_for
from ..particles import Particles, block_bounds, block_count, padded_rows
from .bending import Bends, solve_hinges


class SlowBending(NamedTuple):
    """In the shape of the particles' arrays."""

    ahead: np.ndarray  # where the hinges put the particles
    shifts: np.ndarray  # m in each substep


def make_slow_bending(count: int) -> SlowBending:
    return SlowBending(padded_rows(count), padded_rows(count))


@routine
def bend_slowly(particles: Particles, hinges: Bends, slow: SlowBending, h: float, substeps: int) -> None:
    """`substeps` is the k of a step that begins now, or 0 within one."""
    blocks = block_count(particles.rows)
    if substeps:
        parallel_for(_look_ahead, blocks, (particles, slow, np.float32(substeps)))
        solve_hinges(slow.ahead, hinges, h * substeps)
    parallel_for(_shift, blocks, (particles.rows, slow, np.float32(1 / substeps**2 if substeps else 0)))


@routine
def _look_ahead(block: int, particles: Particles, slow: SlowBending, substeps: float) -> None:
    begin, end = block_bounds(particles.rows, block)
    for first in range(begin, end, LANES):
        position, inverse_mass = load_rows(particles.rows, first)
        ahead = position + (position - load_rows(particles.previous, first)[0]) * (substeps - np.float32(1))
        store_rows(slow.ahead, first, ahead, inverse_mass)
        store_rows(slow.shifts, first, ahead, inverse_mass)


@routine
def _shift(block: int, rows: np.ndarray, slow: SlowBending, scale: float) -> None:
    """With a `scale`, `shifts` still holds what the hinges began from."""
    begin, end = block_bounds(rows, block)
    for first in range(begin, end, LANES):
        position, inverse_mass = load_rows(rows, first)
        shift = load_rows(slow.shifts, first)[0]
        if scale:
            shift = (load_rows(slow.ahead, first)[0] - shift) * scale
            store_rows(slow.shifts, first, shift, inverse_mass)
        store_rows(rows, first, position + shift, inverse_mass)
