"""Boxes around the surface at three moments, and which of its triangles lie in smooth cloth.

Rows move in straight lines from `safe` to `now` and are expected to go on to `ahead`. Two boxes that are apart along
one axis at all three moments are apart throughout, so motion that they share makes no work. That, and testing
eight children at once, is why this is not `geometry/bvh.py`.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes, load_lanes3, load_rows, splat, store_lanes3, store_rows
from ...compute.reductions import greatest, least
from ...compute.threads import parallel_for
from ...compute.vec import Vec3, cross, dot, load3, maximum, minimum, normalized, store3, vec3
from .surface import Surface

# Bits of a row's marks.
BENT, FOLDED, CHANGED = 1, 2, 16
_WHEN_SAFE = 4  # times the first two gives the same marks for the safe pose

# Cosines of the widest angle between the normals around a row and their axis.
_UNBENT = 0.6  # triangles around two such rows at the ends of an edge cannot touch
_UNFOLDED = 0.26  # nor can those around one such row
_LEVEL = 1.1  # the diagonal of a box of normals, some 65°, within which two whole branches cannot touch
_FAR = 1e30
_HIGH = 9  # the first of a node's rows for high corners
_STARS_A_TASK = 64


class Paths(NamedTuple):
    """The first four are (rows, 4) float32: a position, and a fourth number that comes free with it in a gather."""

    safe: np.ndarray  # the last pose known to be free of crossings; an id that rows sewn together share
    now: np.ndarray  # half the row's thickness, which is 0 for obstacles
    ahead: np.ndarray  # the number of the row's tangle of cloth with cloth, or a negative number of its own
    rest: np.ndarray  # at time zero; the number of the row's object
    waivers: np.ndarray  # (rows,) int64: see `waivers`


class Tree(NamedTuple):
    boxes: np.ndarray  # (nodes, 18, 8) float32: each child's low corner at the three moments, then its high corner
    levels: np.ndarray  # int64: the first node of the leaves, of the branches and so on to the root
    normals: np.ndarray  # (cloth triangles, 4) float32
    spreads: np.ndarray  # (cloth branches, 2, 2, 3) float32: the box of its normals, now and when safe
    marks: np.ndarray  # (cloth rows, padded) uint8
    smooth: np.ndarray  # (leaves, 2) uint8: the triangles with no bent row, and with no folded one, when safe or now
    changed: np.ndarray  # (leaves,) uint8: the triangles of cloth whose pairs are to be looked for


def build_tree(surface: Surface) -> Tree:
    counts = [len(surface.corners), len(surface.family)]
    while counts[-1] > 1 or len(counts) < 3:
        counts.append(-(-counts[-1] // 8))
    boxes = np.full((sum(counts), 2 * _HIGH, 8), _FAR, np.float32)
    boxes[:, _HIGH:] = -_FAR
    return Tree(
        boxes=boxes,
        levels=np.cumsum([0, *counts[:-1]], dtype=np.int64),
        normals=np.zeros((64 * surface.cloth_branches, 4), np.float32),
        spreads=np.zeros((surface.cloth_branches, 2, 2, 3), np.float32),
        marks=np.zeros(8 * len(surface.neighbourhood.stars) + 1, np.uint8),
        smooth=np.zeros((counts[0], 2), np.uint8),
        changed=np.zeros(counts[0], np.uint8),
    )


def forget_history(tree: Tree) -> None:
    """For a pose that is both safe and now."""
    tree.marks[:] = tree.spreads[:] = 0


@kernel
def refit(surface: Surface, tree: Tree, paths: Paths, branches: int, margin: float, everything: bool) -> None:
    """Updates that many branches: all their leaves, or those with a changed row. `margin` is in half thicknesses."""
    parallel_for(_refit_branch, branches, (surface, tree, paths, margin, everything))
    count = branches
    for level in range(1, len(tree.levels) - 1):
        for node in range(count):
            _enclose(tree, level, node)
        count = (count + 7) // 8
    if everything:
        parallel_for(_mark_bent_rows, -(-len(surface.neighbourhood.stars) // _STARS_A_TASK), (surface, tree))
        parallel_for(_mark_smooth_triangles, surface.cloth_branches, (surface, tree))


@inline
def touching(boxes: np.ndarray, node: int, other: int, child: int) -> int:
    """A bit for each child of `node` that may touch that one child of `other`."""
    above = below = splat(vec3(_FAR, _FAR, _FAR))
    for row in range(0, _HIGH, 3):
        above = minimum(above, load_lanes3(boxes, node, row) - _corner(boxes, other, _HIGH + row, child))
        below = minimum(below, _corner(boxes, other, row, child) - load_lanes3(boxes, node, _HIGH + row))
    gap = maximum(above, below)
    return lane_bits(maximum(gap.x, maximum(gap.y, gap.z)) <= 0)


@inline
def leaf_box(tree: Tree, leaf: int) -> tuple[Vec3, Vec3]:
    """Over all three moments."""
    box = tree.boxes[tree.levels[1] + (leaf >> 3), :, leaf & 7]
    low, high = vec3(box[0], box[1], box[2]), vec3(box[_HIGH], box[_HIGH + 1], box[_HIGH + 2])
    for row in (3, 6):
        low = minimum(low, vec3(box[row], box[row + 1], box[row + 2]))
        high = maximum(high, vec3(box[_HIGH + row], box[_HIGH + row + 1], box[_HIGH + row + 2]))
    return low, high


@inline
def _corner(boxes: np.ndarray, node: int, row: int, child: int) -> Vec3:
    at, lane = np.uint64(node), np.uint64(child)
    return splat(vec3(boxes[at, row, lane], boxes[at, row + 1, lane], boxes[at, row + 2, lane]))


@routine
def _refit_branch(branch: int, surface: Surface, tree: Tree, paths: Paths, margin: float, everything: bool) -> None:
    is_cloth = branch < surface.cloth_branches
    for leaf in range(8 * branch, 8 * branch + 8):
        if is_cloth:
            changed = 255 if everything else _marked(surface, tree, leaf, CHANGED)
            tree.changed[leaf] = changed & surface.filled[leaf]
            tree.smooth[leaf, 0] &= ~changed
            tree.smooth[leaf, 1] &= ~changed
        if not surface.filled[leaf]:  # a body that is far away counts as empty
            for row in range(_HIGH):
                tree.boxes[tree.levels[1] + branch, row, leaf & 7] = _FAR
                tree.boxes[tree.levels[1] + branch, _HIGH + row, leaf & 7] = -_FAR
        elif tree.changed[leaf] or not is_cloth:
            for moment in range(3):
                rows = paths.now if moment == 0 else paths.safe if moment == 1 else paths.ahead
                a, fourth = gather_rows(rows, surface.corners, (leaf, 0))
                b, _ = gather_rows(rows, surface.corners, (leaf, 1))
                c, _ = gather_rows(rows, surface.corners, (leaf, 2))
                if moment == 0:
                    reach = fourth * margin
                    if is_cloth:
                        store_rows(tree.normals, 8 * leaf, normalized(cross(b - a, c - a)), reach)
                store_lanes3(tree.boxes, leaf, 3 * moment, minimum(a, minimum(b, c)) - reach)
                store_lanes3(tree.boxes, leaf, _HIGH + 3 * moment, maximum(a, maximum(b, c)) + reach)
            _enclose(tree, 0, leaf)


@routine
def _enclose(tree: Tree, level: int, index: int) -> None:
    """Writes a node's own box into its lane of its parent."""
    node, parent = tree.levels[level] + index, tree.boxes[tree.levels[level + 1] + (index >> 3)]
    for row in range(_HIGH):
        parent[row, index & 7] = least(load_lanes(tree.boxes, (node, row)))
        parent[_HIGH + row, index & 7] = greatest(load_lanes(tree.boxes, (node, _HIGH + row)))


@routine
def _mark_bent_rows(task: int, surface: Surface, tree: Tree) -> None:
    for eight in range(task * _STARS_A_TASK, min((task + 1) * _STARS_A_TASK, len(surface.neighbourhood.stars))):
        low = high = gather_rows(tree.normals, surface.neighbourhood.stars, (eight, 0))[0]
        for slot in range(1, surface.neighbourhood.star_sizes[eight]):
            normal, _ = gather_rows(tree.normals, surface.neighbourhood.stars, (eight, slot))
            low, high = minimum(low, normal), maximum(high, normal)
        axis, agreement = normalized(low + high), splat(1.0)
        for slot in range(surface.neighbourhood.star_sizes[eight]):
            agreement = minimum(
                agreement, dot(axis, gather_rows(tree.normals, surface.neighbourhood.stars, (eight, slot))[0])
            )
        bent = lane_bits(agreement < _UNBENT) | surface.neighbourhood.never_flat[eight]
        folded = lane_bits(agreement < _UNFOLDED) | surface.neighbourhood.never_flat[eight]
        for lane in range(8):
            row = np.uint64(8 * eight + lane)
            tree.marks[row] = (
                (tree.marks[row] & (BENT | FOLDED)) * _WHEN_SAFE + (bent >> lane & 1) + FOLDED * (folded >> lane & 1)
            )


@routine
def _mark_smooth_triangles(branch: int, surface: Surface, tree: Tree) -> None:
    low = high = load_rows(tree.normals, 64 * branch)[0]
    for leaf in range(8 * branch, 8 * branch + 8):
        if surface.filled[leaf]:
            normals, _ = load_rows(tree.normals, 8 * leaf)
            low, high = minimum(low, normals), maximum(high, normals)
        bent = _marked(surface, tree, leaf, BENT * (1 + _WHEN_SAFE))
        tree.smooth[leaf, 0] = ~bent
        tree.smooth[leaf, 1] = ~(_marked(surface, tree, leaf, FOLDED * (1 + _WHEN_SAFE)) if bent else 0)
    for side in range(2):
        store3(tree.spreads, (branch, 1, side), load3(tree.spreads, (branch, 0, side)))
    store3(tree.spreads, (branch, 0, 0), vec3(least(low.x), least(low.y), least(low.z)))
    store3(tree.spreads, (branch, 0, 1), vec3(greatest(high.x), greatest(high.y), greatest(high.z)))


@inline
def lie_level(surface: Surface, tree: Tree, branch: int, other: int) -> bool:
    """Whether all triangles of both branches face much the same way, when safe and now."""
    widest, spreads = 0.0, tree.spreads
    for moment in range(2):
        low = minimum(load3(spreads, (branch, moment, 0)), load3(spreads, (other, moment, 0)))
        high = maximum(load3(spreads, (branch, moment, 1)), load3(spreads, (other, moment, 1)))
        widest = max(widest, dot(high - low, high - low))
    smooth = 255
    for lane in range(8):
        smooth &= tree.smooth[np.uint64(8 * branch + lane), 0] | ~surface.filled[np.uint64(8 * branch + lane)]
        smooth &= tree.smooth[np.uint64(8 * other + lane), 0] | ~surface.filled[np.uint64(8 * other + lane)]
    return widest < _LEVEL**2 and smooth == 255


@inline
def _marked(surface: Surface, tree: Tree, leaf: int, wanted: int) -> int:
    """A bit for each triangle with such a mark on one of its rows."""
    corners, found = surface.corners[leaf], 0
    for lane in range(8):
        a, b, c = np.uint32(corners[0, lane]), np.uint32(corners[1, lane]), np.uint32(corners[2, lane])
        found |= int((tree.marks[a] | tree.marks[b] | tree.marks[c]) & wanted != 0) << lane
    return found
