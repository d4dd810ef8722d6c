"""All cloths as one clean mesh at rest, as they were cut: before any seam has closed or any edge has torn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..deformable.batching import compact_patches
from ..errors import FlotsamError
from ..geometry.bulk import areas_and_cones, edge_lengths, group_edges, side_lengths
from ..geometry.edges import half_edges
from ..geometry.union_find import label_components
from .pattern import is_drawn, laid_flat
from .setup import Cloth

DOUBLED = 1e-3  # of a typical edge: vertices this close are one
SKEW = np.array([0.53, 0.31, 0.79])  # a direction, about 1 long, that no grid is likely to lie across


@dataclass(frozen=True)
class Fabric:
    cloths: Sequence[Cloth]
    vertex_starts: np.ndarray  # (cloths + 1,)
    rest: np.ndarray  # (v, 3) m, in world space, as it begins
    cut: np.ndarray  # (v, 3) m: the shape in which it is unstrained
    owner: np.ndarray  # (v,) the cloth's number
    patch: np.ndarray  # (v,) which compact patch it lies in
    welded: np.ndarray  # (v,) the vertex that stands for it; the arrays below name only those
    triangles: np.ndarray  # (t, 3), without collapsed and repeated ones
    faces: np.ndarray  # (t,) numbered through all cloths
    in_quad: np.ndarray  # (t,) bool
    pattern: np.ndarray  # (t, 3, 2) m: as in `Cloth`, or zeros
    is_flat: np.ndarray  # (t,) bool: unstrained as the pattern has it
    corners: np.ndarray  # (3 t, 3) m: each triangle unstrained, on its own
    areas: np.ndarray  # (t,) m²
    folds: np.ndarray  # (k, 2)
    ropes: np.ndarray  # (r, 2)
    seams: np.ndarray  # (s, 2)
    spacing: np.ndarray  # (cloths,) m: a typical edge
    size: np.ndarray  # (cloths,) m: the longest side of its box

    def setting(self, name: str) -> np.ndarray:
        """Its value for each cloth."""
        return np.array([getattr(cloth.settings, name) for cloth in self.cloths])

    @cached_property
    def is_soft(self) -> np.ndarray:
        """For each cloth."""
        return np.array([cloth.filling is not None for cloth in self.cloths])

    def lengths(self, pairs: np.ndarray) -> np.ndarray:
        """Unstrained."""
        return edge_lengths(self.cut, pairs)

    @cached_property
    def sides(self) -> np.ndarray:
        """(3 t,) m: the unstrained length of each half-edge."""
        return side_lengths(*_unjoined(self.corners))

    @cached_property
    def stiffening(self) -> np.ndarray:
        """(v,) the painted factor on stretch and shear."""
        return self.factor("stiffness", "stiffening")

    @cached_property
    def bending(self) -> np.ndarray:
        """(v,) the painted factor on the bending length."""
        return np.asarray(self.stiffening * self.factor("bending", "bending_factor"))

    def seam_gaps(self) -> np.ndarray:
        """As it begins."""
        return edge_lengths(self.rest, self.seams)

    def painted(self, name: str, otherwise: float = 0.0) -> np.ndarray:
        """(v,): a layer of `Paint`."""
        layers = [cloth.paint.layers().get(name, np.full(len(cloth.positions), otherwise)) for cloth in self.cloths]
        return np.clip(np.concatenate(layers), 0, 1)

    def factor(self, name: str, setting: str) -> np.ndarray:
        """(v,): from 1 where that layer has no weight to the setting where it is full."""
        return np.asarray(self.setting(setting)[self.owner] ** self.painted(name))


def make_fabric(cloths: Sequence[Cloth]) -> Fabric:
    starts = np.cumsum([0, *(len(cloth.positions) for cloth in cloths)])
    parts: list[dict[str, np.ndarray]] = []
    patches = faces = 0
    for number, cloth in enumerate(cloths):
        part = _clean(cloth)
        part["owner"] = np.full(len(cloth.positions), number)
        for name in ("welded", "triangles", "ropes", "seams", "folds"):
            part[name] += starts[number]
        part["patch"] += patches
        part["faces"] += faces
        patches, faces = part["patch"].max() + 1, faces + len(cloth.face_starts)
        parts.append(part)
    return Fabric(cloths, starts, **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def _unjoined(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points and triangles of a mesh in which each corner is a point of its own."""
    points = corners.reshape(-1, 3)
    return points, np.arange(len(points), dtype=np.int32).reshape(-1, 3)


def lowest_joined(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of `count` items, the lowest item that the pairs connect it to."""
    if not len(pairs):
        return np.arange(count)
    labels, lowest = label_components(count, *pairs.T), np.full(count, count)
    np.minimum.at(lowest, labels, np.arange(count))
    return lowest[labels]


def _clean(cloth: Cloth) -> dict[str, np.ndarray]:
    rest, count = np.asarray(cloth.positions, float), len(cloth.positions)
    cut = cloth.cut
    if not (np.isfinite(rest).all() and np.isfinite(cut).all()):
        raise FlotsamError(f'"{cloth.name}" has vertices whose position is not a number. Delete or move them.')
    edges = np.asarray(cloth.edges, np.int64).reshape(-1, 2)
    if not (spacing := typical_edge(cut, edges)):
        raise FlotsamError(f'"{cloth.name}" has no edge with any length. Give it faces or edges, and check its scale.')
    welded = np.arange(count) if cloth.filling else weld_doubles(cut, DOUBLED * spacing)

    triangles = welded[np.asarray(cloth.triangles, np.int64).reshape(-1, 3)]
    sound = _distinct(triangles)
    triangles, faces = triangles.take(sound, axis=0), np.asarray(cloth.triangle_faces, np.int64)[sound]

    corners = cut.take(triangles, axis=0)
    pattern = np.zeros((len(triangles), 3, 2)) if cloth.pattern is None else cloth.pattern[sound]
    is_flat = is_drawn(pattern, corners) if cloth.settings.rest_from_uvs else np.zeros(len(triangles), bool)
    corners[is_flat] = laid_flat(pattern[is_flat])

    loose = loose_edges(welded[edges], triangles)
    on_face = np.bincount(triangles.ravel(), minlength=count) > 0
    is_seam = on_face[loose].all(axis=1) & cloth.settings.sewing
    return {
        "rest": rest,
        "patch": compact_patches(rest),
        "welded": welded,
        "cut": cut,
        "triangles": triangles,
        "faces": faces,
        "in_quad": np.bincount(faces)[faces] == 2,
        "pattern": pattern,
        "is_flat": is_flat,
        "corners": corners.reshape(-1, 3),
        "areas": areas_and_cones(*_unjoined(corners))[0],
        "folds": np.empty((0, 2), np.int64) if cloth.folds is None else welded[cloth.folds],
        "ropes": loose[~is_seam],
        "seams": loose[is_seam],
        "spacing": np.array([spacing]),
        "size": np.array([max(np.ptp(column) for column in rest.T)]),
    }


def _distinct(triangles: np.ndarray) -> np.ndarray:
    """The numbers of those that have three vertices, and are the first with these."""
    a, b, c = triangles.T
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    middle = a + b + c - low - high
    sides = group_edges(np.column_stack([low, middle]))[0]
    firsts = np.sort(group_edges(np.column_stack([sides, len(sides) + high]))[1])
    return firsts[((low < middle) & (middle < high))[firsts]]


def typical_edge(positions: np.ndarray, edges: np.ndarray) -> float:
    """In m: the median of those that have a length, or 0."""
    lengths = edge_lengths(positions, edges)
    lengths = lengths[lengths > 1e-7]
    return float(np.median(lengths)) if len(lengths) else 0.0


def weld_doubles(positions: np.ndarray, reach: float) -> np.ndarray:
    """Asks for a few neighbours only: all pairs of a heap of vertices in one spot would be quadratic."""
    suspects = np.arange(len(positions))
    for direction in (np.roll(SKEW, turn) for turn in range(3)):  # doubles are close along each
        heights = positions[suspects] @ direction
        order = np.argsort(heights)
        is_close = np.diff(heights[order], prepend=-np.inf, append=np.inf) <= reach * np.linalg.norm(SKEW)
        suspects = np.sort(suspects[order[is_close[:-1] | is_close[1:]]])
    points = positions[suspects]
    neighbours = cKDTree(points, balanced_tree=False).query(points, k=4, distance_upper_bound=reach)[1]
    vertex, rank = np.nonzero((neighbours < len(points)) & (neighbours != np.arange(len(points))[:, None]))
    return lowest_joined(len(positions), suspects[np.c_[vertex, neighbours[vertex, rank]]])


def loose_edges(edges: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Each once."""
    firsts = group_edges(np.concatenate([half_edges(triangles), edges], dtype=np.int32))[1]
    loose = edges[firsts[firsts >= triangles.size] - triangles.size]
    return loose[loose[:, 0] != loose[:, 1]]
