"""More passes for the few bodies that take a blow which one pass would turn into a bounce.

That happens when several patches are struck at once, as when a crate meets a wall of chunks: each stops the crate by
itself, and together they throw it back. It also happens when a light body is caught between a heavy one and the
ground: the impulse builds up over many passes and takes as many to fade, like a spring.
"""

from typing import Any

from numba import boolean

from ...compute.jit import inline, routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes
from ...compute.reductions import lowest_bit
from ..tolerances import HARD_BLOW, HARD_MASS_RATIO, HARD_PATCHES, MOST_EXTRA_PASSES
from .batches import OTHER, OWN
from .constraints import (
    APPROACH,
    BATCH_ROWS,
    DIAGONAL,
    GAP,
    MASS,
    OFF_DIAGONAL,
    POINT_ROWS,
    POINTS,
    PUSH,
    REPEATS,
    Work,
    solve,
)

_MARKED, _IS_BUSY = 1, 2  # spare lanes of a batch's row REPEATS; the first holds a bit for each lane


@inline
def _hard_lanes(work: Work, batch: int, dt: float) -> tuple[int, int]:
    """The patches that will strike within the time, and those that pushed as hard as that in the last substep."""
    rows, striking, crushing = work.batches[batch], 0, 0
    for row in range(POINTS, BATCH_ROWS, POINT_ROWS):
        approach = load_lanes(rows, row + APPROACH)
        striking |= lane_bits((approach > HARD_BLOW) & (load_lanes(rows, row + GAP) < approach * dt))
        crushing |= lane_bits(load_lanes(rows, row + PUSH) > load_lanes(rows, row + MASS) * HARD_BLOW)
    return striking, crushing


@routine
def mark_hard_blows(work: Work, first: int, end: int, dt: float) -> None:
    """Marks, among these prepared batches, those with any patch of such a body.

    Each mover's count of blows is kept in a spare column of its response.
    """
    counts, inverse_mass, any_is_hard = work.response[OFF_DIAGONAL:], work.response[DIAGONAL:], False
    for batch in range(first, end):
        striking, crushing = _hard_lanes(work, batch, dt)
        waiting, work.batches[batch, REPEATS, _MARKED] = striking | crushing, 0
        while waiting:
            which = lowest_bit(waiting)
            waiting &= waiting - 1
            for side in range(OWN, OTHER + 1):
                mover, striker = work.lanes[batch, side, which], work.lanes[batch, OWN + OTHER - side, which]
                is_stopped = inverse_mass[mover, 3] > inverse_mass[striker, 3]
                is_light = inverse_mass[mover, 3] > HARD_MASS_RATIO * inverse_mass[striker, 3] > 0
                counts[mover, 3] += HARD_PATCHES if is_light else (striking >> which & 1) * is_stopped
                any_is_hard |= counts[mover, 3] >= HARD_PATCHES
    for batch in range(first, end if any_is_hard else first):
        own, other = (
            gather_rows(counts, work.lanes, (batch, OWN))[1],
            gather_rows(counts, work.lanes, (batch, OTHER))[1],
        )
        work.batches[batch, REPEATS, _MARKED] = lane_bits((own >= HARD_PATCHES) | (other >= HARD_PATCHES))


@routine
def relax_hard_blows(work: Work, first: int, end: int, inverse_h: Any) -> None:
    """Goes over each marked batch until its marked lanes hardly change."""
    for turn in range(MOST_EXTRA_PASSES):
        any_is_busy = False
        for batch in range(first, end):
            notes = work.batches[batch, REPEATS]
            if notes[_MARKED] and (turn < 2 or notes[_IS_BUSY]):
                unsettled = int(notes[_MARKED]) & solve(work, batch, inverse_h, boolean(True), boolean(True))
                notes[_IS_BUSY], any_is_busy = unsettled, any_is_busy or unsettled != 0
        if not any_is_busy:
            break
