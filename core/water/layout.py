"""Lays the hidden grid under a mesh: its cell size, its islands and shores, and the sponge of an open border."""

import numpy as np
from scipy import ndimage

from ..compute.jit import kernel
from .grid import MARGIN, Grid, f32
from .ground import Ground, find_ground
from .settings import LEAST_DEPTH
from .setup import Pond


def lay_grid(pond: Pond) -> tuple[Grid, Ground]:
    x, y, cell, _, padding = lattice = pond.lattice()
    ground, floods = find_ground(pond, lattice), pond.settings.model == "FLOW"
    meshed = np.isfinite(ground.surface)
    outside, wet = distance_to(meshed), meshed.copy()
    if pond.settings.border == "OPEN":
        regions, _ = ndimage.label(~meshed)
        wet |= (regions == regions[0, 0]) & (outside <= padding)
    wet[:MARGIN] = wet[-MARGIN - 1 :] = wet[:, :MARGIN] = wet[:, -MARGIN - 1 :] = False

    has_ground = np.isfinite(ground.height)
    bed = np.where(has_ground, -ground.height, f32(pond.settings.depth))
    if has_ground.any():  # beyond the mesh, ground that ends goes on as it was
        nearest = ndimage.distance_transform_edt(~(meshed | has_ground), return_distances=False, return_indices=True)
        bed = bed[tuple(nearest)]
    if not floods:
        wet &= bed > 0.99 * LEAST_DEPTH
    depth, shore = float(bed[meshed].max(initial=LEAST_DEPTH)), _shore_cells(wet)
    wave_depth = np.where(wet, np.clip(bed, 0, depth), f32(0))
    wave_depth.flat[shore[:, 0]] = wave_depth.flat[shore[:, 1]]
    sponge, covered = np.minimum(outside / f32(padding), f32(1)) ** 2, (outside < 1.5).astype(f32)
    width, length, _ = np.ptp(pond.box(), axis=0).tolist()
    place = x, y, cell, pond.level(), depth, width, length
    return Grid(*place, wet.astype(f32), covered, outside, sponge, shore, bed, wave_depth, floods), ground


def is_uneven(grid: Grid) -> bool:
    """Whether there is land within the mesh's outline, or its depth varies."""
    inside = ndimage.binary_fill_holes(grid.outside == 0)
    return bool((grid.wave_depth[inside] * grid.wet[inside] < 0.99 * grid.depth).any())


def distance_to(marked: np.ndarray) -> np.ndarray:
    """In cells, from each cell to the nearest marked one, by steps along rows, columns and diagonals."""
    distance = np.full(np.add(marked.shape, 2), 1e6, f32)
    distance[1:-1, 1:-1][marked] = 0
    _sweep_distance(distance, 1)
    _sweep_distance(distance, -1)
    return distance[1:-1, 1:-1].copy()


@kernel
def _sweep_distance(distance: np.ndarray, way: int) -> None:
    rows, columns = distance.shape
    for j in range(1, rows - 1):
        row = j if way > 0 else rows - 1 - j
        here, behind = distance[row], distance[row - way]
        for i in range(1, columns - 1):
            column = i if way > 0 else columns - 1 - i
            if here[column] > 0:
                straight = min(here[column - way], behind[column]) + f32(1)
                here[column] = min(here[column], straight, min(behind[column - 1], behind[column + 1]) + f32(1.4142))


def _shore_cells(wet: np.ndarray) -> np.ndarray:
    is_wet, width = wet.ravel(), wet.shape[1]
    unserved, pairs = ~is_wet, []
    for step in (1, -1, width, -width, width + 1, width - 1, 1 - width, -1 - width):
        dry = np.flatnonzero(unserved & np.roll(is_wet, -step))
        unserved[dry] = False
        pairs.append(np.stack([dry, dry + step], axis=1))
    return np.concatenate(pairs).astype(np.int64)
