"""Gathers an actor's pieces into ever larger groups, as aggregation multigrid does, to precondition its stress.

Groups grow along the stiffest bonds. So a crack or a slender column ends up between large groups, where the soft
motions that it allows are found in one step.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, routine

NO_NODE = -1


class Aggregates(NamedTuple):
    """Nodes are the pieces, and then the groups, each after its members. The rest is scratch."""

    parent: np.ndarray  # (2n,) int32
    first_link: np.ndarray  # (2n,) int32
    coupling: np.ndarray  # (2n,) the stiffness between each node and the one that is being aggregated
    ends: np.ndarray  # (2b, 2) int32: each bond between two nodes of the present level, in both directions
    stiffness: np.ndarray  # (2b,)
    next_link: np.ndarray  # (2b,) int32: from the same node


def make_aggregates(pieces: int, bonds: int) -> Aggregates:
    parent, first_link = np.zeros((2, 2 * pieces), np.int32)
    ends, next_link = np.zeros((2 * bonds, 2), np.int32), np.zeros(2 * bonds, np.int32)
    return Aggregates(parent, first_link, np.zeros(2 * pieces), ends, np.zeros(2 * bonds), next_link)


@routine
def aggregate(groups: Aggregates, count: int, ends: np.ndarray, stiffness: np.ndarray) -> int:
    """Level by level, each node joins its most stiffly coupled neighbour. Returns the number of nodes."""
    links = int64(0)
    for spring in range(len(ends)):
        if ends[spring, 1] != NO_NODE:
            for side in range(2):
                _set_link(groups, links + side, ends[spring, side], ends[spring, 1 - side], stiffness[spring])
            links += 2
    first, end = 0, count
    while end > first:
        for node in range(first, end):
            groups.parent[node] = groups.first_link[node] = NO_NODE
        for link in range(links):
            node = groups.ends[link, 0]
            groups.next_link[link], groups.first_link[node] = groups.first_link[node], link
        top = end
        for node in range(first, end):
            if groups.parent[node] == NO_NODE and groups.first_link[node] != NO_NODE:
                neighbour = _closest(groups, node)
                if groups.parent[neighbour] == NO_NODE:
                    groups.parent[neighbour] = top
                    top += 1
                groups.parent[node] = groups.parent[neighbour]
        kept = int64(0)
        for link in range(links):
            node, neighbour = groups.parent[groups.ends[link, 0]], groups.parent[groups.ends[link, 1]]
            if node != neighbour:
                _set_link(groups, kept, node, neighbour, groups.stiffness[link])
                kept += 1
        links, first, end = kept, end, top
    return end


@inline
def _set_link(groups: Aggregates, link: int, node: int, neighbour: int, stiffness: float) -> None:
    groups.ends[link, 0], groups.ends[link, 1], groups.stiffness[link] = node, neighbour, stiffness


@inline
def _closest(groups: Aggregates, node: int) -> int:
    link = groups.first_link[node]
    closest = groups.ends[link, 1]
    while link != NO_NODE:
        neighbour = groups.ends[link, 1]
        groups.coupling[neighbour] += groups.stiffness[link]
        if groups.coupling[neighbour] > groups.coupling[closest]:
            closest = neighbour
        link = groups.next_link[link]
    link = groups.first_link[node]
    while link != NO_NODE:
        groups.coupling[groups.ends[link, 1]] = 0.0
        link = groups.next_link[link]
    return closest
