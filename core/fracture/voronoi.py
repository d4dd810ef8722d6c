"""Voronoi cells within a convex mesh.

Each cell starts as the whole mesh and is clipped towards its nearest sites. Then each corner is checked against all
sites, and clipped off while another site is nearer to it: exact for any spread of sites, and linear in their number.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import int64
from scipy.spatial import cKDTree

from ..compute.jit import inline, kernel, routine
from ..compute.side_by_side import side_by_side
from ..compute.vec import Vec3, dot, length, like, load3, maximum, normalized, store3
from ..geometry.bvh import Bvh, bvh_around, load_box, skip, slots_of
from .polytope import FACES, POINTS, Polytope, clip, room_for
from .shards import Shards, join

_NEAREST = 14
_BATCH, _BETWEEN_REPORTS = 250, 2000  # cells for one thread, and between two reports of progress
_CELL_TIME = 2e-5  # s, roughly


class _Sites(NamedTuple):
    points: np.ndarray  # (n, 3)
    nearest: np.ndarray  # (n, k) other sites, nearest first
    tree: Bvh
    last_cut: np.ndarray  # (n,) int32: the cell that was last clipped towards each
    tolerance: float


def voronoi_cells(body: Shards, sites: np.ndarray, tolerance: float, progress: Callable[[float], None]) -> Shards:
    """One shard for each site, with no faces where the cell misses the body. Inner faces are tagged ~site."""
    count = len(sites)
    sites = np.ascontiguousarray(sites, float)
    neighbours, tree = cKDTree(sites), bvh_around(sites[:, None], tolerance)
    nearest = np.empty((count, min(_NEAREST, count)), np.int32)
    batches: dict[int, Shards] = {}

    def make_batch(first: int) -> None:
        end = min(first + _BATCH, count)
        nearest[first:end] = neighbours.query(sites[first:end], range(1, nearest.shape[1] + 1))[1]
        batches[first] = _cells(body, _Sites(sites, nearest, tree, np.full(count, -1, np.int32), tolerance), first, end)

    for done in range(0, count, _BETWEEN_REPORTS):
        progress(done / count)
        jobs = [partial(make_batch, first) for first in range(done, min(done + _BETWEEN_REPORTS, count), _BATCH)]
        side_by_side(jobs, [_BATCH * _CELL_TIME] * len(jobs))
    return join([batches[first] for first in sorted(batches)])


def _cells(body: Shards, sites: _Sites, first: int, end: int) -> Shards:
    most_faces = len(body.tags) + len(sites.points) + 8
    cell, parts = room_for(most_faces), []
    while first < end:
        out = _room(end - first, 20 * (end - first) + 2 * most_faces)
        made = _make_cells(body, sites, first, cell, out)
        points, faces = out.point_starts[made], out.face_starts[made]
        sizes = points, out.corner_starts[faces], faces, made + 1, made + 1, faces + 1
        parts.append(Shards(*(array[:size].copy() for array, size in zip(out, sizes, strict=True))))
        first += made
    return join(parts)


def _room(shards: int, faces: int) -> Shards:
    sizes = 8 * faces, faces, shards + 1, shards + 1, faces + 1
    return Shards(np.empty((4 * faces, 3)), *(np.zeros(size, np.int32) for size in sizes))


@kernel
def _make_cells(body: Shards, sites: _Sites, first: int, cell: Polytope, out: Shards) -> int:
    """Returns how many cells fitted into `out`."""
    for made in range(len(out.point_starts) - 1):
        if out.face_starts[made] + cell.tags.shape[1] > len(out.tags):
            return made
        site = first + made
        _start(cell, body)
        sites.last_cut[site] = site
        for other in sites.nearest[site]:
            _clip_towards(cell, sites, site, int64(other))
        point = 0
        while point < cell.counts[POINTS]:
            rival = -1 if cell.settled[point] else _nearer_site(sites, site, load3(cell.points, point))
            if rival < 0:
                cell.settled[point] = True
                point += 1
            else:
                _clip_towards(cell, sites, site, rival)
                point = 0
        _append(out, made, cell)
    return len(out.point_starts) - 1


@inline
def _start(cell: Polytope, body: Shards) -> None:
    cell.counts[POINTS], cell.counts[FACES] = len(body.points), len(body.tags)
    for point in range(len(body.points)):
        store3(cell.points, point, load3(body.points, point))
        cell.settled[point] = False
    for corner in range(len(body.corners)):
        cell.corners[0, corner] = body.corners[corner]
    for face in range(len(body.tags)):
        cell.starts[0, face + 1], cell.tags[0, face] = body.corner_starts[face + 1], body.tags[face]


@routine
def _clip_towards(cell: Polytope, sites: _Sites, site: int, other: int) -> None:
    if sites.last_cut[other] != site:
        sites.last_cut[other] = site
        here, there = load3(sites.points, site), load3(sites.points, other)
        normal = normalized(there - here)
        clip(cell, normal, dot(normal, here + there) / 2, ~other, sites.tolerance)


@inline
def _nearer_site(sites: _Sites, site: int, point: Vec3) -> int:
    """The nearest site that has not cut this cell and claims the point, or -1."""
    tree, here = sites.tree, load3(sites.points, site)
    own = best = dot(point - here, point - here)
    node, rival = int64(0), -1
    while node < len(tree.links):
        low, high = load_box(tree.bounds, node)
        gap = maximum(maximum(low - point, point - high), like(point, 0))
        if dot(gap, gap) >= best:
            node = skip(tree, node)
            continue
        for slot in slots_of(tree, node):
            other = tree.items[slot]
            there = load3(sites.points, other)
            square = dot(point - there, point - there)
            if square < best and sites.last_cut[other] != site:  # noqa: SIM102
                if own - square > 2 * sites.tolerance * length(there - here):
                    best, rival = square, other
        node += 1
    return rival


@inline
def _append(out: Shards, shard: int, cell: Polytope) -> None:
    points, faces = out.point_starts[shard], out.face_starts[shard]
    corners = out.corner_starts[faces]
    for point in range(cell.counts[POINTS]):
        store3(out.points, points + point, load3(cell.points, point))
    for corner in range(cell.starts[0, cell.counts[FACES]]):
        out.corners[corners + corner] = points + cell.corners[0, corner]
    for face in range(cell.counts[FACES]):
        out.tags[faces + face] = cell.tags[0, face]
        out.corner_starts[faces + face + 1] = corners + cell.starts[0, face + 1]
    out.point_starts[shard + 1], out.face_starts[shard + 1] = points + cell.counts[POINTS], faces + cell.counts[FACES]
