"""Bends a current round islands and piers, and speeds it up over shoals: a flow without curl that keeps its volume."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from .grid import Grid, f32
from .tuning import SHALLOWEST_CURRENT

_MOST_NODES = 30_000


def bent_currents(grid: Grid) -> np.ndarray:
    """(2, 2, rows, columns): the flow for a current of 1 m/s along X, and along Y. It solves ∇·(depth ∇φ) = 0."""
    is_inside = ndimage.binary_fill_holes(grid.outside == 0)
    is_wet = grid.wet > 0
    usual = float(np.median(grid.wave_depth[is_wet])) if is_wet.any() else 1.0
    is_open = is_wet | ~is_inside & (grid.bed > 0)
    depth = np.where(is_open, np.maximum(grid.bed / usual, SHALLOWEST_CURRENT), 0)
    stride = math.ceil(math.sqrt(is_inside.sum() / _MOST_NODES) + 1e-9)
    coarse, is_free = ndimage.minimum_filter(depth, stride)[::stride, ::stride], is_inside[::stride, ::stride].ravel()

    nodes = np.arange(coarse.size).reshape(coarse.shape)
    first, second = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()], np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    width = np.minimum(coarse.flat[first], coarse.flat[second])
    links = np.arange(len(first))
    difference = sparse.csr_matrix((np.repeat([-1.0, 1.0], len(links)), (np.r_[links, links], np.r_[first, second])))
    laplacian = (difference.T @ sparse.diags(width) @ difference).tocsr()[is_free]
    potential = np.indices(coarse.shape, float)[::-1].reshape(2, -1).T.copy()
    own = laplacian[:, is_free] + 1e-9 * sparse.identity(is_free.sum())  # for pools that no current reaches
    potential[is_free] = splu(own.tocsc(), "MMD_AT_PLUS_A").solve(-laplacian[:, ~is_free] @ potential[~is_free])

    speeds = (difference @ potential * (width > 0)[:, None]).T
    along_x = nodes[:, 1:].size
    flows = np.zeros((2, 2, *coarse.shape))
    in_x, in_y = speeds[:, :along_x].reshape(2, len(nodes), -1), speeds[:, along_x:].reshape(2, len(nodes) - 1, -1)
    flows[:, 0, :, 1:-1], flows[:, 1, 1:-1] = (in_x[..., 1:] + in_x[..., :-1]) / 2, (in_y[:, 1:] + in_y[:, :-1]) / 2
    places = np.indices(depth.shape) / stride
    fine = [[ndimage.map_coordinates(each, places, order=1, mode="nearest") for each in flow] for flow in flows]
    return np.array(fine, f32) * is_open
