"""Finds the parts that lie on a much larger one, such as buttons, pockets and belts. They are not simulated."""

from typing import NamedTuple

import numpy as np

from ...geometry.nearest import Nearest, nearest_triangles
from .piece import Piece

RIDING_GAP = 0.0035  # m
_LARGER = 3.0  # times a part's area, for another to carry it
_MOSTLY = 0.7  # of a patch's vertices lie within the gap
_FURTHEST = 0.03  # m: what stands further off hangs from the cloth, and does not lie on it
_HARD = 0.08  # m across: smaller things keep their shape


class Hosts(NamedTuple):
    part: np.ndarray  # (n,) of each vertex
    vertices: np.ndarray  # those of the parts that are not pinned, and that another could carry
    nearest: Nearest  # on such another part, for each of them


def find_hosts(piece: Piece, reach: float) -> Hosts:
    part, areas = piece.parts
    may_ride = (areas > 0) & (_LARGER * areas <= areas.max()) & (np.bincount(part, piece.is_held) == 0)
    vertices = np.flatnonzero(may_ride[part])
    ranks = _LARGER * areas[part[vertices]], areas[part[piece.triangles[:, 0]]]
    return Hosts(part, vertices, nearest_triangles(piece.points[vertices], piece.corners, reach, ranks))


def take_off_patches(piece: Piece) -> list[np.ndarray]:
    """Removes the parts that lie flat on another, and returns the vertices of each.

    Call it before sewing, which would hang a pocket from a hem that it touches.
    """
    part, vertices, nearest = find_hosts(piece, RIDING_GAP)
    if not len(vertices):
        return []
    on_border = np.isin(piece.triangles[nearest.triangles], piece.border_vertices)
    lies = (nearest.triangles >= 0) & ((nearest.weights * on_border).sum(axis=1) < 0.999)
    return _take_off(piece, part, np.bincount(part[vertices], lies, part.max() + 1) > _MOSTLY * np.bincount(part))


def take_off_fittings(piece: Piece) -> list[np.ndarray]:
    """Removes the parts that touch another and are small or stay near it. Returns the vertices of each."""
    part, vertices, nearest = find_hosts(piece, _FURTHEST)
    if not len(vertices):
        return []
    count, own = part.max() + 1, part[vertices]
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    np.minimum.at(low, own, piece.points[vertices])
    np.maximum.at(high, own, piece.points[vertices])
    stays_near = np.bincount(own, nearest.triangles < 0, count) == 0
    touches = np.bincount(own, nearest.distances <= RIDING_GAP, count) > 0
    return _take_off(piece, part, touches & (stays_near | ((high - low).max(axis=1) < _HARD)))


def is_hard(points: np.ndarray) -> bool:
    return bool(np.ptp(points, axis=0).max() < _HARD)


def _take_off(piece: Piece, part: np.ndarray, rides: np.ndarray) -> list[np.ndarray]:
    piece.loose = piece.loose[~rides[part[piece.loose[:, 0]]]]
    piece.keep(~rides[part[piece.triangles[:, 0]]])
    vertices = np.flatnonzero(rides[part])
    vertices = vertices[np.argsort(part[vertices], kind="stable")]
    return np.split(vertices, np.flatnonzero(np.diff(part[vertices])) + 1) if len(vertices) else []
