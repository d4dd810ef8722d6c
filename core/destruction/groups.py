"""Gathers an actor's pieces into ever larger groups, for the preconditioner of its stress.

Groups grow along the stiffest bonds. So a crack or a slender column ends up between large groups, where the soft
motions that it allows are found in one step.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine

NO_NODE = -1


class Tree(NamedTuple):
    """Nodes are the pieces, and then the groups, each after its members. The rest is scratch."""

    parent: np.ndarray  # (2n,) int32
    first_link: np.ndarray  # (2n,) int32
    pull: np.ndarray  # (2n,) the stiffness between each node and the one that is choosing
    ends: np.ndarray  # (2b, 2) int32: each bond between two nodes of the present level, in both directions
    stiffness: np.ndarray  # (2b,)
    next_link: np.ndarray  # (2b,) int32: from the same node


def make_tree(pieces: int, bonds: int) -> Tree:
    parent, first_link = np.zeros((2, 2 * pieces), np.int32)
    ends, next_link = np.zeros((2 * bonds, 2), np.int32), np.zeros(2 * bonds, np.int32)
    return Tree(parent, first_link, np.zeros(2 * pieces), ends, np.zeros(2 * bonds), next_link)


@routine
def grow_tree(tree: Tree, count: int, ends: np.ndarray, stiffness: np.ndarray) -> int:
    """Level by level, each node joins its closest neighbour. Returns the number of nodes."""
    links = 0
    for spring in range(len(ends)):
        if ends[spring, 1] != NO_NODE:
            for side in range(2):
                _set_link(tree, links + side, ends[spring, side], ends[spring, 1 - side], stiffness[spring])
            links += 2
    first, end = 0, count
    while end > first:
        for node in range(first, end):
            tree.parent[node] = tree.first_link[node] = NO_NODE
        for link in range(links):
            node = tree.ends[link, 0]
            tree.next_link[link], tree.first_link[node] = tree.first_link[node], link
        top = end
        for node in range(first, end):
            if tree.parent[node] == NO_NODE and tree.first_link[node] != NO_NODE:
                neighbour = _closest(tree, node)
                if tree.parent[neighbour] == NO_NODE:
                    tree.parent[neighbour] = top
                    top += 1
                tree.parent[node] = tree.parent[neighbour]
        kept = 0
        for link in range(links):
            node, neighbour = tree.parent[tree.ends[link, 0]], tree.parent[tree.ends[link, 1]]
            if node != neighbour:
                _set_link(tree, kept, node, neighbour, tree.stiffness[link])
                kept += 1
        links, first, end = kept, end, top
    return end


@inline
def _set_link(tree: Tree, link: int, node: int, neighbour: int, stiffness: float) -> None:
    tree.ends[link, 0], tree.ends[link, 1], tree.stiffness[link] = node, neighbour, stiffness


@inline
def _closest(tree: Tree, node: int) -> int:
    link = tree.first_link[node]
    closest = tree.ends[link, 1]
    while link != NO_NODE:
        neighbour = tree.ends[link, 1]
        tree.pull[neighbour] += tree.stiffness[link]
        if tree.pull[neighbour] > tree.pull[closest]:
            closest = neighbour
        link = tree.next_link[link]
    link = tree.first_link[node]
    while link != NO_NODE:
        tree.pull[tree.ends[link, 1]] = 0.0
        link = tree.next_link[link]
    return closest
