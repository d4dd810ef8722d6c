"""Fills any mesh, open or overlapping, with box cells.

Each cell is looked at in voxels. A cell that holds two parts which do not touch becomes two cells, and neighbours share
their nodes only where material passes between them. So legs and fingers do not fuse.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..errors import FlotsamError
from ..geometry.surface import area_vectors, components, cone_volumes, norms, sample_surface, sum_by
from ..geometry.winding import Winding

_VOXELS = 4  # along a cell
_LEAST_FILL = 0.08  # of a cell: the least that a sheet in it fills
_THINNEST = 0.4  # of the usual cell's side
_MOST_VOXELS = 30_000_000
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


class Lattice(NamedTuple):
    nodes: np.ndarray  # (n, 3) m
    cells: np.ndarray  # (c, 8) nodes, in the order of CORNERS
    fill: np.ndarray  # (c,) the fraction of each that is material
    moments: np.ndarray  # (c, 2, 3) the mean and the variance of that material's coordinates, which go from -1 to 1
    side: np.ndarray  # (3,) m, of a cell
    homes: np.ndarray  # (k,) the cell of each point that it was asked to hold
    weights: np.ndarray  # (k, 8) of that cell's nodes

    def volumes(self) -> np.ndarray:
        """Of the material in each cell, in m³."""
        return np.asarray(self.fill * self.side.prod())


def cell_size(name: str, corners: np.ndarray, axes: np.ndarray, cells: int) -> float:
    """In m, for about that many cells."""
    size = np.ptp(corners.reshape(-1, 3) @ axes.T, axis=0)
    centred = corners - corners.mean(axis=(0, 1))
    singular_values = np.linalg.svd(centred.reshape(-1, 3), compute_uv=False)
    if not singular_values[-1] > 1e-4 * singular_values[0]:
        raise FlotsamError(f'"{name}" is flat, so it cannot be a soft body. Solidify it, or make it cloth.')
    volume, area = abs(cone_volumes(centred).sum()), norms(area_vectors(corners)).sum()
    fewest = np.cbrt(size.prod() * _VOXELS**3 / _MOST_VOXELS), size.max() / 400
    return float(max(np.cbrt(volume / cells), np.sqrt(area / (2.5 * cells)), *fewest))


def fill_lattice(corners: np.ndarray, axes: np.ndarray, cell: float, points: np.ndarray) -> Lattice:
    """Cells lie along the (3, 3) axes, and fit the mesh's box exactly. `points` are on the mesh."""
    corners, points = corners @ axes.T, points @ axes.T
    low, size = corners.min(axis=(0, 1)), np.ptp(corners.reshape(-1, 3), axis=0)
    counts = np.maximum(np.round(size / cell), 1).astype(int)
    side = np.maximum(size / counts, _THINNEST * cell)
    low -= (side * counts - size) / 2
    corners, points = (corners - low) / side, (points - low) / side  # in cells

    def voxels_of(places: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(np.clip(places * _VOXELS, 0, counts * _VOXELS - 1).astype(int).T)

    is_skin = np.zeros(counts * _VOXELS, bool)
    samples = int(6 * _VOXELS**2 * norms(area_vectors(corners)).sum()) + 1
    is_skin[voxels_of(np.concatenate([points, sample_surface(corners, samples)[0]]))] = True
    is_inside = _inside(Winding(corners), is_skin)
    labels = _parts_of_cells(is_skin | is_inside)
    count = int(labels.max())
    is_sheet = is_skin & ~ndimage.binary_dilation(is_inside, np.ones((3, 3, 3)))  # too thin for the voxels
    inside, sheet = (np.bincount(labels[each], minlength=count + 1)[1:] for each in (is_inside, is_sheet))
    fill = np.maximum(np.maximum(inside, 1) / _VOXELS**3, _LEAST_FILL * (sheet > 0))
    places = np.zeros((count + 1, 3), int)
    places[labels[labels > 0]] = np.argwhere(labels) // _VOXELS
    places, cells = places[1:], _shared_nodes(labels, count)
    nodes = np.zeros((cells.max() + 1, 3))
    nodes[cells] = places[:, None] + CORNERS

    homes = labels[voxels_of(points)] - 1
    within = np.clip(points - places[homes], 0, 1)[:, None]
    weights = np.where(CORNERS, within, 1 - within).prod(axis=2)
    return Lattice((nodes * side + low) @ axes, cells, fill, _moments(labels, is_inside), side, homes, weights)


def _moments(labels: np.ndarray, is_inside: np.ndarray) -> np.ndarray:
    """A cell that holds only a sheet is taken as evenly filled."""
    cell, places = labels[is_inside] - 1, (np.argwhere(is_inside) % _VOXELS + 0.5) * 2 / _VOXELS - 1
    counts = np.bincount(cell, minlength=labels.max())[:, None]
    mean, square = (sum_by(cell, each, len(counts)) / np.maximum(counts, 1) for each in (places, places**2))
    return np.stack([mean, np.where(counts, square - mean**2 + 1 / (3 * _VOXELS**2), 1 / 3)], axis=1)


def _by_cell(voxels: np.ndarray) -> np.ndarray:
    """A view (x, y, z, 4, 4, 4)."""
    x, y, z = np.array(voxels.shape) // _VOXELS
    return voxels.reshape(x, _VOXELS, y, _VOXELS, z, _VOXELS).transpose(0, 2, 4, 1, 3, 5)


def _inside(winding: Winding, is_skin: np.ndarray) -> np.ndarray:
    """One winding number does for a cell that the surface does not pass through."""
    is_cut, inside = _by_cell(is_skin).any(axis=(3, 4, 5)), np.zeros_like(is_skin)
    _by_cell(inside)[~is_cut] = (np.abs(winding(np.argwhere(~is_cut) + 0.5)) > 0.5)[:, None, None, None]
    # Slightly off the centres, which would lie on the faces of a regular mesh.
    centres = (np.indices((_VOXELS,) * 3).reshape(3, -1).T + (0.5013, 0.4989, 0.5007)) / _VOXELS
    numbers = winding((np.argwhere(is_cut)[:, None] + centres).reshape(-1, 3))
    _by_cell(inside)[is_cut] = np.abs(numbers).reshape(-1, *(_VOXELS,) * 3) > 0.5
    return inside


def _parts_of_cells(is_solid: np.ndarray) -> np.ndarray:
    """For each voxel, from 1 on: which connected part of which cell it belongs to."""
    within, labels = np.zeros((3, 3, 3, 3), bool), np.zeros(is_solid.shape, np.int32)
    within[1] = True
    by_cell = _by_cell(is_solid)
    _by_cell(labels)[:] = ndimage.label(by_cell.reshape(-1, *by_cell.shape[3:]), within)[0].reshape(by_cell.shape)
    return labels


def _shared_nodes(labels: np.ndarray, count: int) -> np.ndarray:
    """(cells, 8) node numbers. Two cells share the four nodes of a face only if material crosses it."""
    pairs = []
    for axis in range(3):
        along = np.moveaxis(labels, axis, 0)
        before, after = along[_VOXELS - 1 : -1 : _VOXELS], along[_VOXELS::_VOXELS]
        touch = (before > 0) & (after > 0)
        first, second = np.unique(np.column_stack([before[touch], after[touch]]), axis=0).T - 1
        near, far = (np.flatnonzero(CORNERS[:, axis] == side) for side in (0, 1))
        pairs.append([(8 * first[:, None] + far).ravel(), (8 * second[:, None] + near).ravel()])
    return components(8 * count, *np.concatenate(pairs, axis=1)).reshape(count, 8)
