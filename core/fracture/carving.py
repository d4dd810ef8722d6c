"""Carves a solid to fit around the objects that are sunk into it."""

from collections.abc import Sequence

import numpy as np
from manifold3d import Manifold
from scipy.spatial import cKDTree

from ..geometry.repair.pipeline import repair
from ..geometry.solids import size_of, solid_arrays, to_solid
from ..geometry.surface import area_vectors, sample_surface, sum_by, unit

_CLEARANCE = 1e-5  # of the solid's size. Without it, faces that are flush but for rounding would leave a film
_LEAST_OVERLAP = 1e-4  # of its volume
_LEAST_LEFT = 0.02  # likewise: one that is swallowed stays as it is


def carved(solid: Manifold, corners: np.ndarray, carvers: Sequence[tuple[np.ndarray, np.ndarray]]) -> Manifold:
    """`corners` are those of the source's triangles. A new face takes the tag, and so the looks, of the nearest."""
    if not carvers:
        return solid
    samples, chosen = sample_surface(corners, 20_000)
    tree, whole = cKDTree(samples), solid.volume()
    for given in carvers:
        vertices, triangles, _ = solid_arrays(repair(*given, "AUTO", 0.0, lambda _: None)[0])
        tags = chosen[tree.query(vertices[triangles].mean(axis=1))[1]]
        if (solid ^ to_solid(vertices, triangles, tags)).volume() > _LEAST_OVERLAP * whole:
            normals = np.repeat(unit(area_vectors(vertices[triangles])), 3, axis=0)
            vertices = vertices + unit(sum_by(triangles.ravel(), normals, len(vertices))) * _CLEARANCE * size_of(solid)
            left = solid - to_solid(vertices, triangles, tags)
            solid = left if left.volume() > _LEAST_LEFT * whole else solid
    return solid
