"""Orders constraints so that eight are solved at once, on many threads, without two of them sharing a particle.

Constraints are grouped by compact patches of particles. The patches of one phase touch no common particle, so each
is an item for a thread, and within a patch the constraints of one colour fill the lanes.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import allocating_kernel
from ..compute.numbers import LANES
from ..compute.reductions import lowest_bit
from ..geometry.bulk import stable_order

PATCH = 384  # particles, at most
_ALL_COLOURS = 2**63 - 1


class Batches(NamedTuple):
    particles: np.ndarray  # (b, particles of a constraint, 8) int32
    patch_starts: np.ndarray  # (patches + 1,) the first batch of each patch
    phase_starts: np.ndarray  # (phases + 1,) the first patch of each phase
    colour_ends: np.ndarray  # (b,) where each batch's colour ends: the batches up to there share no particle


def compact_patches(positions: np.ndarray) -> np.ndarray:
    """A patch number for each point, by halving along the longest side. Close numbers lie close together."""
    patch = np.zeros(len(positions), np.int64)
    pending, count, axes = [np.arange(len(positions))], 0, np.ascontiguousarray(positions.T)
    while pending:
        members = pending.pop()
        if len(members) <= PATCH:
            patch[members] = count
            count += 1
        else:
            places = axes.take(members, axis=1)
            members = members[np.argsort(places[np.ptp(places, axis=1).argmax()], kind="stable")]
            pending += [members[len(members) // 2 :], members[: len(members) // 2]]
    return patch


def colour_groups(starts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Greedy colours for the groups `members[starts[i] : starts[i + 1]]`. Groups of one colour share no member."""
    return _colour(starts.astype(np.int64), members.astype(np.int64), int(members.max(initial=0)) + 1)


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of equal keys begins, and at last their length."""
    changes = np.zeros(len(keys[0]) + 1, bool)
    changes[0] = changes[-1] = True
    for key in keys:
        changes[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)


def fill_lanes(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Deals runs of items into rows of eight. Returns the (rows, 8) items, and the first row of each run.

    A run's last item repeats to fill its last row: twin lanes compute and store the same numbers, which is harmless.
    """
    counts = -(-np.diff(starts) // LANES)
    first_rows = np.concatenate([[0], np.cumsum(counts)])
    run = np.repeat(np.arange(len(counts)), counts)
    firsts = starts[run] + LANES * (np.arange(len(run)) - first_rows[run])
    return np.minimum(firsts[:, None] + np.arange(LANES), starts[run + 1, None] - 1), first_rows


def make_batches(constraints: np.ndarray, patch_of: np.ndarray) -> tuple[Batches, np.ndarray]:
    """Batches (k, arity) particle numbers. Also returns the constraint in each lane, (b, 8)."""
    count, arity = constraints.shape
    patch = patch_of[constraints[:, 0]]
    order = stable_order(patch)
    patch, members = patch[order], constraints.take(order, axis=0).ravel()
    starts = run_starts(patch)
    phase = np.repeat(colour_groups(arity * starts, members), np.diff(starts))
    colour = colour_groups(arity * np.arange(count + 1), members)

    by_colour = stable_order(colour)
    by_batch = by_colour[stable_order((phase * (patch.max(initial=0) + 1) + patch)[by_colour])]
    phase, patch, colour = phase[by_batch], patch[by_batch], colour[by_batch]
    runs = run_starts(patch, colour)
    slots, first_rows = fill_lanes(runs)
    patch_runs = run_starts(patch[runs[:-1]])
    chosen = order[by_batch][slots]
    particles = np.ascontiguousarray(constraints.take(chosen, axis=0).transpose(0, 2, 1), np.int32)
    phase_starts = run_starts(phase[runs[patch_runs[:-1]]])
    return Batches(particles, first_rows[patch_runs], phase_starts, _ends_of_runs(first_rows)), chosen


def there_and_back(batches: Batches) -> Batches:
    """The batches, and then the same in reverse order."""
    table, patches, phases, colour_ends = batches
    patches, phases, colours = (
        np.append(starts, 2 * starts[-1] - starts[-2::-1]) for starts in (patches, phases, run_starts(colour_ends))
    )
    return Batches(np.r_[table, table[::-1]], patches, phases, _ends_of_runs(colours))


def in_lanes(chosen: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    """Values of each constraint, laid out as (b, columns, 8) float32."""
    return np.stack([np.asarray(column, np.float32).take(chosen) for column in columns], axis=1)


def _ends_of_runs(starts: np.ndarray) -> np.ndarray:
    return np.repeat(starts[1:], np.diff(starts))


@allocating_kernel
def _colour(starts: np.ndarray, members: np.ndarray, member_count: int) -> np.ndarray:
    """Tries 63 colours in each round, as the bits of a number."""
    colours, first, waiting = np.full(len(starts) - 1, -1, np.int64), 0, len(starts) - 1
    taken = np.empty(member_count, np.int64)
    while waiting:
        taken[:] = 0
        for group in range(len(colours)):
            if colours[group] >= 0:
                continue
            free = _ALL_COLOURS
            for slot in range(starts[group], starts[group + 1]):
                free &= ~taken[members[slot]]
            if free:
                colours[group], waiting = first + lowest_bit(free), waiting - 1
                for slot in range(starts[group], starts[group + 1]):
                    taken[members[slot]] |= free & -free
        first += 63
    return colours
