"""Sorts a tick's patches into batches of eight, and those into colours within which no body appears twice."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel
from ..compute.memory import aligned_zeros
from ..compute.reductions import lowest_bit
from .bodies import FREE
from .pairs import COUNT, FIRST, ON_MESH, Pairs, first_mesh_slot
from .patches import PATCH_ROWS

COLOURS = 62  # patches that fit none, around a body with many, get a batch each and are solved in turn
MOVER_ROWS = 4
PATCH, OWN, OTHER, HULL = range(4)
MOVERS, PATCHES, BATCHES = range(3)


class Plan(NamedTuple):
    """A *mover* is an awake body, or a stand-in for something that one patch cannot push. Mover 0 fills spare lanes."""

    counts: np.ndarray  # (3,) int64: MOVERS, PATCHES, BATCHES
    mover_of: np.ndarray  # (b,) int32, or 0
    colours_of: np.ndarray  # (b,) int64: a bit for each colour that the body is in
    movers: np.ndarray  # (m, 2) int32: a body, or -1; for a stand-in, the slot of its patch, or else 0
    listed: np.ndarray  # (p, 5) int32: as `lanes`, then its colour
    lanes: np.ndarray  # (batches, 4, 8) int32: first rows of the PATCH, its OWN mover and the OTHER; the owner HULL
    colour_start: np.ndarray  # (COLOURS + 2,) int64, in batches


def make_plan(bodies: int, patches: int, batches: int) -> Plan:
    return Plan(
        np.zeros(3, np.int64),
        np.zeros(bodies, np.int32),
        np.zeros(bodies, np.int64),
        np.zeros((1 + bodies + patches, 2), np.int32),
        np.zeros((patches, 5), np.int32),
        aligned_zeros((batches, 4, 8), np.int32),
        np.zeros(COLOURS + 2, np.int64),
    )


@inline
def _enlist(plan: Plan, body: int, slot: int) -> int:
    mover = plan.counts[MOVERS]
    plan.counts[MOVERS] += 1
    if mover < len(plan.movers):
        plan.movers[mover, 0], plan.movers[mover, 1] = body, slot
    return mover


@inline
def _mover_for(plan: Plan, body: int) -> int:
    if not plan.mover_of[body]:
        plan.mover_of[body] = _enlist(plan, body, np.int64(0))
    return plan.mover_of[body]


@kernel
def plan_batches(
    plan: Plan, pairs: Pairs, order: np.ndarray, hull_body: np.ndarray, mode: np.ndarray, awake: np.ndarray
) -> bool:
    """Goes through the hulls in the tree's order, so that each thread gets its own region. False if out of room."""
    sizes = plan.colour_start
    for body in range(len(plan.mover_of)):
        plan.mover_of[body] = plan.colours_of[body] = 0
    for colour in range(len(sizes)):
        sizes[colour] = 0
    plan.counts[MOVERS], count = 1, 0
    for hull in order:
        body = np.int64(hull_body[hull])
        if not awake[body] or mode[body] != FREE:
            continue
        own, run = _mover_for(plan, body), pairs.lists[hull]
        for index in range(-run[ON_MESH], run[COUNT]):
            slot = run[FIRST] + index if index >= 0 else first_mesh_slot(np.int64(hull)) - 1 - index
            if not pairs.links[slot].touches:
                continue
            other_body = np.int64(hull_body[pairs.links[slot].other] if index >= 0 else -1)
            is_free = other_body >= 0 and awake[other_body] and mode[other_body] == FREE
            other = _mover_for(plan, other_body) if is_free else _enlist(plan, other_body, slot)
            taken = plan.colours_of[body] | plan.colours_of[other_body if is_free else body]
            colour = lowest_bit(~taken)
            plan.colours_of[body] |= 1 << colour if colour < COLOURS else 0
            plan.colours_of[other_body if is_free else body] |= 1 << colour if colour < COLOURS else 0
            sizes[colour] += 1
            if count < len(plan.listed):
                entry = plan.listed[count]
                entry[PATCH], entry[OWN], entry[OTHER] = slot * PATCH_ROWS, own * MOVER_ROWS, other * MOVER_ROWS
                entry[HULL], entry[4] = hull, colour
            count += 1

    batches = 0
    for colour in range(COLOURS + 1):
        sizes[colour], batches = (
            8 * batches,
            batches + ((sizes[colour] + 7) // 8 if colour < COLOURS else sizes[colour]),
        )
    plan.counts[PATCHES], plan.counts[BATCHES] = count, batches
    if count > len(plan.listed) or batches > len(plan.lanes):
        return False
    _fill_lanes(plan)
    return True


@inline
def _fill_lanes(plan: Plan) -> None:
    """`colour_start` comes in as each colour's first lane, and serves as its cursor."""
    cursor = plan.colour_start
    for batch in range(plan.counts[BATCHES]):
        for column in range(4):
            for which in range(8):
                plan.lanes[batch, column, which] = 0
    for index in range(plan.counts[PATCHES]):
        colour = plan.listed[index, 4]
        for column in range(4):
            plan.lanes[cursor[colour] >> 3, column, cursor[colour] & 7] = plan.listed[index, column]
        cursor[colour] += 1 if colour < COLOURS else 8
    for colour in range(COLOURS, -1, -1):
        cursor[colour + 1] = (cursor[colour] + 7) >> 3
    cursor[0] = 0
