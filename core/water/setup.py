"""What describes water to the solver."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..errors import FlotsamError
from ..scene.collider import Collider
from .settings import LEAST_DEPTH, WaterSettings

MOST_VERTICES = 4_200_000
_SAMPLED_TRIANGLES = 1000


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

    def check(self) -> None:
        """Raises `FlotsamError` unless this can be water."""
        problem = self._problem()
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
        return float(np.median(self.positions[self._some_triangles(), 2]))

    def _problem(self) -> str:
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
        if from_above < 0.9 * total:
            return "it is not level. Rotate it to lie flat, or keep only its top faces."
        return ""

    def _some_triangles(self) -> np.ndarray:
        if len(self.triangles) <= _SAMPLED_TRIANGLES:
            return self.triangles
        shares = np.arange(_SAMPLED_TRIANGLES) * 0.6180339887 % 1  # even, and in step with no regular mesh
        return self.triangles.take((shares * len(self.triangles)).astype(int), axis=0)

    def _area_vectors(self, triangles: np.ndarray) -> np.ndarray:
        a, b, c = self.positions.take(triangles.T, axis=0).astype(float)
        return 0.5 * np.cross(b - a, c - a)


@dataclass(frozen=True)
class Vortex:
    centre: tuple[float, float, float]  # m
    radius: float = 1.0  # m, at which the water is fastest
    speed: float = 1.0  # m/s there; positive is anticlockwise from above


@dataclass(frozen=True)
class WaterInputs:
    """One for each pond, in a tuple, under `Inputs.domains["water"]`."""

    vortices: tuple[Vortex, ...] = ()  # the same ones in every frame; they have no speed while they stir another pond
    current: tuple[float, float] = (0.0, 0.0)  # m/s along X and Y


def stirred_pond(vortex: Vortex, boxes: np.ndarray) -> int:
    """Of the ponds in these (n, 2, 3) boxes, the nearest that it is over or under; or -1."""
    gaps = np.maximum(np.maximum(boxes[:, 0] - vortex.centre, vortex.centre - boxes[:, 1]), 0)
    is_within_reach = np.linalg.norm(gaps[:, :2], axis=1) < 10 * vortex.radius
    distances = np.where(is_within_reach, np.linalg.norm(gaps * [10, 10, 1], axis=1), np.inf)
    return int(distances.argmin()) if is_within_reach.any() else -1


@dataclass(frozen=True)
class WaterSetup:
    """For each pond the output has, in float32:

    - `positions/<number>` (n, 3) m
    - `foam/<number>` (n,), 0 to 1
    - `flow/<number>` (n, 3) m/s, of the current and the vortices, if its settings ask for that
    """

    ponds: tuple[Pond, ...]

    def colliders(self) -> tuple[Collider, ...]:
        """The beds, on which heavy things come to rest."""
        return tuple(_bed(pond) for pond in self.ponds)


def _bed(pond: Pond) -> Collider:
    """A polygon through the pond's outermost points."""
    pond.check()
    angles = (np.arange(12) + 0.5) * np.pi / 12
    x, y = (np.array(pond.positions[:, axis] - pond.positions[0, axis], np.float32) for axis in range(2))
    reaches = (x * float(np.cos(angle)) + y * float(np.sin(angle)) for angle in angles)
    outermost = np.array([(reach.argmax(), reach.argmin()) for reach in reaches]).T.ravel()
    corners = pond.positions[list(dict.fromkeys(outermost.tolist()))].astype(float)
    corners[:, 2] = pond.level() - pond.settings.depth
    fan = np.array([(0, corner, corner + 1) for corner in range(1, len(corners) - 1)], np.int32).reshape(-1, 3)
    return Collider(f"Bed of {pond.name}", corners, fan, friction=0.7, uid=pond.uid, ignore=pond.ignore)
