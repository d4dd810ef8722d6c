"""Cells in running bond: courses, each shifted by half a brick."""

import numpy as np

from ..errors import FlotsamError
from ..geometry.runs import starts_of
from ..geometry.solids import solid_arrays
from .patterns import Region
from .settings import MOST_CHUNKS, TOO_MANY_CHUNKS, FractureSettings
from .shards import Shards

_SHAPE = np.array([1.0, 0.48, 0.33])  # length, depth and height of a common brick with its joints

# A brick is two blocks of a lattice of half bricks, so that each of its faces meets one face of one neighbour.
_POINTS = np.array([(u, v, w) for u in range(3) for v in range(2) for w in range(2)])
_HALF = np.array([(0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_QUADS = np.concatenate([_HALF, _HALF + 4, [(0, 1, 3, 2), (8, 10, 11, 9)]])
_SIDES = np.array([(0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)])
_BEYOND = np.concatenate([_SIDES, _SIDES + (1, 0, 0), [(-1, 0, 0), (2, 0, 0)]])  # the block across each quad


def brick_cells(region: Region, settings: FractureSettings, margin: float) -> Shards:
    """The outermost bricks reach past the solid by the margin."""
    extent = region.high - region.low
    level = sorted({0, 1, 2} - {settings.up}, key=lambda axis: -extent[axis])
    order = [*level, settings.up]  # along the wall, through it, up
    if settings.brick_size is None:
        counts = _counts_for(region, settings.chunks, order)
    else:
        counts = _counts(extent[order], np.array(settings.brick_size))
        if _exceeds_limit(region, counts, order):
            raise FlotsamError(f"{TOO_MANY_CHUNKS} Make the bricks larger.")
    if np.prod(counts, dtype=float) > 16 * MOST_CHUNKS:
        raise FlotsamError("its bounds hold too many bricks. Make them larger, or fracture each wall by itself.")

    vertices = solid_arrays(region.solid)[0]
    joints = [_joints(np.unique(vertices[:, axis]), count, margin) for axis, count in zip(order, counts, strict=True)]
    blocks = np.indices(counts + (1, 0, 0)).reshape(3, -1).T - (1, 0, 0)
    firsts = blocks[blocks.sum(axis=1) % 2 == 0]
    numbers = np.zeros(counts + (4, 2, 2), np.int32)  # the brick of each block, with a border all round
    for half in (0, 1):
        numbers[tuple((firsts + (2 + half, 1, 1)).T)] = np.arange(len(firsts))
    tags = ~numbers[tuple((firsts[:, None] + _BEYOND + (2, 1, 1)).reshape(-1, 3).T)]

    lattice = (firsts[:, None] + _POINTS).reshape(-1, 3) + 1
    points = np.stack([joints[axis][lattice[:, axis]] for axis in range(3)], axis=1)[:, np.argsort(order)]
    quads = _QUADS if (order[1] - order[0]) % 3 == 1 else _QUADS[:, ::-1]
    corners = (quads + len(_POINTS) * np.arange(len(firsts))[:, None, None]).astype(np.int32).ravel()
    sizes = (len(firsts), len(_POINTS)), (len(firsts), len(quads)), (len(tags), 4)
    return Shards(points, corners, tags, *(starts_of(np.full(*size)) for size in sizes))


def _counts(extent: np.ndarray, brick: np.ndarray) -> np.ndarray:
    """Half bricks along each axis: a whole number, so that no course ends in a sliver."""
    return np.clip(np.rint(extent / np.maximum(brick * (0.5, 1, 1), 1e-9)), 1, 1e6).astype(int)


def _occupied(fractions: np.ndarray, counts: np.ndarray) -> int:
    """How many bricks hold one of the points, which are given as fractions of the bounds."""
    u, v, w = np.clip(fractions * counts, 0, counts - 1).astype(np.int64).T
    return len(np.unique((((u + (v + w) % 2) // 2) * counts[1] + v) * counts[2] + w))


def _exceeds_limit(region: Region, counts: np.ndarray, order: list[int]) -> bool:
    """By two lower bounds: a thick solid fills its bricks, and a thin one has its surface in all of them."""
    extent, blocks = region.high - region.low, np.prod(counts, dtype=float)
    if blocks <= MOST_CHUNKS:
        return False
    filled = region.solid.volume() / np.prod(extent) * blocks / 2
    return filled > MOST_CHUNKS or _occupied(((region.skin - region.low) / extent)[:, order], counts) > MOST_CHUNKS


def _counts_for(region: Region, chunks: int, order: list[int]) -> np.ndarray:
    """The lattice in which the number of bricks that hold some of the solid is nearest to `chunks`."""
    extent = (region.high - region.low)[order]
    fractions = (region.uniform(max(4000, 12 * chunks)) - region.low)[:, order] / extent

    short, long, tried = 1e-4 * region.size, 4 * region.size, []
    for _ in range(14):
        length = (short * long) ** 0.5
        counts = _counts(extent, length * _SHAPE)
        found = _occupied(fractions, counts)
        short, long = (length, long) if found > chunks else (short, length)
        tried.append(counts)
    # Rounding the depth makes the count jump, so bricks may also be a little longer or shorter than usual.
    tried = [
        np.maximum(1, np.rint(tried[-1] * (scale, 1, 1))).astype(int) for scale in (1, 0.9, 1.1, 0.75, 1.3, 0.6, 1.6)
    ]
    return min(tried, key=lambda counts: max(abs(_occupied(fractions, counts) - chunks), 0.08 * chunks))


def _joints(coordinates: np.ndarray, count: int, margin: float) -> np.ndarray:
    """Lattice planes, and one more at each end. One that all but meets a vertex is moved onto it, to leave no film."""
    low, high = coordinates[0], coordinates[-1]
    inner, step = np.linspace(low, high, count + 1)[1:-1], (high - low) / count
    nearest = coordinates[np.searchsorted((coordinates[1:] + coordinates[:-1]) / 2, inner)]
    inner = np.where(np.abs(nearest - inner) < 0.03 * step, nearest, inner)
    return np.concatenate([[low - margin - step, low - margin], inner, [high + margin, high + margin + step]])
