"""Which hulls are near each other. A pair keeps its slot, and what it learned, for as long as their boxes overlap.

Each hull owns a run of slots, so threads never share a list. A pair belongs to its smaller hull, or to the only one
of the two that is awake.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ...compute.atomics import fetch_add
from ...compute.jit import inline, routine
from ...compute.memory import aligned_zeros
from ...compute.rotation import unrotate
from ...compute.vec import load3, normalized, store3, vec3
from ...geometry.runs import rows_of, starts_of
from .patch import PATCH_ROWS, copy_patch
from .placement import AWAKE, DRIVEN, Shapes, narrow, orientation_of
from .tree import Tree, box_of, first_hull, next_hull

MESH_PATCHES = 8  # the slots that each hull has for colliders. They follow slot 0, which stays empty.
FIRST, COUNT, ROOM, ON_MESH = range(4)

LINK = np.dtype(
    [
        ("other", "i4"),  # a hull, or -1 - the collider's number
        ("touches", "i4"),  # if so, the slot's patch is valid
        ("axis", "f4", 3),  # along which they were last apart, in the owner's frame
        ("allowance", "f4"),  # m of overlap that the two were born with, and may keep
        ("is_found", "i4"),
        ("spare", "i4"),
    ]
)


class Pairs(NamedTuple):
    lists: np.ndarray  # (h, 4) int32: each hull's FIRST slot, COUNT and ROOM; and its number of patches ON_MESH
    links: np.ndarray  # (slots,) LINK
    patches: np.ndarray  # (slots x PATCH_ROWS, 4) float32
    used: np.ndarray  # (1,) int64: slots handed out; beyond `len(links)` when some were refused


def no_pairs(hulls: int) -> Pairs:
    return repacked(np.zeros((hulls, 4), np.int32), np.zeros(0, LINK), np.zeros(0, np.float32), np.arange(hulls))


@inline
def first_mesh_slot(hull: int) -> int:
    return 1 + MESH_PATCHES * hull


def _live_slots(lists: np.ndarray) -> np.ndarray:
    counts = np.concatenate([lists[:, ON_MESH], lists[:, COUNT]])
    return rows_of(np.concatenate([1 + MESH_PATCHES * np.arange(len(lists)), lists[:, FIRST]]), counts)


def contents(pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copies of the lists, of the links in use, and of the patches of those that touch."""
    slots = _live_slots(pairs.lists)
    links = pairs.links[slots]
    return pairs.lists.copy(), links, pairs.patches.reshape(-1, PATCH_ROWS, 4)[slots[links["touches"] != 0]]


def repacked(lists: np.ndarray, links: np.ndarray, patches: np.ndarray, order: np.ndarray, extra: int = 0) -> Pairs:
    """The reverse of `contents`, with the hulls' runs in the given order and with room to grow."""
    lists = lists.copy()
    lists[:, ROOM] = lists[:, COUNT] + lists[:, COUNT] // 2
    start = 1 + MESH_PATCHES * len(lists) + starts_of(lists[order, ROOM])
    lists[order, FIRST] = start[:-1]
    room = int(start[-1]) + 2 * len(links) + 24 * len(lists) + extra
    used = start[-1:].astype(np.int64)
    pairs = Pairs(lists, aligned_zeros((room,), LINK), aligned_zeros((room * PATCH_ROWS, 4)), used)
    slots = _live_slots(lists)
    pairs.links[slots] = links
    pairs.patches.reshape(-1, PATCH_ROWS, 4)[slots[links["touches"] != 0]] = patches.reshape(-1, PATCH_ROWS, 4)
    return pairs


@inline
def _owns(hull: Any, number: int, other: Any, other_number: int) -> bool:
    if hull.state != AWAKE:  # it follows its keys: it wakes sleepers, and may break what is fixed
        return other.state < DRIVEN
    is_smaller = hull.radius < other.radius or (hull.radius == other.radius and number < other_number)
    return other.state != AWAKE or is_smaller


@inline
def _may_keep(shapes: Shapes, hull: Any, number: int, link: Any) -> bool:
    return _owns(hull, number, shapes.hulls[link.other], int64(link.other))


@routine
def update_list(shapes: Shapes, tree: Tree, pairs: Pairs, leaf: int, only_add: bool) -> None:
    """Brings the list of the hull in this lane of the tree up to date, as far as there are slots."""
    number = int64(tree.order[leaf])
    hull, run, links = shapes.hulls[number], pairs.lists[number], pairs.links
    low, high = box_of(tree, leaf)
    found, node, pending = first_hull(tree, low, high, int64(hull.body))
    while found >= 0:
        other = shapes.hulls[found]
        if _owns(hull, number, other, found):
            slot, end = int64(run[FIRST]), int64(run[FIRST] + run[COUNT])
            while slot < end and links[slot].other != found:
                slot += 1
            if slot < end:
                links[slot].is_found = 1
            elif run[COUNT] < run[ROOM] or _enlarge(pairs, number):
                link = links[run[FIRST] + run[COUNT]]
                link.other, link.touches, link.is_found = found, 0, 1
                are_siblings = hull.family == other.family and (hull.is_newborn or other.is_newborn)
                link.allowance = np.inf if are_siblings else 0.0
                apart = load3(other.position, ()) - load3(hull.position, ()) + vec3(0, 0, 1e-20)
                store3(link.axis, (), unrotate(orientation_of(hull), narrow(normalized(apart))))
                run[COUNT] += 1
        found, node, pending = next_hull(tree, low, high, int64(hull.body), node, pending)

    kept = int64(run[FIRST])
    for slot in range(kept, kept + run[COUNT]):
        if links[slot].is_found or (only_add and links[slot].touches and _may_keep(shapes, hull, number, links[slot])):
            links[slot].is_found = 0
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
        copy_patch(pairs.patches, source * PATCH_ROWS, pairs.patches, target * PATCH_ROWS)
