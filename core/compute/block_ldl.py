"""Sparse LDLᵀ of a symmetric matrix of blocks up to 6 x 6, without pivoting.

`analyse` orders the nodes by minimum degree, which for a tree leaves no fill, so that the cost is linear. A node's
blocks are its diagonal one, and then those below it in its column.
"""

import heapq
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .internals import int64
from .jit import inline, routine

Six: TypeAlias = np.ndarray | tuple[float, ...]


class BlockMatrix(NamedTuple):
    size: np.ndarray  # (nodes,) int64
    first_block: np.ndarray  # (nodes + 1,) int64
    first_update: np.ndarray  # (nodes,) int64
    row: np.ndarray  # (blocks,) int64: the node of each block's rows
    updates: np.ndarray  # int64: the blocks that each column changes, in the order in which `factor` needs them
    blocks: np.ndarray  # (blocks, 6, 6), padded with zeros. After `factor`: D⁻¹ and L
    vector: np.ndarray  # (nodes, 6): the right-hand side, and after `solve` the solution

    def block(self, first: int, second: int) -> int:
        """The one that couples two nodes."""
        begin, end = self.first_block[min(first, second) :][:2]
        return int(begin + np.searchsorted(self.row[begin:end], max(first, second)))


def analyse(
    sizes: Sequence[int], edges: Iterable[tuple[int, int]], is_definite: Sequence[bool], part: Sequence[int]
) -> tuple[BlockMatrix, np.ndarray]:
    """Also returns each node's place in the matrix. The nodes of one `part` stay together.

    A node whose own block is not definite waits until a neighbour has been eliminated.
    """
    neighbours: list[set[int]] = [set() for _ in sizes]
    for first, second in edges:
        neighbours[first].add(second)
        neighbours[second].add(first)
    waiting = [(part[node], len(neighbours[node]), node) for node in range(len(sizes)) if is_definite[node]]
    heapq.heapify(waiting)
    place: dict[int, int] = {}
    while waiting:
        _, degree, node = heapq.heappop(waiting)
        if node in place or degree != len(neighbours[node]):
            continue
        place[node] = len(place)
        for other in neighbours[node]:
            neighbours[other] |= neighbours[node]
            neighbours[other] -= {node, other}
            heapq.heappush(waiting, (part[other], len(neighbours[other]), other))
    columns = [[place[node], *sorted(place[other] for other in neighbours[node])] for node in place]
    keys = [(row, column[0]) for column in columns for row in column]
    number = {key: block for block, key in enumerate(keys)}
    updates = [[number[b, a] for k, a in enumerate(column) if k for b in column[k:]] for column in columns]
    matrix = BlockMatrix(
        size=np.array([sizes[node] for node in place], np.int64),
        first_block=np.cumsum([0, *map(len, columns)], dtype=np.int64),
        first_update=np.cumsum([0, *map(len, updates)], dtype=np.int64),
        row=np.array([row for row, _ in keys], np.int64),
        updates=np.array([block for each in updates for block in each], np.int64),
        blocks=np.zeros((len(keys), 6, 6)),
        vector=np.zeros((len(sizes), 6)),
    )
    return matrix, np.array([place[node] for node in range(len(sizes))], np.int64)


@inline
def clear(matrix: BlockMatrix, first: int, end: int) -> None:
    """The blocks of the nodes in that range."""
    for block in range(np.uint64(matrix.first_block[first]), np.uint64(matrix.first_block[end])):
        for row in range(6):
            for column in range(6):
                matrix.blocks[block, row, column] = 0.0


@inline
def _dot(a: Six, b: Six) -> float:
    return float((a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) + (a[3] * b[3] + a[4] * b[4] + a[5] * b[5]))


@inline
def _row(values: np.ndarray) -> Six:
    """A copy, which stays in registers."""
    return values[0], values[1], values[2], values[3], values[4], values[5]


@inline
def _times(block: np.ndarray, vector: Six) -> Six:
    low = _dot(block[0], vector), _dot(block[1], vector), _dot(block[2], vector)
    return low[0], low[1], low[2], _dot(block[3], vector), _dot(block[4], vector), _dot(block[5], vector)


@inline
def _invert(block: np.ndarray, size: int) -> None:
    """By Gauss-Jordan elimination, in place."""
    for pivot in range(np.uint64(size)):
        scale, block[pivot, pivot] = 1 / block[pivot, pivot], 1.0
        for column in range(6):
            block[pivot, column] *= scale
        done = _row(block[pivot])
        for row in range(np.uint64(size)):
            if row != pivot:
                weight, block[row, pivot] = block[row, pivot], 0.0
                for column in range(6):
                    block[row, column] -= weight * done[column]


@routine
def factor(matrix: BlockMatrix, first: int, end: int) -> None:
    """For a range of nodes that are coupled to no others."""
    blocks = matrix.blocks
    for node in range(first, end):
        diagonal, last, update = matrix.first_block[node], matrix.first_block[node + 1], matrix.first_update[node]
        _invert(blocks[diagonal], matrix.size[node])
        for own in range(diagonal + 1, last):
            for column in range(np.uint64(matrix.size[matrix.row[own]])):
                weights = _times(blocks[diagonal], _row(blocks[own, column]))
                for other in range(own, last):
                    target, source = blocks[matrix.updates[update + other - own]], blocks[other]
                    # Of a diagonal block only the lower half, as the rows above it have become L by now.
                    for row in range(
                        column if other == own else np.uint64(0), np.uint64(matrix.size[matrix.row[other]])
                    ):
                        target[row, column] -= _dot(source[row], weights)
                        if other == own:
                            target[column, row] = target[row, column]
                for part in range(6):
                    blocks[own, column, part] = weights[part]
            update += last - own


@routine
def solve(matrix: BlockMatrix, first: int, end: int) -> None:
    blocks, vector = matrix.blocks, matrix.vector
    for node in range(first, end):
        diagonal, known = matrix.first_block[node], _row(vector[node])
        for block in range(diagonal + 1, matrix.first_block[node + 1]):
            other = int64(matrix.row[block])
            for row in range(np.uint64(matrix.size[other])):
                vector[other, row] -= _dot(blocks[block, row], known)
        scaled = _times(blocks[diagonal], known)
        for row in range(6):
            vector[node, row] = scaled[row]
    for node in range(end - 1, first - 1, -1):
        for block in range(matrix.first_block[node] + 1, matrix.first_block[node + 1]):
            other = int64(matrix.row[block])
            for row in range(np.uint64(matrix.size[other])):
                weight, below = vector[other, row], _row(blocks[block, row])
                for column in range(6):
                    vector[node, column] -= below[column] * weight
