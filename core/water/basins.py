"""The coarse levels of the pyramid as graphs, so that water on the two sides of a wall stays apart.

A coarse cell averages four by four finer ones. Where land parts those, it has one node for each body of water, and
nodes are neighbours only if they share a finer one. In open water the graph is the plain grid.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..geometry.union_find import label_components

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


class Graph(NamedTuple):
    cells: np.ndarray  # (n, 2): the row and column of each node
    sides: np.ndarray  # (e, 2) nodes; the second is in the next column or the next row
    squares: np.ndarray  # (q, 4) sides: its two along rows, then its two along columns

    def is_plain(self) -> bool:
        """Whether it is what its cells alone would suggest."""
        wet = np.zeros(self.cells.max(axis=0, initial=0) + 1, bool)
        wet[tuple(self.cells.T)] = True
        neighbours = np.count_nonzero(wet[1:] & wet[:-1]) + np.count_nonzero(wet[:, 1:] & wet[:, :-1])
        return bool(np.count_nonzero(wet) == len(self.cells) and neighbours == len(self.sides))


def is_convex(wet: np.ndarray) -> bool:
    """Along rows and columns, in one piece. Then no level has land between two waters."""
    shores = (np.count_nonzero(np.diff(wet, axis=axis), axis=axis).max() for axis in range(2))
    joins = (wet[1:] & wet[:-1]).any(axis=1)
    return bool(max(shores) <= 2 and np.count_nonzero(joins) + 1 >= np.count_nonzero(wet.any(axis=1)))


def grid_graph(wet: np.ndarray) -> Graph:
    """Without its squares."""
    node = np.cumsum(wet).reshape(wet.shape) - 1
    ends = [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])]
    sides = [np.stack([node[each][wet[first] & wet[second]] for each in (first, second)], 1) for first, second in ends]
    return Graph(np.argwhere(wet), np.concatenate(sides), np.empty((0, 4), int))


def coarsened(fine: Graph) -> tuple[Graph, sparse.csr_matrix]:
    """Also returns the filter 1 3 3 1, from the fine nodes to the coarse ones."""
    blocks, (first, second) = fine.cells // 2, fine.sides.T
    # Entry 4 n + k is node n within the k-th of the four cells that cover it.
    shift = (blocks[second] - blocks[first]) @ (2, 1)
    side, corner = np.nonzero(np.arange(4) & shift[:, None] == shift[:, None])
    parents = label_components(4 * len(blocks), 4 * first[side] + corner, 4 * second[side] + corner - shift[side])
    parents, count = parents.reshape(-1, 4), parents.max(initial=-1) + 1
    cells = np.empty((count, 2), int)
    cells[parents] = blocks[:, None] + 1 + _CORNERS

    keys = parents[:, [0, 2, 0, 1]].astype(np.int64) * count + parents[:, [1, 3, 2, 3]]
    near, far = (np.unique(keys[:, side], return_inverse=True)[1].astype(np.int64) for side in range(2))
    keys = keys[np.unique(near * len(keys) + far, return_index=True)[1]]
    sides, squares = np.unique(keys, return_inverse=True)
    weights = np.where(fine.cells[:, None] % 2 == _CORNERS, 0.375, 0.125).prod(axis=2)
    spread = sparse.csr_matrix((weights.ravel(), parents.ravel(), 4 * np.arange(len(blocks) + 1)), (len(blocks), count))
    return Graph(cells, np.stack(np.divmod(sides, count), axis=1), squares.reshape(-1, 4)), spread.T.tocsr()


def laplacian(graph: Graph, mass: np.ndarray, links: np.ndarray) -> sparse.csr_matrix:
    """The nine-point stencil of `pyramid.py`. A node shares its link among the neighbours that it has on one side."""
    first, second = graph.sides.T
    axis = graph.cells[second, 0] - graph.cells[first, 0]
    beyond = [
        np.bincount(2 * own + axis, links[other])[2 * own + axis] for own, other in ((first, second), (second, first))
    ]
    weights = links[first] * links[second] / np.maximum(np.maximum(*beyond), 1e-30)
    steps = np.tile([-1.0, 1.0], len(first)), graph.sides.ravel(), 2 * np.arange(len(first) + 1)
    slopes = sparse.csr_matrix(steps, (len(first), len(mass)))
    twists = slopes[graph.squares[:, 1]] - slopes[graph.squares[:, 0]]
    energy = slopes.T @ sparse.diags(weights) @ slopes
    energy -= twists.T @ sparse.diags(weights[graph.squares].min(axis=1) / 6) @ twists
    return (sparse.diags(1 / np.maximum(mass, 1e-20)) @ energy).tocsr()
