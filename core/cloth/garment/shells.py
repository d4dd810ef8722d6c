"""Replaces each solidified part by the one sheet in the middle of its thickness."""

import numpy as np

from ...geometry.edges import edge_numbers
from ...geometry.nearest import nearest_triangles
from ...geometry.surface import area_vectors, components, cone_volumes, norms, sum_by, unit
from .piece import Piece

_THICKEST = 0.025  # m
_MOST_THICKNESS = 0.05  # of the square root of a part's area
_LEAST_SIDES = 0.7  # the share of a part's area that is not its rim
_UNEVEN = 2.5  # times its usual thickness: what is further apart is two rims


def thin_shells(piece: Piece) -> tuple[int, float]:
    """Returns how many parts were thinned, and the thickness of the thickest in m."""
    part, areas = piece.parts()
    is_open = np.bincount(part[piece.border_vertices()], minlength=len(areas)) > 0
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

    # Of two sides that face one another the one with the first vertex stays, which is the one that was solidified.
    edges = edge_numbers(triangles)[0].reshape(-1, 3)[is_side] + len(triangles)
    side = components(edges.max(initial=len(triangles)) + 1, np.repeat(np.flatnonzero(is_side), 3), edges.ravel())
    side, first = side[: len(triangles)], np.full(len(side), len(piece.points))
    np.minimum.at(first, side, triangles.min(axis=1))
    votes = np.sign(first[side[mates]] - first[side]) * (is_side & is_side[mates])
    stays = is_side & (np.bincount(side, votes * area) > np.bincount(side, area) / 2)[side]
    is_shell &= np.bincount(owner, stays * area) > _LEAST_SIDES / 3 * areas
    stays &= is_shell[owner]

    vertices, count = triangles[stays].ravel(), len(piece.points)
    shifts = sum_by(vertices, np.repeat((inward * depths[:, None] / 2)[stays], 3, axis=0), count)
    piece.points = piece.points + shifts / np.maximum(np.bincount(vertices, minlength=count), 1)[:, None]
    piece.keep(np.setdiff1d(np.arange(len(piece.triangles)), closed[is_shell[owner] & ~stays]))
    return int(is_shell.sum()), float(usual[is_shell].max(initial=0))
