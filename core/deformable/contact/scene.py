"""Numbers cloth and the obstacles near it as rows of one surface, and moves the obstacles among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.bulk import edge_lengths, side_lengths
from ...geometry.edges import edge_numbers, half_edges
from ...geometry.geodesic import geodesic_distances
from ...geometry.runs import starts_of
from ...ports.medium import Identified, meet
from ..tuning import FRACTION_OF_EDGE, LEAST_FRACTION_OF_EDGE, THICKEST, THINNEST
from .constraints import Materials
from .flatness import Neighbourhood, find_neighbourhood
from .obstacles import ColliderView, Part, RigidBodies, place_vertices
from .surface import Shape, arrange_cloth, build_surface
from .tree import Paths


@dataclass(frozen=True)
class Sheet:
    """One cloth, in the rows of the particles."""

    name: str
    triangles: np.ndarray  # (t, 3)
    ropes: np.ndarray  # (r, 2)
    thickness: float  # m; 0 chooses one from the mesh
    self_collision: bool
    layer: int = 0  # where sheets cross, the higher belongs on the front of the lower
    uid: int = 0
    ignore: tuple[int, ...] = ()


class Sheets:
    """The cloth's side of a scene, which stays as obstacles come and go."""

    def __init__(
        self,
        sheets: Sequence[Sheet],
        rest: np.ndarray,
        kin: np.ndarray,
        rides_on: np.ndarray,
        friction: np.ndarray,
        is_pinned: np.ndarray,
    ) -> None:
        """`rest` is in world space. Particles of the same `kin`, such as a seam's two ends, count as one vertex.

        `rides_on` is the first body that each is pinned to, or -1. A pin may lie on or in its body.
        """
        self.members, self.count, spare = sheets, len(rest), -len(rest) % 8
        self.rest, self._rides_on = np.pad(rest, ((0, spare), (0, 0)), "edge"), rides_on
        self.friction = np.pad(friction, (0, spare), "edge")
        self._is_pinned = is_pinned
        self._kin = np.unique(kin, return_inverse=True)[1]
        self.radius, self.number = np.zeros(len(self.rest)), np.full(len(self.rest), -1)
        for number, sheet in enumerate(sheets):
            rows, thickness = _thickness(sheet, rest)
            self.radius[rows], self.number[rows] = thickness / 2, number
        self.layer = np.array([sheet.layer for sheet in sheets])[self.number]
        self.thickness = max(2 * float(self.radius.max()), THINNEST)  # m, at most
        self.self_collision = [sheet.self_collision for sheet in sheets]  # at present

    @property
    def touch(self) -> bool:
        """Whether there is contact without obstacles."""
        return len(self.members) > 1 or self.self_collision[0]

    @cached_property
    def ids(self) -> np.ndarray:
        return np.pad(np.where(self._rides_on < 0, self._kin, -1 - self._rides_on), (0, -self.count % 8), "edge")

    @cached_property
    def shapes(self) -> list[Shape]:
        return [arrange_cloth(sheet.triangles, sheet.ropes, self.rest, self._kin) for sheet in self.members]

    @cached_property
    def spacing(self) -> float:
        """m: a typical edge."""
        ends = np.concatenate([each for sheet in self.members for each in (sheet.triangles[:, :2], sheet.ropes)])
        return float(np.median(edge_lengths(self.rest, ends))) if len(ends) else 0.0

    @cached_property
    def hem_distance(self) -> np.ndarray:
        """m along the cloth from each row to the nearest border that is not pinned; 0 where there is none."""
        triangles = np.concatenate([sheet.triangles for sheet in self.members])
        halves, (edge_of, uses) = half_edges(triangles), edge_numbers(triangles)
        hem = halves[(uses[edge_of] == 1) & ~self._is_pinned[halves].any(axis=1)]
        distance, nearest = geodesic_distances(
            triangles, side_lengths(self.rest, triangles), np.unique(hem), len(self.rest)
        )
        return np.where(nearest >= 0, distance, 0)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        corners, filled = (np.concatenate([shape[field] for shape in self.shapes]) for field in range(2))
        return find_neighbourhood(corners, np.unpackbits(filled, bitorder="little").view(bool), self.rest)


class Scene:
    """Rows are those of cloth, of still colliders, of moving ones, and of rigid pieces."""

    def __init__(
        self,
        sheets: Sheets,
        view: ColliderView,
        parts: Mapping[int, Part],
        bodies: RigidBodies | None,
        pieces: np.ndarray,
    ) -> None:
        self.colliders, self.parts, self.bodies, self.pieces = view.colliders, parts, bodies, pieces
        self.sheets, self.name = sheets, sheets.members[0].name
        self.ignores_cloth, mesh, cloth = not sheets.touch, view.colliders.mesh, len(sheets.rest)
        colliders = [view.obstacle(number, part) for number, part in parts.items()]
        solids = [bodies.piece(number) for number in pieces.tolist()] if bodies else []
        still = sum(number < view.colliders.first_moving for number in parts)
        starts = cloth + starts_of([*(len(each.vertices) for each in colliders), *(len(s.points) for s in solids)])
        self.cloth_rows, self.first_moving, self.first_solid = cloth, int(starts[still]), int(starts[len(colliders)])
        self._vertices = np.concatenate([np.empty(0, np.int64), *(each.vertices for each in colliders)])
        self._points = np.concatenate([np.empty((0, 3)), *(each.points for each in solids)])
        self._piece_starts = starts[len(colliders) :] - self.first_solid

        others: list[Identified] = [view.colliders.members[number] for number in parts]
        others += [each.solid for each in solids]
        meets = [
            [itself if own is other else meet(own, other) for other in (*sheets.members, *others)]
            for own, itself in zip(sheets.members, sheets.self_collision, strict=True)
        ]
        shapes = [each.shape for each in colliders] + [each.shape for each in solids]
        self.surface = build_surface(sheets.shapes, sheets.neighbourhood, shapes, starts, still, np.array(meets))
        self._filled = self.surface.filled.copy()
        self._solid_leaves = np.flatnonzero(self.surface.corners[:, 0, 0] >= self.first_solid)
        self._moving_leaves = np.setdiff1d(
            np.flatnonzero(self.surface.corners[:, 0, 0] >= self.first_moving), self._solid_leaves
        )
        self._left_out = np.zeros(self.first_solid - self.first_moving, bool)
        self._runs = np.empty((0, 3), np.int64)

        count, sizes = int(starts[-1]), np.diff(self._piece_starts)
        self.origin = np.full(3, np.nan)  # m: the world's position of the zero of all paths
        self.paths = paths = Paths._make([*np.zeros((4, count, 4), np.float32), np.zeros(count, np.int64)])
        self.has_waivers = False  # from snags
        paths.safe[:cloth, 3], paths.safe[cloth:, 3] = sheets.ids, np.arange(cloth, count)
        paths.safe[self.first_solid :, 3] = np.repeat([-1 - each.first_body for each in solids], sizes)
        paths.now[:cloth, 3], paths.ahead[:, 3] = sheets.radius, -1 - np.arange(count)
        paths.rest[:cloth, :3] = sheets.rest - sheets.rest[0]
        paths.rest[:cloth, 3], paths.rest[cloth:, 3] = sheets.number, -1
        friction = [
            sheets.friction,
            mesh.friction[mesh.vertex_owner[self._vertices]],
            np.repeat([each.friction for each in solids], sizes),
        ]
        root_friction = np.sqrt(np.concatenate(friction), dtype=np.float32)
        self.materials = Materials(root_friction, np.full(count, -1, np.int32), cloth)

    @property
    def meets_only_colliders(self) -> bool:
        return self.ignores_cloth and not len(self._runs)

    @cached_property
    def moving_keys(self) -> np.ndarray:
        """For each row of a moving collider."""
        return self.colliders.vertex_keys(self._vertices[self.first_moving - self.cloth_rows :])

    def holds(self, parts: Mapping[int, Part], pieces: np.ndarray) -> bool:
        return all(number in self.parts and self.parts[number].holds(part) for number, part in parts.items()) and (
            not len(pieces) or bool(np.isin(pieces, self.pieces).all())
        )

    def move_origin(self, origin: np.ndarray) -> None:
        self.origin, still = origin.copy(), slice(self.cloth_rows, self.first_moving)
        for rows in (self.paths.safe, self.paths.now, self.paths.ahead):
            rows[still, :3] = self.colliders.mesh.rest[self._vertices[: still.stop - still.start]] - origin

    def place_obstacles(self, fraction: float, lookahead: float, rows: np.ndarray) -> None:
        """Poses those that move: colliders at this fraction of the frame, and bodies so much after the present."""
        if self.first_moving < self.first_solid:
            vertices = self._vertices[self.first_moving - self.cloth_rows :]
            place_vertices(self.colliders.mesh, vertices, float(fraction), self.origin, rows[self.first_moving :])
        if self.bodies and len(self._runs):
            self.bodies.place(lookahead, self.origin, self._runs, self._points, rows[self.first_solid :])

    def leave_out(self, rows: np.ndarray) -> None:
        """Takes a bool for each row of a moving collider. No search finds the triangles at those."""
        if not np.array_equal(rows, self._left_out):
            leaves, self._left_out = self._moving_leaves, rows
            a, b, c = rows.take(self.surface.corners.take(leaves, axis=0) - self.first_moving).swapaxes(0, 1)
            is_out = a | b | c
            self.surface.filled[leaves] = self._filled[leaves] & ~np.packbits(is_out, bitorder="little")

    def choose_pieces(self, pieces: np.ndarray, bodies: np.ndarray) -> None:
        """Leaves out all but these, which belong to those bodies."""
        if len(self.pieces):
            chosen, body, starts = (
                np.searchsorted(self.pieces, pieces),
                np.full(len(self.pieces), -1),
                self._piece_starts,
            )
            body[chosen] = bodies
            self._runs = np.stack([starts[chosen], starts[chosen + 1], body[chosen]], axis=1).astype(np.int64)
            self.materials.body[self.first_solid :] = np.repeat(body, np.diff(starts))
            leaves = self._solid_leaves
            is_near = self.materials.body[self.surface.corners[leaves, 0, 0]] >= 0
            self.surface.filled[leaves] = self._filled[leaves] * is_near


def _thickness(sheet: Sheet, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sheet's rows, and the thickness of each: finer parts of a mesh are thinner."""
    starts = np.concatenate([sheet.triangles.ravel(), sheet.ropes.ravel()])
    edges = np.bincount(starts)
    rows = np.flatnonzero(edges)
    if sheet.thickness > 0 or not len(rows):
        return rows, np.full(len(rows), sheet.thickness)
    arriving = side_lengths(positions, sheet.triangles[:, ::-1]).reshape(-1, 3)[:, ::-1]
    lengths = np.append(arriving, np.repeat(edge_lengths(positions, sheet.ropes), 2))
    mean_edge = np.bincount(starts, lengths)[rows] / edges[rows]
    usual = float(np.median(mean_edge))
    thickest = max(min(FRACTION_OF_EDGE * usual, THICKEST), LEAST_FRACTION_OF_EDGE * usual)
    return rows, np.minimum(
        np.maximum(FRACTION_OF_EDGE * mean_edge, max(thickest / 4, min(THINNEST, thickest))), thickest
    )
