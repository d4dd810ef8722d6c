"""The coarse end of the pyramid, whose levels are the graphs of `basins.py`, applied as sparse matrices.

It ends in a cap of about two hundred nodes, where one dense matrix, made from the pond's own modes, stands in for all
the levels above.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ..compute.jit import inline, routine
from ..compute.threads import parallel_for
from .basins import Graph, coarsened, grid_graph, is_convex, laplacian
from .dispersion import response
from .grid import f32

_MOST_CAP_NODES = 260
_ITEM = 1024  # rows of a matrix in one item of a parallel loop

_Block: TypeAlias = tuple[np.ndarray, np.ndarray, sparse.spmatrix]  # with the flat indices of its rows and columns


class _Matrix(NamedTuple):
    """Compressed rows. Rows and columns are flat indices into the pyramid's arrays."""

    starts: np.ndarray  # uint32
    columns: np.ndarray  # uint32
    values: np.ndarray  # float32


class Tail(NamedTuple):
    starts: np.ndarray  # int64: the flat index of the last grid, of each graph's first node, and of their end
    down: _Matrix  # a node's potential, from those of the finer level
    own: _Matrix  # its rise, from the potentials of its own level
    up: _Matrix  # and from the rises of the coarser one
    cap: np.ndarray  # (c, c) float32: G on the last graph, transposed; or empty


def tail_graphs(wet: list[np.ndarray]) -> tuple[int, list[tuple[Graph, sparse.csr_matrix]]]:
    """Given the wet cells of each level: the last that stays a grid, and the graphs above it, with their filters."""
    last, found = 0, list[tuple[Graph, sparse.csr_matrix]]()
    if is_convex(wet[0]):
        while last + 1 < len(wet) and np.count_nonzero(wet[last + 1]) > _MOST_CAP_NODES:
            last += 1
    graph = grid_graph(wet[last])
    while last + 1 + len(found) < len(wet) and len(graph.cells) > _MOST_CAP_NODES * bool(found):
        found.append(coarsened(graph))
        graph = found[-1][0]
        if len(found) == 1 and len(graph.cells) > _MOST_CAP_NODES and graph.is_plain():
            last, found, graph = last + 1, [], grid_graph(wet[last + 1])
    return last, found


def build_tail(
    grid_mass: np.ndarray,
    first: int,
    graphs: list[tuple[Graph, sparse.csr_matrix]],
    slabs: list[np.ndarray],
    weights: np.ndarray,
) -> Tail:
    """`first` is the flat index of the last grid. `slabs` has each graph's links, on that grid's wet cells."""
    starts = first + np.cumsum([0, grid_mass.size, *(len(graph.cells) for graph, _ in graphs)], dtype=np.int64)
    finer, mass, cap = first + np.flatnonzero(grid_mass), grid_mass[grid_mass > 0].astype(float), np.zeros((0, 0), f32)
    down, own, up = list[_Block](), list[_Block](), list[_Block]()
    for level, (graph, filter_) in enumerate(graphs):
        nodes, weighted = np.arange(*starts[level + 1 : level + 3]), filter_ @ sparse.diags(mass)
        mass, slabs = filter_ @ mass, [filter_ @ slab for slab in slabs]
        stencil = laplacian(graph, mass, slabs.pop(0))
        down.append((nodes, finer, sparse.diags(1 / mass) @ weighted))
        up.append((finer, nodes, 4 * filter_.T))
        if not slabs and len(nodes) <= _MOST_CAP_NODES:
            cap = _cap(stencil.toarray(), mass, weights[level:])
        else:
            own.append((nodes, nodes, weights[level, 0] * stencil + weights[level, 1] * (stencil @ stencil)))
        finer = nodes
    size = int(starts[-1])
    return Tail(starts, _joined(down, size), _joined(own, size), _joined(up, size), cap)


def _joined(blocks: list[_Block], size: int) -> _Matrix:
    """Their rows must ascend."""
    counts, columns, values = np.zeros(size + 1, np.uint32), [np.empty(0, np.uint32)], [np.empty(0, f32)]
    for rows, own_columns, block in blocks:
        block = block.tocsr()
        counts[rows + 1] = np.diff(block.indptr)
        columns.append(own_columns.astype(np.uint32)[block.indices])
        values.append(block.data.astype(f32))
    return _Matrix(counts.cumsum(dtype=np.uint32), np.concatenate(columns), np.concatenate(values))


def _cap(stencil: np.ndarray, mass: np.ndarray, weights: np.ndarray) -> np.ndarray:
    root_mass = np.sqrt(mass)
    eigenvalues, modes = np.linalg.eigh(stencil * root_mass[:, None] / root_mass)
    symmetric = (modes * response(weights, eigenvalues)) @ modes.T
    return np.ascontiguousarray(symmetric * root_mass[:, None] / root_mass, f32)


@inline
def _product(matrix: _Matrix, row: int, field: np.ndarray) -> np.float32:
    total = f32(0)
    for entry in range(matrix.starts[np.uint64(row)], matrix.starts[np.uint64(row + 1)]):
        total += matrix.values[np.uint64(entry)] * field.flat[matrix.columns[np.uint64(entry)]]
    return total


@inline
def _item_count(tail: Tail, level: int) -> int:
    return int(tail.starts[level + 1] - tail.starts[level] + _ITEM - 1) // _ITEM


@routine
def _visit_nodes(item: int, tail: Tail, potential: np.ndarray, rise: np.ndarray, level: int, goes_down: bool) -> None:
    first = tail.starts[level] + item * _ITEM
    for node in range(first, min(first + _ITEM, tail.starts[level + 1])):
        if goes_down:
            potential.flat[node] = _product(tail.down, node, potential)
        else:
            rise.flat[node] = _product(tail.own, node, potential) + _product(tail.up, node, rise)


@routine
def apply_tail(tail: Tail, potential: np.ndarray, rise: np.ndarray) -> None:
    """Sets the last grid's `rise` to what the graphs make of its potential."""
    starts, cap = tail.starts, tail.cap
    for level in range(1, len(starts) - 1):
        parallel_for(_visit_nodes, _item_count(tail, level), (tail, potential, rise, level, True))
    first, count = np.uint64(starts[-1] - len(cap)), np.uint64(len(cap))
    for node in range(count):
        rise.flat[first + node] = 0
    for source in range(count):
        cause, effect = potential.flat[first + source], cap[source]
        for node in range(count):
            rise.flat[first + node] += cause * effect[node]
    for level in range(len(starts) - 2 - (len(cap) > 0), -1, -1):
        parallel_for(_visit_nodes, _item_count(tail, level), (tail, potential, rise, level, False))
