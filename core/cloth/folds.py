"""The hinges of cloth, with the stiffness that makes it bend the same on any mesh.

A hinge has B |e|² / (A₁ + A₂), which is exact for equilateral triangles bent into a cylinder. It is made exact for
quads too, however they are split. The wings of an edge are then the two neighbours of one of its ends, so that it
measures curvature across the edge and no twist; the diagonal measures twist, at half weight.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.vec import cross, dot, length, load3
from ..geometry.bulk import corner_after, corner_before
from ..geometry.edges import edge_keys, half_edges
from .fabric import SKEW, Fabric
from .material import inside_quad, painted_rigidity, rigidity
from .net import Net
from .tuning import SLIVER_AREA, TRIANGLE_FACTOR

_FLAT = np.radians(2)  # a marked edge that is modelled with more keeps its side


class Folds(NamedTuple):
    particles: np.ndarray  # (h, 4): the two ends of the hinge, then the tips of its two wings
    rest_angle: np.ndarray  # (h,) rad
    stiffness: np.ndarray  # (h,) N m/rad


class _Corners(NamedTuple):
    particle: np.ndarray
    vertex: np.ndarray
    across: np.ndarray  # for a quad's diagonal, the corner that faces it in the quad's other triangle; else -1


class _Vertices(NamedTuple):
    cut: np.ndarray
    height: np.ndarray  # of an edge's ends, the lower is its root
    bending: np.ndarray
    owner: np.ndarray


def make_folds(fabric: Fabric, net: Net, held: np.ndarray, share: np.ndarray) -> Folds:
    """`share` is how much of the bending at each particle its hinges bear."""
    count, hinges = len(net.hinges), np.ascontiguousarray(net.hinges)
    corners = _Corners(net.triangles.ravel(), fabric.triangles.ravel(), np.full(net.triangles.size, -1, np.int32))
    vertices = _Vertices(fabric.cut, fabric.rest @ SKEW, fabric.bending, fabric.owner)
    is_marked = np.zeros(count, bool)
    if len(fabric.folds):
        edges = half_edges(net.triangles)[hinges[:, 0]]
        is_marked = np.isin(edge_keys(*edges.T), edge_keys(*net.of_vertex[fabric.folds].T))
    cloths = np.column_stack([rigidity(fabric), SLIVER_AREA * fabric.spacing**2, fabric.setting("fold_angle")])
    faces, flags = (fabric.areas, fabric.in_quad, fabric.is_flat), (inside_quad(fabric, net), is_marked)
    folds = Folds(np.empty((count, 4), np.int32), np.empty(count), np.empty(count))
    found = _fold(hinges, flags, corners, vertices, faces, cloths, held, share, folds)
    return Folds._make(each[:found] for each in folds)


@inline
def _wing(corners: _Corners, half: int, root: int, is_diagonal: bool) -> tuple[int, int, int]:
    """On one side of a hinge: the corners at its root, at its other end and at the tip."""
    from_root, second, third = corners.particle[half] == root, corner_after(half), corner_before(half)
    beyond = int64(corners.across[third if from_root else second])
    tip = beyond if beyond >= 0 and not is_diagonal else third
    return (half, second, tip) if from_root else (second, half, tip)


@kernel
def _fold(
    hinges: np.ndarray,
    flags: tuple[np.ndarray, np.ndarray],
    corners: _Corners,
    vertices: _Vertices,
    faces: tuple[np.ndarray, np.ndarray, np.ndarray],
    cloths: np.ndarray,
    held: np.ndarray,
    share: np.ndarray,
    folds: Folds,
) -> int:
    (is_diagonal, is_marked), (areas, in_quad, is_flat), (particle, vertex, across) = flags, faces, corners
    for hinge in range(len(hinges)):
        if is_diagonal[hinge]:
            left, right = hinges[hinge, 0], hinges[hinge, 1]
            across[left], across[right] = corner_before(right), corner_before(left)
    found = 0
    for hinge in range(len(hinges)):
        left, right = hinges[hinge, 0], hinges[hinge, 1]
        rises = vertices.height[vertex[corner_after(left)]] > vertices.height[vertex[left]]
        root = particle[left if rises else corner_after(left)]
        a, b, c = _wing(corners, left, root, is_diagonal[hinge])
        other_a, other_b, d = _wing(corners, right, root, is_diagonal[hinge])
        start, cloth = load3(vertices.cut, vertex[a]), vertices.owner[vertex[a]]
        edge, to_right = load3(vertices.cut, vertex[b]) - start, load3(vertices.cut, vertex[d]) - start
        normal, square = cross(edge, load3(vertices.cut, vertex[c]) - start), dot(edge, edge)
        modelled = math.atan2(-dot(normal, to_right) * length(edge), dot(normal, cross(to_right, edge)))
        is_seam = vertex[a] != vertex[other_a] or vertex[b] != vertex[other_b]
        angle, given = 0.0 if is_seam or is_flat[left // 3] else modelled, cloths[cloth, 2]
        if is_marked[hinge]:
            ridge = given if a == left else -given  # a fold that points out of the front
            angle = modelled if given == 0 else math.copysign(given, modelled) if abs(modelled) > _FLAT else ridge

        area = max(areas[left // 3] + areas[right // 3], cloths[cloth, 1])
        stiffness = cloths[cloth, 0] * painted_rigidity(vertices.bending, vertex[a], vertex[b]) * square / area
        stiffness *= (share[particle[a]] + share[particle[b]]) / (4 if is_diagonal[hinge] else 2)
        stiffness *= 1.0 if in_quad[left // 3] or in_quad[right // 3] else TRIANGLE_FACTOR
        clamped = 0
        for place, corner in enumerate((a, b, c, d)):
            folds.particles[found, place] = particle[corner]
            clamped += held[particle[corner]]
        folds.rest_angle[found] = angle
        folds.stiffness[found] = 2 * stiffness if clamped == 3 else stiffness  # at a clamp, the bend spans half a cell
        is_sliver = min(areas[left // 3], areas[right // 3]) <= 1e-3 * square
        found += stiffness > 0 and particle[c] != particle[d] and not is_sliver
    return found
