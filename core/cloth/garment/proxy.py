"""Chooses how coarse the simulated sheet may be.

Fabric makes no fold much narrower than its bending length. Shorter edges add work, and in triangles false stiffness.
"""

import numpy as np

from ...geometry.decimation import Decimated, decimate
from ...geometry.nearest import nearest_triangles
from ...geometry.surface import area_vectors, norms
from ..setup import Cloth
from ..substep_rate import is_too_stiff
from .piece import Piece

_LEAST_CELLS = 32  # along the side of a square of the same area
_FEWEST_TRIANGLES = 4000  # under this nothing is gained
_LEAST_COARSENING = 2.0  # times the mesh's edges: a smaller gain is not worth losing contact on the mesh itself
_TOLERANCE = 0.04  # of the spacing: how far the sheet may lie from the mesh
_SLIVER = 0.5  # of a typical edge: sewing leaves no shorter ones


def proxy_spacing(piece: Piece, cloth: Cloth, area: float) -> float:
    """In m, or 0 for no proxy. Even quads are the solver's quickest case, so they get one only if too stiff."""
    settings = cloth.settings
    if not settings.use_proxy or settings.proxy_spacing:
        return settings.proxy_spacing * settings.use_proxy
    spacing = min(settings.bending_length, float(np.sqrt(area)) / _LEAST_CELLS)
    if len(piece.triangles) < _FEWEST_TRIANGLES or spacing < _LEAST_COARSENING * piece.spacing:
        return 0.0
    if cloth.has_animated_pins:  # any vertex may come to be pinned
        return 0.0
    is_quads = np.mean(np.bincount(piece.faces)[piece.faces] == 2) > 0.5
    return spacing * (not is_quads or is_too_stiff(settings, piece.spacing, len(piece.triangles) // 2))


def coarsen(piece: Piece, spacing: float, sewn: np.ndarray, folds: np.ndarray, paint: np.ndarray) -> Decimated:
    """With no spacing, it only takes out the slivers at the sewn vertices."""
    may_go = np.full(len(piece.points), spacing > 0)
    may_go[sewn], may_go[piece.loose], may_go[folds] = True, False, False
    tolerance = _TOLERANCE * max(spacing, piece.spacing)
    return decimate(piece.points, piece.triangles, may_go, paint, spacing or _SLIVER * piece.spacing, tolerance)


def carried_over(pattern: np.ndarray, corners: np.ndarray, new_corners: np.ndarray, reach: float) -> np.ndarray:
    """The pattern of other triangles on the same surface. Each takes the linear map of the one under its middle."""
    under = nearest_triangles(new_corners.mean(axis=1), corners, reach).triangles
    old, flat = corners[under], pattern[under]
    sides, normal = old[:, 1:] - old[:, :1], area_vectors(old)
    duals = np.stack([np.cross(sides[:, 1], normal), np.cross(normal, sides[:, 0])], axis=1)
    duals /= np.maximum(2 * norms(normal) ** 2, 1e-30)[:, None, None]
    weights = np.einsum("tcj,tsj->tcs", new_corners - old[:, :1], duals)
    return np.asarray((flat[:, :1] + weights @ (flat[:, 1:] - flat[:, :1])) * (under >= 0)[:, None, None])
