"""Resolves a closed surface that passes through itself, and keeps its faces.

A boolean unites two solids, but not one with itself. Cut into small enough blocks, the stretches of surface that
cross fall into separate islands, and those can be united.
"""

import numpy as np
from manifold3d import Manifold

from ..solids import bounds_of, box_between, size_of, solid_arrays, unite, windings
from ..surface import area_vectors, sample_surface, unit

_DEPTH = 7


def buried_fraction(solid: Manifold) -> float:
    """The fraction of the surface that does not have exactly one layer of matter behind it."""
    if solid.is_empty():
        return 0.0
    vertices, triangles, _ = solid_arrays(solid)
    corners = vertices[triangles]
    samples, chosen = sample_surface(corners, min(200 + 4 * len(triangles), 3000))
    return float(np.mean(windings(solid, samples - 1e-7 * size_of(solid) * unit(area_vectors(corners[chosen]))) != 1))


def untangled(solid: Manifold, depth: int = _DEPTH) -> Manifold:
    if not depth or not buried_fraction(solid):
        return solid
    low, high = bounds_of(solid)
    axis = int((high - low).argmax())
    reach = np.where(np.arange(3) == axis, 0.4871, 2.0)  # off any plane of symmetry
    halves = solid.split(box_between(2 * low - high, low + reach * (high - low)))
    islands = [[untangled(part, depth - 1) for part in half.decompose() if part.volume() > 0] for half in halves]
    return unite([unite(half) for half in islands if half] or [Manifold()])
