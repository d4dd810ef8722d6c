"""The meshes that follow their own animation, merged into one triangle soup that every domain queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .compute.jit import inline, kernel
from .compute.vec import Vec3, lerp, load3, maximum, minimum
from .geometry.bvh import Bvh, build_bvh, join_bvhs, refit, store_box, triangle_boxes
from .geometry.triangle import Corners


@dataclass(frozen=True)
class Collider:
    name: str
    vertices: np.ndarray  # (n, 3) m, at time zero
    triangles: np.ndarray  # (t, 3), anticlockwise seen from outside; the mesh may be open
    friction: float = 0.5
    restitution: float = 0.0
    moves: bool = False  # if so, each frame's inputs carry its vertices


class ColliderMesh(NamedTuple):
    """Within a frame each vertex moves in a straight line from `start` to `end`."""

    start: np.ndarray  # (n, 3) float64
    end: np.ndarray  # (n, 3) float64
    triangles: np.ndarray  # (t, 3) int32
    owner: np.ndarray  # (t,) int32: the collider's number
    friction: np.ndarray  # (colliders,) float64
    restitution: np.ndarray  # (colliders,) float64
    tree: Bvh  # of the triangles, swept over the frame


class Interval(NamedTuple):
    """A tick, as kernels see it."""

    first: float  # the shares of the frame at which it begins
    last: float  # and ends
    duration: float  # s


class Colliders:
    """Still colliders come first in `members` and in all arrays, so the moving part is one slice."""

    def __init__(self, colliders: Sequence[Collider]) -> None:
        self.members = members = sorted(colliders, key=lambda each: each.moves)
        self.vertex_starts = np.cumsum([0, *(len(each.vertices) for each in members)])
        self.triangle_starts = np.cumsum([0, *(len(each.triangles) for each in members)])
        still = sum(not each.moves for each in members)
        self.first_moving_vertex = int(self.vertex_starts[still])
        self.first_moving_triangle = int(self.triangle_starts[still])

        vertices = np.concatenate([np.empty((0, 3)), *(each.vertices for each in members)])
        shifted = (each.triangles + start for each, start in zip(members, self.vertex_starts, strict=False))
        triangles = np.concatenate([np.empty((0, 3), int), *shifted]).astype(np.int32)
        # One tree for each moving collider, so that a tree stays tight however far they part.
        trees = [
            build_bvh(part) for part in np.split(triangle_boxes(triangles, vertices), self.triangle_starts[still:-1])
        ]
        self._first_moving_node = len(trees[0].links)
        self.mesh = ColliderMesh(
            start=vertices,
            end=vertices.copy(),
            triangles=triangles,
            owner=np.repeat(np.arange(len(members), dtype=np.int32), np.diff(self.triangle_starts)),
            friction=np.array([each.friction for each in members], float),
            restitution=np.array([each.restitution for each in members], float),
            tree=join_bvhs(trees),
        )

    def advance(self, before: Sequence[np.ndarray], after: Sequence[np.ndarray]) -> None:
        """Takes the vertices of each moving collider at the two ends of a frame."""
        if after:
            np.concatenate(before, out=self.mesh.start[self.first_moving_vertex :])
            np.concatenate(after, out=self.mesh.end[self.first_moving_vertex :])
            _sweep(self.mesh, self.first_moving_triangle)
            refit(self.mesh.tree, self._first_moving_node)


@kernel
def _sweep(mesh: ColliderMesh, first: int) -> None:
    for triangle in range(first, len(mesh.triangles)):
        low = high = load3(mesh.start, mesh.triangles[triangle, 0])
        for corner in range(3):
            start, end = (
                load3(mesh.start, mesh.triangles[triangle, corner]),
                load3(mesh.end, mesh.triangles[triangle, corner]),
            )
            low, high = minimum(low, minimum(start, end)), maximum(high, maximum(start, end))
        store_box(mesh.tree.boxes, triangle, low, high)


@inline
def vertex_at(mesh: ColliderMesh, vertex: int, share: float) -> Vec3:
    """At that share of the frame."""
    return lerp(load3(mesh.start, vertex), load3(mesh.end, vertex), share)


@inline
def corners_at(mesh: ColliderMesh, triangle: int, share: float) -> Corners:
    a, b, c = mesh.triangles[triangle, 0], mesh.triangles[triangle, 1], mesh.triangles[triangle, 2]
    return vertex_at(mesh, a, share), vertex_at(mesh, b, share), vertex_at(mesh, c, share)
