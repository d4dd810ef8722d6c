"""Sorts a tick's patches into batches of eight in which no body appears twice, and shares them among threads.

Runs of the tree's order are *regions*, the leaves of a binary tree of *nodes*: node n has the children 2n and 2n + 1.
A patch goes to the lowest node that holds both of its bodies. So nodes that are not above one another have no body in
common, most patches stay in one thread's cache, and the result does not depend on the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.memory import aligned_zeros
from ...compute.reductions import lowest_bit
from ...compute.threads import parallel_for
from ...ports.bodies import FREE
from ..collision.pairs import COUNT, FIRST, ON_MESH, Pairs, first_mesh_slot
from ..collision.patch import PATCH_ROWS

REGION = 256  # hulls
COLOURS = 62  # patches that fit none, around a body with many, get a batch each
MOVER_ROWS = 4
PATCH, OWN, OTHER, HULL, COLOUR, NODE = range(6)
# A region's movers are its bodies and then its stand-ins. Its own patches are listed from the front of its run, and
# those for higher nodes from the back.
FIRST_MOVER, FIRST_STAND_IN, MOVERS_END, FIRST_LISTED, OWN_END, FIRST_SHARED, LISTED_END = range(7)
MOVERS, LISTED, BATCHES, AWAKE_BODIES = range(4)


class Plan(NamedTuple):
    """A *mover* is an awake body, or a stand-in for something that one patch cannot push.

    The first movers, one for each node, only fill spare lanes.
    """

    counts: np.ndarray  # (4,) int64: the room needed for MOVERS, LISTED and BATCHES; AWAKE_BODIES
    regions: np.ndarray  # (r, 16) int64
    mover_of: np.ndarray  # (b, 2) int32: a body's mover, or 0; its region's node
    movers: np.ndarray  # (m, 2) int32: a body, or -1; for a stand-in, the slot of its patch
    colours: np.ndarray  # (m, 2) int64: a bit for each colour that the mover has in its region, and above it
    listed: np.ndarray  # (p, 6) int32: as `lanes`, then COLOUR and NODE
    cursors: np.ndarray  # (nodes, 64) int32: each colour's number of patches, and later its next lane
    node_start: np.ndarray  # (nodes + 1,) int64, in batches
    lanes: np.ndarray  # (batches, 4, 8) int32: first rows of the PATCH, its OWN mover and the OTHER; the owner HULL


def make_plan(bodies: int, hulls: int, listed: int, batches: int) -> Plan:
    regions = -(-hulls // REGION)
    nodes = 2 << (regions - 1).bit_length()
    return Plan(
        np.zeros(4, np.int64),
        aligned_zeros((regions, 16), np.int64),
        np.zeros((bodies, 2), np.int32),
        np.zeros((nodes + bodies + listed, 2), np.int32),
        np.zeros((nodes + bodies + listed, 2), np.int64),
        np.zeros((listed, 6), np.int32),
        aligned_zeros((nodes, 64), np.int32),
        np.zeros(nodes + 1, np.int64),
        aligned_zeros((batches, 4, 8), np.int32),
    )


@inline
def node_of(plan: Plan, region: int) -> int:
    return len(plan.cursors) // 2 + region


@inline
def is_touching(plan: Plan, body: int) -> bool:
    mover = plan.mover_of[body, 0]
    return (plan.colours[mover, 0] | plan.colours[mover, 1]) != 0


@inline
def listed_rows(plan: Plan, run: int) -> range:
    """Each region has two runs of rows in `plan.listed`: its own patches, and those that it shares."""
    own = plan.regions[run >> 1]
    return range(own[FIRST_SHARED], own[LISTED_END]) if run & 1 else range(own[FIRST_LISTED], own[OWN_END])


@inline
def bodies_of(plan: Plan, row: int) -> tuple[int, int, bool]:
    """A listed patch's own body; the other, or -1 for a collider; and whether the patch can move that other."""
    own, other = plan.listed[row, OWN] // MOVER_ROWS, plan.listed[row, OTHER] // MOVER_ROWS
    return int64(plan.movers[own, 0]), int64(plan.movers[other, 0]), plan.movers[other, 1] == 0


@inline
def regions_an_item(plan: Plan) -> int:
    """A few bodies are not worth waking a thread for."""
    return 1 if plan.counts[AWAKE_BODIES] > 64 else len(plan.regions)


@kernel
def plan_batches(
    plan: Plan, pairs: Pairs, order: np.ndarray, hull_body: np.ndarray, mode: np.ndarray, awake: np.ndarray
) -> bool:
    """False if the plan is too small; its counts then say what is needed, as far as is known."""
    _number_bodies(plan, pairs.lists, order, hull_body, mode, awake)
    if plan.counts[LISTED] > len(plan.listed):
        return False
    size = regions_an_item(plan)
    parallel_for(_list_regions, len(plan.regions) // size, (size, plan, pairs, order, hull_body))
    for node in range(len(plan.cursors) // 2):
        for colour in range(COLOURS + 1):
            plan.cursors[node, colour] = 0
    for region in range(len(plan.regions)):
        for index in range(plan.regions[region, FIRST_SHARED], plan.regions[region, LISTED_END]):
            _give_colour(plan, index, int64(1))

    batches = 0
    for node in range(len(plan.cursors)):
        plan.node_start[node] = batches
        for colour in range(COLOURS + 1 if node < node_of(plan, len(plan.regions)) else 0):
            patches, plan.cursors[node, colour] = plan.cursors[node, colour], 8 * batches
            batches += (patches + 7) >> 3 if colour < COLOURS else patches
    plan.node_start[-1] = plan.counts[BATCHES] = batches
    if batches > len(plan.lanes):
        return False
    for node in range(len(plan.cursors) // 2):
        clear_lanes(plan, node)
    for region in range(len(plan.regions)):
        fill_lanes(plan, plan.regions[region, FIRST_SHARED], plan.regions[region, LISTED_END])
    return True


@routine
def _number_bodies(
    plan: Plan, lists: np.ndarray, order: np.ndarray, hull_body: np.ndarray, mode: np.ndarray, awake: np.ndarray
) -> None:
    """Also sets aside for each region as many rows as its hulls have pairs."""
    for body in range(len(plan.mover_of)):
        plan.mover_of[body, 0] = 0
    mover, listed = len(plan.cursors), 0
    for region in range(len(plan.regions)):
        own = plan.regions[region]
        own[FIRST_MOVER], own[FIRST_LISTED] = mover, listed
        for hull in order[region * REGION : (region + 1) * REGION]:
            body = hull_body[hull]
            if awake[body] and mode[body] == FREE:
                listed += lists[hull, COUNT] + lists[hull, ON_MESH]
                if not plan.mover_of[body, 0]:
                    plan.mover_of[body, 0], plan.mover_of[body, 1] = mover, node_of(plan, region)
                    mover += 1
        own[FIRST_STAND_IN], own[LISTED_END] = mover, listed
        mover += listed - own[FIRST_LISTED]
    plan.counts[MOVERS], plan.counts[LISTED] = mover, listed
    plan.counts[AWAKE_BODIES] = mover - listed - len(plan.cursors)


@inline
def _common_node(first: int, second: int) -> int:
    while first != second:
        first, second = (first >> 1, second) if first > second else (first, second >> 1)
    return first


@routine
def _list_regions(item: int, size: int, plan: Plan, pairs: Pairs, order: np.ndarray, hull_body: np.ndarray) -> None:
    for region in range(item * size, (item + 1) * size):
        own, home = plan.regions[region], node_of(plan, region)
        own[MOVERS_END], own[OWN_END], own[FIRST_SHARED] = own[FIRST_STAND_IN], own[FIRST_LISTED], own[LISTED_END]
        for colour in range(COLOURS + 1):
            plan.cursors[home, colour] = 0
        for mover in range(own[FIRST_MOVER], own[FIRST_STAND_IN]):
            plan.colours[mover, 0] = plan.colours[mover, 1] = 0
        for hull in order[region * REGION : (region + 1) * REGION]:
            body, run = hull_body[hull], pairs.lists[hull]
            mover, body_home = plan.mover_of[body, 0], int64(plan.mover_of[body, 1])
            if mover and body_home == home:
                plan.movers[mover, 0], plan.movers[mover, 1] = body, 0
            for index in range(-run[ON_MESH], run[COUNT] if mover else -run[ON_MESH]):
                slot = run[FIRST] + index if index >= 0 else first_mesh_slot(int64(hull)) - 1 - index
                if pairs.links[slot].touches:
                    other_body = int64(hull_body[pairs.links[slot].other] if index >= 0 else -1)
                    _list_patch(
                        plan, region, int64(hull), slot, int64(mover), _common_node(home, body_home), other_body
                    )


@inline
def _list_patch(plan: Plan, region: int, hull: int, slot: int, mover: int, node: int, other_body: int) -> None:
    own = plan.regions[region]
    if other_body >= 0 and plan.mover_of[other_body, 0]:
        other, node = int64(plan.mover_of[other_body, 0]), _common_node(node, int64(plan.mover_of[other_body, 1]))
    else:
        other, own[MOVERS_END] = own[MOVERS_END], own[MOVERS_END] + 1
        plan.movers[other, 0], plan.movers[other, 1] = other_body, slot
        plan.colours[other, 0] = plan.colours[other, 1] = 0
    is_own = node == node_of(plan, region)
    index = own[OWN_END] if is_own else own[FIRST_SHARED] - 1
    own[OWN_END], own[FIRST_SHARED] = own[OWN_END] + is_own, own[FIRST_SHARED] - (not is_own)
    entry = plan.listed[index]
    entry[PATCH], entry[OWN], entry[OTHER] = slot * PATCH_ROWS, mover * MOVER_ROWS, other * MOVER_ROWS
    entry[HULL], entry[NODE] = hull, node
    if is_own:
        _give_colour(plan, index, int64(0))


@inline
def _give_colour(plan: Plan, index: int, level: int) -> None:
    entry = plan.listed[index]
    own, other = entry[OWN] // MOVER_ROWS, entry[OTHER] // MOVER_ROWS
    colour = lowest_bit(~(plan.colours[own, level] | plan.colours[other, level]))
    bit = 1 << colour if colour < COLOURS else 0
    plan.colours[own, level] |= bit
    plan.colours[other, level] |= bit
    plan.cursors[entry[NODE], colour] += 1
    entry[COLOUR] = colour


@routine
def clear_lanes(plan: Plan, node: int) -> None:
    for batch in range(plan.node_start[node], plan.node_start[node + 1]):
        for which in range(8):
            plan.lanes[batch, PATCH, which] = plan.lanes[batch, HULL, which] = 0
            plan.lanes[batch, OWN, which] = plan.lanes[batch, OTHER, which] = node * MOVER_ROWS


@routine
def fill_lanes(plan: Plan, first: int, end: int) -> None:
    """Puts these listed patches into their batches. A region's own are left to the thread that solves it."""
    for index in range(first, end):
        node, colour = plan.listed[index, NODE], plan.listed[index, COLOUR]
        place = plan.cursors[node, colour]
        for column in range(4):
            plan.lanes[place >> 3, column, place & 7] = plan.listed[index, column]
        plan.cursors[node, colour] += 1 if colour < COLOURS else 8
