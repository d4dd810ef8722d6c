"""The surface by which a soft body collides: the artist's mesh, made about as fine as the lattice."""

import numpy as np

from ..geometry.crossings import crossing_pairs
from ..geometry.decimation import decimate
from ..geometry.edges import edge_keys, ends_of_keys, half_edges, spans
from ..geometry.surface import area_vectors, norms

_LONGEST, _USUAL = 1.6, 0.8  # cells, for an edge
STRAY = 0.03  # cells by which it may miss the mesh


def make_skin(
    points: np.ndarray, triangles: np.ndarray, paint: np.ndarray, cell: float
) -> tuple[np.ndarray, np.ndarray]:
    """Its triangles, on the mesh's points and on further ones after them. Sharp changes of (n, k) paint are kept."""
    _, firsts, welded = np.unique(np.round(points / (1e-4 * cell)), return_index=True, return_inverse=True, axis=0)
    triangles = firsts[welded.ravel()][triangles]
    triangles = triangles[norms(area_vectors(points[triangles])) > 1e-9 * cell**2]
    triangles = decimate(points, triangles, np.ones(len(points), bool), paint, _USUAL * cell, STRAY * cell).triangles
    points, triangles = _refined(points, triangles[triangles[:, 0] >= 0], _LONGEST * cell)
    # Where its parts overlap as modelled, they must not be pushed apart.
    return points, np.delete(triangles, crossing_pairs(points, triangles).ravel(), axis=0)


def _refined(points: np.ndarray, triangles: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """Halves each edge that is too long and is the longest of all its triangles, until none is left."""
    while True:
        keys, edge_of = np.unique(edge_keys(*half_edges(triangles).T), return_inverse=True)
        ends = np.column_stack(ends_of_keys(keys))
        lengths, edge_of = norms(spans(points, ends)), edge_of.reshape(-1, 3)
        longest_side = np.argsort(np.argsort(lengths))[edge_of].argmax(axis=1)
        own = edge_of[np.arange(len(triangles)), longest_side]
        is_split = (lengths > longest) & (np.bincount(own, minlength=len(keys)) == np.bincount(edge_of.ravel()))
        if not is_split.any():
            return points, triangles
        chosen = is_split[own]
        a, b, c = np.take_along_axis(triangles[chosen], (longest_side[chosen, None] + np.arange(3)) % 3, axis=1).T
        middle = len(points) + np.cumsum(is_split)[own[chosen]] - 1
        points = np.concatenate([points, points[ends[is_split]].mean(axis=1)])
        triangles = np.concatenate([triangles[~chosen], np.c_[a, middle, c], np.c_[middle, b, c]])
