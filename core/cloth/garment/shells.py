"""Replaces each solidified part by the one sheet in the middle of its thickness."""

import numpy as np

from ...geometry.edges import hinges_of
from ...geometry.nearest import nearest_triangles
from ...geometry.surface import area_vectors, components, cone_volumes, norms, sum_by, unit
from .piece import Piece

_THICKEST = 0.025  # m
_MOST_THICKNESS = 0.05  # of the square root of a part's area
_LEAST_SIDES = 0.7  # the fraction of a part's area that is not its rim
_SMOOTH = 0.7  # the cosine between two faces' normals from which on they are of one patch
_WIDEST_FOLD = 6  # edges
_UNEVEN = 2.5  # times its usual thickness: facing triangles that are further apart are rims, not sides


def thin_shells(piece: Piece) -> tuple[int, float]:
    """Returns how many parts were thinned, and the thickness of the thickest in m."""
    part, areas = piece.parts
    is_open = np.bincount(part[piece.border_vertices], minlength=len(areas)) > 0
    closed = np.flatnonzero(~is_open[part[piece.triangles[:, 0]]])
    if not len(closed):
        return 0, 0.0
    triangles, corners = piece.triangles[closed], piece.corners[closed]
    owner, vectors = part[triangles[:, 0]], area_vectors(corners)
    inward = -unit(vectors) * np.sign(np.bincount(owner, cone_volumes(corners - corners[0, 0])))[owner, None]
    corners = np.where(np.einsum("ij,ij->i", inward, vectors)[:, None, None] > 0, corners[:, ::-1], corners)
    mates, _, depths = nearest_triangles(corners.mean(axis=1), corners, _THICKEST, directions=inward)

    area = norms(vectors)
    is_side = (mates >= 0) & (owner[mates] == owner)
    depths = np.where(is_side, depths, 0)
    usual = np.bincount(owner, depths * area) / np.maximum(np.bincount(owner, is_side * area), 1e-30)
    is_side &= depths < _UNEVEN * usual[owner]
    areas = areas[: len(usual)]
    is_shell = (np.bincount(owner, is_side * area) > _LEAST_SIDES * areas) & (usual < _MOST_THICKNESS * np.sqrt(areas))

    stays = _first_sides(triangles, inward, np.where(is_side & is_side[mates], mates, -1), area)
    is_shell &= np.bincount(owner, stays * area) > _LEAST_SIDES / 3 * areas
    stays &= is_shell[owner]

    paired = stays & is_side
    vertices, count = triangles[paired].ravel(), len(piece.points)
    shifts = sum_by(vertices, np.repeat((inward * depths[:, None] / 2)[paired], 3, axis=0), count)
    piece.points = piece.points + shifts / np.maximum(np.bincount(vertices, minlength=count), 1)[:, None]
    piece.keep(np.setdiff1d(np.arange(len(piece.triangles)), closed[is_shell[owner] & ~stays]))
    return int(is_shell.sum()), float(usual[is_shell].max(initial=0))


def _first_sides(triangles: np.ndarray, normals: np.ndarray, mates: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Marks the triangles of each shell's original side. Solidify numbers the vertices of that side first.

    Smooth patches vote by their mates. Vertices in folds, where no face has a mate, go with their neighbours.
    """
    left, right = hinges_of(triangles).T // 3
    joins = (np.einsum("ij,ij->i", normals[left], normals[right]) > _SMOOTH) & (mates[left] >= 0) & (mates[right] >= 0)
    patch, first = components(len(triangles), left[joins], right[joins]), np.full(len(triangles), triangles.max())
    np.minimum.at(first, patch, triangles.min(axis=1))
    votes = np.sign(np.bincount(patch, np.sign(first[patch[mates]] - first[patch]) * (mates >= 0) * area))[patch]
    side = np.sign(np.bincount(triangles.ravel(), np.repeat(votes * area, 3)))
    for _ in range(_WIDEST_FOLD):
        around = np.bincount(triangles.ravel(), np.repeat(side[triangles].sum(axis=1) * area, 3))
        side = np.where(side == 0, np.sign(around), side)
    return np.asarray((side[triangles] > 0).all(axis=1))
