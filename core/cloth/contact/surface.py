"""Everything that cloth can touch, as one set of triangles grouped in eights.

A leaf is 8 triangles and a branch is 8 leaves, so one vector instruction tests all children of a node. Each vertex
and edge is owned by just one of its triangles, so a pair of them is met only once. A rope's edge (a, b) is the
faceless triangle (a, b, b).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.lanes import lane_bits, load_lanes
from ...compute.reductions import lowest_bit
from ...geometry.surface import components

BRANCH = 64  # triangles
_LARGEST_STAR = 12  # triangles; a vertex with more never counts as flat
_MOST_NEIGHBOURS = 16  # leaves; pairs with any further ones are tested in full


@dataclass(frozen=True)
class Part:
    """One cloth, or obstacles that share a way of moving. Its numbers are rows of the whole surface."""

    triangles: np.ndarray  # (t, 3)
    ropes: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))
    touches_itself: bool = False


class Neighbours(NamedTuple):
    """A set of pairs between two leaves is one word: bit 8 a + b is triangle a of the first with b of the second."""

    leaves: np.ndarray  # (cloth leaves, 2, 8) float32: the numbers of the leaves around each, then -1
    pairs: np.ndarray  # (cloth leaves, 17, 2) int64: the pairs at most one edge apart, and those that share a row


class Surface(NamedTuple):
    """Cloth comes first, in rows and in leaves; then the obstacles that move; then the still ones."""

    corners: np.ndarray  # (leaves, 3, 8) int32 rows
    filled: np.ndarray  # (leaves,) uint8: a bit for each lane that holds a triangle
    faces: np.ndarray  # (leaves,) uint8: and for each that is no rope
    vertices: np.ndarray  # (leaves,) int32: bit 3 * lane + corner is set if the triangle owns that vertex
    edges: np.ndarray  # (leaves,) int32: likewise for the edge from that corner to the next
    family: np.ndarray  # (branches,) int32: branches of the same family ignore each other, unless it is -1
    neighbours: Neighbours
    stars: np.ndarray  # (cloth rows / 8, largest, 8) int32: the triangles around each row, repeated to fill
    star_sizes: np.ndarray  # (cloth rows / 8,) int32: the largest of the eight
    never_flat: np.ndarray  # (cloth rows / 8,) uint8 bits
    cloth_rows: int
    cloth_branches: int
    moving_branches: int  # cloth included


def build_surface(
    positions: np.ndarray, joined: np.ndarray, cloths: Sequence[Part], moving: Sequence[Part], still: Part
) -> Surface:
    """`joined` has an entry for each row of cloth."""
    identity = np.concatenate([joined, np.arange(len(joined), len(positions))])
    parts = [*cloths, *moving, still]
    arranged = [_arrange(np.concatenate([p.triangles, p.ropes[:, [0, 1, 1]]]), positions, identity) for p in parts]
    branches = [len(each) // BRANCH for each in arranged]
    triangles = np.concatenate(arranged)
    filled = triangles[:, 0] >= 0
    faces = filled & (triangles[:, 1] != triangles[:, 2])
    vertices, edges = _owned_features(triangles, filled)
    triangles = triangles[np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))]
    corners = np.ascontiguousarray(triangles.reshape(-1, 8, 3).transpose(0, 2, 1), np.int32)

    cloth_branches = sum(branches[: len(cloths)])
    around, starts = _triangles_around(triangles, np.flatnonzero(filled[: cloth_branches * BRANCH]), len(joined))
    leaves = 8 * cloth_branches
    neighbours = Neighbours(np.full((leaves, 2, 8), -1, np.float32), np.zeros((leaves, _MOST_NEIGHBOURS + 1, 2), np.int64))
    _find_neighbours(corners, around, starts, np.zeros((len(joined), 2), np.int64), neighbours)
    stars, star_sizes, never_flat = _stars(triangles, around, starts, positions)
    families = [-1 if part.touches_itself else number for number, part in enumerate(parts)]
    return Surface(
        corners=corners,
        filled=_bits(filled, 8).astype(np.uint8),
        faces=_bits(faces, 8).astype(np.uint8),
        vertices=_bits(vertices, 24),
        edges=_bits(edges, 24),
        family=np.repeat(families, branches).astype(np.int32),
        neighbours=neighbours,
        stars=stars,
        star_sizes=star_sizes,
        never_flat=never_flat,
        cloth_rows=len(joined),
        cloth_branches=cloth_branches,
        moving_branches=sum(branches[:-1]),
    )


def _bits(flags: np.ndarray, width: int) -> np.ndarray:
    return (flags.reshape(-1, width) @ (1 << np.arange(width))).astype(np.int32)


def _arrange(triangles: np.ndarray, positions: np.ndarray, identity: np.ndarray) -> np.ndarray:
    """Orders triangles so that each run of 8, 64, 512... is compact. Rows of -1 keep loose pieces in separate runs."""
    if not len(triangles):
        return np.empty((0, 3), int)
    ids = identity[triangles] - identity[triangles].min()
    labels = components(ids.max() + 1, ids[:, :2].ravel(), ids[:, 1:].ravel())[ids[:, 0]]
    _, piece, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    corners = [positions[triangles[:, corner]] for corner in range(3)]
    centres = np.minimum.reduce(corners) + np.maximum.reduce(corners)  # of boxes: the halves of a quad stay together
    order = _halve(centres, np.argsort(piece, kind="stable"), sizes)

    unit = np.where(sizes > 8 * BRANCH, BRANCH, 8)
    room = -(-sizes // unit) * unit
    firsts = np.cumsum(sizes) - sizes
    sequence = np.lexsort((np.argsort(_halve(centres[order[firsts]], np.arange(len(sizes)), [len(sizes)])), -unit))
    places = np.empty_like(room)
    places[sequence] = np.cumsum(room[sequence]) - room[sequence]
    arranged = np.full((-(-room.sum() // BRANCH) * BRANCH, 3), -1)
    arranged[np.arange(len(order)) + np.repeat(places - firsts, sizes)] = triangles[order]
    return arranged


def _halve(points: np.ndarray, order: np.ndarray, run_sizes: np.ndarray | list[int]) -> np.ndarray:
    """Sorts each run of `order` along its longest side and cuts it at a power of two, again and again."""
    sizes = np.asarray(run_sizes)
    while sizes.max() > 8:
        firsts, placed = np.cumsum(sizes) - sizes, points[order]
        low = np.minimum.reduceat(placed, firsts)
        extent = np.maximum.reduceat(placed, firsts) - low
        axis, runs = extent.argmax(axis=1), np.arange(len(sizes))
        scale = 0.5 / np.maximum(extent[runs, axis], 1e-30)
        run = np.repeat(runs, sizes)
        along = (placed[np.arange(len(order)), axis[run]] - low[runs, axis][run]) * scale[run]
        order = order[np.argsort(run + along, kind="stable")]
        front = np.where(sizes > 8, 1 << (np.frexp(sizes - 1)[1] - 1).clip(0), sizes)
        sizes = np.stack([front, sizes - front], axis=1).ravel()
        sizes = sizes[sizes > 0]
    return order


def _owned_features(triangles: np.ndarray, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each corner, whether it is the first with its vertex, and the first with its edge."""
    here, onward = triangles.ravel().astype(np.int64), np.roll(triangles, -1, axis=1).ravel()
    real = np.repeat(filled, 3)
    owned = np.zeros((2, len(here)), bool)
    owned[0, np.unique(here, return_index=True)[1]] = True
    owned[1, np.unique((np.minimum(here, onward) << 32) + np.maximum(here, onward), return_index=True)[1]] = True
    return owned[0] & real, owned[1] & real & (here != onward)


def _triangles_around(triangles: np.ndarray, chosen: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    corners = triangles[chosen].ravel()
    starts = np.concatenate([[0], np.cumsum(np.bincount(corners, minlength=rows))])
    return chosen[np.argsort(corners, kind="stable") // 3].astype(np.int64), starts.astype(np.int64)


def _stars(
    triangles: np.ndarray, around: np.ndarray, starts: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = len(starts) - 1
    spare = -rows % 8
    sizes = np.pad(np.diff(starts), (0, spare))
    slots = np.pad(starts[:-1], (0, spare))[:, None] + np.minimum(np.arange(_LARGEST_STAR), sizes[:, None] - 1)
    stars = np.append(around, 0)[slots].reshape(-1, 8, _LARGEST_STAR).transpose(0, 2, 1)

    # The two lips of a slit can overlap while they lie flat, so its tip must always be tested.
    own = triangles[np.unique(around)]
    onward, back = np.roll(own, -1, axis=1), np.roll(own, 1, axis=1)
    first, second = positions[onward] - positions[own], positions[back] - positions[own]
    angles = np.arctan2(np.linalg.norm(np.cross(first, second), axis=2), (first * second).sum(axis=2))
    turn = np.bincount(own.ravel(), angles.ravel(), rows + spare)
    on_border = np.bincount(own.ravel(), (onward - back).ravel(), rows + spare) != 0
    never_flat = (sizes > _LARGEST_STAR) | (on_border & (turn > 1.6 * np.pi))
    largest = sizes.reshape(-1, 8).max(axis=1).clip(1, _LARGEST_STAR)
    return np.ascontiguousarray(stars, np.int32), largest.astype(np.int32), _bits(never_flat, 8).astype(np.uint8)


@kernel
def _find_neighbours(
    corners: np.ndarray, around: np.ndarray, starts: np.ndarray, reached: np.ndarray, neighbours: Neighbours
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
def _note_neighbour(neighbours: Neighbours, leaf: int, triangle: int, near: int, joined: int) -> None:
    entry = find_neighbour(neighbours, leaf, triangle >> 3)
    if entry == _MOST_NEIGHBOURS:
        entry = find_neighbour(neighbours, leaf, -1)
    if entry < _MOST_NEIGHBOURS:
        neighbours.leaves[leaf, entry >> 3, entry & 7] = triangle >> 3
        neighbours.pairs[leaf, entry, 0] |= near << (triangle & 7)
        neighbours.pairs[leaf, entry, 1] |= joined << (triangle & 7)


@inline
def find_neighbour(neighbours: Neighbours, leaf: int, other: int) -> int:
    """Its entry among the leaf's neighbours, or the last entry, which is empty."""
    front, back = load_lanes(neighbours.leaves, (leaf, 0)), load_lanes(neighbours.leaves, (leaf, 1))
    return lowest_bit(lane_bits(front == other) | lane_bits(back == other) << 8 | 1 << _MOST_NEIGHBOURS)
