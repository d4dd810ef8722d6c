"""From an artist's mesh to chunks, bonds and a hierarchy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from manifold3d import Manifold, ManifoldError
from scipy.spatial import cKDTree

from ..errors import FlotsamError
from ..geometry.repair.pipeline import repair
from ..geometry.solids import box_between, solid_arrays
from ..geometry.surface import area_vectors, norms, sample_surface, unit
from . import patterns
from .bonds import crack_bonds, facing_shards, with_contacts
from .booleans import TooManyIslandsError, cut_by_cells
from .bricks import brick_cells
from .carving import carved
from .hierarchy import ancestors_of
from .moments import Masses, masses_of
from .patterns import Region, Seeds
from .roughness import DEPTH, roughened
from .settings import MOST_CHUNKS, MOST_TRIANGLES, TOO_MANY_CHUNKS, FractureSettings, expected_triangles
from .shards import Shards, from_solids, take
from .slivers import without_slivers
from .structure import Bonds
from .texturing import weights_in
from .voronoi import voronoi_cells

Progress = Callable[[float], None]  # is told the fraction done, and may raise to cancel

_ON_PLANE = 2e-7  # of the mesh's size: about the rounding of Blender's vertices
_TOO_MANY = 1.4  # times the chunks that were asked for
_UNDER_LIMIT = 0.93  # of the limit: what a further attempt aims at, since bricks and rings miss by a few per cent
_ATTEMPTS = ((0.0, 0.9), (0.9, 0.96), (0.96, 0.98), (0.98, 1.0))  # the part of the progress bar that each takes
_MOST_CONVEX_TRIANGLES = 2000  # each cell starts as a copy of a convex mesh; past this, booleans are quicker


@dataclass(frozen=True)
class Source:
    """The mesh to cut, and what some patterns need besides."""

    name: str
    vertices: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3)
    weights: np.ndarray | None = None  # (n,), for PAINTED
    points: np.ndarray | None = None  # (k, 3), for POINTS
    hits: np.ndarray | None = None  # (k, 5): places to cut finer, each with a radius and a weight
    carvers: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # vertices and triangles of solids that it must fit around


@dataclass(frozen=True)
class Fracture:
    chunks: Shards  # an inner face's tag is ~ the chunk across it
    masses: Masses
    bonds: Bonds
    ancestors: np.ndarray  # (chunks, levels)
    repairs: list[str] = field(default_factory=list)  # what was done to the mesh first, for the artist


def fracture(source: Source, settings: FractureSettings, progress: Progress = lambda _: None) -> Fracture:
    try:
        return _fracture(source, settings, progress)
    except FlotsamError as error:
        raise FlotsamError(f'"{source.name}" cannot be fractured: {error}') from None
    except ManifoldError as error:
        cure = "Try another seed, or give it a Remesh modifier."
        raise FlotsamError(f'"{source.name}" cannot be fractured: a cut failed ({error}). {cure}') from error


def _fracture(source: Source, settings: FractureSettings, progress: Progress) -> Fracture:
    if settings.pattern == "POINTS":
        settings = replace(settings, chunks=0 if source.points is None else len(source.points))
    _check_budget(settings, len(source.triangles))
    solid, repairs = repair(
        source.vertices, source.triangles, settings.fill, settings.thickness, _part(progress, 0, 0.2)
    )
    solid = carved(solid, source.vertices[source.triangles], source.carvers)
    region = Region(solid, np.random.default_rng(settings.seed))
    chunks, seeds = _cut_to_count(source, region, settings, _part(progress, 0.2, 0.95))

    masses = masses_of(chunks)
    bonds = crack_bonds(chunks, masses.volumes)
    for _ in range(2):
        progress(0.95)
        merged = without_slivers(chunks, masses.volumes, bonds, region.size)
        if merged is chunks:
            break
        chunks, masses = merged, masses_of(merged)
        bonds = crack_bonds(chunks, masses.volumes)
    bonds = with_contacts(chunks, masses.volumes, bonds)
    metric = None if seeds is None else seeds.metric
    ancestors = ancestors_of(masses.centres, bonds.chunks, settings.levels, metric, region.rng)
    return Fracture(chunks, masses, bonds, ancestors, repairs)


def _cut_to_count(
    source: Source, region: Region, settings: FractureSettings, progress: Progress
) -> tuple[Shards, Seeds | None]:
    """In a branching solid one cell holds several islands. If that makes too many, it aims again with fewer cells."""
    is_bricks, wanted = settings.pattern == "BRICKS", settings.chunks
    is_fixed = settings.pattern == "POINTS" or (is_bricks and settings.brick_size is not None)
    extra = 0 if source.hits is None else settings.refinement * wanted
    for attempt, (first, last) in enumerate(_ATTEMPTS[: 1 if is_fixed else None]):
        seeds = None if is_bricks else _seeds(source, region, settings)
        try:
            chunks = _cut(region, seeds, settings, _part(progress, first, last))
            count = float(chunks.size)
        except TooManyIslandsError as error:
            count = error.expected
        is_near = attempt > 0 or is_fixed or is_bricks or not count > _TOO_MANY * (wanted + extra) > 2
        if is_near and count <= MOST_CHUNKS:
            return chunks, seeds
        aim = min(wanted, _UNDER_LIMIT * MOST_CHUNKS)
        settings = replace(settings, chunks=max(1, round(settings.chunks * (aim / count) ** (1.3 + attempt))))
    cure = "Make the bricks larger" if is_bricks and is_fixed else "Use fewer points" if is_fixed else "Ask for fewer"
    raise FlotsamError(f"{TOO_MANY_CHUNKS} {cure}, or fracture it in parts.")


def _part(progress: Progress, first: float, last: float) -> Progress:
    return lambda fraction: progress(first + (last - first) * fraction)


def _check_budget(settings: FractureSettings, source_triangles: int) -> None:
    if settings.chunks > MOST_CHUNKS:
        raise FlotsamError(f"{TOO_MANY_CHUNKS} Ask for fewer.")
    if expected_triangles(settings, source_triangles) > MOST_TRIANGLES:
        raise FlotsamError(f"it would have over {MOST_TRIANGLES:,} triangles. Lower Chunks or Detail.")


def _seeds(source: Source, region: Region, settings: FractureSettings) -> Seeds:
    if settings.pattern == "POINTS":
        if source.points is None or not len(source.points) or not np.isfinite(source.points).all():
            raise FlotsamError("the Points pattern has no points. Choose an object with vertices.")
        seeds = Seeds(source.points)
    elif settings.pattern == "PAINTED":
        if source.weights is None:
            raise FlotsamError("the Painted pattern has no weights. Choose a vertex group.")
        seeds = patterns.painted(region, settings, surface_field(source, source.weights))
    else:
        seeds = patterns.SCATTERERS[settings.pattern](region, settings)
    if source.hits is not None:
        count = min(round(settings.refinement * settings.chunks), int(_UNDER_LIMIT * MOST_CHUNKS) - settings.chunks)
        seeds = replace(
            seeds, points=np.concatenate([seeds.points, patterns.around(region, source.hits, max(count, 0))])
        )
    return replace(seeds, points=patterns.distinct(seeds.points, 100 * _ON_PLANE * region.size))


def surface_field(source: Source, values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Carries values at the vertices to any point, from the surface nearest to it."""
    corners = source.vertices[source.triangles]
    samples, chosen = sample_surface(corners, 20_000)
    sampled = (weights_in(corners, chosen, samples) * values[source.triangles[chosen]]).sum(axis=1)
    tree = cKDTree(samples)
    return lambda points: sampled[tree.query(points, eps=0.1)[1]]


def _cut(region: Region, seeds: Seeds | None, settings: FractureSettings, progress: Progress) -> Shards:
    solid, tolerance = region.solid, _ON_PLANE * region.size
    if seeds is not None and not settings.roughness and _is_plainly_convex(solid, tolerance):
        cells = _cells(from_solids([solid]), seeds, tolerance, progress)
        filled = np.flatnonzero(np.diff(cells.face_starts))
        return facing_shards(take(cells, filled), filled, cells.size, tolerance)

    chunk_size = _chunk_size(solid, settings.chunks)
    margin = 1e-3 * region.size + 5 * DEPTH * settings.roughness * chunk_size
    if seeds is None:
        cells = brick_cells(region, settings, margin)
        if settings.brick_size is not None:
            count = solid.volume() / np.prod(region.high - region.low) * cells.size
            _check_budget(replace(settings, chunks=int(count)), solid.num_tri())
            chunk_size = min(chunk_size, _chunk_size(solid, max(1, int(count))))
    else:
        box = from_solids([box_between(region.low - margin, region.high + margin)])
        cells = _cells(box, seeds, tolerance, _part(progress, 0, 0.1))
    filled = np.flatnonzero(np.diff(cells.face_starts))
    cutters = take(cells, filled)
    if settings.roughness:
        if expected_triangles(replace(settings, chunks=cutters.size), 0) > MOST_TRIANGLES:  # bricks in the air count
            raise FlotsamError("its bounds hold too many rough cells. Lower Detail, or fracture each wall by itself.")
        cutters = roughened(cutters, chunk_size, settings.roughness, settings.detail, region.rng)
    shards, rows = cut_by_cells(solid, cutters, MOST_CHUNKS, _part(progress, 0.1, 1))
    return facing_shards(shards, filled[rows], cells.size, 50 * tolerance)


def _chunk_size(solid: Manifold, chunks: int) -> float:
    """The width of a chunk: of a block, or in a thin solid of a tile."""
    volume, thickness = solid.volume() / chunks, 2 * solid.volume() / solid.surface_area()
    block = volume ** (1 / 3)
    return float(max(block, min((volume / thickness) ** 0.5, 8 * thickness) if 3 * thickness < block else 0))


def _cells(body: Shards, seeds: Seeds, tolerance: float, progress: Progress) -> Shards:
    if seeds.metric is None:
        return voronoi_cells(body, seeds.points, tolerance, progress)
    squeezed = body._replace(points=body.points @ seeds.metric.T)
    tolerance *= np.linalg.det(seeds.metric)
    cells = voronoi_cells(squeezed, seeds.points @ seeds.metric.T, tolerance, progress)
    return cells._replace(points=cells.points @ np.linalg.inv(seeds.metric).T)


def _is_plainly_convex(solid: Manifold, tolerance: float) -> bool:
    if solid.num_tri() > _MOST_CONVEX_TRIANGLES or solid.genus():
        return False
    vertices, triangles, _ = solid_arrays(solid)
    vectors = area_vectors(vertices[triangles])
    heights = vertices @ unit(vectors).T
    bulges = heights.max(axis=0) - heights[triangles[:, 0], np.arange(len(triangles))]
    return bool((bulges < 5 * tolerance).all() and norms(vectors).min() > tolerance**2)
