"""The particles of the fabric as it is now: one for each vertex, fewer along closed seams and more along tears."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.bulk import group_edges, stable_order
from ..geometry.edges import edge_keys, group_keys, half_edges, next_corner
from .fabric import Fabric, lowest_joined
from .tuning import LIGHTEST_PARTICLE

ROPE_WIDTH = 0.006  # m, as the air meets it


@dataclass(frozen=True)
class Net:
    """Particles are numbered cloth by cloth, and within a cloth by compact patches."""

    count: int
    vertex: np.ndarray  # (n,) the vertex of the fabric that each comes from
    of_vertex: np.ndarray  # (v,) the particle of each vertex of the fabric; on a tear, one of them
    particle_of: list[np.ndarray]  # the same, for each cloth
    owner: np.ndarray  # (n,) int32: the cloth's number
    kin: np.ndarray  # (n,) int32: equal for the twins of a tear, and for the two ends of a seam
    patch: np.ndarray  # (n,)
    rest: np.ndarray  # (n, 3) m, in world space, as it begins
    mass: np.ndarray  # (n,) kg
    area: np.ndarray  # (n,) m²
    spacing: np.ndarray  # (cloths,) m: a typical edge
    triangles: np.ndarray  # (t, 3) int32, in the fabric's order
    ropes: np.ndarray  # (r, 2) int32
    edges: np.ndarray  # (e, 2) int32: those of the triangles, then the ropes
    edge_of: np.ndarray  # (3 t,) the edge of each half-edge
    first_halves: np.ndarray  # a half-edge for each edge of the triangles
    hinges: np.ndarray  # (h, 2) the half-edges that meet along an edge

    @cached_property
    def starts(self) -> list[int]:
        """The first particle of each cloth, and at last their count."""
        return list(np.searchsorted(self.owner, np.arange(len(self.spacing) + 1)).tolist())


def make_net(fabric: Fabric, torn: np.ndarray, closed: np.ndarray) -> Net:
    """`torn` has a bool for each half-edge, and `closed` one for each seam."""
    vertices = len(fabric.rest)
    corner_labels, label_vertex = _split_at_tears(fabric, torn)
    joined = lowest_joined(len(label_vertex), _closable(fabric, closed))
    corner_labels, vertex_labels = joined[corner_labels], joined[fabric.welded]

    labels = np.flatnonzero(np.bincount(np.concatenate([vertex_labels, corner_labels])))
    labels = labels[stable_order(fabric.patch[label_vertex[labels]])]
    particle = np.zeros(len(label_vertex), np.int32)
    particle[labels] = np.arange(len(labels))
    vertex, of_vertex = label_vertex[labels], particle[vertex_labels]
    triangles, ropes = particle[corner_labels].reshape(-1, 3), of_vertex[fabric.ropes]

    halves = half_edges(triangles)
    ends = halves.copy()
    ends[torn] = len(labels) + np.flatnonzero(torn)[:, None]  # a slit one edge long keeps its particles, but no hinge
    edge_of, firsts, hinges = group_edges(ends)
    if closed.any():
        hinges = _without_false_hinges(hinges, edge_keys(*half_edges(fabric.triangles).T))
    mass, area = _masses(fabric, triangles, ropes, fabric.owner[vertex])
    mass *= fabric.factor("mass", "mass_factor")[vertex]
    for cloth, own in zip(fabric.cloths, np.split(of_vertex, fabric.vertex_starts[1:-1]), strict=True):
        if cloth.filling:
            mass[own], area[own[len(cloth.filling.homes) :]] = cloth.filling.mass, 0
    return Net(
        count=len(labels),
        vertex=vertex,
        of_vertex=of_vertex,
        particle_of=np.split(of_vertex, fabric.vertex_starts[1:-1]),
        owner=fabric.owner[vertex].astype(np.int32),
        kin=lowest_joined(vertices, fabric.seams)[vertex].astype(np.int32),
        patch=fabric.patch[vertex],
        rest=fabric.rest[vertex],
        mass=mass,
        area=area,
        spacing=fabric.spacing,
        triangles=triangles,
        ropes=ropes,
        edges=np.concatenate([halves.take(firsts, axis=0), ropes]),
        edge_of=edge_of,
        first_halves=firsts,
        hinges=hinges,
    )


def imperfection(fabric: Fabric, net: Net) -> np.ndarray:
    """Tiny velocities, in m/s. Without them a sheet that stands exactly upright could never buckle out of its plane."""
    is_flat = np.array([np.ptp(np.ascontiguousarray(cloth.positions.T), axis=1) < 1e-6 for cloth in fabric.cloths])
    velocity = np.zeros((net.count, 3))
    chosen = (is_flat & (True, True, False))[net.owner]
    velocity[chosen] = np.random.default_rng(0).uniform(-1e-3, 1e-3, chosen.sum())
    return velocity


def _without_false_hinges(hinges: np.ndarray, keys_as_cut: np.ndarray) -> np.ndarray:
    """Sewing hinges only borders. Inner edges that it lays on one another, as in a cushion's corner, stay apart."""
    edge_as_cut = group_keys(keys_as_cut)[0]
    edges = edge_as_cut[hinges]
    return hinges[(edges[:, 0] == edges[:, 1]) | (np.bincount(edge_as_cut)[edges] == 1).all(axis=1)]


def _closable(fabric: Fabric, closed: np.ndarray) -> np.ndarray:
    """The closed seams, less those that would collapse an edge, as where cloth is gathered. These stay threads."""
    seams = fabric.seams[closed]
    if not len(seams):
        return seams
    group = lowest_joined(len(fabric.rest), seams)
    ends = group[np.concatenate([half_edges(fabric.triangles), fabric.ropes])]
    return seams[~np.isin(group[seams[:, 0]], ends[ends[:, 0] == ends[:, 1], 0])]


def _split_at_tears(fabric: Fabric, torn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label for each corner, and the vertex of each label. Each fan of faces but a vertex's first gets a new one."""
    corner_vertex, vertices = fabric.triangles.ravel(), np.arange(len(fabric.rest))
    if not torn.any():
        return corner_vertex, vertices
    halves = half_edges(fabric.triangles)
    on_tear = np.bincount(halves[torn].ravel(), minlength=len(vertices)) > 0
    whole = np.flatnonzero(on_tear[halves].any(axis=1) & ~torn)
    left, right = whole[group_keys(edge_keys(*halves[whole].T))[2].T]
    same_way = corner_vertex[left] == corner_vertex[right]
    at_start = np.c_[left, np.where(same_way, right, next_corner(right))]
    at_end = np.c_[next_corner(left), np.where(same_way, next_corner(right), right)]
    fan = lowest_joined(len(corner_vertex), np.concatenate([at_start, at_end]))

    corners = np.flatnonzero(on_tear[corner_vertex])
    fans, fan_of = np.unique(fan[corners], return_inverse=True)
    fan_labels = len(vertices) + np.arange(len(fans))
    owners, firsts = np.unique(corner_vertex[fans], return_index=True)
    fan_labels[firsts] = owners
    labels = corner_vertex.copy()
    labels[corners] = fan_labels[fan_of]
    return labels, np.concatenate([vertices, corner_vertex[fans]])


def _masses(
    fabric: Fabric, triangles: np.ndarray, ropes: np.ndarray, owner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A quad gives a quarter to each corner, whichever way it is split."""
    shares = np.full(triangles.shape, 1 / 3)
    quads = np.flatnonzero(fabric.in_quad)
    first, second = quads[np.argsort(fabric.faces[quads], kind="stable")].reshape(-1, 2).T
    for this, other in ((first, second), (second, first)):
        corners, (a, b, c) = (np.ascontiguousarray(triangles.take(each, axis=0).T) for each in (this, other))
        on_diagonal = (corners == a) | (corners == b) | (corners == c)
        shares[this] = 0.5 - 0.25 * on_diagonal.T
    area = np.bincount(triangles.ravel(), (shares * fabric.areas[:, None]).ravel(), len(owner))
    rope_length = np.bincount(ropes.ravel(), np.repeat(fabric.lengths(fabric.ropes) / 2, 2), len(owner))
    density = fabric.setting("area_density")[owner]
    mass = area * density + rope_length * fabric.setting("rope_density")[owner]
    area = area + rope_length * ROPE_WIDTH
    for number, spacing in enumerate(fabric.spacing):
        own = slice(*np.searchsorted(owner, [number, number + 1]))
        weighty = mass[own][mass[own] > 0]
        least = LIGHTEST_PARTICLE * (np.median(weighty) if len(weighty) else spacing**2 * density[own][0])
        area[own] += np.maximum(least - mass[own], 0) / density[own]
        mass[own] = np.maximum(mass[own], least)
    return mass, area
