"""Turns a material into the stiffness of links and hinges, so that it behaves the same on any mesh."""

from typing import NamedTuple

import numpy as np

from .fabric import Fabric, half_edges
from .net import Net, next_corner

STANDARD_GRAVITY = 9.81  # m/s²: a bending length is measured on Earth
EDGE, DIAGONAL, ROPE = range(3)

_THINNEST = 0.02  # of a typical edge squared: the area that a sliver counts as
_SIDE = np.array([0.53, 0.31, 0.79])  # any direction that no grid is likely to lie across


class Links(NamedTuple):
    ends: np.ndarray  # (k, 2) particles
    vertices: np.ndarray  # (k, 2) of the fabric
    rest: np.ndarray  # (k,) m
    stiffness: np.ndarray  # (k,) N/m
    kinds: np.ndarray  # (k,) EDGE, DIAGONAL or ROPE, in that order


class Folds(NamedTuple):
    particles: np.ndarray  # (h, 4): the two ends of the hinge, then the tips of its two wings
    rest_angle: np.ndarray  # (h,) rad
    stiffness: np.ndarray  # (h,) N m/rad


def make_links(fabric: Fabric, net: Net) -> Links:
    """An edge has Y (A₁ + A₂) / l². Each of a quad's two diagonals has 2 G A / l², for the shear modulus G."""
    halves, count = half_edges(fabric.triangles), len(net.edges) - len(net.ropes)
    owner = fabric.owner[halves[:, 0]]
    diagonals = net.hinges[_inside_quad(fabric, net)]
    modulus = fabric.setting("stretch_stiffness")[owner]
    modulus[diagonals] = 2 * fabric.setting("shear_stiffness")[owner[diagonals]]
    area = np.maximum(np.repeat(fabric.areas, 3), _THINNEST * fabric.spacing[owner] ** 2)
    energy = np.bincount(net.edge_of, modulus * area * fabric.stiffening[halves].mean(axis=1), count)
    rest = np.bincount(net.edge_of, fabric.lengths(halves), count) / np.maximum(np.bincount(net.edge_of), 1)
    kinds = np.full(count, EDGE)
    kinds[net.edge_of[diagonals[:, 0]]] = DIAGONAL

    tips = next_corner(diagonals, 2)
    tips = tips[net.triangles.ravel()[tips[:, 0]] != net.triangles.ravel()[tips[:, 1]]]
    rope_rest = fabric.lengths(fabric.ropes)
    rope_energy = rope_rest * _along_ropes(fabric, fabric.ropes[:, 0], fabric.setting("stretch_stiffness"), 1)
    ends = np.concatenate([net.edges, net.triangles.ravel()[tips]])
    vertices = np.concatenate([halves[net.first_halves], fabric.ropes, fabric.triangles.ravel()[tips]])
    rest = np.concatenate([rest, rope_rest, fabric.lengths(fabric.triangles.ravel()[tips])])
    energy = np.concatenate([energy, rope_energy, energy[net.edge_of[next_corner(tips[:, 0])]]])
    kinds = np.concatenate([kinds, np.full(len(rope_rest), ROPE), np.full(len(tips), DIAGONAL)])
    order = np.argsort(kinds, kind="stable")
    return Links(ends[order], vertices[order], rest[order], (energy / rest**2)[order], kinds[order])


def make_folds(fabric: Fabric, net: Net, held: np.ndarray) -> Folds:
    """A hinge has B |e|² / (A₁ + A₂), which is exact for equilateral triangles.

    It is made exact for quads too, however they are split. The wings of an edge are then the two neighbours of one of
    its ends, so that it measures curvature across the edge and no twist; the diagonal measures twist, at half weight.
    """
    inside = _inside_quad(fabric, net)
    particle, vertex = net.triangles.ravel(), fabric.triangles.ravel()
    across = np.full(len(vertex), -1)  # for a quad's diagonal, the corner that faces it in the quad's other triangle
    across[net.hinges[inside]] = next_corner(net.hinges[inside][:, ::-1], 2)

    first = net.hinges[:, 0]
    forwards = (fabric.rest[vertex[next_corner(first)]] - fabric.rest[vertex[first]]) @ _SIDE > 0
    root = particle[np.where(forwards, first, next_corner(first))]
    wings = []
    for half in net.hinges.T:
        from_root = particle[half] == root
        beyond = across[np.where(from_root, next_corner(half, 2), next_corner(half))]
        tip = np.where((beyond >= 0) & ~inside, beyond, next_corner(half, 2))
        wings.append(
            np.c_[np.where(from_root, half, next_corner(half)), np.where(from_root, next_corner(half), half), tip]
        )
    corners = np.c_[wings[0], wings[1][:, 2]]
    particles, vertices = particle[corners], vertex[corners]

    a, b, c, d = fabric.rest[vertices.T]
    left, right = np.cross(b - a, c - a), np.cross(d - a, b - a)
    length = np.linalg.norm(b - a, axis=1)
    angle = np.arctan2(_dot(np.cross(left, right), b - a) / length, _dot(left, right))
    angle[(vertex[wings[0][:, :2]] != vertex[wings[1][:, :2]]).any(axis=1)] = 0  # a seam lies flat

    owner, areas = fabric.owner[vertices[:, 0]], fabric.areas[net.hinges // 3]
    area = np.maximum(areas.sum(axis=1), _THINNEST * fabric.spacing[owner] ** 2)
    stiffness = _rigidity(fabric)[owner] * fabric.stiffening[vertices[:, :2]].mean(axis=1) ** 3 * length**2 / area
    stiffness[inside] /= 2
    stiffness[held[particles].sum(axis=1) == 3] *= 2  # at a clamp, the bend spans half a cell
    sound = (
        (areas.min(axis=1, initial=np.inf) > 1e-3 * length**2) & (particles[:, 2] != particles[:, 3]) & (stiffness > 0)
    )
    return Folds(particles[sound], angle[sound], stiffness[sound])


def buckling_loads(fabric: Fabric, net: Net, links: Links) -> np.ndarray:
    """The push in N under which each link gives way, as if the cloth within it wrinkled.

    It is a few times Euler's load plus the weight of a few edges, so whatever wrinkles the mesh can show come first.
    Links that gave way less would lock triangles, which then crumple like paper.
    """
    first = links.vertices[:, 0]
    bending_length = fabric.setting("bending_length")[fabric.owner[first]] * fabric.stiffening[first]
    weight = STANDARD_GRAVITY * net.mass[links.ends].mean(axis=1)
    return weight * (5 + 20 * (bending_length / links.rest) ** 3)


def rope_rigidity(fabric: Fabric, vertices: np.ndarray) -> np.ndarray:
    """E I in N m², at these vertices."""
    return _along_ropes(fabric, vertices, _rigidity(fabric), 3)


def _rigidity(fabric: Fabric) -> np.ndarray:
    """B = ρ g c³ for each cloth, in N m."""
    return fabric.setting("area_density") * STANDARD_GRAVITY * fabric.setting("bending_length") ** 3


def _along_ropes(fabric: Fabric, vertices: np.ndarray, modulus: np.ndarray, painted_power: int) -> np.ndarray:
    """A rope is as stiff as the ribbon of its cloth that weighs the same."""
    width = fabric.setting("rope_density") / fabric.setting("area_density")
    return (modulus * width)[fabric.owner[vertices]] * fabric.stiffening[vertices] ** painted_power


def _inside_quad(fabric: Fabric, net: Net) -> np.ndarray:
    left, right = net.hinges.T // 3
    return fabric.in_quad[left] & (fabric.faces[left] == fabric.faces[right])


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
