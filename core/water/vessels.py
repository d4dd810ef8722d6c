"""Tells a boat or a bowl from other meshes, and finds the room that it keeps dry."""

import numpy as np

from ..geometry.surface import cone_volumes, sample_surface
from .meshes import MOST_TRIANGLES, convex_hull, is_closed, simplified

_MAP_CELLS = 32  # along each side of the height map


def vessel_hull(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray | None:
    """If the mesh would hold water as it stands, like a boat or a bowl, the triangles of its hull with a lid on."""
    if not len(triangles) or not np.ptp(vertices, axis=0).min() > 0:
        return None
    low, size = vertices.min(axis=0), np.ptp(vertices, axis=0)
    corners = vertices[triangles] - low
    if is_closed(corners) and abs(cone_volumes(corners).sum()) > 0.45 * size.prod():  # too solid: spare the work
        return None
    points = np.concatenate([vertices, sample_surface(vertices[triangles], 30_000)[0]]) - low
    top = np.full((_MAP_CELLS + 2, _MAP_CELLS + 2), -1.0 * size[2])
    cells = 1 + np.minimum(points[:, :2] / size[:2] * _MAP_CELLS, _MAP_CELLS - 1).astype(int)
    order = np.argsort(points[:, 2])
    top[tuple(cells[order].T)] = points[order, 2]  # the last, so the highest, stays

    # Pour water over it, and let each cell drain to its lowest neighbour.
    poured = top.copy()
    poured[1:-1, 1:-1] = size[2]
    for _ in range(2 * _MAP_CELLS):
        lowest = np.minimum.reduce([poured[:-2, 1:-1], poured[2:, 1:-1], poured[1:-1, :-2], poured[1:-1, 2:]])
        np.maximum(top[1:-1, 1:-1], np.minimum(poured[1:-1, 1:-1], lowest), out=poured[1:-1, 1:-1])
    held = poured - top
    rim = poured.flat[held.argmax()]
    if not rim > 0 or held.sum() < 0.1 * rim * np.count_nonzero(top >= 0):
        return None
    body = np.flatnonzero(vertices[:, 2] - low[2] <= 1.5 * rim)  # with a raised bow, without a mast
    hull = convex_hull(vertices[body])
    if hull is not None and len(hull) > MOST_TRIANGLES:  # fewer corners, and convex again
        body = body[np.unique(simplified(vertices[body] / np.ptp(vertices[body], axis=0), hull, 1 / 10))]
        hull = convex_hull(vertices[body])
    return None if hull is None else body[hull]
