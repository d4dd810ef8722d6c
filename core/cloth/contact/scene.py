"""Numbers cloth, colliders and rigid bodies as rows of one surface, and moves the obstacles among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import lerp, load3, store3, vec3
from ...domain import Span
from ...geometry.surface import norms
from ...scene.colliders import Colliders
from .constraints import Materials
from .recoil import Recoil
from .surface import Part, build_surface
from .tree import Paths

# A thickness chosen from the mesh.
_SHARE_OF_EDGE = 0.4
_THICKEST = 0.004  # m, unless the mesh is so coarse that this is under
_LEAST_SHARE_OF_EDGE = 0.04
_THINNEST = 0.0002  # m


@dataclass(frozen=True)
class Sheet:
    """One cloth, in the rows of the particles."""

    name: str
    triangles: np.ndarray  # (t, 3)
    ropes: np.ndarray  # (r, 2)
    thickness: float  # m; 0 chooses one from the mesh
    friction: float
    self_collision: bool


class Solids(Protocol):
    """Rigid bodies that cloth can push. Their points are numbered from 0."""

    points: np.ndarray  # (n, 3) m, at time zero
    triangles: np.ndarray  # (t, 3)
    friction: np.ndarray  # (n,)
    body: np.ndarray  # (n,) int32: the row of the recoil, or -1 while the point is too far from cloth to matter
    attachments: list[tuple[np.ndarray, np.ndarray]]  # pinned particles, and the points of the body that they ride on

    def begin(self, span: Span) -> None:
        """Called when the bodies have been stepped over the span and the cloth is about to be."""

    def predict(self, origin: np.ndarray, substep: float, horizon: int, now: np.ndarray, ahead: np.ndarray) -> Recoil:
        """Writes where the points are, seen from the origin, and where they are expected that many substeps later."""

    def absorb(self, recoil: Recoil, substep: float, count: int) -> None:
        """Takes in what that many substeps did to the bodies."""

    def burden(self, bodies: np.ndarray) -> float:
        """How many particles weigh as much as the heaviest of these bodies that could hang in the cloth."""

    def push(self, points: np.ndarray, places: np.ndarray, impulses: np.ndarray) -> None:
        """Takes impulses in N s on the bodies of these points."""


class Scene:
    def __init__(
        self, rest: np.ndarray, joined: np.ndarray, sheets: Sequence[Sheet], colliders: Colliders, solids: Solids | None
    ) -> None:
        self.colliders, self.solids = colliders, solids
        mesh, cloth = colliders.mesh, len(rest)
        self.cloth_rows, self.first_solid = cloth, cloth + len(mesh.start)
        at_start = [rest, *(each.vertices for each in colliders.members), *([solids.points] if solids else [])]
        positions = np.concatenate(at_start, dtype=float)
        count = len(positions)

        triangles = mesh.triangles + cloth
        moving = [Part(triangles[colliders.first_moving_triangle :])]
        moving += [Part(solids.triangles + self.first_solid)] if solids else []
        cloths = [Part(sheet.triangles, sheet.ropes, sheet.self_collision) for sheet in sheets]
        self.surface = build_surface(
            positions, joined, cloths, moving, Part(triangles[: colliders.first_moving_triangle])
        )
        self._ignores_cloth = self.meets_only_colliders = len(sheets) == 1 and not sheets[0].self_collision
        self._filled = self.surface.filled.copy()
        self._solid_leaves = np.flatnonzero(self.surface.corners[:, 0, 0] >= self.first_solid)

        self.origin = np.full(3, np.nan)  # m: the world's position of the zero of all paths
        centred = np.pad(positions - rest.mean(axis=0), ((0, 0), (0, 1)))
        self.paths = Paths(*(centred.astype(np.float32) for _ in Paths._fields))
        self.paths.safe[:, 3] = np.concatenate([joined, np.arange(cloth, count)])
        for pinned, points in solids.attachments if solids else ():  # pins may lie on or in their body
            self.paths.safe[pinned, 3] = self.paths.safe[self.first_solid + points, 3] = self.first_solid + points[0]
        self.paths.ahead[:, 3] = -1 - np.arange(count)
        self.paths.rest[:, 3] = -1
        friction = np.zeros(count)
        friction[cloth : self.first_solid] = np.repeat(mesh.friction, np.diff(colliders.vertex_starts))
        friction[self.first_solid :] = solids.friction if solids else 0
        for number, sheet in enumerate(sheets):
            rows, thickness = _thickness(sheet, positions)
            self.paths.now[rows, 3], self.paths.rest[rows, 3], friction[rows] = thickness / 2, number, sheet.friction
        self.materials = Materials(np.sqrt(friction, dtype=np.float32), np.full(count, -1, np.int32), cloth)

    def move_origin(self, origin: np.ndarray) -> None:
        self.origin = origin.copy()
        for rows in (self.paths.safe, self.paths.now, self.paths.ahead):
            rows[self.cloth_rows : self.first_solid, :3] = self.colliders.mesh.start - origin

    def place_colliders(self, share: float, rows: np.ndarray) -> None:
        """Poses those that move at this share of the frame."""
        mesh, first = self.colliders.mesh, self.colliders.first_moving_vertex
        if first < len(mesh.start):
            moving = rows[self.cloth_rows + first : self.first_solid]
            _interpolate(mesh.start[first:], mesh.end[first:], share, self.origin, moving)

    def choose_solids(self) -> None:
        """Leaves out the bodies that are far away."""
        self.meets_only_colliders = self._ignores_cloth and not (self.solids and self.solids.body.max() >= 0)
        if self.solids:
            self.materials.body[self.first_solid :] = self.solids.body
            leaves = self._solid_leaves
            is_near = self.materials.body[self.surface.corners[leaves, 0, 0]] >= 0
            self.surface.filled[leaves] = self._filled[leaves] * is_near


def _thickness(sheet: Sheet, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sheet's rows, and the thickness of each: finer parts of a mesh are thinner."""
    starts = np.concatenate([sheet.triangles.ravel(), sheet.ropes.ravel()])
    ends = np.concatenate([np.roll(sheet.triangles, 1, axis=1).ravel(), sheet.ropes[:, ::-1].ravel()])
    edges = np.bincount(starts)
    rows = np.flatnonzero(edges)
    if sheet.thickness > 0 or not len(rows):
        return rows, np.full(len(rows), sheet.thickness)
    mean_edge = np.bincount(starts, norms(positions[starts] - positions[ends]))[rows] / edges[rows]
    usual = float(np.median(mean_edge))
    thickest = max(min(_SHARE_OF_EDGE * usual, _THICKEST), _LEAST_SHARE_OF_EDGE * usual)
    return rows, np.minimum(
        np.maximum(_SHARE_OF_EDGE * mean_edge, max(thickest / 4, min(_THINNEST, thickest))), thickest
    )


@kernel
def _interpolate(start: np.ndarray, end: np.ndarray, share: float, origin: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(start)):
        store3(rows, row, lerp(load3(start, row), load3(end, row), share) - vec3(origin[0], origin[1], origin[2]))
