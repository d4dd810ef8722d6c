"""Solids as a grid sees them: the heights that they fill in each column."""

from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import kernel
from ..compute.vec import vec3
from ..geometry.polygon import clip_polygon, polygon_scratch, start_polygon
from ..geometry.surface import area_vectors, unit

_GRAZE = 1e-4  # of a cell


class Spans(NamedTuple):
    cells: np.ndarray  # (k, 2) int64: the column; cell (i, j) covers i to i + 1 cell sizes along X
    low: np.ndarray  # (k,) m
    high: np.ndarray  # (k,) m
    tread: np.ndarray  # (k,) m: the highest surface in it that is level enough to stand on, or -inf

    def where(self, chosen: np.ndarray) -> "Spans":
        return Spans(*(column[chosen] for column in self))


def spans_of(corners: np.ndarray, is_closed: bool, cell_size: float, window: np.ndarray, slope: float) -> Spans:
    """Of (n, 3, 3) triangles, in the columns from `window[0]` up to `window[1]`."""
    scaled = np.ascontiguousarray(corners / (cell_size, cell_size, 1))
    room = 8 * len(corners) + 64
    while True:
        found, heights = np.empty((room, 3), np.int64), np.empty((room, 2))
        count = _rasterise(scaled, window.astype(np.int64), polygon_scratch(), found, heights)
        if count <= room:
            break
        room = count
    order = np.lexsort((heights[:count].sum(axis=1), found[:count, 1], found[:count, 0]))
    cells, rises = found[order, :2], unit(area_vectors(corners))[found[order, 2], 2]
    low, high = heights[order].T.copy()
    if is_closed:  # under a face that looks up there is matter, down to the face before it
        fills = (rises[1:] > 0) & (cells[1:] == cells[:-1]).all(axis=1)
        low[1:][fills] = np.minimum(low[1:], low[:-1])[fills]
    is_level = (rises if is_closed else np.abs(rises)) >= np.cos(slope) - 1e-6
    return merged(Spans(cells, low, high, np.where(is_level, high, -np.inf)))


def merged(spans: Spans) -> Spans:
    """Joins those that overlap. The result is in order of column, then height."""
    if not len(spans.low):
        return spans
    spans = spans.where(np.lexsort((spans.low, spans.cells[:, 1], spans.cells[:, 0])))
    # Each column is lifted above the one before, so that one running maximum serves them all.
    columns = np.append(0, np.cumsum((spans.cells[1:] != spans.cells[:-1]).any(axis=1)))
    lift = columns * (spans.high.max() - spans.low.min() + 1)
    is_clear = (spans.low + lift)[1:] > np.maximum.accumulate(spans.high + lift)[:-1] + 1e-4
    firsts = np.flatnonzero(np.append(True, is_clear))
    high, tread = (np.maximum.reduceat(each, firsts) for each in (spans.high, spans.tread))
    return Spans(spans.cells[firsts], spans.low[firsts], high, tread)


@kernel
def _rasterise(
    corners: np.ndarray, window: np.ndarray, polygon: np.ndarray, found: np.ndarray, heights: np.ndarray
) -> int:
    count = 0
    for face in range(len(corners)):
        xs, ys = corners[face, :, 0], corners[face, :, 1]
        first_x = max(min(xs[0], xs[1], xs[2]) - 1 - _GRAZE, window[0, 0])
        first_y = max(min(ys[0], ys[1], ys[2]) - 1 - _GRAZE, window[0, 1])
        last_x = min(max(xs[0], xs[1], xs[2]) + 1, window[1, 0])
        last_y = min(max(ys[0], ys[1], ys[2]) + 1, window[1, 1])
        for x in range(int(np.ceil(first_x)), int(np.floor(last_x))):
            for y in range(int(np.ceil(first_y)), int(np.floor(last_y))):
                # The column is offset slightly, so that an upright sheet on a grid line falls in one of the two.
                sides = start_polygon(polygon, corners, face)
                sides = clip_polygon(polygon, int64(0), sides, vec3(-1.0, 0.0, 0.0), -(x + _GRAZE))
                sides = clip_polygon(polygon, int64(1), sides, vec3(1.0, 0.0, 0.0), x + 1 + _GRAZE)
                sides = clip_polygon(polygon, int64(0), sides, vec3(0.0, -1.0, 0.0), -(y + _GRAZE))
                sides = clip_polygon(polygon, int64(1), sides, vec3(0.0, 1.0, 0.0), y + 1 + _GRAZE)
                if sides >= 3 and count < len(found):
                    low = high = polygon[0, 0, 2]
                    for side in range(1, sides):
                        low, high = min(low, polygon[0, side, 2]), max(high, polygon[0, side, 2])
                    found[count, 0], found[count, 1], found[count, 2] = x, y, face
                    heights[count, 0], heights[count, 1] = low, high
                count += sides >= 3
    return count
