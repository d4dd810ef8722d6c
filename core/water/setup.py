"""What describes water to the solver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..errors import FlotsamError
from ..ports.medium import meet
from ..scene.collider import Collider
from .settings import LEAST_DEPTH, WaterSettings
from .tuning import FEWEST_CELLS_ACROSS, LEAST_SPONGE_CELLS, SPONGE_WIDTH, WALL_PADDING

MOST_VERTICES = 4_200_000
MOST_CELLS = 4_200_000  # under the mesh's bounding box
MARGIN = 2  # dry cells before the first row and column; after the last there are MARGIN + 1
_SAMPLED_TRIANGLES = 1000


class Lattice(NamedTuple):
    """Where the hidden grid lies."""

    x: float  # m: the centre of the first cell
    y: float
    cell: float  # m
    shape: tuple[int, int]  # rows, columns
    padding: int  # cells around the mesh

    def coarsened(self, most: int) -> Lattice:
        stride = math.ceil(max(self.shape) / most)
        return self._replace(cell=self.cell * stride, shape=(self.shape[0] // stride + 1, self.shape[1] // stride + 1))


@dataclass(frozen=True)
class Pond:
    """Any roughly level mesh. Its holes are islands."""

    name: str = field(compare=False)
    positions: np.ndarray  # (n, 3) m, at rest
    triangles: np.ndarray  # (t, 3), facing up or down
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))  # (e, 2); only model NET needs them
    settings: WaterSettings = WaterSettings()
    uid: int = 0  # of its object
    ignore: tuple[int, ...] = ()  # the uids of what it leaves alone
    scenery: tuple[Collider, ...] = ()  # the still colliders over and under it; the world's setup fills this in

    def check(self, may_flow: bool = False) -> None:
        """Raises `FlotsamError` unless this can be water. A flood's mesh may have steps and slopes."""
        problem = self._problem(may_flow or self.settings.model == "FLOW")
        if problem:
            raise FlotsamError(f'"{self.name}" cannot be water: {problem}')

    def typical_edge(self) -> float:
        """The side of a square made of two typical triangles, in m."""
        areas = np.abs(self._area_vectors(self._some_triangles())[:, 2])
        return float(np.sqrt(2 * np.median(areas[areas > 0])))

    def box(self) -> np.ndarray:
        """(2, 3) m, at rest."""
        return np.array([(column.min(), column.max()) for column in self.positions.T], float).T

    def level(self) -> float:
        """What heights are measured from, in m."""
        heights = self.positions[:, 2]
        return float(heights.max() if self.settings.model == "FLOW" else np.median(heights[self._some_triangles()]))

    def lattice(self) -> Lattice:
        """As fine as the mesh, unless a few dense spots or a long diagonal would make the grid far larger than it."""
        (low, high), detail = self.box()[:, :2], self.settings.detail
        size, most_cells = high - low, min(max(4 * len(self.positions), 250_000) * detail**2, MOST_CELLS)
        wanted = min(self.typical_edge() / detail, size.max() / FEWEST_CELLS_ACROSS, size.min() / 2)
        cell = max(wanted, math.sqrt(size.prod() / most_cells), size.max() / 16_000)
        cell = float(size.max() / round(size.max() / cell))
        counts, padding = np.maximum(np.round(size / cell), 1).astype(int), WALL_PADDING
        if self.settings.border == "OPEN":
            padding = max(LEAST_SPONGE_CELLS, round(SPONGE_WIDTH * math.sqrt(counts.prod())))
        x, y = (low + size / 2 - ((counts - 1) / 2 + padding + MARGIN) * cell).tolist()
        columns, rows = (counts + 2 * (padding + MARGIN) + 1).tolist()
        return Lattice(x, y, cell, (rows, columns), padding)

    def among(self, colliders: Sequence[Collider]) -> Pond:
        """With its `scenery`."""
        still = [each for each in colliders if not each.moves and len(each.triangles) and meet(self, each)]
        if still:
            self.check()
            x, y, cell, shape, _ = self.lattice()
            low, high = (x, y) + np.outer((0, 1), shape[::-1]) * cell
            outlines = (each.vertices[:, :2] for each in still)
            is_near = [(each.min(axis=0) < high).all() and (each.max(axis=0) > low).all() for each in outlines]
            still = [each for each, near in zip(still, is_near, strict=True) if near]
        return replace(self, scenery=tuple(still))

    def _problem(self, flows: bool) -> str:
        if not len(self.triangles):
            return "it has no faces. Use a plane or a grid."
        if len(self.positions) > MOST_VERTICES:
            return f"it has more than {MOST_VERTICES:,} vertices. Use a coarser mesh."
        if not np.isfinite(self.positions).all():
            return "some of its vertices are not at a finite place. Delete them."
        if not self.settings.depth >= 0.999 * LEAST_DEPTH:
            return "it has no depth. Set Depth to 1 mm or more."
        areas = self._area_vectors(self._some_triangles())
        total, from_above = np.linalg.norm(areas, axis=1).sum(), np.abs(areas[:, 2]).sum()
        if not total > 1e-12:
            return "its faces have no area. Scale it up."
        if areas[:, 2].min() < 0 < areas[:, 2].max():
            upward = self._area_vectors(self.triangles)[:, 2]
            if abs(upward.sum()) < 1e-3 * np.abs(upward).sum():
                return "it is closed, or half of its faces are flipped. Keep only its top faces, or use a plane."
        flat = np.abs(areas[:, 2])[np.abs(areas[:, 2]) > 0.9 * np.linalg.norm(areas, axis=1)].sum()
        if from_above < 0.9 * total and not (flows and flat > 0.3 * from_above):
            return "it is not level. Rotate it to lie flat, or keep only its top faces."
        return ""

    def _some_triangles(self) -> np.ndarray:
        if len(self.triangles) <= _SAMPLED_TRIANGLES:
            return self.triangles
        fractions = np.arange(_SAMPLED_TRIANGLES) * 0.6180339887 % 1  # even, and in step with no regular mesh
        return self.triangles.take((fractions * len(self.triangles)).astype(int), axis=0)

    def _area_vectors(self, triangles: np.ndarray) -> np.ndarray:
        a, b, c = self.positions.take(triangles.T, axis=0).astype(float)
        return 0.5 * np.cross(b - a, c - a)


@dataclass(frozen=True)
class Vortex:
    centre: tuple[float, float, float]  # m
    radius: float = 1.0  # m, at which the water is fastest
    speed: float = 1.0  # m/s there; positive is anticlockwise from above


@dataclass(frozen=True)
class Source:
    centre: tuple[float, float, float]  # m
    radius: float = 1.0  # m
    rate: float = 1.0  # m³/s; a drain's is negative
    velocity: tuple[float, float] = (0.0, 0.0)  # m/s of the water that it gives


@dataclass(frozen=True)
class WaterInputs:
    """One for each pond, in a tuple, under `Inputs.domains["water"]`."""

    vortices: tuple[Vortex, ...] = ()  # the same ones in every frame; they have no speed while they stir another pond
    current: tuple[float, float] = (0.0, 0.0)  # m/s along X and Y
    # For model FLOW:
    sources: tuple[Source, ...] = ()  # likewise the same in every frame
    level: float = 0.0  # m above what was modelled


def stirred_pond(vortex: Vortex | Source, boxes: np.ndarray, radii: float = 10) -> int:
    """Of the ponds in these (n, 2, 3) boxes, the nearest that is within so many radii, seen from above; or -1."""
    gaps = np.maximum(np.maximum(boxes[:, 0] - vortex.centre, vortex.centre - boxes[:, 1]), 0)
    is_within_reach = np.linalg.norm(gaps[:, :2], axis=1) < radii * vortex.radius
    distances = np.where(is_within_reach, np.linalg.norm(gaps * [10, 10, 1], axis=1), np.inf)
    return int(distances.argmin()) if is_within_reach.any() else -1


@dataclass(frozen=True)
class WaterSetup:
    """For each pond the output has, in float32:

    - `positions/<number>` (n, 3) m
    - `foam/<number>` (n,), 0 to 1
    - `flow/<number>` (n, 3) m/s, of the current and the vortices, if its settings ask for that
    - `wet/<number>` (n,), 0 to 1, for model FLOW: 1 where there is water, fading after it has left
    - `spray/<number>` (k, 3, 3): each drop's place, velocity and radius; and `drops/<number>` (k,) int32, its number
    """

    ponds: tuple[Pond, ...]

    def colliders(self) -> tuple[Collider, ...]:
        """The beds, on which heavy things come to rest where no ground is modelled."""
        return tuple(filter(None, map(_bed, self.ponds)))


def _bed(pond: Pond) -> Collider | None:
    """A polygon through the pond's outermost points."""
    pond.check()
    angles = (np.arange(12) + 0.5) * np.pi / 12
    x, y = (np.array(pond.positions[:, axis] - pond.positions[0, axis], np.float32) for axis in range(2))
    reaches = (x * float(np.cos(angle)) + y * float(np.sin(angle)) for angle in angles)
    outermost = np.array([(reach.argmax(), reach.argmin()) for reach in reaches]).T.ravel()
    corners = pond.positions[list(dict.fromkeys(outermost.tolist()))].astype(float)
    corners[:, 2] = pond.level() - pond.settings.depth
    fan = np.array([(0, corner, corner + 1) for corner in range(1, len(corners) - 1)], np.int32).reshape(-1, 3)
    outline = Collider(f"Bed of {pond.name}", corners, fan, friction=0.7, uid=pond.uid, ignore=pond.ignore)
    if not pond.scenery:
        return outline
    from .ground import bed_tiles  # late: it brings in numba

    return bed_tiles(pond, outline)
