"""Everything that cloth can touch, as one set of triangles grouped in eights.

A leaf is 8 triangles and a branch is 8 leaves, so one vector instruction tests all children of a node. Each vertex
and edge is owned by just one of its triangles, so a pair of them is met only once. A rope's edge (a, b) is the
faceless triangle (a, b, b).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.edges import edge_keys
from ...geometry.surface import area_vectors, components, unit
from .flatness import BRANCH, Neighbourhood

_FLAT = 1e-3  # rad


class Shape(NamedTuple):
    """The triangles of one cloth or obstacle, in whole branches."""

    corners: np.ndarray  # (leaves, 3, 8) int32 rows
    filled: np.ndarray  # (leaves,) uint8: a bit for each lane that holds a triangle
    faces: np.ndarray  # (leaves,) uint8: and for each that is no rope
    vertices: np.ndarray  # (leaves,) int32: bit 3 * lane + corner is set if the triangle owns that vertex
    edges: np.ndarray  # (leaves,) int32: likewise for the edge from that corner to the next


class Surface(NamedTuple):
    """Shapes, joined. In its leaves cloth comes first; then the obstacles that move; then the still ones."""

    corners: np.ndarray
    filled: np.ndarray
    faces: np.ndarray
    vertices: np.ndarray
    edges: np.ndarray
    family: np.ndarray  # (branches,) int32: the number of the shape, counting cloths first
    meets: np.ndarray  # (cloths, shapes) bool
    neighbourhood: Neighbourhood  # of the cloth
    cloth_rows: int
    cloth_branches: int
    moving_branches: int  # cloth included


def arrange_cloth(triangles: np.ndarray, ropes: np.ndarray, positions: np.ndarray, identity: np.ndarray) -> Shape:
    return _shape(_arrange(np.concatenate([triangles, ropes[:, [0, 1, 1]]]), positions, identity), None)


def arrange_obstacle(triangles: np.ndarray, positions: np.ndarray, bends: bool) -> Shape:
    if len(triangles) > BRANCH:
        arranged = _arrange(triangles, positions, np.arange(len(positions)))
    else:
        order = _halve(positions[triangles].sum(axis=1), np.arange(len(triangles)), [len(triangles)])
        arranged = np.concatenate([triangles[order], np.full((BRANCH - len(order), 3), -1)])
    return _shape(arranged, None if bends else unit(area_vectors(positions[arranged])))


def some_branches(shape: Shape, chosen: np.ndarray) -> tuple[Shape, np.ndarray]:
    """With the rows that they use, which are numbered anew in the same order."""
    part = Shape(*(each[np.repeat(chosen, 8)] for each in shape))
    used = np.bincount(part.corners.ravel()) > 0
    return part._replace(corners=(np.cumsum(used, dtype=np.int32) - 1)[part.corners]), np.flatnonzero(used)


def build_surface(
    cloths: Sequence[Shape],
    neighbourhood: Neighbourhood,
    obstacles: Sequence[Shape],
    first_rows: np.ndarray,
    still: int,
    meets: np.ndarray,
) -> Surface:
    """`first_rows` has each obstacle's, and so many of them, the first, are `still`."""
    shapes, count = [*cloths, *obstacles], len(cloths)
    order = np.r_[:count, count + still : len(shapes), count : count + still]
    corners, *others = (np.concatenate([shapes[number][field] for number in order]) for field in range(5))
    branches = np.array([len(shapes[number].corners) // 8 for number in order])
    corners += np.repeat(np.r_[[0] * count, first_rows][order], 8 * branches).astype(np.int32)[:, None, None]
    filled, faces, vertices, edges = others
    return Surface(
        corners=corners,
        filled=filled,
        faces=faces,
        vertices=vertices,
        edges=edges,
        family=np.repeat(order, branches).astype(np.int32),
        meets=meets,
        neighbourhood=neighbourhood,
        cloth_rows=int(first_rows[0]),
        cloth_branches=int(branches[:count].sum()),
        moving_branches=int(branches[: len(shapes) - still].sum()),
    )


def _shape(triangles: np.ndarray, normals: np.ndarray | None) -> Shape:
    """Rows of -1 are empty lanes, and repeat the triangle before them."""
    filled = triangles[:, 0] >= 0
    faces = filled & (triangles[:, 1] != triangles[:, 2])
    vertices, edges = _owned_features(triangles, filled, normals)
    triangles = triangles[np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))]
    corners = np.ascontiguousarray(triangles.reshape(-1, 8, 3).transpose(0, 2, 1), np.int32)
    return Shape(
        corners,
        _bits(filled, 8).astype(np.uint8),
        _bits(faces, 8).astype(np.uint8),
        _bits(vertices, 24),
        _bits(edges, 24),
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


def _owned_features(
    triangles: np.ndarray, filled: np.ndarray, normals: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each corner, whether it owns its vertex, and the edge that leaves it.

    Triangles that have `normals` never bend. Within their flat parts nobody owns an edge or a vertex:
    cloth could only reach those through a face, and would catch on them as it slides.
    """
    here, onward = triangles.ravel().astype(np.int64), np.roll(triangles, -1, axis=1).ravel()
    real = np.flatnonzero(np.repeat(filled, 3) & (here != onward))
    keys = edge_keys(here, onward)
    real = real[np.argsort(keys[real], kind="stable")]
    firsts = np.flatnonzero(np.diff(keys[real], prepend=-1))
    edges = np.zeros(len(here), bool)
    edges[real[firsts]] = True

    if normals is not None:
        twins = firsts[np.diff(firsts, append=len(real)) == 2]
        left, right = (normals[real[twins + side] // 3] for side in range(2))
        edges[real[twins[(left * right).sum(axis=1) > np.cos(_FLAT)]]] = False

    owner = np.full(here.max(initial=0) + 2, -1)
    owner[here[real]] = real
    vertices = np.zeros(len(here), bool)
    vertices[owner[here[edges]]] = vertices[owner[onward[edges]]] = True
    return vertices, edges
