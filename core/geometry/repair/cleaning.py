"""Makes orderly patches of any triangles: welded, facing one way, and with simple loops for borders."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ..edges import edge_numbers, half_edges, next_corner
from ..surface import area_vectors, coincident, components, norms

_MOST_STITCHED = 50_000  # open edges; a mesh with more is not a model with a few T-junctions


@dataclass(frozen=True)
class Surface:
    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (t, 3)
    tags: np.ndarray  # (t,): the source's triangle that each stands for

    @property
    def corners(self) -> np.ndarray:
        return self.vertices[self.triangles]

    @property
    def area(self) -> float:
        return float(norms(area_vectors(self.corners)).sum())

    def only(self, chosen: np.ndarray) -> "Surface":
        used, triangles = np.unique(self.triangles[chosen], return_inverse=True)
        return Surface(self.vertices[used], triangles.reshape(-1, 3), self.tags[chosen])

    def flipped(self) -> "Surface":
        return replace(self, triangles=self.triangles[:, ::-1])


def _twins(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two half-edges of each edge that has exactly two."""
    edges, counts = edge_numbers(triangles)
    paired = np.flatnonzero(counts[edges] == 2)
    paired = paired[np.argsort(edges[paired], kind="stable")]
    return paired[::2], paired[1::2]


def open_half_edges(triangles: np.ndarray) -> np.ndarray:
    edges, counts = edge_numbers(triangles)
    return np.flatnonzero(counts[edges] == 1)


def welded(surface: Surface, distance: float) -> tuple[Surface, int]:
    """Joins open borders that meet, and counts the vertices that went. Closed parts stay apart even if they touch."""
    border = np.unique(half_edges(surface.triangles).T[:, open_half_edges(surface.triangles)])
    if not len(border):
        return surface, 0
    labels = coincident(surface.vertices[border], distance)
    leaders = border[np.unique(labels, return_index=True)[1]]
    target = np.arange(len(surface.vertices))
    target[border] = leaders[labels]
    return replace(surface, triangles=target[surface.triangles]), len(border) - len(leaders)


def stitched(surface: Surface, distance: float) -> tuple[Surface, int]:
    """Splits open edges at the border vertices that lie on them, and counts those."""
    total = 0
    for _ in range(3):  # one edge of a triangle at a time
        halves, vertices, fractions = _junctions(surface, distance)
        if not len(halves):
            break
        triangles, tags, keep = [], [], np.ones(len(surface.tags), bool)
        order = np.lexsort((fractions, halves))
        for group in np.split(order, np.flatnonzero(np.diff(halves[order])) + 1):
            face, corner = divmod(halves[group[0]], 3)
            if keep[face]:
                start, end, apex = np.roll(surface.triangles[face], -corner)
                triangles += [(a, b, apex) for a, b in pairwise([start, *vertices[group], end])]
                tags += [surface.tags[face]] * (len(group) + 1)
                keep[face], total = False, total + len(group)
        surface = Surface(surface.vertices, np.r_[surface.triangles[keep], triangles], np.r_[surface.tags[keep], tags])
    return surface, total


def _junctions(surface: Surface, distance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Open half-edges, a border vertex that lies on each, and how far along."""
    halves = open_half_edges(surface.triangles)
    if not 0 < len(halves) <= _MOST_STITCHED:
        return halves[:0], halves[:0], np.empty(0)
    ends = half_edges(surface.triangles).T[:, halves]
    border, (start, end) = np.unique(ends), surface.vertices[ends]
    near = cKDTree(surface.vertices[border]).query_ball_point((start + end) / 2, norms(end - start) / 2)
    rows = np.repeat(np.arange(len(near)), [len(each) for each in near])
    vertices = border[np.concatenate(near).astype(int)]
    along, offsets = (end - start)[rows], surface.vertices[vertices] - start[rows]
    fractions = np.einsum("ij,ij->i", along, offsets) / np.maximum(norms(along) ** 2, 1e-300)
    lies_on = (norms(offsets - along * fractions[:, None]) < distance) & (np.abs(fractions - 0.5) < 0.4999)
    lies_on &= (surface.triangles[halves[rows] // 3] != vertices[:, None]).all(axis=1)
    return halves[rows[lies_on]], vertices[lies_on], fractions[lies_on]


def snapped(surface: Surface, distance: float) -> Surface:
    """Makes nearly equal coordinates equal, so that blocks which touch but for rounding unite without a seam."""
    vertices = surface.vertices.copy()
    for column in vertices.T:
        values, rows = np.unique(column, return_inverse=True)
        is_first = np.diff(values, prepend=-np.inf) > distance
        moved = values[is_first][np.cumsum(is_first) - 1]
        column[:] = np.where(values - moved <= 4 * distance, moved, values)[rows]
    return replace(surface, vertices=vertices)


def without_needless_faces(surface: Surface) -> Surface:
    """Drops triangles that use a vertex twice, and all but one of those on the same three vertices."""
    ordered = np.sort(surface.triangles, axis=1)
    order = np.lexsort(ordered.T)
    keep = (ordered[:, 0] < ordered[:, 1]) & (ordered[:, 1] < ordered[:, 2])
    keep[order[1:]] &= (ordered[order[1:]] != ordered[order[:-1]]).any(axis=1)
    return replace(surface, triangles=surface.triangles[keep], tags=surface.tags[keep])


def oriented(surface: Surface) -> tuple[Surface, int]:
    """Turns triangles to face as most of their patch does, and counts them."""
    count, (a, b) = len(surface.triangles), _twins(surface.triangles)
    starts = surface.triangles.ravel()
    clash = starts[a] == starts[b]
    if not clash.any():
        return surface, 0
    # Item t is triangle t as it is, and item count + t is it turned over: a patch falls into its two sides.
    first, second = a // 3, b // 3
    sides = components(2 * count, np.r_[first, first + count], np.r_[second + count * clash, second + count * ~clash])
    areas = np.bincount(sides[:count], norms(area_vectors(surface.corners)), sides.max() + 1)
    front, back = sides[:count], sides[count:]
    flips = (areas[front] < areas[back]) | ((areas[front] == areas[back]) & (front > back))
    triangles = np.where(flips[:, None], surface.triangles[:, ::-1], surface.triangles)
    return replace(surface, triangles=triangles), int(flips.sum())


def patches_in(surface: Surface) -> list[Surface]:
    """Parts the surface at edges with over two faces, at one-sided twists, and where fans share only a vertex."""
    starts, (a, b) = surface.triangles.ravel(), _twins(surface.triangles)
    a, b = a[starts[a] != starts[b]], b[starts[a] != starts[b]]
    fans = components(len(starts), np.r_[a, b], np.r_[next_corner(b), next_corner(a)])
    vertices = np.empty((fans.max() + 1, 3))
    vertices[fans] = surface.vertices[starts]
    whole = Surface(vertices, fans.reshape(-1, 3), surface.tags)
    labels = components(len(surface.triangles), a // 3, b // 3)
    groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return [whole.only(group) for group in groups]
