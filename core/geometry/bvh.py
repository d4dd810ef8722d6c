"""A bounding volume hierarchy over boxes: built once, refitted when they move, and walked without a stack.

It suits boxes that keep their neighbours, as a mesh's triangles do. Loose bodies have `rigid/collision/tree.py`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import allocating_kernel, inline, kernel, routine
from ..compute.vec import Vec3, load3, maximum, minimum, store3

LEAF_SIZE = 4


class Bvh(NamedTuple):
    """Nodes are in depth-first order, so a node's first child is the next node."""

    bounds: np.ndarray  # (nodes, 2, 3) float32: low and high corner
    links: np.ndarray  # (nodes, 3) int32: the node after this subtree; a leaf's first item; its count, or 0
    items: np.ndarray  # (boxes,) int32: box numbers, leaf by leaf
    boxes: np.ndarray  # (boxes, 2, 3) float32, by box number; after a change call `refit`


class Walk(NamedTuple):
    """A search under way: `walk = first_overlap(...)`, then `next_overlap` for as long as `walk.item >= 0`."""

    item: int
    node: int
    place: int  # among the node's items


def build_bvh(boxes: np.ndarray) -> Bvh:
    boxes = np.ascontiguousarray(boxes, np.float32).reshape(-1, 2, 3)
    links, items = _split(np.ascontiguousarray(boxes.mean(axis=1)))
    tree = Bvh(np.empty((len(links), 2, 3), np.float32), links, items, boxes)
    refit(tree, 0)
    return tree


def bvh_around(corners: np.ndarray, margin: float = 0.0) -> Bvh:
    """Over (n, k, 3) groups of points, such as triangles. The boxes allow for their own rounding to float32."""
    margin += 2e-7 * np.abs(corners).max(initial=0)
    return build_bvh(np.stack([corners.min(axis=1) - margin, corners.max(axis=1) + margin], axis=1))


def join_bvhs(trees: Sequence[Bvh]) -> Bvh:
    """Several trees as one. Their boxes are numbered on from one to the next; the first one's nodes stay first."""
    firsts = np.cumsum([0, *(len(tree.boxes) for tree in trees)])
    centres = np.array([tree.bounds[:1].sum(axis=(0, 1)) for tree in trees])

    def links_of(members: np.ndarray, first_node: int) -> np.ndarray:
        if len(members) == 1:
            return trees[members[0]].links + np.array([first_node, firsts[members[0]], 0], np.int32)
        axis = np.ptp(centres[members], axis=0).argmax()
        near, far = np.array_split(members[centres[members, axis].argsort(kind="stable")], 2)
        left = links_of(near, first_node + 1)
        right = links_of(far, first_node + 1 + len(left))
        return np.concatenate([np.array([[right[0, 0], 0, 0]], np.int32), left, right])

    others = 1 + np.flatnonzero([len(tree.boxes) for tree in trees[1:]])
    links = np.concatenate([trees[0].links, *([links_of(others, len(trees[0].links))] if len(others) else [])])
    items = np.concatenate([tree.items + first for tree, first in zip(trees, firsts, strict=False)]).astype(np.int32)
    joined = Bvh(np.empty((len(links), 2, 3), np.float32), links, items, np.concatenate([tree.boxes for tree in trees]))
    refit(joined, 0)
    return joined


def triangle_boxes(triangles: np.ndarray, *poses: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """The box of each triangle over one or more sets of vertex positions."""
    corners = [pose[triangles[:, corner]] for pose in poses for corner in range(3)]
    return np.stack([np.minimum.reduce(corners) - margin, np.maximum.reduce(corners) + margin], axis=1)


@allocating_kernel
def _split(centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Halves each node at the middle of its longest side."""
    count = len(centres)
    items = np.empty(count, np.int32)
    for item in range(count):
        items[item] = item
    links = np.empty((2 * count, 3), np.int32)
    pending = np.empty((count + 1, 2), np.int32)
    pending[0, 0], pending[0, 1] = 0, count
    depth, nodes = min(count, 1), 0
    while depth:
        depth -= 1
        first, end = pending[depth, 0], pending[depth, 1]
        is_leaf = end - first <= LEAF_SIZE
        links[nodes, 1], links[nodes, 2] = first, end - first if is_leaf else 0
        nodes += 1
        if not is_leaf:
            middle = _partition(centres, items, first, end)
            pending[depth, 0], pending[depth + 1, 0], pending[depth + 1, 1] = middle, first, middle
            depth += 2
    for node in range(nodes - 1, -1, -1):
        links[node, 0] = node + 1 if links[node, 2] else links[links[node + 1, 0], 0]
    return links[:nodes], items


@routine
def _partition(centres: np.ndarray, items: np.ndarray, first: int, end: int) -> int:
    low = high = load3(centres, items[first])
    for slot in range(first, end):
        centre = load3(centres, items[slot])
        low, high = minimum(low, centre), maximum(high, centre)
    size, mean = high - low, (low + high) * 0.5
    axis, cut = (0, mean.x) if size.x >= max(size.y, size.z) else (1, mean.y) if size.y >= size.z else (2, mean.z)
    middle = first
    for slot in range(first, end):
        if centres[items[slot], axis] < cut:
            items[slot], items[middle] = items[middle], items[slot]
            middle += 1
    return middle if first < middle < end else (first + end) // 2


@inline
def load_box(boxes: np.ndarray, index: Any) -> tuple[Vec3, Vec3]:
    return load3(boxes, (index, 0)), load3(boxes, (index, 1))


@inline
def store_box(boxes: np.ndarray, index: Any, low: Vec3, high: Vec3) -> None:
    store3(boxes, (index, 0), low)
    store3(boxes, (index, 1), high)


@inline
def overlaps(boxes: np.ndarray, index: Any, low: Vec3, high: Vec3) -> bool:
    other_low, other_high = load_box(boxes, index)
    gap = maximum(other_low - high, low - other_high)
    return maximum(gap.x, maximum(gap.y, gap.z)) <= 0


@kernel
def refit(tree: Bvh, first_node: int) -> None:
    """Brings the bounds of the nodes from this one on up to date with `tree.boxes`."""
    for node in range(len(tree.links) - 1, first_node - 1, -1):
        first, count = tree.links[node, 1], tree.links[node, 2]
        if count:
            low, high = load_box(tree.boxes, tree.items[first])
            for slot in range(first + 1, first + count):
                more_low, more_high = load_box(tree.boxes, tree.items[slot])
                low, high = minimum(low, more_low), maximum(high, more_high)
        else:
            low, high = load_box(tree.bounds, node + 1)
            more_low, more_high = load_box(tree.bounds, tree.links[node + 1, 0])
            low, high = minimum(low, more_low), maximum(high, more_high)
        store_box(tree.bounds, node, low, high)


@inline
def slots_of(tree: Bvh, node: int) -> range:
    """Its places in `tree.items`: none unless the node is a leaf."""
    return range(tree.links[node, 1], tree.links[node, 1] + tree.links[node, 2])


@inline
def skip(tree: Bvh, node: int) -> int:
    """The node after this one's subtree. A search that enters the subtree goes on to `node + 1` instead."""
    return int64(tree.links[node, 0])


@inline
def first_overlap(tree: Bvh, low: Vec3, high: Vec3) -> Walk:
    """Begins a search for the boxes that touch the given one."""
    return next_overlap(tree, low, high, Walk(-1, 0, 0))


@routine
def next_overlap(tree: Bvh, low: Vec3, high: Vec3, walk: Walk) -> Walk:
    _, node, place = walk
    while node < len(tree.links):
        if place == 0 and not overlaps(tree.bounds, node, low, high):
            node = skip(tree, node)
        elif place >= tree.links[node, 2]:
            node, place = node + 1, 0
        else:
            item, place = int64(tree.items[tree.links[node, 1] + place]), place + 1
            if overlaps(tree.boxes, item, low, high):
                return Walk(item, node, place)
    return Walk(-1, node, place)
