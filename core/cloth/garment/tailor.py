"""Makes the simulated cloth of an artist's mesh."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...deformable.binding import Binding, bind
from ...geometry.decimation import Decimated
from ...geometry.nearest import nearest_triangles
from ...geometry.surface import area_vectors
from ...soft.building import build
from ..fabric import DOUBLED, loose_edges, typical_edge, weld_doubles
from ..settings import Tailoring
from ..setup import HELD, Cloth
from .borders import sew_borders, sew_on_trimmings
from .piece import Piece
from .proxy import carried_over, coarsen, proxy_spacing
from .riders import is_hard, take_off_fittings, take_off_patches
from .shells import thin_shells

_SHELL_GAP = 0.001  # m of contact thickness beyond a shell's own
_THIN_SHELL = 0.001  # m: the thickness that is chosen from the mesh covers this


class Garment(NamedTuple):
    cloth: Cloth  # as it is simulated
    binding: Binding | None  # None if that is the artist's mesh
    tailoring: Tailoring
    kept: np.ndarray  # the mesh's vertex for each simulated one


def tailor(cloth: Cloth) -> Garment:
    """Works on the rest shape. Cloth that can tear is left as it is, since it tears along the artist's own edges."""
    settings, everything = cloth.settings, np.arange(len(cloth.positions))
    if cloth.soft:
        solid, binding = build(cloth)
        return Garment(solid, binding, Tailoring(len(solid.positions)), everything)
    if settings.tear_strain or (piece := _piece_of(cloth)) is None:
        return Garment(cloth, None, Tailoring(len(everything)), everything)
    shells, thickness, sewn = 0, 0.0, np.empty(0, np.int64)
    riders: list[np.ndarray] = []
    if settings.attach:
        if not (settings.pressure or settings.keep_volume or cloth.is_inflated):
            shells, thickness = thin_shells(piece)
        riders = take_off_patches(piece)
        sewn = sew_borders(piece)
        riders += take_off_fittings(piece)
        sewn = np.union1d(sewn, sew_on_trimmings(piece))
    part, areas = piece.parts
    is_held = np.bincount(part[piece.welded], cloth.pin_weights > 0, len(areas)) > 0
    is_held[areas.argmax()] |= not is_held.any()
    is_loose = (areas > 0) & ~is_held
    tailoring = Tailoring(len(cloth.positions), len(sewn), len(riders), shells, int(is_loose.sum()))
    spacing = proxy_spacing(piece, cloth, float(areas.sum()))
    if not (shells or riders or len(sewn) or spacing):
        return Garment(cloth, None, tailoring, everything)

    folds = np.empty((0, 2), np.int64) if cloth.folds is None else piece.welded[cloth.folds]
    coarse = coarsen(piece, spacing, piece.welded[sewn], folds, cloth.all_paint())
    is_left = coarse.triangles[:, 0] >= 0
    kept = np.union1d(coarse.triangles[is_left], piece.loose)
    number = np.full(len(piece.points), -1)
    number[kept] = np.arange(len(kept))
    triangles, loose = number[coarse.triangles[is_left]], number[piece.loose]
    is_changed = (coarse.triangles != piece.triangles).any(axis=1)
    faces = np.where(is_changed, piece.faces.max() + 1 + np.arange(len(is_changed)), piece.faces)[is_left]
    if thickness > _THIN_SHELL and not settings.thickness:
        settings = replace(settings, thickness=thickness + _SHELL_GAP)
    simulated = replace(
        cloth.of_vertices(kept, number[piece.welded]).with_triangles(triangles, faces, loose),
        positions=piece.points[kept] if cloth.rest is None else cloth.positions[kept],
        rest=None if cloth.rest is None else piece.points[kept],
        settings=settings,
        folds=number[folds][(number[folds] >= 0).all(axis=1)],
    )
    if cloth.pattern is not None:
        reach = thickness + max(spacing, piece.spacing)
        pattern = carried_over(cloth.pattern, cloth.cut[cloth.triangles], simulated.cut[triangles], reach)
        simulated = replace(simulated, pattern=pattern)
    sources = np.where((piece.points == cloth.cut).all(axis=1), number, -1)
    homes, weights = _homes(cloth.cut, piece, coarse, number, riders)
    binding = bind(cloth.cut, sources, simulated.cut, triangles, homes, weights)
    return Garment(simulated, binding, tailoring._replace(vertices=len(kept)), kept)


def _piece_of(cloth: Cloth) -> Piece | None:
    """None for ropes, and for what the fabric will refuse."""
    points, triangles = cloth.cut, np.asarray(cloth.triangles, np.int64).reshape(-1, 3)
    if not (len(triangles) and np.isfinite(points).all()):
        return None
    edges = np.asarray(cloth.edges, np.int64).reshape(-1, 2)
    spacing, same = typical_edge(points, edges), np.arange(len(points))
    if not spacing:
        return None
    faces = np.asarray(cloth.triangle_faces, np.int64)
    piece = Piece(points, triangles, faces, loose_edges(edges, triangles), same, cloth.pin_weights >= HELD, spacing)
    if len(border := piece.border_vertices):
        onto = same.copy()
        onto[border] = border[weld_doubles(points[border], DOUBLED * spacing)]
        piece.weld(onto)
    return piece if piece.areas.any() else None


def _homes(
    points: np.ndarray, piece: Piece, coarse: Decimated, number: np.ndarray, riders: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """For each vertex, the simulated triangle that it goes with, and the weights of its place on that."""
    is_left = coarse.triangles[:, 0] >= 0
    triangles = coarse.triangles[is_left]
    homes = np.where(coarse.homes >= 0, (np.cumsum(is_left) - 1)[coarse.homes], -1)
    homes[triangles] = np.arange(len(triangles))[:, None]
    homes, corners, places = homes[piece.welded], piece.points[triangles], piece.points[piece.welded]
    for vertices in riders:
        if is_hard(points[vertices]):
            places[vertices] = points[vertices].mean(axis=0)
    reach = piece.spacing
    while len(homeless := np.flatnonzero(homes < 0)):
        homes[homeless], reach = nearest_triangles(places[homeless], corners, reach).triangles, 4 * reach
    return homes, _weights(places, corners[homes])


def _weights(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Barycentric weights of roughly the nearest point on each triangle. The binding's offset makes up the rest."""
    spokes = corners - points[:, None]
    shares = np.einsum("nij,nj->ni", np.cross(spokes[:, [1, 2, 0]], spokes[:, [2, 0, 1]]), area_vectors(corners))
    shares = np.maximum(shares, 0) + 1e-30
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))
