"""The last resort of repair: a new surface around all that the old one winds about."""

from collections.abc import Callable
from itertools import permutations

import numpy as np
from manifold3d import Manifold
from scipy.spatial import cKDTree

from ..solids import solid_arrays, to_solid
from ..surface import area_vectors, sample_surface, unit
from ..winding import Winding
from .cleaning import Surface

_VOXELS = 150_000
_BISECTIONS = 6


def wrapped_fraction(surface: Surface, size: float) -> float:
    """How fully the surface encloses what lies just behind it: 1 if it is closed, 0.5 if it is flat."""
    winding = Winding(surface.corners)
    samples, chosen = sample_surface(winding.corners, 200)
    behind = samples - 1e-4 * size * unit(area_vectors(winding.corners[chosen]))
    return float(np.minimum(np.abs(winding(behind)), 1).mean())


def remeshed(surface: Surface, progress: Callable[[float], None]) -> Manifold:
    """Each new triangle takes the tag of the old surface nearest to it."""
    winding, corners = Winding(surface.corners), surface.corners
    low, extent = corners.min(axis=(0, 1)), np.ptp(corners.reshape(-1, 3), axis=0)
    step = float(np.prod(np.maximum(extent, 0.02 * extent.max())) / _VOXELS) ** (1 / 3)
    counts = np.ceil(extent / step).astype(int) + 3
    grid = low + extent / 2 + step * (np.indices(counts).reshape(3, -1).T - (counts - 1) / 2 + 0.123)
    inside = np.zeros(counts, bool)
    inside[1:-1, 1:-1, 1:-1] = (np.abs(winding(grid)) > 0.5).reshape(counts)[1:-1, 1:-1, 1:-1]
    if not inside.any():
        return Manifold()

    edges, triangles = _march(inside, grid)
    within, without = grid[edges[:, 0]], grid[edges[:, 1]]
    for done in range(_BISECTIONS):
        progress(0.8 + 0.2 * done / _BISECTIONS)
        middle = (within + without) / 2
        is_in = np.abs(winding(middle))[:, None] > 0.5
        within, without = np.where(is_in, middle, within), np.where(is_in, without, middle)
    solid = to_solid((within + without) / 2, triangles, np.zeros(len(triangles), int)).simplify(0.05 * step)

    vertices, triangles, _ = solid_arrays(solid)
    samples, chosen = sample_surface(corners, 100_000)
    nearest = cKDTree(samples).query(vertices[triangles].mean(axis=1))[1]
    return to_solid(vertices, triangles, surface.tags[chosen[nearest]])


def _march(inside: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marching tetrahedra. Returns the grid edges, inner end first, that hold a vertex; and triangles of those."""
    strides = np.array([inside.shape[1] * inside.shape[2], inside.shape[2], 1])
    cubes = np.arange(inside.size).reshape(inside.shape)[:-1, :-1, :-1].reshape(-1, 1)
    flags, found = inside.ravel(), []
    # With a tetrahedron's inner corners first: the edges of each triangle, for one, two and three inner corners.
    cases = [(1, [0, 0, 0], [1, 2, 3]), (2, [0, 0, 1], [2, 3, 3]), (2, [0, 1, 1], [2, 3, 2]), (3, [0, 1, 2], [3, 3, 3])]
    for path in permutations(strides):
        tetrahedra = cubes + np.cumsum([0, *path])
        counts = flags[tetrahedra].sum(axis=1)
        for count, inner, outer in cases:
            cut = tetrahedra[counts == count]
            cut = np.take_along_axis(cut, np.argsort(~flags[cut], axis=1, kind="stable"), axis=1)
            ends = np.stack([cut[:, inner], cut[:, outer]], axis=2)
            outward = grid[ends[:, 0, 1]] - grid[ends[:, 0, 0]]
            backwards = np.einsum("ij,ij->i", area_vectors(grid[ends].mean(axis=2)), outward) < 0
            found.append(np.where(backwards[:, None, None], ends[:, ::-1], ends))
    ends = np.concatenate(found).reshape(-1, 2)
    keys, triangles = np.unique(ends[:, 0].astype(np.int64) * inside.size + ends[:, 1], return_inverse=True)
    return np.stack(np.divmod(keys, inside.size), axis=1), triangles.reshape(-1, 3)
