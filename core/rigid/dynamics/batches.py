"""Lays the dirty islands out for threads and lanes, in a way that changes no island's result.

A *task* is what one call of the substep loop solves. Small islands share one, so that their manifolds fill the lanes;
their colours, and so their order, are still their own. A large island is cut in space into *regions*, the leaves of a
binary tree of *nodes*: node n has the children 2n and 2n + 1. A manifold goes to the lowest node that holds both of
its bodies, so nodes that are not above one another have no body in common, and can be solved side by side.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, routine
from ...compute.memory import aligned_zeros
from ...compute.prefetch import prefetch
from ...compute.reductions import lowest_bit
from ..collision.manifold import MANIFOLD_ROWS
from ..collision.tree import halve
from ..constraints.contact import RESULT_ROWS
from ..constraints.solver_body import BODY_ROWS, INDEX_ROWS, ISLAND, MANIFOLD, OTHER, OWN, RESULT
from .graph import ISLAND_RECORD, NONE, Graph, is_constrained

_REGION = 256  # bodies, at most
_SHARED_TASK = 96  # manifolds, at which a task of small islands is full
_COLOURS = 62  # manifolds that fit none, around a body with many, get a batch each
_CUT, _ALONE, _SHARED = range(3)

TASKS, CUT_TASKS, NODES, BLOCKS, BATCHES, TIES, RESULTS = range(7)
TASK = np.dtype(
    [
        ("base", "i4"),  # its node n is row base + n
        ("regions", "i4"),  # a power of two; they are the nodes from that number on
        ("first_row", "i4"),  # of its islands. A cut island has a row for each node, to sum in
        ("rows", "i4"),
        ("first_member", "i4"),
        ("members", "i4"),
        ("tied_island", "i4"),  # its one island, if that has ties, or NONE
    ]
)
NODE = np.dtype(
    [
        ("first_batch", "i4"),
        ("end_batch", "i4"),
        ("first_block", "i4"),  # of eight solver bodies. The first stands still, and also fills spare lanes
        ("end_block", "i4"),
        ("bodies", "i4"),
    ]
)


class Plan(NamedTuple):
    counts: np.ndarray  # (7,) int64; the RESULTS add up over the rounds of a step
    tasks: np.ndarray  # TASK; those that are cut come first
    nodes: np.ndarray  # NODE
    cursors: np.ndarray  # (nodes, 64) int32: each colour's number of manifolds, and later its next lane
    members: np.ndarray  # (b,) int32: the bodies of each task in turn
    islands: np.ndarray  # (island rows,) as in `Graph`
    colours: np.ndarray  # (b, 2) int64: a bit for each colour that a body has in its region, and above it
    home: np.ndarray  # (b,) int32: its region's node, within its task
    solver_body: np.ndarray  # (b,) int32
    sources: np.ndarray  # (blocks x 8, 3) int32: a body or NONE; if it is animated, its manifold's slot and owner
    block_islands: np.ndarray  # (blocks, 8) int32: the island row of each solver body
    indices: np.ndarray  # as in `Work`


def make_plan(bodies: int, blocks: int, batches: int) -> Plan:
    return Plan(
        counts=np.zeros(7, np.int64),
        tasks=np.zeros(bodies, TASK),
        nodes=np.zeros(bodies + 1, NODE),
        cursors=np.zeros((bodies + 1, 64), np.int32),
        members=np.zeros(bodies, np.int32),
        islands=np.zeros(bodies + 1, ISLAND_RECORD),
        colours=np.zeros((bodies, 2), np.int64),
        home=np.zeros(bodies, np.int32),
        solver_body=np.zeros(bodies, np.int32),
        sources=np.zeros((8 * blocks, 3), np.int32),
        block_islands=np.zeros((blocks, 8), np.int32),
        indices=aligned_zeros((batches, INDEX_ROWS, 8), np.int32),
    )


@routine
def plan_tasks(plan: Plan, graph: Graph, links: np.ndarray, centre: np.ndarray, first_result: int) -> None:
    """All but `plan.islands`. If the plan is too small, its counts say what is needed."""
    _make_tasks(plan, graph)
    _place_bodies(plan, graph, centre)
    _colour(plan, graph)
    _set_aside(plan)
    if is_roomy(plan):
        _number_bodies(plan, graph)
        _fill_lanes(plan, graph, links, first_result)


@inline
def is_roomy(plan: Plan) -> bool:
    return bool(plan.counts[BLOCKS] <= len(plan.block_islands) and plan.counts[BATCHES] <= len(plan.indices))


@inline
def is_planned(graph: Graph, body: int) -> bool:
    return graph.root[body] != NONE and graph.islands[graph.root[body]].is_dirty != 0 and is_constrained(graph, body)


@routine
def _make_tasks(plan: Plan, graph: Graph) -> None:
    tasks, nodes, rows, members = 0, 0, 1, 0
    plan.counts[TIES] = 0
    for kind in (_CUT, _ALONE, _SHARED):
        filled = _SHARED_TASK
        for root in range(len(graph.root)):
            island = graph.islands[root]
            if graph.root[root] != root or not is_planned(graph, root):
                continue
            is_alone = island.ties > 0 or island.contacts >= _SHARED_TASK
            if kind != (_CUT if island.bodies > _REGION else _ALONE if is_alone else _SHARED):
                continue
            regions = 1
            while regions * _REGION < island.bodies:
                regions *= 2
            if kind != _SHARED or filled >= _SHARED_TASK:
                task = plan.tasks[tasks]
                task.base, task.regions, task.first_row, task.rows = nodes, regions, rows, 0
                task.first_member, task.members, task.tied_island = members, 0, root if island.ties else NONE
                tasks, nodes, filled = tasks + 1, nodes + 2 * regions - 1, 0
            island.task, island.row = tasks - 1, rows
            plan.tasks[tasks - 1].rows += 1
            plan.counts[TIES] += island.ties
            rows, members, filled = rows + 2 * regions - 1, members + island.bodies, filled + island.contacts
        if kind == _CUT:
            plan.counts[CUT_TASKS] = tasks
    plan.counts[TASKS], plan.counts[NODES] = tasks, nodes


@routine
def _place_bodies(plan: Plan, graph: Graph, centre: np.ndarray) -> None:
    for node in range(1, plan.counts[NODES] + 1):
        plan.nodes[node].bodies = 1
        for colour in range(_COLOURS + 1):
            plan.cursors[node, colour] = 0
    for body in range(len(graph.root)):
        if is_planned(graph, body):
            task = plan.tasks[graph.islands[graph.root[body]].task]
            plan.members[task.first_member + task.members] = body
            plan.colours[body, 0] = plan.colours[body, 1] = 0
            task.members += 1
    for number in range(plan.counts[TASKS]):
        task, parts = plan.tasks[number], 1
        members, count = plan.members[task.first_member :], int64(task.members)
        while parts < task.regions:
            for part in range(parts):
                first, middle = count * part // parts, count * (2 * part + 1) // (2 * parts)
                halve(members[first : count * (part + 1) // parts], centre, middle - first)
            parts *= 2
        for part in range(parts):
            for member in range(count * part // parts, count * (part + 1) // parts):
                plan.home[members[member]] = parts + part
                plan.nodes[task.base + parts + part].bodies += 1


@routine
def _colour(plan: Plan, graph: Graph) -> None:
    """Greedily, so that no dynamic body is twice in a colour. Also counts a solver body for each animated side."""
    for index in range(graph.found[0]):
        contact = graph.contacts[index]
        island = graph.islands[graph.root[contact.body]]
        if not island.is_dirty:
            continue
        own, other = contact.body, contact.other if contact.is_dynamic else contact.body
        node, other_node = plan.home[own], plan.home[other]
        level = int64(node != other_node)
        while node != other_node:
            node, other_node = node >> 1, other_node >> 1
        colour = lowest_bit(~(plan.colours[own, level] | plan.colours[other, level]))
        bit = 1 << colour if colour < _COLOURS else 0
        plan.colours[own, level] |= bit
        plan.colours[other, level] |= bit
        row = plan.tasks[island.task].base + node
        graph.places[index, 0], graph.places[index, 1] = row, colour
        plan.cursors[row, colour] += 1
        if contact.is_animated:
            plan.nodes[row].bodies += 1


@routine
def _set_aside(plan: Plan) -> None:
    """Gives each node its batches, and each region its blocks. A node above borrows its first region's still body."""
    batches = blocks = 0
    for number in range(plan.counts[TASKS]):
        task = plan.tasks[number]
        for own in range(2 * task.regions - 1, 0, -1):
            row = task.base + own
            node = plan.nodes[row]
            node.first_batch = batches
            for colour in range(_COLOURS + 1):
                manifolds, plan.cursors[row, colour] = plan.cursors[row, colour], 8 * batches
                batches += (manifolds + 7) >> 3 if colour < _COLOURS else manifolds
            node.end_batch = batches
            if own >= task.regions:
                node.first_block, blocks = blocks, blocks + ((node.bodies + 7) >> 3)
                node.end_block = blocks
            else:
                node.first_block = node.end_block = plan.nodes[row + own].first_block
    plan.counts[BATCHES], plan.counts[BLOCKS] = batches, blocks


@routine
def _number_bodies(plan: Plan, graph: Graph) -> None:
    for index in range(8 * plan.counts[BLOCKS]):
        plan.sources[index, 0], plan.sources[index, 1], plan.block_islands[index >> 3, index & 7] = NONE, 0, 0
    for row in range(1, plan.counts[NODES] + 1):
        node = plan.nodes[row]
        node.bodies = 1
        for batch in range(node.first_batch, node.end_batch):
            for which in range(8):
                plan.indices[batch, MANIFOLD, which] = plan.indices[batch, RESULT, which] = 0
                plan.indices[batch, ISLAND, which] = 0
                plan.indices[batch, OWN, which] = plan.indices[batch, OTHER, which] = 8 * BODY_ROWS * node.first_block
    for body in range(len(graph.root)):
        if is_planned(graph, body):
            island = graph.islands[graph.root[body]]
            index = _add_solver_body(plan, int64(plan.tasks[island.task].base + plan.home[body]), body, int64(0))
            plan.solver_body[body], plan.block_islands[index >> 3, index & 7] = index, island.row


@inline
def _add_solver_body(plan: Plan, node: int, body: int, slot: int) -> int:
    index = int64(8 * plan.nodes[node].first_block + plan.nodes[node].bodies)
    plan.nodes[node].bodies += 1
    plan.sources[index, 0], plan.sources[index, 1] = body, slot
    return index


@routine
def _fill_lanes(plan: Plan, graph: Graph, links: np.ndarray, result: int) -> None:
    for index in range(graph.found[0]):
        contact = graph.contacts[index]
        island = graph.islands[graph.root[contact.body]]
        if not island.is_dirty:
            continue
        node, colour = graph.places[index, 0], graph.places[index, 1]
        place = plan.cursors[node, colour]
        plan.cursors[node, colour] += 1 if colour < _COLOURS else 8
        indices, which = plan.indices[place >> 3], place & 7
        indices[MANIFOLD, which], indices[ISLAND, which] = contact.slot * MANIFOLD_ROWS, island.row
        indices[OWN, which], indices[RESULT, which] = plan.solver_body[contact.body] * BODY_ROWS, result * RESULT_ROWS
        if contact.is_dynamic:
            indices[OTHER, which] = plan.solver_body[contact.other] * BODY_ROWS
        elif contact.is_animated:
            driver = _add_solver_body(plan, int64(node), int64(contact.other), int64(contact.slot))
            indices[OTHER, which], plan.sources[driver, 2] = driver * BODY_ROWS, contact.body
        prefetch(links[:, None], graph.contacts[min(index + 16, len(graph.contacts) - 1)].slot)
        links[contact.slot].result, result = result, result + 1
    plan.counts[RESULTS] = result
