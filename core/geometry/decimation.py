"""Coarsens a surface by half-edge collapses, so that the vertices that stay do not move.

Every vertex that goes stays within a tolerance of the surface, so borders, creases and pleats keep their lines. No
collapse changes the topology, turns a triangle over, makes a sliver or makes the surface cross itself. The surface
need not be manifold. Each pass collapses edges whose surroundings do not overlap, the shortest first.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.vec import Vec3, cross, dot, length, load3, maximum, minimum, normalized
from .bvh import Bvh, bvh_around, first_overlap, next_overlap
from .closest import closest_on_triangle
from .edges import edge_numbers, half_edges, spans
from .runs import starts_of
from .surface import norms

_SHORT, _LONG = 0.85, 1.6  # of the spacing: edges under the first may go, and none may grow past the second
_FAIR = 0.6  # 4 √3 A / Σ l², which is 1 for an equilateral triangle: no collapse makes the worst worse than this
_LEAST_NORMAL_COSINE = 0.7
_STEEP = 0.25  # the difference in paint along an edge at which its ends must stay
_MOST_PASSES = 60


class Decimated(NamedTuple):
    triangles: np.ndarray  # (t, 3) as given, with the collapses made; gone ones are -1
    homes: np.ndarray  # (n,) the triangle that each vertex that went lies on; -1 for the others


class _Mesh(NamedTuple):
    points: np.ndarray
    triangles: np.ndarray
    homes: np.ndarray
    fan_starts: np.ndarray  # with `fans`, the triangles around each vertex as the pass began
    fans: np.ndarray
    guest_starts: np.ndarray  # with `guests`, the vertices whose home is each triangle
    guests: np.ndarray
    listed: np.ndarray  # the triangle of each of the tree's boxes
    collapsed_at: np.ndarray  # (t,) the vertex whose collapse has changed it in this pass, or -1
    is_touched: np.ndarray  # (n,) whether its fan has changed in this pass
    is_due: np.ndarray  # (n,) whether to try it in the next


def decimate(
    points: np.ndarray, triangles: np.ndarray, may_go: np.ndarray, paint: np.ndarray, spacing: float, tolerance: float
) -> Decimated:
    """Aims at edges of `spacing`. `paint` is (n, k) weights, whose sharp changes are kept."""
    points, triangles = np.ascontiguousarray(points, float), np.array(triangles, np.int64)
    homes, is_due = np.full(len(points), -1, np.int64), may_go.copy()
    for _ in range(_MOST_PASSES):
        listed = np.flatnonzero(triangles[:, 0] >= 0)
        candidates = _candidates(points, triangles[listed], may_go & is_due, paint, _SHORT * spacing)
        if not len(candidates):
            break
        fan_starts, corners = _grouped(triangles[listed].ravel(), len(points))
        guests, is_due = _grouped(homes, len(triangles)), np.zeros(len(points), bool)
        marks = np.full(len(triangles), -1, np.int64), np.zeros(len(points), bool), is_due
        mesh = _Mesh(points, triangles, homes, fan_starts, listed[corners // 3], *guests, listed, *marks)
        _collapse_all(mesh, bvh_around(points[triangles[listed]], tolerance), candidates, _LONG * spacing, tolerance)
    return Decimated(triangles, homes)


def _grouped(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each label's run begins, and the items in order of their labels. Those labelled -1 are left out."""
    items = np.flatnonzero(labels >= 0)
    starts = starts_of(np.bincount(labels[items], minlength=count)).astype(np.int64)
    return starts, items[np.argsort(labels[items], kind="stable")]


def _candidates(
    points: np.ndarray, triangles: np.ndarray, may_go: np.ndarray, paint: np.ndarray, longest: float
) -> np.ndarray:
    """(k, 2): a vertex, and the neighbour that it could merge into."""
    edge_of, uses = edge_numbers(triangles)
    edges = np.empty((len(uses), 2), np.int64)
    edges[edge_of] = half_edges(triangles)
    is_steep = (np.abs(paint[edges[:, 0]] - paint[edges[:, 1]]) > _STEEP).any(axis=1)
    may_go = may_go & (np.bincount(edges[is_steep].ravel(), minlength=len(points)) == 0)
    # A vertex on a border, or where more than two sheets meet, may only slide along that line.
    on_line = np.bincount(edges[uses != 2].ravel(), minlength=len(points)) > 0
    lengths = norms(spans(points, edges))
    short = np.flatnonzero(lengths < longest)
    short = short[np.argsort(lengths[short], kind="stable")]
    pairs = edges[short][:, [0, 1, 1, 0]].reshape(-1, 2)
    return np.ascontiguousarray(pairs[may_go[pairs[:, 0]] & (~on_line[pairs[:, 0]] | np.repeat(uses[short] != 2, 2))])


@kernel
def _collapse_all(mesh: _Mesh, tree: Bvh, candidates: np.ndarray, longest: float, tolerance: float) -> None:
    for row in range(len(candidates)):
        vertex, onto = candidates[row, 0], candidates[row, 1]
        if mesh.is_touched[vertex] or mesh.is_touched[onto]:
            mesh.is_due[vertex] = True
        elif (
            _keeps_shapes(mesh, vertex, onto, longest)
            and _keeps_topology(mesh, vertex, onto)
            and _rehome(mesh, vertex, onto, tolerance, False)
            and not (_crosses(mesh, tree, vertex, onto) and not _crosses(mesh, tree, vertex, vertex))
        ):
            _rehome(mesh, vertex, onto, tolerance, True)
            _collapse(mesh, vertex, onto)


@inline
def _fan(mesh: _Mesh, vertex: int) -> range:
    """Its places in `mesh.fans`."""
    return range(mesh.fan_starts[vertex], mesh.fan_starts[vertex + 1])


@inline
def _has(mesh: _Mesh, triangle: int, vertex: int) -> bool:
    corners = mesh.triangles
    return bool(corners[triangle, 0] == vertex or corners[triangle, 1] == vertex or corners[triangle, 2] == vertex)


@inline
def _corner(mesh: _Mesh, triangle: int, corner: int, vertex: int, onto: int) -> int:
    """After the collapse."""
    own = mesh.triangles[triangle, corner]
    return int(onto if own == vertex else own)


@inline
def _corners(mesh: _Mesh, triangle: int, vertex: int, onto: int) -> tuple[Vec3, Vec3, Vec3]:
    return (
        load3(mesh.points, _corner(mesh, triangle, 0, vertex, onto)),
        load3(mesh.points, _corner(mesh, triangle, 1, vertex, onto)),
        load3(mesh.points, _corner(mesh, triangle, 2, vertex, onto)),
    )


@inline
def _fairness(a: Vec3, b: Vec3, c: Vec3) -> float:
    return 3.464 * length(cross(b - a, c - a)) / (dot(b - a, b - a) + dot(c - b, c - b) + dot(a - c, a - c) + 1e-30)


@routine
def _keeps_shapes(mesh: _Mesh, vertex: int, onto: int, longest: float) -> bool:
    before, after = _FAIR, 2.0
    for at_triangle in _fan(mesh, vertex):
        triangle = mesh.fans[at_triangle]
        a, b, c = _corners(mesh, triangle, vertex, vertex)
        fairness = _fairness(a, b, c)
        before = min(before, fairness)
        if not _has(mesh, triangle, onto):
            p, q, r = _corners(mesh, triangle, vertex, onto)
            after = min(after, _fairness(p, q, r))
            cosine = dot(normalized(cross(b - a, c - a)), normalized(cross(q - p, r - p)))
            was = max(length(b - a), length(c - b), length(a - c))
            if cosine < _LEAST_NORMAL_COSINE or max(length(q - p), length(r - q), length(p - r)) > max(
                longest, 1.2 * was
            ):
                return False
    return before <= after < 2


@routine
def _keeps_topology(mesh: _Mesh, vertex: int, onto: int) -> bool:
    """The two may share no neighbour but the tips of the triangles on their edge, and no triangle may double."""
    for at_triangle in _fan(mesh, vertex):
        triangle = mesh.fans[at_triangle]
        if _has(mesh, triangle, onto):
            continue
        common = 0
        for corner in range(3):
            other = mesh.triangles[triangle, corner]
            is_common = is_tip = False
            for at_beside in _fan(mesh, onto):
                beside = mesh.fans[at_beside]
                if other != vertex and _has(mesh, beside, other):
                    is_common, is_tip = True, is_tip or _has(mesh, beside, vertex)
            common += is_common
            if (is_common and not is_tip) or common == 2:
                return False
    return True


@routine
def _rehome(mesh: _Mesh, vertex: int, onto: int, tolerance: float, moves: bool) -> bool:
    """Whether the vertex, and those that lie on its fan, stay within the tolerance of their own side of any fold."""
    for at_old in _fan(mesh, vertex):
        old = mesh.fans[at_old]
        a, b, c = _corners(mesh, old, vertex, vertex)
        normal, first = cross(b - a, c - a), mesh.guest_starts[old]
        for place in range(first - 1, mesh.guest_starts[old + 1]):
            guest = vertex if place < first else mesh.guests[place]
            point, best, home = load3(mesh.points, guest), tolerance, -1
            for at_new in _fan(mesh, vertex):
                new = mesh.fans[at_new]
                p, q, r = _corners(mesh, new, vertex, onto)
                if not _has(mesh, new, onto) and dot(cross(q - p, r - p), normal) > 0:
                    weights = closest_on_triangle(point, p, q, r)
                    distance = length(p * weights.x + q * weights.y + r * weights.z - point)
                    if distance <= best:
                        best, home = distance, new
            if home < 0:
                return False
            if moves:
                mesh.homes[guest] = home
    return True


@routine
def _crosses(mesh: _Mesh, tree: Bvh, vertex: int, onto: int) -> bool:
    """Whether the fan would cross the rest of the surface. With `onto` the vertex itself, whether it does now."""
    for at_triangle in _fan(mesh, vertex):
        triangle = mesh.fans[at_triangle]
        if onto != vertex and _has(mesh, triangle, onto):
            continue
        a, b, c = _corners(mesh, triangle, vertex, onto)
        low, high = minimum(a, minimum(b, c)), maximum(a, maximum(b, c))
        walk = first_overlap(tree, low, high)
        while walk.item >= 0:
            near = walk.item
            changed = mesh.collapsed_at[mesh.listed[near]]  # then the tree only knows where that whole fan lies
            for each in _fan(mesh, changed) if changed >= 0 else range(1):
                other = mesh.fans[each] if changed >= 0 else mesh.listed[near]
                if mesh.triangles[other, 0] >= 0 and not (
                    _has(mesh, other, _corner(mesh, triangle, 0, vertex, onto))
                    or _has(mesh, other, _corner(mesh, triangle, 1, vertex, onto))
                    or _has(mesh, other, _corner(mesh, triangle, 2, vertex, onto))
                    or _has(mesh, other, vertex)
                ):
                    p, q, r = _corners(mesh, other, vertex, vertex)
                    if _is_pierced(a, b, c, p, q, r) or _is_pierced(p, q, r, a, b, c):
                        return True
            walk = next_overlap(tree, low, high, walk)
    return False


@routine
def _is_pierced(a: Vec3, b: Vec3, c: Vec3, p: Vec3, q: Vec3, r: Vec3) -> bool:
    """Whether an edge of p q r passes through a b c."""
    normal = cross(b - a, c - a)
    for start, end in ((p, q), (q, r), (r, p)):
        above, below = dot(start - a, normal), dot(end - a, normal)
        if above * below < 0:
            x = start + (end - start) * (above / (above - below))
            if (
                min(
                    dot(cross(a - x, b - x), normal), dot(cross(b - x, c - x), normal), dot(cross(c - x, a - x), normal)
                )
                > 0
            ):
                return True
    return False


@routine
def _collapse(mesh: _Mesh, vertex: int, onto: int) -> None:
    for at_triangle in _fan(mesh, vertex):
        triangle = mesh.fans[at_triangle]
        is_gone, mesh.collapsed_at[triangle] = _has(mesh, triangle, onto), vertex
        for corner in range(3):
            own = mesh.triangles[triangle, corner]
            mesh.is_touched[own] = mesh.is_due[own] = True
            mesh.triangles[triangle, corner] = -1 if is_gone else onto if own == vertex else own
