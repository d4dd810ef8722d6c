"""The colliders and rigid bodies near some cloth.

Each obstacle's triangles are arranged on their own, and obstacles keep the order of their uids. So pairs are found in
the same order whatever else is there, and which of the far ones are left out changes nothing but the cost.

Imported meshes are split along sharp edges and UV seams. Their vertices are welded, which halves the pairs and gives
cloth no seam to catch on. A collider that deforms is taken as it is in any frame in which such vertices part.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from ...compute.jit import kernel, routine
from ...compute.threads import parallel_for
from ...compute.vec import dot, length, lerp, load3, store3
from ...domain import Span
from ...geometry.boxes import overlapping
from ...ports.medium import Identified, meet
from ...scene.colliders import ColliderMesh, Colliders, vertex_at
from ..particles import block_bounds, block_count
from .reaction import Reaction
from .surface import Shape, arrange_obstacle, some_branches

_SAMPLES = 256  # vertices of a collider that tell how its way curves
_PARTED = 1e-5  # m


class Obstacle(NamedTuple):
    shape: Shape
    vertices: np.ndarray  # for each of its rows, a vertex of the colliders' mesh


class RigidPiece(NamedTuple):
    solid: Identified
    shape: Shape
    points: np.ndarray  # (n, 3) m, at time zero
    friction: float
    first_body: int


class RigidBodies(Protocol):
    """The solids, as one island of cloth pushes them."""

    def pieces_in(self, box: np.ndarray) -> np.ndarray:
        """Those that the cloth may meet in a box during this span, ascending."""

    def stirs(self, box: np.ndarray) -> bool:
        """Whether one of those moves."""

    def piece(self, number: int) -> RigidPiece: ...

    def begin(self, span: Span, pieces: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Called when the cloth is about to take the span against these pieces. Returns the body of each."""

    def predict(self, origin: np.ndarray, substep: float, horizon: int) -> Reaction:
        """For the next contact step."""

    def place(self, lookahead: float, origin: np.ndarray, runs: np.ndarray, rest: np.ndarray, out: np.ndarray) -> None:
        """Poses the points `rest[first:end]` of each run (first, end, body), as expected so much later."""

    def absorb(self, reaction: Reaction, substep: float, count: int) -> None:
        """Takes in what that many substeps did to the bodies."""

    def burden(self, bodies: np.ndarray) -> float:
        """How many particles weigh as much as the heaviest of these bodies that could hang in the cloth."""

    def push(self, bodies: np.ndarray, places: np.ndarray, impulses: np.ndarray) -> None:
        """Takes impulses in N s."""


class _Arrangement(NamedTuple):
    whole: Obstacle
    boxes: np.ndarray  # of each branch, at time zero
    twins: np.ndarray  # (2, n): the vertices of the colliders' mesh that were left out, and those that stand for them


# By the collider's number, and whether it is welded. All cloths of a shot share them.
_ARRANGED: WeakKeyDictionary[Colliders, dict[tuple[int, bool], _Arrangement]] = WeakKeyDictionary()


class Part(NamedTuple):
    """Of one collider."""

    branches: np.ndarray  # a bool for each
    is_welded: bool

    def holds(self, other: "Part") -> bool:
        return self.is_welded == other.is_welded and not (other.branches > self.branches).any()


class ColliderView:
    """The colliders that any of some cloths meets."""

    def __init__(self, colliders: Colliders, cloths: Sequence[Identified]) -> None:
        self.colliders, self._cloths = colliders, cloths
        self._arranged = _ARRANGED.setdefault(colliders, {})

    def numbers_in(self, box: np.ndarray) -> list[int]:
        return self._in(overlapping(self.colliders.boxes, box))

    def parts_in(self, box: np.ndarray) -> dict[int, Part]:
        """By the collider's number. One that moves is taken whole."""
        found = {}
        for number in self.numbers_in(box):
            moves, twins = number >= self.colliders.first_moving, self._arrange(number, True).twins
            is_welded = not (moves and _have_parted(self.colliders.mesh, twins))
            boxes = self._arrange(number, is_welded).boxes
            chosen = np.ones(len(boxes), bool) if moves else overlapping(boxes, box)
            if chosen.any():
                found[number] = Part(chosen, is_welded)
        return found

    def obstacle(self, number: int, part: Part) -> Obstacle:
        whole = self._arrange(number, part.is_welded).whole
        if part.branches.all():
            return whole
        shape, rows = some_branches(whole.shape, part.branches)
        return Obstacle(shape, whole.vertices[rows])

    def stirs(self, box: np.ndarray) -> bool:
        """Whether one moves within the box in this frame."""
        return bool(self._moving_in(box)) or self.jumps(box)

    def jumps(self, box: np.ndarray) -> bool:
        """Whether one may have arrived in the box, or left it, by a cut."""
        colliders = self.colliders
        if not len(colliders.stirred) or not colliders.mesh.tracks["is_cut"].any():
            return False
        swept = np.count_nonzero(colliders.mesh.tracks["travel"] > 0)  # these come first
        return bool(overlapping(colliders.stirred[swept:], box).any())

    def chords(self, box: np.ndarray, tolerance: float) -> int:
        """Into how many straight pieces the frame must be cut, for the colliders in the box to keep to their ways."""
        mesh, starts, most = self.colliders.mesh, self.colliders.vertex_starts, 1
        for number in self._moving_in(box):
            if (steps := int(mesh.tracks["steps"][number])) > 1:  # a chord's sagitta falls with its length squared
                sagitta = _sagitta(mesh, int(starts[number]), int(starts[number + 1]), steps)
                most = max(most, min(math.ceil(math.sqrt(sagitta / tolerance)), steps))
        return most

    def _moving_in(self, box: np.ndarray) -> list[int]:
        colliders = self.colliders
        if not len(colliders.stirred):
            return []
        return self._in(overlapping(colliders.boxes, box) & (colliders.mesh.tracks["travel"] > 0))

    def _in(self, chosen: np.ndarray) -> list[int]:
        members = self.colliders.members
        return [
            number
            for number in np.flatnonzero(chosen).tolist()
            if len(members[number].triangles) and any(meet(cloth, members[number]) for cloth in self._cloths)
        ]

    def _arrange(self, number: int, is_welded: bool) -> _Arrangement:
        if (number, is_welded) not in self._arranged:
            collider, first = self.colliders.members[number], int(self.colliders.vertex_starts[number])
            points = np.asarray(collider.vertices, float)
            own = np.arange(len(points))
            stands_for = _first_alike(points) if is_welded else own
            kept, row = np.unique(stands_for, return_inverse=True)
            bends = collider.moves and not collider.is_rigid
            shape = arrange_obstacle(row[collider.triangles], points[kept], bends)
            corners = points[kept].T[:, shape.corners.reshape(len(shape.corners) // 8, -1)]
            boxes = np.stack([corners.min(axis=2).T, corners.max(axis=2).T], axis=1)
            twins = np.ascontiguousarray(np.array([own, stands_for], np.int64)[:, (own != stands_for) & bends]) + first
            self._arranged[number, is_welded] = _Arrangement(
                Obstacle(shape, kept.astype(np.int64) + first), boxes, twins
            )
        return self._arranged[number, is_welded]


def _first_alike(points: np.ndarray) -> np.ndarray:
    """For each point, the first one that is at the very same place."""
    _, firsts, place = np.unique(np.ascontiguousarray(points + 0.0).view("V24")[:, 0], True, True)  # + 0 ends -0
    return np.asarray(firsts[place])


@kernel
def _have_parted(mesh: ColliderMesh, twins: np.ndarray) -> bool:
    for pair in range(twins.shape[1]):
        for pose in (mesh.start, mesh.end):
            gap = load3(pose, twins[0, pair]) - load3(pose, twins[1, pair])
            if dot(gap, gap) > _PARTED**2:
                return True
    return False


@kernel
def place_vertices(
    mesh: ColliderMesh, vertices: np.ndarray, fraction: float, origin: np.ndarray, rows: np.ndarray
) -> None:
    parallel_for(_place_block, block_count(vertices), (mesh, vertices, fraction, origin, rows))


@routine
def _place_block(
    block: int, mesh: ColliderMesh, vertices: np.ndarray, fraction: float, origin: np.ndarray, rows: np.ndarray
) -> None:
    begin, end = block_bounds(vertices, block)
    for row in range(begin, end):
        store3(rows, row, vertex_at(mesh, vertices[row], fraction) - load3(origin, ()))


@kernel
def _sagitta(mesh: ColliderMesh, first: int, end: int, steps: int) -> float:
    """The farthest, in m, that vertices stray from a straight and steady way through the frame."""
    farthest, looks = 0.0, min(steps, 8)
    for vertex in range(first, end, (end - first) // _SAMPLES + 1):
        for look in range(1, looks):
            straight = lerp(load3(mesh.start, vertex), load3(mesh.end, vertex), look / looks)
            farthest = max(farthest, length(vertex_at(mesh, vertex, look / looks) - straight))
    return farthest
