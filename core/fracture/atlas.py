"""Lays all cracks out in one square image. The two sides of a crack share their pixels."""

import numpy as np

from .shards import Shards
from .texturing import charts_of, flat_maps

_TRIES = 14


def atlas_of(shards: Shards, size: int, gutter: int) -> np.ndarray | None:
    """(corners, 2) between 0 and 1, at one density; zero on outer faces. None if the cracks do not fit."""
    maps, charts = flat_maps(shards), np.repeat(charts_of(shards)[0], np.diff(shards.corner_starts))
    inner = np.repeat(shards.tags < 0, np.diff(shards.corner_starts))
    charts, points = np.unique(charts[inner], return_inverse=True)[1], maps[inner]
    low, high = np.full((charts.max() + 1, 2), np.inf), np.full((charts.max() + 1, 2), -np.inf)
    np.minimum.at(low, charts, points)
    np.maximum.at(high, charts, points)

    extents, best = high - low, None
    sparse, dense = 0.0, size / max(extents.prod(axis=1).sum() ** 0.5, extents.max())  # pixels a unit of length
    for _ in range(_TRIES):
        density = (sparse + dense) / 2
        places = _shelved(np.ceil(extents * density) + 2 * gutter, size)
        sparse, dense, best = (sparse, density, best) if places is None else (density, dense, places)
    if best is None:
        return None
    atlas = np.zeros_like(maps)
    atlas[inner] = (best[charts] + gutter + (points - low[charts]) * sparse) / size
    return atlas


def _shelved(boxes: np.ndarray, size: int) -> np.ndarray | None:
    """The corner of each box, in rows from the tallest down."""
    order = np.argsort(-boxes[:, 1], kind="stable")
    edges, places = np.concatenate([[0], np.cumsum(boxes[order, 0])]), np.empty_like(boxes)
    first, floor = 0, 0.0
    while first < len(order):
        end = int(np.searchsorted(edges, edges[first] + size, side="right")) - 1
        if end == first or floor + boxes[order[first], 1] > size:
            return None
        places[order[first:end], 0], places[order[first:end], 1] = edges[first:end] - edges[first], floor
        first, floor = end, floor + boxes[order[first], 1]
    return places
