"""Finds the modelled ground under each cell of a pond. Heights are from its level, and -inf where there is nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..compute.jit import kernel
from ..scene.collider import Collider
from .grid import f32
from .raster import CellSpace, between, corners_in_cells, height_over, twice_area
from .settings import LEAST_DEPTH
from .setup import Lattice, Pond
from .tuning import HOVER_DISTANCE, MOST_LAND, STOREYS


class Ground(NamedTuple):
    surface: np.ndarray  # the pond's own mesh
    height: np.ndarray  # what the water lies on, or the top of what stands in its place
    canopy: np.ndarray  # the highest of all, on which spray lands


class _Crossings(NamedTuple):
    """Of the vertical through each cell with one mesh, above and below a reference height."""

    winding: np.ndarray  # above: those that face up, less those that face down
    top: np.ndarray  # above: the lowest of those that face as the majority does
    below: np.ndarray  # the highest
    highest: np.ndarray  # of all


def find_ground(pond: Pond, lattice: Lattice) -> Ground:
    space = CellSpace(lattice.x, lattice.y, lattice.cell, pond.level())
    surface = _crossings(pond.positions, pond.triangles, space, np.zeros(lattice.shape, f32)).highest.copy()
    ground = Ground(surface, *np.full((2, *lattice.shape), -np.inf, f32))
    (_under_a_flood if pond.settings.model == "FLOW" else _under_a_level)(pond, space, ground)
    return ground


def _under_a_level(pond: Pond, space: CellSpace, ground: Ground) -> None:
    is_meshed = np.isfinite(ground.surface)
    for lowest, window, (winding, top, below, highest) in _each(pond, space, np.zeros_like(ground.height)):
        # Terrain whose normals are flipped has nothing under it, but a cave has.
        is_land = (lowest < 0) & ((winding > 0) | (winding < 0) & np.isinf(below))
        own = np.where(is_land, top, below)
        if np.count_nonzero((own > -LEAST_DEPTH) & is_meshed[window]) < MOST_LAND * np.count_nonzero(is_meshed):
            np.maximum(ground.height[window], own, out=ground.height[window])
            np.maximum(ground.canopy[window], highest, out=ground.canopy[window])


def _under_a_flood(pond: Pond, space: CellSpace, ground: Ground) -> None:
    """Where the mesh lies under the ground, the search climbs from it through all that is solid."""
    hover, height = f32(HOVER_DISTANCE * space.cell), ground.height
    reference = np.where(np.isfinite(ground.surface), ground.surface, f32(0))
    for storey in range(STOREYS):
        overhead = np.full_like(height, np.inf)
        for lowest, window, (winding, top, below, highest) in _each(pond, space, reference):
            stands = lowest <= np.maximum(reference[window], 0) + hover
            is_solid = stands & ((winding > 0) | (winding < 0) & np.isinf(below))
            np.maximum(height[window], np.where(is_solid, top, below), out=height[window])
            np.minimum(overhead[window], np.where(winding > 0, top, np.inf), out=overhead[window])
            np.maximum(ground.canopy[window], highest, out=ground.canopy[window])
        if not storey:
            np.copyto(height, overhead, where=np.isinf(height) & np.isfinite(overhead))
        reference = np.maximum(reference, height + hover)


def _each(
    pond: Pond, space: CellSpace, reference: np.ndarray
) -> Iterator[tuple[float, tuple[slice, slice], _Crossings]]:
    """For each collider its lowest height, the cells that it covers, and its crossings there."""
    for collider in pond.scenery:
        low, high = collider.vertices.min(axis=0), collider.vertices.max(axis=0)
        corners = (np.array([low[:2], high[:2]]) - (space.x, space.y)) / space.cell + [[0], [2]]
        (left, near), (right, far) = np.clip(corners, 0, reference.shape[::-1]).astype(int).tolist()
        if left < right and near < far:
            window = np.s_[near:far, left:right]
            own = space._replace(x=space.x + left * space.cell, y=space.y + near * space.cell)
            yield (
                low[2] - space.level,
                window,
                _crossings(collider.vertices, collider.triangles, own, reference[window]),
            )


def _crossings(vertices: np.ndarray, triangles: np.ndarray, space: CellSpace, reference: np.ndarray) -> _Crossings:
    found = np.empty((5, *reference.shape), f32)
    found[0], found[1:3], found[3:] = 0, np.inf, -np.inf
    mesh = np.ascontiguousarray(vertices, float), np.ascontiguousarray(triangles, np.int32)
    _cross(*mesh, space, np.ascontiguousarray(reference), found)
    return _Crossings(found[0], np.where(found[0] > 0, found[1], found[2]), found[3], found[4])


@kernel
def _cross(
    vertices: np.ndarray, triangles: np.ndarray, space: CellSpace, reference: np.ndarray, found: np.ndarray
) -> None:
    for triangle in range(len(triangles)):
        a, b, c = corners = corners_in_cells(space, vertices, triangles[triangle])
        faces_down = twice_area(corners) < 0
        for row in between(a.y, b.y, c.y, reference.shape[0]):
            for column in between(a.x, b.x, c.x, reference.shape[1]):
                z = height_over(corners, row, column)
                found[4, row, column] = max(found[4, row, column], z)
                if z > reference[row, column]:
                    found[0, row, column] += -1 if faces_down else 1
                    found[1 + faces_down, row, column] = min(found[1 + faces_down, row, column], z)
                else:
                    found[3, row, column] = max(found[3, row, column], z)


def bed_tiles(pond: Pond, outline: Collider) -> Collider | None:
    """The invisible bed, less where it would keep things from deeper ground."""
    lattice = pond.lattice().coarsened(64)
    surface, height, _ = find_ground(pond, lattice)
    is_meshed, has_ground = np.isfinite(surface), np.isfinite(height)
    if is_meshed.any() and has_ground[is_meshed].all():
        return None
    if not (has_ground & is_meshed & (height < -pond.settings.depth)).any():
        return outline
    rows, columns = np.nonzero(np.diff(is_meshed & ~has_ground, axis=1, prepend=False, append=False))
    x = lattice.x + (columns.reshape(-1, 2)[:, [0, 1, 1, 0]] - 0.5) * lattice.cell
    y = lattice.y + (rows[::2, None] + [-0.5, -0.5, 0.5, 0.5]) * lattice.cell
    corners = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, outline.vertices[0, 2])])
    triangles = (4 * np.arange(len(x))[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3).astype(np.int32)
    return replace(outline, vertices=corners, triangles=triangles)
