"""Deals contacts out to threads and lanes so that no two of them move a row at once.

Phases run one after another. The groups of a phase share no row, so threads take one each; the eight contacts of a
batch share none either. The deal depends on the contacts alone, never on the number of threads.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.reductions import lowest_bit
from ...compute.threads import parallel_for

PHASES = 4  # the last has a single group, for what the others left
MOST_GROUPS = 16
BODY_GROUP = PHASES * MOST_GROUPS  # contacts with rigid bodies all move the body, so they are taken one by one
GROUPS = BODY_GROUP + 1

_COLOURS = 62
_BINS = 1024
_FEWEST_TO_SHARE = 600  # contacts


class Schedule(NamedTuple):
    widths: np.ndarray  # (PHASES,) int64: the number of groups
    members: np.ndarray  # (GROUPS + 1,) int64: where each group begins in `order`
    batches: np.ndarray  # (GROUPS, 3) int64: its first batch, its first of single rows, and its end
    order: np.ndarray  # (contacts,) int32: contact numbers, group by group
    places: np.ndarray  # (contacts,) int32: 8 * batch + lane within the group, in that order


class Scratch(NamedTuple):
    claims: np.ndarray  # (cloth rows,) int8: the last group to take the row
    colours: np.ndarray  # (PHASES, cloth rows) int64: zero between calls
    bins: np.ndarray  # (_BINS,) int64
    tallies: np.ndarray  # (GROUPS, 2 * _COLOURS + 1) int64


def new_scratch(cloth_rows: int) -> Scratch:
    return Scratch(
        np.empty(cloth_rows, np.int8),
        np.zeros((PHASES, cloth_rows), np.int64),
        np.empty(_BINS, np.int64),
        np.empty((GROUPS, 2 * _COLOURS + 1), np.int64),
    )


def new_schedule(contacts: int) -> Schedule:
    return Schedule(
        np.zeros(PHASES, np.int64),
        np.zeros(GROUPS + 1, np.int64),
        np.zeros((GROUPS, 3), np.int64),
        np.empty(contacts, np.int32),
        np.empty(contacts, np.int32),
    )


@kernel
def deal(rows: np.ndarray, body_of_row: np.ndarray, scratch: Scratch, schedule: Schedule) -> int:
    """Fills a new schedule, and returns the number of batches."""
    groups, waiting, left = schedule.places, schedule.order, 0  # both are free until the sort below
    for contact in range(len(rows)):
        if max(body_of_row[rows[contact, 0]], body_of_row[rows[contact, 3]]) >= 0:
            groups[contact] = BODY_GROUP
        else:
            waiting[left] = contact
            left += 1
    for row in range(len(scratch.claims)):
        scratch.claims[row] = -1
    for phase in range(PHASES):
        width = min(left, 1)
        while phase < PHASES - 1 and width < MOST_GROUPS and left > _FEWEST_TO_SHARE * width**3:
            width *= 2
        schedule.widths[phase] = width
        left = _claim_rows(rows, waiting[:left], phase * MOST_GROUPS, width, scratch, groups)

    members = schedule.members
    for contact in range(len(rows)):
        members[groups[contact]] += 1
    for group in range(GROUPS):
        members[group + 1] += members[group]
    for contact in range(len(rows) - 1, -1, -1):
        members[groups[contact]] -= 1
        schedule.order[members[groups[contact]]] = contact

    parallel_for(_colour, GROUPS, (rows, scratch, schedule))
    total = 0
    for group in range(GROUPS):
        for column in range(3):
            schedule.batches[group, column] += total
        total = schedule.batches[group, 2]
    return total


@inline
def cloth_slots(rows: np.ndarray, contact: int, cloth_rows: int) -> tuple[int, int]:
    """The run of the contact's four rows that are cloth."""
    first = end = 0
    for slot in range(4):
        is_cloth = int(rows[np.uint64(contact), slot] < cloth_rows)
        first, end = first + (1 - is_cloth), end + is_cloth
    return (0, end) if rows[np.uint64(contact), 0] < cloth_rows else (first, 4)


@routine
def _claim_rows(
    rows: np.ndarray, waiting: np.ndarray, base: int, width: int, scratch: Scratch, groups: np.ndarray
) -> int:
    """Shares contacts evenly by their first row, which keeps a thread near the rows in its cache.

    Those with a row that another group took stay waiting. Returns their number.
    """
    if width < 2:
        for contact in waiting:
            groups[contact] = base
        return 0
    claims, bins, shift, left, before = scratch.claims, scratch.bins, 0, 0, 0
    while len(claims) >> shift >= _BINS:
        shift += 1
    for index in range(_BINS):
        bins[index] = 0
    for contact in waiting:
        bins[min(rows[contact, 0], rows[contact, 3]) >> shift] += 1
    for index in range(_BINS):
        bins[index], before = base + min(before * width // len(waiting), width - 1), before + bins[index]
    for contact in waiting:
        group, taken = bins[min(rows[contact, 0], rows[contact, 3]) >> shift], False
        first, end = cloth_slots(rows, contact, len(claims))
        for slot in range(first, end):
            claim = claims[np.uint32(rows[contact, slot])]
            taken |= (claim >= base) & (claim != group)
        if taken:
            waiting[left] = contact
            left += 1
        else:
            groups[contact] = group
            for slot in range(first, end):
                claims[np.uint32(rows[contact, slot])] = group
    return left


@routine
def _colour(group: int, rows: np.ndarray, scratch: Scratch, schedule: Schedule) -> None:
    """Gives each contact the first colour that its rows lack, and each colour whole batches."""
    begin, stop = schedule.members[group], schedule.members[group + 1]
    if group == BODY_GROUP or begin == stop:
        for member in range(begin, stop):
            schedule.places[member] = member - begin
        schedule.batches[group, 1] = schedule.batches[group, 2] = (stop - begin + 7) // 8
        return
    used, tally = scratch.colours[group // MOST_GROUPS], scratch.tallies[group]
    for kind in range(len(tally)):
        tally[kind] = 0
    for member in range(begin, stop):
        contact, taken = schedule.order[member], 0
        first, end = cloth_slots(rows, contact, len(used))
        for slot in range(first, end):
            taken |= used[np.uint32(rows[contact, slot])]
        colour = lowest_bit(~taken | 1 << _COLOURS)
        for slot in range(first, end):
            used[np.uint32(rows[contact, slot])] |= 1 << colour
        # Kind 0 found no colour and gets a batch each. Single rows come last, so that obstacles have the last word.
        kind = 0 if colour == _COLOURS else 1 + colour + _COLOURS * int(end - first == 1)
        schedule.places[member] = kind
        tally[kind] += 1 if kind else 8
    place = 0
    for kind in range(len(tally)):
        if kind == 1 + _COLOURS:
            schedule.batches[group, 1] = place // 8
        tally[kind], place = place, place + (tally[kind] + 7) // 8 * 8
    schedule.batches[group, 2] = place // 8
    for member in range(begin, stop):
        kind, contact = schedule.places[member], schedule.order[member]
        schedule.places[member] = tally[kind]
        tally[kind] += 1 if kind else 8
        for slot in range(4):
            if rows[contact, slot] < len(used):
                used[np.uint32(rows[contact, slot])] = 0
