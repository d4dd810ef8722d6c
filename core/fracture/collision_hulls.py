"""The convex hulls with which chunks collide."""

import numpy as np

from ..geometry.convex_parts import convex_parts
from ..geometry.surface import norms, sum_by
from ..remembered import remembered
from .bonds import bonds_over, crack_sides, pair_numbers
from .moments import dents_of
from .shards import Shards, mesh_of, take, triangulated

_MOST_HULLS = 6  # for one chunk among many
_FIT = 0.06  # of a chunk's size
_ALL_HULLS = 64  # that an object of very few chunks may share out among them


def _fit(chunks: Shards) -> list[list[np.ndarray]]:
    """The points of each hull of each chunk."""
    chunks = _flattened(chunks)
    hulls = [[points] for points in np.split(chunks.points, chunks.point_starts[1:-1])]
    dented = np.flatnonzero(dents_of(chunks) > _FIT)
    triangles, most = triangulated(take(chunks, dented)), max(_MOST_HULLS, _ALL_HULLS // chunks.size)
    for row, chunk in enumerate(dented):
        hulls[chunk] = convex_parts(*mesh_of(triangles, row)[:2], most, _FIT * (_MOST_HULLS / most) ** 0.5)
    return hulls


hulls_of = remembered(_fit, most=32)  # each result may hold thousands of chunks


def _flattened(chunks: Shards) -> Shards:
    """Flattens rough cracks, or the hulls on their two sides would overlap."""
    pairs, moments, sides = crack_sides(chunks)
    evenness = norms(moments.vectors) / np.maximum(moments.areas, 1e-300)
    is_rough = np.append((evenness > 0.75) & (evenness < 0.9999), False) & np.append(
        np.bincount(sides[sides >= 0]) > 8, False
    )
    sides = np.repeat(sides, np.diff(chunks.corner_starts))
    if not is_rough.any():
        return chunks
    cracks, chosen = bonds_over(pairs, moments), is_rough[sides]
    point, side = pair_numbers(chunks.corners[chosen], sides[chosen])[0].T
    points, weights = chunks.points.copy(), 1 / np.bincount(point)[point]
    for _ in range(6):  # a point on an edge is drawn to two planes
        heights = np.einsum("ij,ij->i", points[point] - cracks.centroids[side], cracks.normals[side])
        points -= sum_by(point, cracks.normals[side] * (heights * weights)[:, None], len(points))
    return chunks._replace(points=points)
