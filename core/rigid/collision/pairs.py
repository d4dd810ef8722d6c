"""The pair cache. A pair keeps its slot, separating axis and manifold for as long as the two boxes overlap.

Each hull owns a run of slots, so threads never share a list. A pair belongs to its smaller hull, or to the only one
of the two that is awake. Pairs are in the order in which they met, and then in that of the other hull's number, so
the shape of the tree has no effect on the motion.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ...compute.atomics import fetch_add
from ...compute.jit import inline, kernel, routine
from ...compute.memory import aligned_zeros
from ...compute.prefetch import prefetch
from ...compute.rotation import unrotate
from ...compute.threads import parallel_for
from ...compute.vec import load3, normalized, store3, vec3
from ...geometry.runs import rows_of, starts_of
from .filters import is_ignored
from .manifold import MANIFOLD_ROWS, copy_manifold
from .placement import ANIMATED, AWAKE, RENEW, WAITING, Shapes, narrow, orientation_of, prefetch_hull
from .tree import Tree, box_of, first_hull, hull_ahead, next_hull

MESH_MANIFOLDS = 8  # the slots that each hull has for colliders. They follow slot 0, which stays empty.
FIRST, COUNT, ROOM, ON_MESH = range(4)
_HULLS_AN_ITEM = 32
_FIRST_ROOM, _SPARE_ROOM = 16, 24  # slots a hull: its own at the start, and in common for lists that grow

LINK = np.dtype(
    [
        ("other", "i4"),  # a hull, or -1 - the collider's number
        ("touches", "i4"),  # if so, the slot's manifold is valid
        ("axis", "f4", 3),  # along which they were last apart, in the owner's frame
        ("allowance", "f4"),  # m of overlap that the two had when they split, which is not undone
        ("is_found", "i2"),
        ("is_animated", "i2"),  # the other is animated, and moves
        ("result", "i4"),  # its row of the solver's results in this step
    ]
)


class Pairs(NamedTuple):
    lists: np.ndarray  # (h, 4) int32: each hull's FIRST slot, COUNT and ROOM; and its number of manifolds ON_MESH
    links: np.ndarray  # (slots,) LINK
    manifolds: np.ndarray  # (slots x MANIFOLD_ROWS, 4) float32
    used: np.ndarray  # (1,) int64: slots handed out; beyond `len(links)` when some were refused


def no_pairs(order: np.ndarray) -> Pairs:
    return _with_room(np.tile(np.array([0, 0, _FIRST_ROOM, 0], np.int32), (len(order), 1)), order, 0)


@inline
def first_mesh_slot(hull: int) -> int:
    return 1 + MESH_MANIFOLDS * hull


@inline
def prefetch_links(pairs: Pairs, hull: int) -> None:
    run = pairs.lists[hull]
    for slot in range(int64(run[FIRST]), run[FIRST] + run[COUNT], 2):
        prefetch(pairs.links[:, None], slot)


def _live_slots(lists: np.ndarray) -> np.ndarray:
    counts = np.concatenate([lists[:, ON_MESH], lists[:, COUNT]])
    return rows_of(np.concatenate([1 + MESH_MANIFOLDS * np.arange(len(lists)), lists[:, FIRST]]), counts)


def contents(pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copies of the lists, of the links in use, and of the manifolds of those that touch."""
    slots = _live_slots(pairs.lists)
    links = pairs.links[slots]
    return pairs.lists.copy(), links, pairs.manifolds.reshape(-1, MANIFOLD_ROWS, 4)[slots[links["touches"] != 0]]


def repacked(lists: np.ndarray, links: np.ndarray, manifolds: np.ndarray, order: np.ndarray, extra: int = 0) -> Pairs:
    """The reverse of `contents`, with the hulls' runs in the given order and with room to grow."""
    lists = lists.copy()
    lists[:, ROOM] = lists[:, COUNT] + lists[:, COUNT] // 2
    pairs = _with_room(lists, order, 2 * len(links) + extra)
    slots = _live_slots(lists)
    pairs.links[slots] = links
    touching = slots[links["touches"] != 0]
    pairs.manifolds.reshape(-1, MANIFOLD_ROWS, 4)[touching] = manifolds.reshape(-1, MANIFOLD_ROWS, 4)
    return pairs


def _with_room(lists: np.ndarray, order: np.ndarray, extra: int) -> Pairs:
    """Empty slots for lists whose ROOM is set."""
    start = 1 + MESH_MANIFOLDS * len(lists) + starts_of(lists[order, ROOM])
    lists[order, FIRST] = start[:-1]
    room, used = int(start[-1]) + _SPARE_ROOM * len(lists) + extra, start[-1:].astype(np.int64)
    return Pairs(lists, aligned_zeros((room,), LINK), aligned_zeros((room * MANIFOLD_ROWS, 4)), used)


@inline
def _owns(shapes: Shapes, number: int, other_number: int) -> bool:
    hull, other = shapes.hulls[number], shapes.hulls[other_number]
    if other.state == WAITING or is_ignored(shapes.ignored, hull.uid, other.uid):
        return False
    if hull.state != AWAKE:  # it is animated: it wakes sleepers, and may break static bodies, moving or not
        return other.state < ANIMATED or (other.state == ANIMATED and other.is_static > hull.is_static)
    is_smaller = hull.radius < other.radius or (hull.radius == other.radius and number < other_number)
    return other.state != AWAKE or is_smaller


@kernel
def update_pairs(shapes: Shapes, tree: Tree, pairs: Pairs, stale: np.ndarray) -> None:
    """Updates the list of each hull that moves. A list that finds no room stays as it was, for a second call."""
    items = (len(tree.order) + _HULLS_AN_ITEM - 1) // _HULLS_AN_ITEM
    parallel_for(_update_some, items, (shapes, tree, pairs, stale))


@routine
def _update_some(item: int, shapes: Shapes, tree: Tree, pairs: Pairs, stale: np.ndarray) -> None:
    for leaf in range(item * _HULLS_AN_ITEM, min((item + 1) * _HULLS_AN_ITEM, len(tree.order))):
        number = int64(tree.order[leaf])
        prefetch(pairs.lists, hull_ahead(tree, leaf, 8))
        prefetch_hull(shapes, hull_ahead(tree, leaf, 8))
        prefetch_links(pairs, hull_ahead(tree, leaf, 2))
        if shapes.hulls[number].state >= ANIMATED and _add_pairs(shapes, tree, pairs, leaf):
            _drop_pairs(shapes, pairs, number, stale)


@inline
def _add_pairs(shapes: Shapes, tree: Tree, pairs: Pairs, leaf: int) -> bool:
    """Also marks the pairs that are still there. Returns whether there was room."""
    number = int64(tree.order[leaf])
    hull, run, links = shapes.hulls[number], pairs.lists[number], pairs.links
    known, (low, high) = int64(run[COUNT]), box_of(tree, leaf)
    rank = hull.radius if hull.state == AWAKE else 0.0
    found, node, pending = first_hull(tree, low, high, int64(hull.body), rank)
    while found >= 0:
        if _owns(shapes, number, found):
            slot, end = int64(run[FIRST]), run[FIRST] + known
            while slot < end and links[slot].other != found:
                slot += 1
            if slot < end:
                links[slot].is_found = 1
            elif run[COUNT] < run[ROOM] or _enlarge(pairs, number):
                slot = int64(run[FIRST] + run[COUNT])
                while slot > run[FIRST] + known and links[slot - 1].other > found:
                    links[slot] = links[slot - 1]
                    slot -= 1
                _start_pair(links[slot], hull, shapes.hulls[found], found)
                run[COUNT] += 1
            else:
                run[COUNT] = known
                return False
        found, node, pending = next_hull(tree, low, high, int64(hull.body), node, pending, rank)
    return True


@inline
def _start_pair(link: Any, hull: Any, other: Any, other_number: int) -> None:
    link.other, link.touches, link.is_found = other_number, 0, 1
    are_siblings = hull.family == other.family and (hull.is_newborn or other.is_newborn)
    link.allowance = np.inf if are_siblings else 0.0
    apart = load3(other.position, ()) - load3(hull.position, ()) + vec3(0, 0, 1e-20)
    store3(link.axis, (), unrotate(orientation_of(hull), narrow(normalized(apart))))


@inline
def _drop_pairs(shapes: Shapes, pairs: Pairs, number: int, stale: np.ndarray) -> None:
    """Drops the pairs whose boxes have parted. One that touches is kept if only a predicted path has changed."""
    run, links = pairs.lists[number], pairs.links
    kept = int64(run[FIRST])
    for slot in range(kept, kept + run[COUNT]):
        link = links[slot]
        if link.is_found or (
            link.touches
            and max(stale[shapes.hulls[number].body], stale[shapes.hulls[link.other].body]) < RENEW
            and _owns(shapes, number, int64(link.other))
        ):
            link.is_found = 0
            if kept != slot:
                _move(pairs, slot, kept)
            kept += 1
    run[COUNT] = kept - run[FIRST]


@routine
def _enlarge(pairs: Pairs, hull: int) -> bool:
    run = pairs.lists[hull]
    room = max(2 * run[ROOM], 8)
    first = fetch_add(pairs.used.ctypes.data, 0, room)
    if first + room > len(pairs.links):
        return False
    for index in range(run[COUNT]):
        _move(pairs, run[FIRST] + index, first + index)
    run[FIRST], run[ROOM] = first, room
    return True


@routine
def _move(pairs: Pairs, source: int, target: int) -> None:
    pairs.links[target] = pairs.links[source]
    if pairs.links[source].touches:
        copy_manifold(pairs.manifolds, source * MANIFOLD_ROWS, pairs.manifolds, target * MANIFOLD_ROWS)
