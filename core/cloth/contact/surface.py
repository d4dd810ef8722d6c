"""Everything that cloth can touch, as one set of triangles grouped in eights.

A leaf is 8 triangles and a branch is 8 leaves, so one vector instruction tests all children of a node. Each vertex
and edge is owned by just one of its triangles, so a pair of them is met only once. A rope's edge (a, b) is the
faceless triangle (a, b, b).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...geometry.edges import edge_keys
from ...geometry.surface import area_vectors, components, unit
from .flatness import BRANCH, Neighbourhood, find_neighbourhood

_FLAT = 1e-3  # rad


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
    vertices, edges = _owned_features(triangles, filled, unit(area_vectors(positions[arranged[-1]])))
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

    grain = np.where(sizes > 8 * BRANCH, BRANCH, 8)
    room = -(-sizes // grain) * grain
    firsts = np.cumsum(sizes) - sizes
    sequence = np.lexsort((np.argsort(_halve(centres[order[firsts]], np.arange(len(sizes)), [len(sizes)])), -grain))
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


def _owned_features(triangles: np.ndarray, filled: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each corner, whether it owns its vertex, and the edge that leaves it.

    The last triangles, which have `normals`, never bend. Within their flat parts nobody owns an edge or a vertex:
    cloth could only reach those through a face, and would catch on them as it slides.
    """
    here, onward = triangles.ravel().astype(np.int64), np.roll(triangles, -1, axis=1).ravel()
    real = np.flatnonzero(np.repeat(filled, 3) & (here != onward))
    keys = edge_keys(here, onward)
    real = real[np.argsort(keys[real], kind="stable")]
    firsts = np.flatnonzero(np.diff(keys[real], prepend=-1))
    edges = np.zeros(len(here), bool)
    edges[real[firsts]] = True

    twins = firsts[np.diff(firsts, append=len(real)) == 2]
    twins = twins[real[twins] >= len(here) - 3 * len(normals)]
    left, right = (normals[real[twins + side] // 3 - len(triangles)] for side in range(2))
    edges[real[twins[(left * right).sum(axis=1) > np.cos(_FLAT)]]] = False

    owner = np.full(here.max() + 2, -1)
    owner[here[real]] = real
    vertices = np.zeros(len(here), bool)
    vertices[owner[here[edges]]] = vertices[owner[onward[edges]]] = True
    return vertices, edges
