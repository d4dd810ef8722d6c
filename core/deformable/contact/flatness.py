"""What lets a search pass over smooth cloth, where nearly every pair of near triangles is a pair of neighbours.

Triangles around a vertex cannot touch while their normals stay within a cone, nor can those of a small, whole patch.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.lanes import lane_bits, load_lanes
from ...compute.reductions import lowest_bit
from ...geometry.surface import area_vectors, components, norms

BRANCH = 64  # triangles
_LARGEST_STAR = 12  # triangles; a vertex with more never counts as flat
_MOST_NEIGHBOURS = 16  # leaves; pairs with any further ones are tested in full


class Neighbourhood(NamedTuple):
    """A set of pairs between two leaves is one word: bit 8 a + b is triangle a of the first with b of the second."""

    leaves: np.ndarray  # (cloth leaves, 2, 8) float32: the numbers of the leaves around each, then -1
    pairs: np.ndarray  # (cloth leaves, 17, 2) int64: the pairs at most one edge apart, and those that share a row
    stars: np.ndarray  # (cloth rows / 8, largest, 8) int32: the triangles around each row, repeated to fill
    star_sizes: np.ndarray  # (cloth rows / 8,) int32: the largest of the eight
    never_flat: np.ndarray  # (cloth rows / 8,) uint8 bits
    whole: np.ndarray  # (cloth branches,) bool: in one piece, and without a notch across which it could overlap


def find_neighbourhood(corners: np.ndarray, filled: np.ndarray, positions: np.ndarray) -> Neighbourhood:
    """`filled` has a bool for each slot for a triangle of cloth. The rows are a multiple of eight."""
    slots, rows, leaves = np.flatnonzero(filled), len(positions), len(filled) // 8
    triangles = corners[slots >> 3, :, slots & 7]
    by_row = np.argsort(triangles.ravel(), kind="stable")
    around, sizes = slots[by_row // 3].astype(np.int64), np.bincount(triangles.ravel(), minlength=rows)
    starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    stars = np.append(around, 0)[starts[:-1, None] + np.minimum(np.arange(_LARGEST_STAR), sizes[:, None] - 1)]

    # The two lips of a slit can overlap while they lie flat, so its tip must always be tested.
    opening = _angles_at_borders(triangles, positions)
    never_flat = (sizes > _LARGEST_STAR) | (opening > 1.6 * np.pi)
    whole = _is_in_one_piece(around, triangles.ravel()[by_row], filled)
    whole[slots[(opening > 1.05 * np.pi)[triangles].any(axis=1)] // BRANCH] = False

    found = Neighbourhood(
        leaves=np.full((leaves, 2, 8), -1, np.float32),
        pairs=np.zeros((leaves, _MOST_NEIGHBOURS + 1, 2), np.int64),
        stars=np.ascontiguousarray(stars.reshape(-1, 8, _LARGEST_STAR).transpose(0, 2, 1), np.int32),
        star_sizes=sizes.reshape(-1, 8).max(axis=1).clip(1, _LARGEST_STAR).astype(np.int32),
        never_flat=np.packbits(never_flat, bitorder="little"),
        whole=whole,
    )
    _find_neighbours(corners, around, starts, np.zeros((rows, 2), np.int64), found)
    return found


def _angles_at_borders(triangles: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The angle that the cloth fills around each row of a border, and 0 for other rows."""
    onward, back = np.roll(triangles, -1, axis=1), np.roll(triangles, 1, axis=1)
    on_border = np.bincount(triangles.ravel(), (onward - back).ravel(), len(positions)) != 0  # a closed fan cancels
    chosen = on_border[triangles]
    tip, first, second = (positions[each[chosen]] for each in (triangles, onward, back))
    sines = 2 * norms(area_vectors(np.stack([tip, first, second], axis=1)))
    return np.bincount(
        triangles[chosen], np.arctan2(sines, ((first - tip) * (second - tip)).sum(axis=1)), len(positions)
    )


def _is_in_one_piece(around: np.ndarray, row: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """For each branch. `around` lists the triangles of each row in rising order."""
    linked = np.flatnonzero((row[1:] == row[:-1]) & (around[1:] // BRANCH == around[:-1] // BRANCH))
    pieces = components(len(filled), around[linked], around[linked + 1]).reshape(-1, BRANCH)
    return ((pieces == pieces[:, :1]) | ~filled.reshape(-1, BRANCH)).all(axis=1)


@kernel
def _find_neighbours(
    corners: np.ndarray, around: np.ndarray, starts: np.ndarray, reached: np.ndarray, neighbours: Neighbourhood
) -> None:
    for leaf in range(len(neighbours.leaves)):
        for stage in range(2):  # first mark the rows near each lane; then hand the marks to their triangles
            for slot in range(24):
                row, bit = corners[leaf, slot % 3, slot // 3], 1 << (slot // 3 * 8)
                if stage == 0:
                    reached[row, 1] |= bit
                for triangle in around[starts[row] : min(starts[row + 1], starts[row] + _LARGEST_STAR)]:
                    for corner in range(3):
                        near = np.uint32(corners[triangle >> 3, corner, triangle & 7])
                        if stage == 0:
                            reached[near, 0] |= bit
                        elif reached[near, 0]:
                            for other in around[starts[near] : min(starts[near + 1], starts[near] + _LARGEST_STAR)]:
                                _note_neighbour(neighbours, leaf, other, reached[near, 0], reached[near, 1])
                            reached[near, 0] = reached[near, 1] = 0


@inline
def _note_neighbour(neighbours: Neighbourhood, leaf: int, triangle: int, near: int, joined: int) -> None:
    entry = find_neighbour(neighbours, leaf, triangle >> 3)
    if entry == _MOST_NEIGHBOURS:
        entry = find_neighbour(neighbours, leaf, -1)
    if entry < _MOST_NEIGHBOURS:
        neighbours.leaves[leaf, entry >> 3, entry & 7] = triangle >> 3
        neighbours.pairs[leaf, entry, 0] |= near << (triangle & 7)
        neighbours.pairs[leaf, entry, 1] |= joined << (triangle & 7)


@inline
def find_neighbour(neighbours: Neighbourhood, leaf: int, other: int) -> int:
    """Its entry among the leaf's neighbours, or the last entry, which is empty."""
    front, back = load_lanes(neighbours.leaves, (leaf, 0)), load_lanes(neighbours.leaves, (leaf, 1))
    return lowest_bit(lane_bits(front == other) | lane_bits(back == other) << 8 | 1 << _MOST_NEIGHBOURS)


@inline
def branches_adjoin(neighbours: Neighbourhood, branch: int, other: int) -> bool:
    found = 0
    for leaf in range(8 * branch, 8 * branch + 8):
        for half in range(2):
            leaves = load_lanes(neighbours.leaves, (leaf, half))
            found |= lane_bits((leaves >= 8 * other) & (leaves < 8 * other + 8))
    return found != 0
