"""Intersects a solid of any shape with cells."""

from collections.abc import Callable

import numpy as np
from manifold3d import Manifold

from ..geometry.solids import bounds_of, box_between, size_of, unite
from .shards import Shards, boxes_of, from_solids, solid_of, triangulated

_FEW_TRIANGLES = 150  # below this, trimming the solid to a group of cells costs more than it saves
_DUST = 1e-6  # islands thinner than this fraction of the solid's size are rounding, not matter


class TooManyIslandsError(Exception):
    def __init__(self, expected: float) -> None:
        self.expected = expected  # in all cells, going by those that were cut


def cut_by_cells(
    solid: Manifold, cells: Shards, most: int, progress: Callable[[float], None]
) -> tuple[Shards, np.ndarray]:
    """The islands, and the cell of each. It stops as soon as there are more than `most`."""
    cells, size = triangulated(cells), size_of(solid)
    boxes = boxes_of(cells)
    middles, islands, done, count = boxes.mean(axis=1), {}, 0, 0
    pending = [(solid, np.arange(cells.size))]
    while pending:
        progress(done / cells.size)
        part, group = pending.pop()
        if part.is_empty():
            done += len(group)
        elif len(group) <= 12 or (part.num_tri() < _FEW_TRIANGLES and len(group) <= 200):
            for cell in group.tolist():
                islands[cell] = _islands(part ^ solid_of(cells, cell), _DUST * size)
                done, count = done + 1, count + len(islands[cell])
                if count > most:
                    raise TooManyIslandsError(count * cells.size / done)
        else:  # a boolean takes time for every triangle of the solid, so divide it along with the cells
            for block in _blocks(group, middles, 3):
                low, high = boxes[block, 0].min(axis=0) - 1e-4 * size, boxes[block, 1].max(axis=0) + 1e-4 * size
                pending.append((part ^ box_between(low, high), block))
    order = sorted(islands)
    found = [island for cell in order for island in islands[cell]]
    return from_solids(found), np.repeat(order, [len(islands[cell]) for cell in order])


def _blocks(group: np.ndarray, middles: np.ndarray, halvings: int) -> list[np.ndarray]:
    if not halvings or len(group) <= 12:
        return [group]
    along = middles[group, np.ptp(middles[group], axis=0).argmax()]
    halves = np.array_split(group[np.argsort(along, kind="stable")], 2)
    return [block for half in halves for block in _blocks(half, middles, halvings - 1)]


def _islands(piece: Manifold, dust: float) -> list[Manifold]:
    def matter(solid: Manifold) -> list[Manifold]:
        return [part for part in solid.decompose() if part.volume() > dust * part.surface_area()]

    islands = [] if piece.is_empty() else matter(piece)
    if len(islands) > 1:
        low, high = np.array([bounds_of(island) for island in islands]).swapaxes(0, 1)
        meet = (low[:, None] < high).all(axis=2)
        if (meet & meet.T).sum() > len(islands):  # they may overlap, where a surface crosses itself
            return matter(unite(islands))
    return islands
