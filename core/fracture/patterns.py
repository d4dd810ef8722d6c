"""Seed points. Where they are dense, the chunks are small."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from manifold3d import Manifold
from scipy.spatial import cKDTree

from ..geometry.solids import bounds_of, size_of, solid_arrays, windings
from ..geometry.surface import area_vectors, coincident, norms, sample_surface, unit
from .settings import FractureSettings

_MOST_TRIES = 400_000  # points tested against the solid, before the rest are moved into it
_UNPAINTED = 0.02  # the density of seeds at weight 0, relative to weight 1
_GLASS_RINGS = 0.25  # rings for each spoke


@dataclass(frozen=True)
class Seeds:
    points: np.ndarray  # (n, 3)
    metric: np.ndarray | None = None  # (3, 3): distances are measured after this map


class Region:
    """The inside of a solid, to draw points from."""

    def __init__(self, solid: Manifold, rng: np.random.Generator) -> None:
        self.solid, self.rng = solid, rng
        self.low, self.high = bounds_of(solid)
        self.size = size_of(solid)

    def draw(self, count: int, propose: Callable[[int], np.ndarray]) -> np.ndarray:
        """Proposed points that fall inside."""
        found, tries = np.empty((0, 3)), 0
        while len(found) < count and tries < _MOST_TRIES:
            batch = min(max(count + 16, 2 * tries), _MOST_TRIES)
            points, tries = propose(batch), tries + batch
            found = np.concatenate([found, points[windings(self.solid, points) > 0]])
        if len(found) < count:  # a thin or sparse solid, which random points rarely hit
            found = np.concatenate([found, self.skin[cKDTree(self.skin).query(propose(count - len(found)))[1]]])
        return found[:count]

    def uniform(self, count: int) -> np.ndarray:
        if self.solid.volume() * _MOST_TRIES < 2 * count * np.prod(self.high - self.low):
            return self._under_surface(4 * count)[self.rng.permutation(4 * count)[:count]]
        return self.draw(count, lambda batch: self.rng.uniform(self.low, self.high, (batch, 3)))

    @cached_property
    def skin(self) -> np.ndarray:
        return self._under_surface(100_000)

    @cached_property
    def cloud(self) -> np.ndarray:
        return self.uniform(4000)

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows, from the thinnest direction to the longest. The mesh's own axes, unless it clearly lies askew."""
        covariance = np.cov(self.cloud.T)
        own, (variances, principal) = covariance.diagonal(), np.linalg.eigh(covariance)
        return principal.T if variances.prod() < 0.8 * own.prod() else np.eye(3)[np.argsort(own)]

    def _under_surface(self, count: int) -> np.ndarray:
        vertices, triangles, _ = solid_arrays(self.solid)
        points, chosen = sample_surface(vertices[triangles], count)
        depth = self.solid.volume() / self.solid.surface_area()  # the middle of a shell
        return points - depth * unit(area_vectors(vertices[triangles[chosen]]))


def uniform(region: Region, settings: FractureSettings) -> Seeds:
    return Seeds(region.uniform(settings.chunks))


def clustered(region: Region, settings: FractureSettings) -> Seeds:
    centres, rng = region.uniform(settings.clusters), region.rng
    width = 0.4 * settings.spread * region.size / settings.clusters ** (1 / 3)
    between = settings.chunks // 6
    near = region.draw(settings.chunks - between, lambda n: rng.choice(centres, n) + rng.normal(0, width, (n, 3)))
    return Seeds(np.concatenate([near, region.uniform(between)]))


def focused(region: Region, settings: FractureSettings) -> Seeds:
    focus, rng = _focus(region, settings), region.rng
    if windings(region.solid, focus[None])[0] <= 0:
        focus = region.cloud[norms(region.cloud - focus).argmin()]
    # Offsets are flattened as the solid is, so that a pane gets as many seeds near the focus as a block.
    axes, reach = region.axes, 0.4 * settings.spread * region.size
    widths = np.minimum(np.ptp(region.cloud @ axes.T, axis=0), reach)

    def propose(count: int) -> np.ndarray:
        distances = rng.gamma(1.5, 0.7, (count, 1))
        return focus + (unit(rng.normal(size=(count, 3))) * distances * widths) @ axes

    far = settings.chunks // 8
    return Seeds(np.concatenate([region.draw(settings.chunks - far, propose), region.uniform(far)]))


def radial(region: Region, settings: FractureSettings) -> Seeds:
    """Rings of seeds on common spokes: cracks run out from the focus and around it, straight through the pane."""
    focus, plane = _focus(region, settings), region.axes[1:]
    flat = (region.uniform(max(4000, 20 * settings.chunks)) - focus) @ plane.T
    radii = norms(flat)
    outer = radii.max()
    inner = max(radii.min(), 0.02 * outer)
    best, wanted = np.zeros((0, 2)), float(settings.chunks)
    for _ in range(8):  # rings reach past the outline, so it takes a few tries to get the count
        spokes = max(2, round((wanted / _GLASS_RINGS) ** 0.5))
        rings = max(1, round(wanted / spokes))
        jitter = region.rng.uniform(-1, 1, (3, rings, spokes))
        angles = (np.arange(spokes) + 0.35 * jitter[0, 0] + 0.04 * jitter[1]) * 2 * np.pi / spokes
        fractions = (np.arange(rings)[:, None] + 0.5 + 0.3 * jitter[2, :, :1] + 0.09 * jitter[2]) / rings
        reach = inner + (outer - inner) * fractions**1.8
        web = np.stack([reach * np.cos(angles), reach * np.sin(angles)], axis=-1).reshape(-1, 2)
        used = np.zeros(len(web), bool)
        used[cKDTree(web).query(flat)[1]] = True
        used |= cKDTree(flat).query(web)[0] < 2 * outer / len(flat) ** 0.5  # cells too small for a sample to hit
        if not len(best) or abs(used.sum() - settings.chunks) < abs(len(best) - settings.chunks):
            best = web[used]
        if abs(len(best) - settings.chunks) <= 0.05 * settings.chunks:
            break
        wanted *= min(settings.chunks / used.sum(), 2)
    return Seeds(focus + best @ plane)


def splinters(region: Region, settings: FractureSettings) -> Seeds:
    grain = region.axes[2] if settings.grain is None else np.eye(3)[settings.grain]
    return Seeds(region.uniform(settings.chunks), np.eye(3) - (1 - 1 / settings.stretch) * np.outer(grain, grain))


def painted(region: Region, settings: FractureSettings, weight_at: Callable[[np.ndarray], np.ndarray]) -> Seeds:
    pool = region.uniform(max(4000, 20 * settings.chunks))
    density = _UNPAINTED + np.clip(weight_at(pool), 0, 1) ** 2
    return Seeds(region.rng.choice(pool, settings.chunks, replace=False, p=density / density.sum()))


def around(region: Region, hits: np.ndarray, count: int) -> np.ndarray:
    """Near (k, 5) places, each with a radius and a weight."""

    def propose(batch: int) -> np.ndarray:
        chosen = region.rng.choice(hits, batch, p=hits[:, 4] / hits[:, 4].sum())
        return np.asarray(chosen[:, :3] + region.rng.normal(size=(batch, 3)) * chosen[:, 3:4])

    return region.draw(count, propose)


def distinct(points: np.ndarray, distance: float) -> np.ndarray:
    """Two seeds in one place have no plane between them."""
    return points[np.sort(np.unique(coincident(points, distance), return_index=True)[1])]


def _focus(region: Region, settings: FractureSettings) -> np.ndarray:
    return (region.low + region.high) / 2 if settings.focus is None else np.array(settings.focus, float)


SCATTERERS = {"UNIFORM": uniform, "CLUSTERED": clustered, "FOCUSED": focused, "RADIAL": radial, "SPLINTERS": splinters}
