"""The broad phase: a complete eight-way tree over the hulls' boxes. One step of a search tests eight boxes at once.

Node n has the children 8n + 1 to 8n + 8. Its shape never changes: hulls that have wandered are sorted into it anew.
Unlike `geometry/bvh.py`, it needs no new arrays for that, and it passes over all hulls of one body in one test.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import lane_bits, load_lanes, load_lanes3, splat
from ...compute.memory import aligned_zeros
from ...compute.reductions import greatest, least, lowest_bit
from ...compute.vec import Vec3, load3, maximum, minimum, vec3

BODY, RANK = 6, 7  # the rows after the low and the high corner
MIXED = -1.0


class Tree(NamedTuple):
    # (n, 8, 8) float32: each child's box; the body that all its hulls are of, or MIXED; and their highest rank
    nodes: np.ndarray
    order: np.ndarray  # (h,) int32: the hull in each lane of the leaves; neighbours in space are near in it
    first_leaf: int


def empty_tree(hulls: int) -> Tree:
    first_leaf, room = 0, 8
    while room < hulls:
        first_leaf, room = 8 * first_leaf + 1, 8 * room
    nodes = aligned_zeros((first_leaf + (hulls + 7) // 8, 8, 8))
    nodes[:, :3], nodes[:, 3:BODY], nodes[:, BODY] = np.inf, -np.inf, MIXED
    return Tree(nodes, np.arange(hulls, dtype=np.int32), first_leaf)


@kernel
def sort_hulls(order: np.ndarray, centres: np.ndarray) -> None:
    """Halves each power-of-two run along its longest side, so that every node is a compact cluster."""
    run = 8
    while run < len(order):
        run *= 2
    while run > 8:
        for first in range(0, len(order) - run // 2, run):
            halve(order[first : first + run], centres, run // 2)
        run //= 2


@routine
def halve(order: np.ndarray, centres: np.ndarray, middle: int) -> None:
    """Reorders so that the first `middle` lie before the others along the longest side of their box."""
    low = high = load3(centres, order[0])
    for hull in order:
        low, high = minimum(low, load3(centres, hull)), maximum(high, load3(centres, hull))
    size = high - low
    axis = 0 if size.x >= max(size.y, size.z) else 1 if size.y >= size.z else 2
    first, last = 0, len(order) - 1
    while first < last:  # Hoare's selection
        pivot, left, right = centres[order[middle], axis], first, last
        while left <= right:
            while centres[order[left], axis] < pivot:
                left += 1
            while centres[order[right], axis] > pivot:
                right -= 1
            if left <= right:
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        first, last = left if right < middle else first, right if middle < left else last


@inline
def set_leaf(tree: Tree, slot: int, low: Vec3, high: Vec3, body: int, rank: float) -> None:
    node, which = tree.nodes[tree.first_leaf + (slot >> 3)], slot & 7
    node[0, which], node[1, which], node[2, which] = low.x, low.y, low.z
    node[3, which], node[4, which], node[5, which] = high.x, high.y, high.z
    node[BODY, which], node[RANK, which] = body, rank


@routine
def refit(tree: Tree) -> None:
    nodes = tree.nodes
    for node in range(len(nodes) - 1, 0, -1):
        parent, which = (node - 1) >> 3, (node - 1) & 7
        for axis in range(3):
            nodes[parent, axis, which] = least(load_lanes(nodes, (node, axis)))
            nodes[parent, axis + 3, which] = greatest(load_lanes(nodes, (node, axis + 3)))
        nodes[parent, RANK, which] = greatest(load_lanes(nodes, (node, RANK)))
        body = nodes[node, BODY, 0]
        nodes[parent, BODY, which] = body if lane_bits(load_lanes(nodes, (node, BODY)) == body) == 255 else MIXED


@inline
def _hits(tree: Tree, node: int, low: Vec3, high: Vec3, skipped: int, rank: float) -> int:
    separation = maximum(load_lanes3(tree.nodes, node, 0) - splat(high), splat(low) - load_lanes3(tree.nodes, node, 3))
    is_other = load_lanes(tree.nodes, (node, BODY)) != (skipped if skipped >= 0 else -2)
    is_wanted = is_other & (load_lanes(tree.nodes, (node, RANK)) >= rank)
    return lane_bits((maximum(separation.x, maximum(separation.y, separation.z)) <= 0) & is_wanted)


@inline
def first_hull(tree: Tree, low: Vec3, high: Vec3, skipped: int, rank: float = 0.0) -> tuple[int, int, int]:
    """Begins a walk over the hulls that touch a box.

    It leaves out those of the body `skipped` (if that is not negative), and those of a rank below `rank`.
    Returns a hull, or -1 at the end, and the two numbers that `next_hull` goes on from.
    """
    return next_hull(tree, low, high, skipped, int64(0), _hits(tree, int64(0), low, high, skipped, rank), rank)


@inline
def next_hull(
    tree: Tree, low: Vec3, high: Vec3, skipped: int, node: int, pending: int, rank: float = 0.0
) -> tuple[int, int, int]:
    """`pending` has a byte for each level, with a bit for each child that is still to be visited."""
    while pending:
        if not pending & 255:
            node, pending = (node - 1) >> 3, pending >> 8
            continue
        which = lowest_bit(pending)
        pending &= pending - 1
        if node >= tree.first_leaf:
            slot = 8 * (node - tree.first_leaf) + which
            if slot < len(tree.order):  # a box that is not finite touches even the empty lanes
                return int64(tree.order[slot]), node, pending
        elif 8 * node + 1 + which < len(tree.nodes):
            node = 8 * node + 1 + which
            pending = pending << 8 | _hits(tree, node, low, high, skipped, rank)
    return -1, node, pending


@inline
def box_of(tree: Tree, slot: int) -> tuple[Vec3, Vec3]:
    node, which = tree.nodes[tree.first_leaf + (slot >> 3)], slot & 7
    return vec3(node[0, which], node[1, which], node[2, which]), vec3(node[3, which], node[4, which], node[5, which])


@inline
def hull_ahead(tree: Tree, slot: int, distance: int) -> int:
    """For prefetching."""
    return int64(tree.order[min(slot + distance, len(tree.order) - 1)])
