"""Makes the simulated cloth of a soft body: the vertices of its skin, and after them the nodes of its lattice."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..cloth.setup import Cloth, Filling, Paint
from ..deformable.binding import Binding, bind
from ..errors import FlotsamError
from ..geometry.nearest import Nearest, nearest_triangles
from ..geometry.surface import area_vectors, components, norms
from ..remembered import remembered
from .lattice import cell_size, fill_lattice
from .settings import MOST_CELLS
from .skin import make_skin

_SKIN_MASS = 0.4  # the most that the skin draws from a node, as a fraction of its mass
_MEMBRANE = 1e-4  # the skin's own stiffness, against that of a layer of cells
_LEAST_THICKNESS = 0.12  # cells
_PHASE_STEP = 0.7  # rad in a substep, for the fastest node. Stable up to 2, but stiffness falls by about 5% x step²
_MOST_DISTORTION = 1.6  # times the substeps, for a cell that has yielded as far as it can


class Built(NamedTuple):
    cloth: Cloth
    binding: Binding


def _build(cloth: Cloth) -> Built:
    soft, points, triangles = cloth.soft, cloth.cut, np.asarray(cloth.triangles, np.int64).reshape(-1, 3)
    assert soft
    if not len(triangles) or not np.isfinite(points).all():
        raise FlotsamError(f'"{cloth.name}" has no faces, or vertices that are not numbers. Mend its mesh first.')
    if soft.cells > MOST_CELLS:
        raise FlotsamError(f'"{cloth.name}" has over {MOST_CELLS:,} Cells. Lower that setting.')
    axes, corners = np.eye(3) if cloth.axes is None else cloth.axes, points[triangles]
    cell = cell_size(cloth.name, corners, axes, soft.cells)
    more, faces = make_skin(points, triangles, cloth.pin_weights[:, None], cell)
    if not len(faces):
        raise FlotsamError(f'All faces of "{cloth.name}" cross others. Remesh it first.')
    kept, faces = np.unique(faces, return_inverse=True)
    skin, faces = more[kept], faces.reshape(-1, 3)
    lattice = fill_lattice(corners, axes, cell, skin)
    nodes, cells = len(skin) + lattice.cells[lattice.homes], len(skin) + lattice.cells
    positions = np.concatenate([skin, lattice.nodes])

    mass = np.bincount(cells.ravel(), np.repeat(lattice.volumes(), 8)) / 8
    area = np.bincount(faces.ravel(), np.repeat(norms(area_vectors(skin[faces])), 3))
    claims = lattice.weights * np.maximum(area, 0.2 * np.median(area))[:, None]
    claimed = np.maximum(np.bincount(nodes.ravel(), claims.ravel(), len(mass)), 1e-30)
    # A skin vertex draws its mass from its nodes by its weights, which keeps the centre of mass.
    scale = (_SKIN_MASS * mass / claimed)[nodes]
    drawn = claims * np.where(lattice.weights > 1e-6, scale, np.inf).min(axis=1, keepdims=True)
    mass -= np.bincount(nodes.ravel(), drawn.ravel(), len(mass))
    mass[: len(skin)] = drawn.sum(axis=1)
    mass *= cloth.settings.density

    on_mesh = _nearest(skin, corners, cell)
    sources, barycentric = triangles[on_mesh.triangles], np.where(on_mesh.weights > 1e-4, on_mesh.weights, 0)
    barycentric /= barycentric.sum(axis=1, keepdims=True)
    factor = np.ones(len(cells))
    if cloth.paint.stiffness is not None:
        beneath = _nearest(positions[cells].mean(axis=1), corners, cell)
        factor = soft.stiffening ** (cloth.paint.stiffness[triangles[beneath.triangles]] * beneath.weights).sum(axis=1)
    stiffness = lattice.volumes() * factor
    off_centre = 1 + np.square(lattice.moments[:, 0])
    squares = off_centre.prod(axis=1, keepdims=True) / (2 * off_centre * lattice.side**2)  # Σ (∂N/∂x)² over corners
    springs = np.bincount(cells.ravel(), np.repeat(squares.max(axis=1) * stiffness, 8), len(mass))
    rate = np.sqrt(2 * soft.shear_modulus * (springs / mass).max()) / _PHASE_STEP
    rate *= _MOST_DISTORTION if soft.yield_strain else 1
    links = np.r_[np.c_[cells[:, :-1].ravel(), cells[:, 1:].ravel()], np.c_[np.arange(len(skin)), nodes[:, 0]]]
    part, side = components(len(mass), *links.T), float(lattice.side.max())
    filling = Filling(cells, lattice.moments, stiffness, nodes, lattice.weights, mass, part, side, float(rate))

    number = np.full(len(more), -1)
    number[kept] = np.arange(len(kept))
    on_skin = _nearest(points, skin[faces], cell)
    binding = bind(points, number[: len(points)], skin, faces, on_skin.triangles, on_skin.weights)
    stray = float(np.minimum(on_skin.distances, 0.05 * cell).max())
    settings = replace(
        cloth.settings,
        thickness=max(3 * stray, _LEAST_THICKNESS * cell),
        area_density=float(mass.sum() / area.sum() * 3),
        stretch_stiffness=_MEMBRANE * soft.stiffness * cell,
        bending_length=0.0,
        damping=0.0,
        sewing=False,
    )
    pinned = _with_pins(replace(cloth, settings=settings, filling=filling), positions, sources, barycentric)
    return Built(pinned.with_triangles(faces, np.arange(len(faces)), np.empty((0, 2), np.int64)), binding)


def _with_pins(cloth: Cloth, positions: np.ndarray, sources: np.ndarray, barycentric: np.ndarray) -> Cloth:
    """A vertex of the skin is pinned if all the mesh's vertices that it lies between are."""
    guides, nodes = cloth.guide_rows()[sources], (0, len(positions) - len(sources))
    weights = (cloth.pin_weights[sources] * barycentric).sum(axis=1) * ((guides >= 0) | (barycentric == 0)).all(axis=1)
    nearest = sources[np.arange(len(sources)), barycentric.argmax(axis=1)]
    no_contact = None if cloth.paint.no_contact is None else np.pad(cloth.paint.no_contact[nearest], nodes)
    return replace(
        cloth,
        positions=positions,
        pin_weights=np.pad(weights, nodes),
        pin_mix=(np.maximum(guides, 0)[weights > 0], barycentric[weights > 0]),
        carriers=None if cloth.carriers is None else np.pad(cloth.carriers[nearest], (nodes, (0, 0)), "edge"),
        shares=None if cloth.shares is None else np.pad(cloth.shares[nearest], (nodes, (0, 0)), "edge"),
        paint=Paint(no_contact=no_contact),
    )


def _nearest(points: np.ndarray, corners: np.ndarray, reach: float) -> Nearest:
    found = nearest_triangles(points, corners, reach)
    while len(missing := np.flatnonzero(found.triangles < 0)):
        reach *= 4
        for whole, part in zip(found, nearest_triangles(points[missing], corners, reach), strict=True):
            whole[missing] = part
    return found


_remembered = remembered(_build, 32)


def build(cloth: Cloth) -> Built:
    built = _remembered(cloth)
    return built._replace(cloth=replace(built.cloth, name=cloth.name))
