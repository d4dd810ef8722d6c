"""Everything that cloth can touch, as one set of triangles grouped in eights.

A leaf is 8 triangles and a branch is 8 leaves, so one vector instruction tests all children of a node. Each vertex
and edge is owned by just one of its triangles, so a pair of them is met only once. A rope's edge (a, b) is the
faceless triangle (a, b, b).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...geometry.surface import components
from .flatness import BRANCH, Neighbourhood, find_neighbourhood


@dataclass(frozen=True)
class Part:
    """One cloth, or obstacles that share a way of moving. Its numbers are rows of the whole surface."""

    triangles: np.ndarray  # (t, 3)
    ropes: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))
    touches_itself: bool = False


class Surface(NamedTuple):
    """Cloth comes first, in rows and in leaves; then the obstacles that move; then the still ones."""

    corners: np.ndarray  # (leaves, 3, 8) int32 rows
    filled: np.ndarray  # (leaves,) uint8: a bit for each lane that holds a triangle
    faces: np.ndarray  # (leaves,) uint8: and for each that is no rope
    vertices: np.ndarray  # (leaves,) int32: bit 3 * lane + corner is set if the triangle owns that vertex
    edges: np.ndarray  # (leaves,) int32: likewise for the edge from that corner to the next
    family: np.ndarray  # (branches,) int32: branches of the same family ignore each other, unless it is -1
    neighbourhood: Neighbourhood  # of the cloth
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
    neighbourhood = find_neighbourhood(corners, filled[: cloth_branches * BRANCH], positions[: len(joined)])
    families = [-1 if part.touches_itself else number for number, part in enumerate(parts)]
    return Surface(
        corners=corners,
        filled=_bits(filled, 8).astype(np.uint8),
        faces=_bits(faces, 8).astype(np.uint8),
        vertices=_bits(vertices, 24),
        edges=_bits(edges, 24),
        family=np.repeat(families, branches).astype(np.int32),
        neighbourhood=neighbourhood,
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
