"""A cloth's mesh while it is being prepared. Vertices keep their numbers throughout."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.bulk import areas_and_cones, group_edges
from ...geometry.edges import half_edges
from ...geometry.union_find import label_components


@dataclass
class Piece:
    points: np.ndarray  # (n, 3) m
    triangles: np.ndarray  # (t, 3) those that will be simulated
    faces: np.ndarray  # (t,)
    loose: np.ndarray  # (e, 2) edges without a face: ropes and seams
    welded: np.ndarray  # (n,) the vertex that stands for each
    is_held: np.ndarray  # (n,) pinned
    spacing: float  # m: a typical edge

    @property
    def corners(self) -> np.ndarray:
        return self.points.take(self.triangles, axis=0)

    @property
    def areas(self) -> np.ndarray:
        return areas_and_cones(self.points, self.triangles)[0]

    @cached_property
    def parts(self) -> tuple[np.ndarray, np.ndarray]:
        """The connected part of each vertex, and the area of each part in m²."""
        pairs = np.concatenate([self.triangles[:, :2], self.triangles[:, 1:], self.loose])
        part = label_components(len(self.points), *pairs.T)
        return part, np.bincount(part[self.triangles[:, 0]], self.areas, part.max() + 1)

    @cached_property
    def borders(self) -> np.ndarray:
        """The half-edges that no other face shares."""
        edge_of = group_edges(half_edges(self.triangles))[0]
        return np.flatnonzero(np.bincount(edge_of)[edge_of] == 1)

    @cached_property
    def border_vertices(self) -> np.ndarray:
        return np.unique(half_edges(self.triangles)[self.borders])

    def keep(self, chosen: np.ndarray) -> None:
        self.set_triangles(self.triangles[chosen], self.faces[chosen])

    def set_triangles(self, triangles: np.ndarray, faces: np.ndarray) -> None:
        """Call it last in any change: it clears the cached properties."""
        self.triangles, self.faces = triangles, faces
        for name in ("parts", "borders", "border_vertices"):
            vars(self).pop(name, None)

    def weld(self, onto: np.ndarray) -> None:
        """`onto` has the vertex that each becomes."""
        triangles = onto[self.triangles]
        a, b, c = triangles.T
        is_whole = (a != b) & (b != c) & (c != a)
        if not (is_whole.all() and np.array_equal(onto, np.arange(len(onto)))):
            self.triangles, self.welded, self.loose = triangles, onto[self.welded], onto[self.loose]
            self.is_held = np.bincount(onto, self.is_held, len(onto)) > 0
            self.keep(is_whole)
