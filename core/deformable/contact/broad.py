"""The broad phase: which triangles may touch."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.reductions import lowest_bit
from ...compute.threads import parallel_for
from .flatness import branches_adjoin, find_neighbour
from .surface import Surface
from .tree import Tree, lie_level, touching

_SPREAD = np.array([sum(1 << 8 * a for a in range(8) if bits >> a & 1) for bits in range(256)], np.int64)
_EACH_PAIR_ONCE = sum(1 << 8 * a + b for a in range(8) for b in range(a + 1, 8))


class Overlaps(NamedTuple):
    """Each task lists the overlaps of its own run of cloth branches."""

    pairs: np.ndarray  # (tasks, room, 3) int64: a leaf of cloth, another leaf, and their pairs of triangles
    counts: np.ndarray  # (tasks,) int64; above the room if they did not fit


@kernel
def find_overlaps(surface: Surface, tree: Tree, overlaps: Overlaps, everything: bool) -> None:
    """Lists the pairs with a changed triangle. `everything` is as in the last `refit`."""
    parallel_for(_search, len(overlaps.counts), (surface, tree, overlaps, everything))


@routine
def _search(task: int, surface: Surface, tree: Tree, overlaps: Overlaps, everything: bool) -> None:
    tasks, root, count = len(overlaps.counts), len(tree.levels) - 1, 0
    for branch in range(surface.cloth_branches * task // tasks, surface.cloth_branches * (task + 1) // tasks):
        changed = 0
        for lane in range(8):
            changed |= int(tree.changed[8 * branch + lane] != 0) << lane
        if not changed:
            continue
        parent = tree.levels[2] + (branch >> 3)
        # `waiting` is the whole stack: a byte of children still to visit for each level on the way down.
        level, index, waiting = root, 0, touching(tree.boxes, tree.levels[root], parent, branch & 7)
        while waiting:
            if not waiting & 255:
                level, index, waiting = level + 1, index >> 3, waiting >> 8
                continue
            child = 8 * index + lowest_bit(waiting)
            waiting &= waiting - 1
            if level > 2:
                level, index = level - 1, child
                waiting = waiting << 8 | touching(tree.boxes, tree.levels[level] + index, parent, branch & 7)
            elif _may_touch(surface, tree, branch, child):
                count = _pair_branches(surface, tree, branch, changed, child, overlaps.pairs[task], count, everything)
    overlaps.counts[task] = count


@inline
def _may_touch(surface: Surface, tree: Tree, branch: int, other: int) -> bool:
    if not surface.meets[surface.family[branch], surface.family[other]]:
        return False
    if surface.family[branch] != surface.family[other]:
        return True
    near = surface.neighbourhood
    is_level = near.whole[branch] and near.whole[other] and lie_level(surface, tree, branch, other)
    return not (is_level and branches_adjoin(near, branch, other))


@inline
def _pair_branches(
    surface: Surface, tree: Tree, branch: int, changed: int, other: int, found: np.ndarray, count: int, everything: bool
) -> int:
    wanted = 255
    if other < branch:  # its changed leaves make their own search
        for lane in range(8):
            wanted ^= int(tree.changed[8 * other + lane] != 0) << lane
    while changed and wanted:
        leaf = 8 * branch + lowest_bit(changed)
        changed &= changed - 1
        near = wanted & touching(tree.boxes, tree.levels[1] + other, tree.levels[1] + branch, leaf & 7)
        while near:
            second = 8 * other + lowest_bit(near)
            near &= near - 1
            pairs = (
                0 if second < leaf and tree.changed[second] else _pair_leaves(surface, tree, leaf, second, everything)
            )
            if pairs:
                if count < len(found):
                    found[count, 0], found[count, 1], found[count, 2] = leaf, second, pairs
                count += 1
    return count


@inline
def _pair_leaves(surface: Surface, tree: Tree, first: int, second: int, everything: bool) -> int:
    pairs = _EACH_PAIR_ONCE if first == second else -1
    pairs &= _all_pairs(tree.changed[first], 255) | _all_pairs(255, tree.changed[second])
    entry = np.uint64(find_neighbour(surface.neighbourhood, first, second))
    smooth, other = tree.smooth[np.uint64(first)], tree.smooth[np.uint64(second)]
    near = surface.neighbourhood.pairs[np.uint64(first), entry]
    pairs &= ~(near[0] & _all_pairs(smooth[0], other[0]))
    # Two triangles at one row need only that row unfolded, which either can vouch for, unless a repair has moved one.
    unfolded = _all_pairs(smooth[1], 255) | _all_pairs(255, other[1])
    pairs &= ~(near[1] & (unfolded if everything else _all_pairs(smooth[1], other[1])))
    ours = surface.filled[first] & touching(tree.boxes, first, tree.levels[1] + (second >> 3), second & 7)
    pairs &= _all_pairs(ours, surface.filled[second])
    found = 0
    while pairs:
        shift = lowest_bit(pairs) & 56
        found |= pairs & touching(tree.boxes, second, first, shift >> 3) << shift
        pairs &= ~(255 << shift)
    return found


@inline
def _all_pairs(first: int, second: int) -> int:
    return _SPREAD[first] * np.int64(second)
