"""Tells the hulls of a catamaran, a trimaran or an outrigger apart."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...geometry.surface import sample_surface

_CELLS = 96  # along the map of what is under water
_SAMPLES = 40_000
_LEAST_HULL = 0.03  # of that map's area: an oar or a rudder has less


class Hulls(NamedTuple):
    axes: np.ndarray  # (2, 2): along them, and to port of that
    sides: np.ndarray  # (hulls, 2) m along the second axis: between which each lies under water, the largest first


def side_by_side(corners: np.ndarray, waterline: float) -> Hulls | None:
    """If there are several, with open water between them from end to end."""
    points = sample_surface(corners[corners[..., 2].min(axis=1) < waterline], _SAMPLES)[0]
    points = points[points[:, 2] < waterline, :2]
    if not (len(points) and (cell := np.ptp(points, axis=0).max() / _CELLS)):
        return None
    low, is_wet = points.min(axis=0), np.zeros((_CELLS + 1,) * 2, bool)
    is_wet[tuple(((points - low) / cell).astype(int).T)] = True
    labels, count = ndimage.label(ndimage.binary_fill_holes(is_wet), np.ones((3, 3)))
    if count < 2:
        return None

    # Each hull's own spread gives the heading, since the whole may be wider than it is long.
    cells, own = low + (np.argwhere(labels) + 0.5) * cell, labels[labels > 0] - 1
    centres = np.column_stack([np.bincount(own, each) for each in cells.T]) / np.bincount(own)[:, None]
    x, y = np.linalg.eigh(np.cov((cells - centres[own]).T))[1][:, 1]
    axes = np.array([(x, y), (-y, x)])
    across = np.sort(cells @ axes[1])
    runs = np.split(across, np.flatnonzero(np.diff(across) > 1.5 * cell) + 1)
    runs = sorted((run for run in runs if len(run) > _LEAST_HULL * len(across)), key=len, reverse=True)
    sides = [(run[0] - cell, run[-1] + cell) for run in runs]
    return Hulls(axes, np.array(sides)) if len(sides) > 1 else None


def edges_between(corners: np.ndarray, across: np.ndarray, low: float, high: float) -> np.ndarray:
    """(e, 2, 3): the edges of what is left of (t, 3, 3) triangles between two upright planes, with the cuts."""
    places = corners[..., :2] @ across
    edges, ends = (np.stack([each, np.roll(each, -1, axis=1)], axis=2) for each in (corners, places))
    way = ends[..., 1] - ends[..., 0]
    per_way = 1 / np.where(way == 0, 1, way)
    fractions = (np.clip(ends, low, high) - ends[..., :1]) * per_way[..., None]
    fractions[way == 0] = 0, 1
    clipped = edges[:, :, :1] + (edges[:, :, 1:] - edges[:, :, :1]) * fractions[..., None]
    found = [clipped[(ends.max(axis=2) >= low) & (ends.min(axis=2) <= high)]]
    for plane in (low, high):
        crosses = (ends[..., 0] < plane) != (ends[..., 1] < plane)  # two edges of a triangle, or none
        (first, second), fraction = edges[crosses].swapaxes(0, 1), ((plane - ends[..., 0]) * per_way)[crosses]
        found.append((first + (second - first) * fraction[:, None]).reshape(-1, 2, 3))
    return np.concatenate(found)
