"""The moving colliders that are in one pond, as shapes that follow their trajectories."""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import length, store3
from ..domain import Arrays
from ..geometry.runs import starts_of
from ..geometry.surface import cone_volumes
from ..ports.medium import Identified, meet
from ..scene.collider import Collider
from ..scene.colliders import ColliderMesh, Colliders, vertex_at
from .meshes import extents, simplified
from .pond import Displacer
from .shapes import Shapes, reach_of, skin_of
from .tuning import MOST_STROKES, STROKE_ANGLE, STROKE_ERROR
from .vessels import vessel_hull


class _Outline(NamedTuple):
    vertices: np.ndarray  # (n,) rows of the collider's own
    triangles: np.ndarray  # (t, 3) rows of those
    size: np.ndarray  # (3,) m, shortest first
    is_hollow: bool


class _Joined(NamedTuple):
    numbers: np.ndarray  # of the colliders
    vertices: np.ndarray  # rows of the colliders' mesh
    shapes: Shapes
    too_large: np.ndarray


class ColliderShapes:
    """Its state names colliders by the key of their first triangle, which stays when others come and go."""

    def __init__(self, colliders: Colliders, pond: Identified, cell: float) -> None:
        self._colliders, self._cell = colliders, cell
        moving = list(enumerate(colliders.members))[colliders.first_moving :]
        self._numbers = np.array([number for number, each in moving if len(each.triangles) and meet(pond, each)], int)
        self._outlines: dict[int, _Outline] = {}
        self._joined: _Joined | None = None
        self._near, self._near_keys = self._numbers[:0], np.empty(0, np.int64)  # of those in the pond in this frame
        self._too_large: set[int] = set()

    def begin_frame(self, box: np.ndarray) -> bool:
        """Returns whether one has jumped into the box or within it, or is gone from it."""
        if not len(self._numbers) and not len(self._near_keys):
            return False
        near, had = self._within(box), self._near_keys
        if not np.array_equal(near, self._near) or len(near) != len(had):
            self._near, self._near_keys = near, self._keys(near)
        is_gone = had is not self._near_keys and not np.isin(had, self._near_keys).all()
        return is_gone or bool(self._colliders.mesh.tracks["is_cut"][near].any())

    def displacer(self, first: float, last: float) -> Displacer | None:
        """Between two fractions of the frame."""
        if not len(self._near):
            return None
        joined, mesh = self._join(self._near), self._colliders.mesh

        def pose(begins: float, ends: float) -> float:
            fractions = first + (last - first) * begins, first + (last - first) * ends
            return _follow(mesh, joined.vertices, *fractions, joined.shapes.start, joined.shapes.end)

        # A chord strays from its arc by the square of its length.
        angle = float(mesh.tracks["turn"][self._near].max()) * (last - first)
        strokes = max(math.sqrt(pose(0.0, 1.0) / (STROKE_ERROR * self._cell)), angle / STROKE_ANGLE, 1)
        return Displacer(joined.shapes, joined.too_large, math.ceil(min(strokes, MOST_STROKES)), pose)

    def at_rest(self, box: np.ndarray, vessels_only: bool) -> Displacer | None:
        """As the frame ends."""
        near = self._within(box) if len(self._numbers) else self._numbers
        if not any(self._outline(number).is_hollow or not vessels_only for number in near.tolist()):
            return None
        joined = self._join(near)
        _follow(self._colliders.mesh, joined.vertices, 1.0, 1.0, joined.shapes.start, joined.shapes.end)
        return Displacer(joined.shapes, joined.too_large)

    def too_large(self) -> list[str]:
        if not self._note_too_large():
            return []
        triangles = self._colliders.triangles_of(np.array(sorted(self._too_large), np.int64))
        return [self._colliders.members[owner].name for owner in self._colliders.mesh.owner[triangles[triangles >= 0]]]

    def save(self) -> Arrays:
        too_large = np.array(sorted(self._note_too_large()), np.int64)
        return {"colliders.near": self._near_keys.copy(), "colliders.too_large": too_large}

    def load(self, state: Arrays) -> None:
        self._near, self._near_keys, self._joined = self._numbers[:0], state["colliders.near"].copy(), None
        self._too_large = set(state["colliders.too_large"].tolist())

    def _note_too_large(self) -> set[int]:
        if self._joined and self._joined.too_large.any():
            self._too_large.update(self._keys(self._joined.numbers[self._joined.too_large]).tolist())
        return self._too_large

    def _keys(self, numbers: np.ndarray) -> np.ndarray:
        return self._colliders.keys_of(self._colliders.triangle_starts[numbers])

    def _within(self, box: np.ndarray) -> np.ndarray:
        swept = self._colliders.boxes[self._numbers]
        return np.asarray(self._numbers[((swept[:, 0] < box[1]) & (box[0] < swept[:, 1])).all(axis=1)])

    def _outline(self, number: int) -> _Outline:
        if number not in self._outlines:
            self._outlines[number] = _outline_of(self._colliders.members[number], self._cell)
        return self._outlines[number]

    def _join(self, numbers: np.ndarray) -> _Joined:
        if self._joined and np.array_equal(self._joined.numbers, numbers):
            return self._joined
        self._note_too_large()
        outlines, firsts = [self._outline(each) for each in numbers.tolist()], self._colliders.vertex_starts[numbers]
        vertices = np.concatenate([each.vertices + first for each, first in zip(outlines, firsts, strict=True)])
        vertex_starts = starts_of([len(each.vertices) for each in outlines])
        triangles = [each.triangles + first for each, first in zip(outlines, vertex_starts, strict=False)]
        thin, middle, _ = np.array([each.size for each in outlines], float).T
        shapes = Shapes(
            start=np.empty((len(vertices), 3)),
            end=np.empty((len(vertices), 3)),
            triangles=np.concatenate(triangles).astype(np.int32),
            vertex_starts=vertex_starts,
            triangle_starts=starts_of([len(each) for each in triangles]),
            reach=reach_of(middle),
            skin=skin_of(thin, middle),
            hollow=np.array([each.is_hollow for each in outlines]),
            active=np.array([len(each) > 0 for each in triangles]),
        )
        self._joined = _Joined(numbers, vertices.astype(np.int64), shapes, np.zeros(len(numbers), bool))
        return self._joined


def _outline_of(collider: Collider, cell: float) -> _Outline:
    """On some of the collider's own vertices, so that it follows any deformation."""
    points = collider.vertices
    hull = vessel_hull(points, collider.triangles)
    triangles = collider.triangles if hull is None else hull
    if cone_volumes((points - points[:1])[triangles]).sum() < 0:
        triangles = triangles[:, ::-1]
    size = extents(points[np.unique(triangles)])
    if hull is None:
        triangles = simplified(points, triangles, min(cell / 2, size[1] / 8))
    used, renumbered = np.unique(triangles, return_inverse=True)
    return _Outline(used, renumbered.reshape(-1, 3), size, hull is not None)


@kernel
def _follow(
    mesh: ColliderMesh, vertices: np.ndarray, first: float, last: float, start: np.ndarray, end: np.ndarray
) -> float:
    """Places the vertices at two fractions of the frame. Returns how far they stray from a steady, straight way."""
    stray = 0.0
    for row in range(len(vertices)):
        vertex = vertices[row]
        begins, ends = vertex_at(mesh, vertex, first), vertex_at(mesh, vertex, last)
        store3(start, row, begins)
        store3(end, row, ends)
        for quarter in range(1, 4 if mesh.tracks[mesh.vertex_owner[vertex]].steps > 1 else 0):
            point = vertex_at(mesh, vertex, first + (last - first) * quarter / 4)
            stray = max(stray, length(point - begins - (ends - begins) * (quarter / 4)))
    return stray
